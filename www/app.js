// Small behaviours that every page shares. Users' text only ever enters a page as textContent.

function bindOutput(selector, show) {
  class Binding extends Shiny.OutputBinding {
    find(scope) { return $(scope).find(selector); }
    renderValue(element, value) { show(element, value); }
    renderError(element) { show(element, null); }
  }
  Shiny.outputBindings.register(new Binding(), `likertnorms ${selector}`);
}

function make(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

// A link with no address is switched off.
function setLink(link, address) {
  if (address) link.href = address;
  else link.removeAttribute("href");
  link.role = "link";
  link.ariaDisabled = address ? null : "true";
}

bindOutput("a.download", setLink);

// A page's stage decides, in its style sheet, which of its parts are shown.
bindOutput(".stage", ({ parentElement: { dataset } }, stage) => {
  if (!stage || stage === dataset.stage) return;
  if (dataset.stage === "landing" || dataset.stage === "reading") scrollTo(0, 0);
  dataset.stage = stage;
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("select[data-input]")) {
    Shiny.setInputValue(target.dataset.input, target.value, { priority: "event" });
  }
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button[data-input]");
  if (button) Shiny.setInputValue(button.dataset.input, button.dataset.value, { priority: "event" });

  const copy = target.closest("[data-copy]");
  if (copy) {
    // Selected first, since a page served without TLS has no clipboard.
    getSelection().selectAllChildren(copy.previousElementSibling);
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(copy.previousElementSibling.textContent.trim());
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  }
});

// When an output is drawn afresh, the keyboard keeps its place.
$(document).on("shiny:value", ({ target }) => {
  const place = ({ dataset }) => dataset.input + (dataset.focus ?? dataset.value);
  const focused = document.activeElement;
  if (!focused?.dataset.input || !target.contains?.(focused)) return;
  const watcher = new MutationObserver(() => {
    watcher.disconnect();
    [...target.querySelectorAll("[data-input]")].find((one) => place(one) === place(focused))?.focus();
  });
  watcher.observe(target, { childList: true });
});

$(document).on("shiny:disconnected", () => {
  document.getElementById("disconnected").hidden = false;
});
