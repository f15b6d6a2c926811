// A song's two pictures, which the server draws to fit, and the marks and cursor on top of them.
// A place is { first, last, channel }, in measures. Without a channel it has them all.

import { read } from "./requests.js";
import { addShape, setAttributes } from "./shapes.js";

const MARGIN = 8;

export const { address, measures } = document.querySelector(".song").dataset;
export const [form, grid] = ["form", "grid"].map((id) => document.getElementById(id));
export let cells = [];
let columns = new Map();
let part; // which measures are drawn, and how wide: of a huge song, only some
let request = Promise.resolve();

const widths = () => `form=${form.clientWidth}&lines=${grid.clientWidth}`;
const isDrawn = (measure) => columns.has(measure) && part.widths === widths();
export const cellAt = (measure, channel) =>
  cells.find((cell) => cell.measure === measure && cell.channel === channel);

// Requests take turns, so the last one asked for is the one that stays.
export function draw(measure = part?.first ?? 0) {
  return (request = request.then(() => isDrawn(measure) || redraw(measure)));
}

async function redraw(measure) {
  const asked = widths();
  const reply = await read(`${address}/drawing.json?measure=${measure}&${asked}`, "json");
  if (!reply) return;
  part = { first: reply.first, widths: asked };
  [form.innerHTML, grid.innerHTML] = [reply.form, reply.lines];
  for (const { firstElementChild: svg } of [form, grid]) {
    addShape(svg, "g", { class: "marks" });
    addShape(svg, "path", { class: "cursor" });
  }
  const shapes = (name) => [...grid.querySelectorAll(`[data-${name}]`)];
  columns = new Map(shapes("column").map((rect) => [+rect.dataset.column, rect]));
  cells = shapes("measure").map((rect) => {
    return { rect, measure: +rect.dataset.measure, channel: +rect.parentNode.dataset.channel };
  });
  for (const [id, beyond] of [["earlier", reply.first - 1], ["later", reply.last + 1]]) {
    const hidden = beyond < 0 || beyond >= measures;
    Object.assign(document.getElementById(id), { hidden, href: `#m${beyond}` });
  }
  document.getElementById("picture").search = `measure=${reply.first}`;
  grid.dispatchEvent(new Event("drawn"));
}

function box(rect) {
  const sides = ["x", "y", "width", "height"];
  return Object.fromEntries(sides.map((side) => [side, rect[side].baseVal.value]));
}

function formBox(start, stop) {
  const { y, width, height } = box(form.querySelector(".span"));
  return { x: (width * start) / measures, y, width: (width * (stop - start)) / measures, height };
}

// The rectangles of a place that are drawn: its channel's cells, or else its whole measures.
export function rectsOf({ first, last, channel }) {
  const isIn = (measure) => first <= measure && measure <= last;
  const own = cells.filter((cell) => cell.channel === channel && isIn(cell.measure));
  if (own.length) return own.map((cell) => cell.rect);
  return [...columns].filter(([measure]) => isIn(measure)).map(([, rect]) => rect);
}

export function clearMarks() {
  for (const marks of document.querySelectorAll(".marks")) marks.replaceChildren();
}

export function mark(place, kind) {
  const [above, below] = [form, grid].map((each) => each.querySelector(".marks"));
  const lines = Map.groupBy(rectsOf(place).map(box), ({ y }) => y);
  for (const line of lines.values()) {
    const [{ x, y, height }, end] = [line[0], line.at(-1)];
    const width = end.x + end.width - x;
    addShape(below, "rect", { class: `mark ${kind}`, x, y, width, height });
    if (kind !== "source") continue;
    addShape(below, "rect", { class: "tag", x: x - 1, y: y - 12, width: 46, height: 12 });
    addShape(below, "text", { class: "tag", x: x + 3, y: y - 3 }).textContent = kind;
  }
  const { x, y, width, height } = formBox(place.first, place.last + 1);
  const d = `M${x} ${y + height + 2}h${Math.max(width - 1, 2)}`;
  addShape(above, "path", { class: `pin ${kind}`, d });
}

// `position` is in measures, or null for no cursor.
export function moveCursor(position) {
  const column = position === null ? null : columns.get(Math.floor(position));
  const upright = ({ x, y, width, height }) => `M${x + width * (position % 1)} ${y}v${height}`;
  const paths = column ? [upright(formBox(position, position)), upright(box(column))] : ["", ""];
  document.querySelectorAll(".cursor").forEach((path, n) => setAttributes(path, { d: paths[n] }));
}

export const lineOf = (measure) => columns.get(measure)?.closest(".line");

export const sectionAt = (measure) =>
  [...form.querySelectorAll(".section")].findLast((link) => link.dataset.first <= measure)?.dataset.name;

// The stretch of the window that neither the bars at its top nor a panel at its bottom cover.
function clearView() {
  const [transport, legend, panel] = ["transport", "legend", "panel"].map((id) =>
    document.getElementById(id),
  );
  const covered = getComputedStyle(panel).position === "fixed" ? panel.offsetHeight : 0;
  return [transport.offsetHeight + legend.offsetHeight, innerHeight - covered];
}

export function isInView(shape) {
  const [{ top, bottom }, [ceiling, floor]] = [shape.getBoundingClientRect(), clearView()];
  return bottom > ceiling && top < floor;
}

// Scrolls no further than it must. Of a shape that is too tall, the top is shown.
export function reveal(shape) {
  const [{ top, bottom }, [ceiling, floor]] = [shape.getBoundingClientRect(), clearView()];
  scrollBy(0, Math.min(top - ceiling - MARGIN, Math.max(0, bottom + MARGIN - floor)));
}
