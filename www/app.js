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

// A page waits in a template until it is opened. If Shiny has yet to start, it binds the page then.
document.addEventListener("show.bs.tab", ({ target }) => {
  const template = document.querySelector(`${target.getAttribute("href")} > template`);
  if (!template) return;
  const pane = template.parentElement;
  template.replaceWith(template.content);
  // Bootstrap gives tabs their roles and keys when the document loads, which these missed.
  for (const tab of pane.querySelectorAll('[data-bs-toggle="tab"]')) bootstrap.Tab.getOrCreateInstance(tab);
  Shiny.initializeInputs?.(pane);
  Shiny.bindAll?.(pane);
});

// A page's stage decides, in its style sheet, which of its parts are shown.
bindOutput(".stage", ({ parentElement: page }, stage) => {
  const { dataset } = page;
  if (!stage || stage === dataset.stage) return;
  if (dataset.stage === "landing" || dataset.stage === "reading") scrollTo(0, 0);
  dataset.stage = stage;
  // Nothing that was typed for one study is left for the next.
  if (stage === "landing") $(page).find(".paged input").val("").trigger("change");
});

document.addEventListener("click", async ({ target }) => {
  const copy = target.closest("[data-copy]");
  if (!copy) return;
  // Selected first, since a page served without TLS has no clipboard.
  getSelection().selectAllChildren(copy.previousElementSibling);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(copy.previousElementSibling.textContent.trim());
  copy.textContent = "Copied";
  setTimeout(() => (copy.textContent = "Copy"), 1500);
});

document.addEventListener("click", ({ target }) => {
  document.getElementById(target.closest("[data-browse]")?.dataset.browse)?.click();
});
