// Controls that the server draws. Each sets the input named by its data-input, and only when the
// user changes it. A form's controls share one input, so they send their data-name too.

function send({ dataset: { input, name } }, value) {
  Shiny.setInputValue(input, name === undefined ? value : { name, value }, { priority: "event" });
}

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.input) return;
  const several = target.closest(".several");
  if (several) send(target, [...several.children].map((menu) => menu.value).filter(Boolean));
  else send(target, target.type === "checkbox" ? target.checked : target.value);
  // What was sent is no longer a draft to be kept.
  if (target.type === "text") target.defaultValue = target.value;
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const ordering = button?.closest(".ordering");
  if (!ordering) return button?.dataset.input && send(button, button.dataset.value ?? "");

  const before = ordering.chosen ?? [];
  if (button.dataset.input) return send(button, before.map((label) => label.value));
  const chosen = before.includes(button) ? before.filter((label) => label !== button) : [...before, button];
  for (const label of ordering.querySelectorAll("[data-place]")) {
    label.dataset.place = chosen.indexOf(label) + 1 || "";
    label.ariaPressed = chosen.includes(label);
  }
  ordering.chosen = chosen;
  ordering.querySelector("[data-input]").disabled = chosen.length < 2;
});

// When an output is drawn afresh, the keyboard keeps its place, and typing isn't lost. A control
// may be away while its results are worked out, or go for good; its card then takes the focus.
const placeOf = ({ dataset }) => dataset.input + (dataset.name ?? dataset.focus ?? dataset.value);
let focused = null;

document.addEventListener("focusin", ({ target }) => {
  if (target === focused?.card) return;
  focused = target.dataset?.input ? { control: target, card: target.closest(".panel, .finder, .tab-pane") } : null;
});

new MutationObserver(() => {
  if (!focused || focused.control.isConnected) return;
  const { control: old, card } = focused;
  if (![document.body, card].includes(document.activeElement)) return;
  const twins = document.querySelectorAll(`[data-input="${old.dataset.input}"]:enabled`);
  const fresh = [...twins].find((one) => placeOf(one) === placeOf(old));
  if (!fresh && card) card.tabIndex = -1;
  (fresh ?? card)?.focus({ preventScroll: true });
  if (fresh && old.type === "text" && old.value !== old.defaultValue) fresh.value = old.value;
}).observe(document.documentElement, { childList: true, subtree: true });

// A click on the page's background lets go of the place.
document.addEventListener("pointerdown", ({ target }) => {
  if (!focused?.control.contains(target)) focused = null;
});
