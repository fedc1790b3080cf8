// The loading card's controls are drawn by the server, and report only what the user changes.

function sendEdit(control, value) {
  Shiny.setInputValue(control.dataset.edit, { name: control.dataset.name, value }, { priority: "event" });
}

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.edit) return;
  const several = target.closest(".several");
  if (several) sendEdit(target, [...several.children].map((menu) => menu.value).filter(Boolean));
  else sendEdit(target, target.type === "checkbox" ? target.checked : target.value);
  // What was sent is no longer a draft to be kept.
  if (target.type === "text") target.defaultValue = target.value;
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const ordering = button?.closest(".ordering");
  if (!ordering) return button?.dataset.edit && sendEdit(button, button.value);

  const before = ordering.chosen ?? [];
  if (button.dataset.edit) return sendEdit(button, before.map((label) => label.value));
  const chosen = before.includes(button) ? before.filter((label) => label !== button) : [...before, button];
  for (const label of ordering.querySelectorAll("[data-place]")) {
    label.dataset.place = chosen.indexOf(label) + 1 || "";
    label.ariaPressed = chosen.includes(label);
  }
  ordering.chosen = chosen;
  ordering.querySelector("[data-edit]").disabled = chosen.length < 2;
});

// When controls are drawn afresh, the keyboard keeps its place, and typing isn't lost.
$(document).on("shiny:value", ({ target }) => {
  const old = document.activeElement;
  if (!old?.dataset.edit || !target.contains?.(old)) return;
  const watcher = new MutationObserver(() => {
    watcher.disconnect();
    const same = (one) => one.dataset.name === old.dataset.name && one.ariaLabel === old.ariaLabel;
    const fresh = [...target.querySelectorAll("[data-edit]:not(button)")].find(same);
    if (!fresh) return;
    fresh.focus({ preventScroll: true });
    if (old.type === "text" && old.value !== old.defaultValue) fresh.value = old.value;
  });
  watcher.observe(target, { childList: true });
});

// Files may be dropped anywhere on the upload's box.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const zone = event.target.closest?.(".upload");
    if (!zone) return;
    event.preventDefault();
    event.stopPropagation();
    zone.classList.toggle("over", type === "dragover");
    const input = zone.querySelector("input[type=file]");
    const files = event.dataTransfer.files;
    if (type !== "drop" || !files.length || (files.length > 1 && !input.multiple)) return;
    input.files = files;
    $(input).trigger("change");
  }, true);
}

// A finished upload leaves its box ready for the next.
$(document).on("shiny:inputchanged", ({ name, inputType }) => {
  const zone = inputType === "shiny.fileupload" && document.getElementById(name)?.closest(".upload");
  if (!zone) return;
  setTimeout(() => {
    zone.querySelector("input[type=text]").value = "";
    zone.querySelector(".progress").style.visibility = "hidden";
  }, 300);
});
