// The song page. The chosen cell is in the address, as in #m12c3, so it can be linked to.

import { isPlaying, play, stop } from "./player.js";
import { addShape, setAttributes } from "./shapes.js";

const { address, measures } = document.querySelector(".song").dataset;
const [grid, panel, button, position] = ["grid", "cell", "play", "position"].map((id) =>
  document.getElementById(id),
);
const svg = grid.firstElementChild;
const form = svg.querySelector(".form");
const switches = [...document.getElementsByName("channel")];
const marks = addShape(svg, "g", {});
const cursor = addShape(svg, "path", { class: "cursor" });
const introduction = panel.innerHTML;

const cells = [...svg.querySelectorAll("[data-measure]")].map((rect) => {
  const [measure, channel] = [+rect.dataset.measure, +rect.parentNode.dataset.channel];
  return { rect, measure, channel, hash: `#m${measure}c${channel}` };
});
const byHash = new Map(cells.map((cell) => [cell.hash, cell]));
const byMeasure = Map.groupBy(cells, (cell) => cell.measure);
const chosen = () => byHash.get(location.hash);
let notes;
let soundingMeasure;

function box({ x, y, width, height }) {
  const [left, top] = [x.baseVal.value, y.baseVal.value];
  return { x: left, y: top, width: width.baseVal.value, height: height.baseVal.value };
}

function mark(cell, kind) {
  const { x, y, width, height } = box(cell.rect);
  addShape(marks, "rect", { class: `mark ${kind}`, x, y, width, height });
  if (kind === "source") {
    addShape(marks, "rect", { class: "tag", x: x - 1, y: y - 12, width: 42, height: 12 });
    addShape(marks, "text", { class: "tag", x: x + 3, y: y - 3 }).textContent = kind;
  }
  const strip = box(form);
  const middle = strip.x + (strip.width * (cell.measure + 0.5)) / measures;
  addShape(marks, "path", { class: `pin ${kind}`, d: `M${middle} ${strip.y}l-3 -7h6z` });
}

async function showChosen() {
  const cell = chosen();
  marks.replaceChildren();
  if (!cell) return void (panel.innerHTML = introduction);
  mark(cell, "chosen");
  cell.rect.scrollIntoView({ block: "nearest", inline: "nearest" });
  const text = await read(`${address}/cells/${cell.measure}/${cell.channel}`);
  if (cell !== chosen() || !text) return;
  if (panel.contains(document.activeElement)) grid.focus({ preventScroll: true });
  panel.innerHTML = text;
  marks.replaceChildren();
  for (const kind of ["copy", "source"]) {
    for (const link of panel.querySelectorAll(`a.${kind}`)) mark(byHash.get(link.hash), kind);
  }
  mark(cell, "chosen");
}

async function read(url) {
  const reply = await fetch(url).catch(() => null);
  if (reply?.ok) return reply.text();
  panel.textContent = "The explorer does not answer, or the song has changed. Reload the page.";
}

// Unlike following a link, moving about leaves no trail for the Back button.
function choose(cell) {
  if (!cell) return;
  history.replaceState(null, "", cell.hash);
  showChosen();
}

function neighbour(direction, along, across) {
  const from = chosen();
  if (!from) return cells[0];
  const ahead = (cell) => (cell[along] - from[along]) * direction > 0;
  const line = cells.filter((cell) => cell[across] === from[across] && ahead(cell));
  return line.at(direction > 0 ? 0 : -1);
}

function showPosition(now) {
  position.textContent = now === null ? "" : `measure ${Math.floor(now)}`;
  const column = now === null ? null : byMeasure.get(Math.floor(now));
  if (!column) return void setAttributes(cursor, { d: "" });
  const [first, last, strip] = [column[0].rect, column.at(-1).rect, form].map(box);
  const d = `M${first.x + first.width * (now % 1)} ${first.y - 4}V${last.y + last.height + 4}
    M${strip.x + (strip.width * now) / measures} ${strip.y - 4}v${strip.height + 8}`;
  setAttributes(cursor, { d });
  if (column[0].measure !== soundingMeasure) follow(column[0]);
}

// The page follows the cursor, unless the listener has scrolled away from it.
function follow(cell) {
  const isVisible = ({ rect }) => {
    const { top, bottom } = rect.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  if (byMeasure.get(soundingMeasure)?.some(isVisible)) {
    const column = byMeasure.get(cell.measure);
    const [top, bottom] = [cell, column.at(-1)].map(({ rect }) => rect.getBoundingClientRect());
    const isNewSystem = box(cell.rect).x < box(byMeasure.get(soundingMeasure)[0].rect).x;
    if (isNewSystem && bottom.bottom > innerHeight) scrollBy({ top: top.top - 60, behavior: "smooth" });
  }
  soundingMeasure = cell.measure;
}

async function togglePlaying() {
  if (isPlaying(button)) return stop();
  notes ??= JSON.parse((await read(`${address}/notes.json`)) ?? "null");
  const isHeard = (channel) => switches[channel].checked;
  if (notes) play(notes, button, { from: chosen()?.measure ?? 0, isHeard, onMove: showPosition });
}

const KEYS = {
  ArrowLeft: () => choose(neighbour(-1, "measure", "channel")),
  ArrowRight: () => choose(neighbour(1, "measure", "channel")),
  ArrowUp: () => choose(neighbour(-1, "channel", "measure")),
  ArrowDown: () => choose(neighbour(1, "channel", "measure")),
  Home: () => choose(cells[0]),
  End: () => choose(cells.at(-1)),
  s: () => panel.querySelector("a.source")?.click(),
  c: () => panel.querySelector("a.copy")?.click(),
  m: () => switches[chosen()?.channel]?.click(),
  " ": togglePlaying,
};

grid.onkeydown = (event) => {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
};
grid.onclick = ({ target, clientX }) => {
  if (target !== form) return choose(cells.find((cell) => cell.rect === target));
  const { left, width } = form.getBoundingClientRect();
  choose(byMeasure.get(Math.floor((measures * (clientX - left)) / width))?.[0]);
};
for (const each of switches) {
  each.onchange = () => {
    const rows = svg.querySelectorAll(`[data-channel="${each.value}"]`);
    rows.forEach((row) => row.classList.toggle("muted", !each.checked));
  };
}
button.onclick = togglePlaying;
addEventListener("hashchange", showChosen);
if (chosen()) grid.focus({ preventScroll: true });
showChosen();
