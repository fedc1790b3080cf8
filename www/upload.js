// What the upload box adds to Shiny's file input, and what questions add to their buttons.

// Several files go as one, before Shiny sees them. modules/loading/upload.py parts them again.
document.addEventListener("change", ({ target }) => {
  const type = target.closest(".upload")?.dataset.joined;
  if (!type || !(target.files?.length > 1)) return;
  const files = [...target.files];
  const contents = JSON.stringify(files.map(({ name, size }) => [name, size]));
  const joined = new DataTransfer();
  joined.items.add(new File([contents, "\n", ...files], `${files.length} files`, { type }));
  target.files = joined.files;
}, true);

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
    input.dispatchEvent(new Event("change", { bubbles: true }));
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

// The second click of a double click mustn't answer the next question, which appears in its place.
document.addEventListener("click", ({ target }) => {
  const question = target.closest?.("button[data-input]")?.closest(".question");
  if (!question) return;
  question.classList.add("answered");
  setTimeout(() => question.classList.remove("answered"), 600);
});
