// Which items or raters are chosen. Figures, tables and the search box all follow one of these.

const selections = new Map();
const MOST_CHIPS = 5;

const newSelection = (version, names) => ({ version, names, rows: [], settled: [], unknown: [] });

function selectionOf(id) {
  if (!selections.has(id)) selections.set(id, newSelection(0, []));
  return selections.get(id);
}

function choose(id, rows, source) {
  const selection = Object.assign(selectionOf(id), { rows, source });
  if (source !== "finder") Object.assign(selection, { settled: source === "chips" ? rows : [], unknown: [] });
  showSelection(id);
  // Typing reports once it pauses, so that the detail isn't drawn for every letter.
  clearTimeout(selection.report);
  const report = () => Shiny.setInputValue(id, { version: selection.version, rows, source });
  selection.report = setTimeout(report, source === "finder" ? 200 : 0);
}

// A plain click chooses these rows alone, or lets go of them. With Shift, Ctrl or ⌘ it adds,
// at the front, since the close-up shows the first.
function pick(id, rows, source, event) {
  const before = selectionOf(id).rows;
  const again = rows.length === 1 && before.includes(rows[0]);
  if (event.shiftKey || event.ctrlKey || event.metaKey) {
    rows = again ? before.filter((row) => row !== rows[0]) : [...new Set([...rows, ...before])];
  } else if (again && before.length === 1) rows = [];
  choose(id, rows, source);
}

function showSelection(id) {
  for (const element of document.querySelectorAll(`[data-selection="${id}"]`)) {
    if (element.matches(".finder")) showChips(element);
    else if (element.matches(".data-table")) markRows(element);
    else paintOverlay(element);
  }
}

function markRows(table) {
  const chosen = new Set(selectionOf(table.dataset.selection).rows);
  for (const row of table.querySelectorAll("[data-row]")) {
    row.classList.toggle("is-chosen", chosen.has(Number(row.dataset.row)));
    row.querySelector("button").ariaPressed = row.classList.contains("is-chosen");
  }
}

function showChips(finder) {
  const id = finder.dataset.selection;
  const { rows, names, source, unknown } = selectionOf(id);
  const box = finder.querySelector("input");
  if (source !== "finder" || !box.offsetParent) box.value = "";
  const chip = (text, label, left, className) =>
    make("button", {
      type: "button", className, textContent: text, ariaLabel: label,
      onclick: () => { choose(id, left, "chips"); box.focus({ preventScroll: true }); },
    });
  const parts = rows.slice(0, box.offsetParent ? MOST_CHIPS : 0).map((row) =>
    chip(names[row], `Remove ${names[row]}`, rows.filter((other) => other !== row), "chip"));
  const say = (textContent) => parts.push(make("span", { textContent }));
  if (rows.length > MOST_CHIPS) say(`and ${(rows.length - MOST_CHIPS).toLocaleString("en")} more`);
  if (rows.length) parts.push(chip("Clear", "Clear the selection", [], "plain clear"));
  if (unknown.length) say(`No ${finder.dataset.noun} is called ${unknown.map((name) => `“${name}”`).join(" or ")}.`);
  else if (!rows.length) say("or click a point, or drag over several");
  finder.querySelector(".chosen").replaceChildren(...parts);
}

// A whole name finds that one alone; otherwise any part of a name. Commas list several.
function findNames(selection, query) {
  selection.lower ??= selection.names.map((name) => name.toLowerCase());
  const where = (test) => selection.lower.flatMap((name, row) => (test(name) ? row : []));
  const whole = (text) => where((name) => name === text.toLowerCase());
  const find = (text) => (whole(text).length ? whole(text) : where((name) => name.includes(text.toLowerCase())));
  query = query.trim();
  const parts = (whole(query).length ? [query] : query.split(",")).map((part) => part.trim()).filter(Boolean);
  const found = parts.map(find);
  return { rows: found.flat(), unknown: parts.filter((_, place) => !found[place].length) };
}

Shiny.addCustomMessageHandler("selection", ({ id, version, names }) => {
  selections.set(id, newSelection(version, names));
  showSelection(id);
});

Shiny.addCustomMessageHandler("choose", ({ id, rows, source }) => choose(id, rows, source));

// What is typed adds to the rows that Enter has already settled.
document.addEventListener("input", ({ target }) => {
  const id = target.closest(".finder")?.dataset.selection;
  if (!id) return;
  const selection = selectionOf(id);
  const { rows, unknown } = findNames(selection, target.value);
  selection.unknown = unknown;
  choose(id, [...new Set([...rows, ...selection.settled])], "finder");
});

document.addEventListener("keydown", ({ target, key }) => {
  const id = key === "Enter" && target.matches?.(".finder input") && target.closest(".finder").dataset.selection;
  if (!id) return;
  const selection = selectionOf(id);
  selection.settled = selection.rows;
  target.value = selection.unknown.join(", ");
  showSelection(id);
});

document.addEventListener("click", (event) => {
  const row = event.target.closest(".data-table[data-selection] [data-row]");
  if (!row) return;
  const { selection, source } = row.closest(".data-table").dataset;
  pick(selection, [Number(row.dataset.row)], source, event);
});

// One selection may have a search box on several tabs, and only the one on show is kept up to date.
$(document).on("shown.bs.tab", () => document.querySelectorAll(".finder").forEach(showChips));

// A new page of a table arrives unmarked.
$(document).on("shiny:bound", ".paged .shiny-html-output", ({ target }) => {
  const mark = () => target.querySelectorAll(".data-table[data-selection]").forEach(markRows);
  new MutationObserver(mark).observe(target, { childList: true });
});
