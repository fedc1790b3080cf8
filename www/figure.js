// A figure is an image from the server. The selection is painted over it here, with no redrawing.

const NOT_DRAWN = 0xffff;
const MOST_NAMES = 15;
const CROWD = 300; // more chosen points than this get small marks and no names
const REACH = 14; // how near, in pixels, the pointer must be to a point

bindOutput(".figure-output", (element, value) => {
  const { state, subject, src, shape, note, links, layers, selection } = value ?? { state: "waiting" };
  const panel = element.closest(".figure-panel");
  panel.classList.toggle("absent", state === "absent");
  element.dataset.state = state;
  watchSize(element);
  if (state === "drawing" && subject === element.subject) return;
  if (src && src === element.querySelector("img")?.src && subject === element.subject) return;

  // The card keeps its height while it waits, so that the page doesn't jump.
  element.style.minHeight = src ? "" : `${element.offsetHeight}px`;
  element.subject = src && subject;
  element.replaceChildren();
  delete element.dataset.selection;
  for (const link of panel.querySelectorAll("[data-format]")) setLink(link, links?.[link.dataset.format]);
  if (src) {
    const image = make("img", { src, alt: element.dataset.alt, width: shape[0], height: shape[1] });
    element.append(make("div", { className: "frame" }));
    element.firstChild.append(image);
    element.layers = layers.filter(({ kind }) => kind === selection?.kind).map(unpack);
    if (element.layers.length) addOverlay(element, selection.id);
  }
  if (note) element.append(make("p", { className: "message caution", textContent: note }));
});

// The server draws to the card's width, and only once the card is about to be seen.
function watchSize(element) {
  if (element.watched) return;
  element.watched = true;
  let near = false, timer;
  const report = () => {
    const width = near ? 16 * Math.floor(element.clientWidth / 16) : 0;
    Shiny.setInputValue(`${element.id}_size`, [width, devicePixelRatio]);
  };
  const soon = (delay) => { clearTimeout(timer); timer = setTimeout(report, delay); };
  new IntersectionObserver((changes) => {
    // Once seen, it is kept up to date for as long as its tab is open.
    near = changes.at(-1).isIntersecting || (near && element.clientWidth > 0);
    soon(0);
  }).observe(element);
  new ResizeObserver(() => {
    if (!element.clientWidth) near = false;
    soon(element.firstChild ? 200 : 0);
    if (element.dataset.selection) paintOverlay(element);
  }).observe(element);
}

function unpack({ xy }) {
  const bytes = Uint8Array.from(atob(xy), (letter) => letter.charCodeAt(0));
  return new Uint16Array(bytes.buffer);
}

// Calls visit(row, x, y), in pixels of the image, for each of these rows that is drawn.
function eachPoint(xy, canvas, visit, rows) {
  const { clientWidth: width, clientHeight: height } = canvas;
  for (const row of rows ?? Array(xy.length / 2).keys()) {
    if (!(xy[2 * row] < NOT_DRAWN)) continue;
    visit(row, (xy[2 * row] / NOT_DRAWN) * width, (1 - xy[2 * row + 1] / NOT_DRAWN) * height);
  }
}

function addOverlay(element, id) {
  const canvas = make("canvas", { ariaHidden: "true" });
  element.firstChild.append(canvas);
  element.dataset.selection = id;
  element.hover = element.brush = null;
  let start = null;

  const nearest = ({ offsetX, offsetY }) => {
    let best = null, reach = REACH ** 2;
    for (const layer of element.layers) {
      eachPoint(layer, canvas, (row, x, y) => {
        const distance = (x - offsetX) ** 2 + (y - offsetY) ** 2;
        if (distance < reach) [best, reach] = [row, distance];
      });
    }
    return best;
  };
  const within = ([left, top, right, bottom]) => {
    const rows = new Set();
    for (const layer of element.layers) {
      eachPoint(layer, canvas, (row, x, y) => {
        if (x >= left && x <= right && y >= top && y <= bottom) rows.add(row);
      });
    }
    return [...rows];
  };
  const rest = () => {
    start = element.hover = element.brush = null;
    paintOverlay(element);
  };

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    start = [event.offsetX, event.offsetY];
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const { offsetX: x, offsetY: y } = event;
    if (start && (element.brush || Math.hypot(x - start[0], y - start[1]) > 5)) {
      element.brush = [Math.min(x, start[0]), Math.min(y, start[1]), Math.max(x, start[0]), Math.max(y, start[1])];
    }
    const hover = start ? null : nearest(event);
    if (hover === element.hover && !element.brush) return;
    element.hover = hover;
    canvas.style.cursor = hover === null ? "" : "pointer";
    paintOverlay(element);
  };
  canvas.onpointerup = (event) => {
    if (!start) return;
    const rows = element.brush ? within(element.brush) : [nearest(event)].filter((row) => row !== null);
    rest();
    pick(id, rows, element.id, event);
  };
  canvas.onpointerleave = canvas.onpointercancel = rest;
  paintOverlay(element);
}

function paintOverlay(element) {
  const canvas = element.querySelector("canvas");
  const { rows, names } = selectionOf(element.dataset.selection);
  const style = getComputedStyle(canvas);
  const [mark, paper, ink] = ["--mark", "--surface", "--ink"].map((name) => style.getPropertyValue(name));
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `600 12px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  pen.lineJoin = "round";

  const hovered = element.hover === null ? [] : [element.hover];
  const crowd = rows.length > CROWD;
  const taken = [];
  let marked = 0;
  for (const layer of element.layers) {
    Object.assign(pen, { fillStyle: mark, strokeStyle: paper, lineWidth: 1.2 });
    const painted = new Set(); // in a crowd, a pixel is painted once
    eachPoint(layer, canvas, (row, x, y) => {
      marked += 1;
      const pixel = Math.round(y) * 4096 + Math.round(x);
      if (crowd && painted.has(pixel)) return;
      painted.add(pixel);
      pen.beginPath();
      pen.arc(x, y, crowd ? 2.2 : 4.5, 0, 2 * Math.PI);
      pen.fill();
      if (!crowd) pen.stroke();
    }, rows);
    Object.assign(pen, { strokeStyle: ink, lineWidth: 1.5 });
    eachPoint(layer, canvas, (row, x, y) => {
      pen.beginPath();
      pen.arc(x, y, 5.5, 0, 2 * Math.PI);
      pen.stroke();
    }, hovered);
    Object.assign(pen, { fillStyle: ink, strokeStyle: paper, lineWidth: 3.5 });
    const named = new Set([...hovered, ...rows.slice(0, crowd ? 0 : MOST_NAMES)]);
    eachPoint(layer, canvas, (row, x, y) => writeName(pen, names[row] ?? "", x, y, taken), named);
  }
  canvas.dataset.marked = marked;
  if (element.brush) {
    const [left, top, right, bottom] = element.brush;
    Object.assign(pen, { fillStyle: mark, globalAlpha: 0.18 });
    pen.fillRect(left, top, right - left, bottom - top);
  }
}

// Beside its point, at the first place that is free; with no such place, the name is left out.
function writeName(pen, name, x, y, taken) {
  const letters = [...name];
  const text = letters.length > 32 ? `${letters.slice(0, 31).join("")}…` : name;
  const { width } = pen.measureText(text);
  for (const top of [y - 8, y + 8, y - 22, y + 22]) {
    for (const left of [x + 7, x - 7 - width]) {
      const clashes = ([l, t, w]) => Math.abs(t - top) < 13 && left < l + w + 4 && l < left + width + 4;
      if (left < 0 || left + width > pen.canvas.clientWidth || top < 6 || taken.some(clashes)) continue;
      taken.push([left, top, width]);
      pen.strokeText(text, left, top);
      return pen.fillText(text, left, top);
    }
  }
}

new MutationObserver(() => document.querySelectorAll(".figure-output[data-selection]").forEach(paintOverlay))
  .observe(document.documentElement, { attributeFilter: ["data-bs-theme"] });
