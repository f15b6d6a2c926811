// The song page: its keys, its clicks, and playback.

import { choose, chosen, details, markChosen, placeOf, showChosen } from "./choice.js";
import { address, cells, draw, form, grid, isInView, lineOf, moveCursor, reveal, sectionAt } from "./drawing.js";
import { toggle } from "./player.js";
import { read } from "./requests.js";

const song = document.querySelector(".song");
const [button, position, channels] = ["play", "position", "channels"].map((id) =>
  document.getElementById(id),
);
const switches = [...document.getElementsByName("channel")];
let notes;
let sounding = null; // the measure, while it plays
let anchor; // the end of a passage that stays, while Shift moves the other
let hasTabbed = false; // since the last click

function showPosition(now) {
  const [before, measure] = [sounding, now === null ? null : Math.floor(now)];
  sounding = measure;
  moveCursor(now);
  if (measure === before) return;
  position.textContent = now === null ? "" : [`measure ${measure}`, sectionAt(measure)].filter(Boolean).join(" · ");
  if (now !== null) follow(before, measure);
}

// The page goes to the cursor when it starts, and follows unless the listener has scrolled away.
async function follow(before, measure) {
  const line = lineOf(before);
  if (before !== null && (!line || line === lineOf(measure) || !isInView(line))) return;
  await draw(measure);
  if (lineOf(measure)) reveal(lineOf(measure));
}

function togglePlaying() {
  const load = async () => (notes ??= await read(`${address}/notes.json`, "json"));
  const isHeard = (channel) => switches[channel].checked;
  toggle(button, load, { from: chosen()?.first ?? 0, isHeard, onMove: showPosition });
}

function showMutes() {
  for (const row of grid.querySelectorAll("[data-channel]")) {
    row.classList.toggle("muted", !switches[row.dataset.channel].checked);
  }
}

function goTo(target, extend) {
  if (!target) return;
  const { measure, channel } = target;
  const { first, last } = chosen() ?? {};
  if (!extend || first === undefined) anchor = measure;
  else if (anchor !== first && anchor !== last) anchor = first;
  choose({ first: Math.min(anchor, measure), last: Math.max(anchor, measure), channel }, measure);
}

function neighbour(direction, along, across) {
  if (!chosen()) return cells[0];
  const { first, last, channel } = chosen();
  const from = { measure: anchor === last ? first : last, channel };
  if (channel === undefined) return cells.find((cell) => cell.measure >= first);
  const ahead = (cell) => (cell[along] - from[along]) * direction > 0;
  const line = cells.filter((cell) => cell[across] === from[across] && ahead(cell));
  return line.at(direction > 0 ? 0 : -1);
}

const KEYS = {
  ArrowLeft: (extend) => goTo(neighbour(-1, "measure", "channel"), extend),
  ArrowRight: (extend) => goTo(neighbour(1, "measure", "channel"), extend),
  ArrowUp: () => goTo(neighbour(-1, "channel", "measure")),
  ArrowDown: () => goTo(neighbour(1, "channel", "measure")),
  Home: () => goTo(cells[0]),
  End: () => goTo(cells.at(-1)),
  Escape: () => (channels.open ? (channels.open = false) : choose()),
  s: () => details.querySelector("a.source")?.click(),
  c: () => details.querySelector("a.copy, a.partial")?.click(),
  m: () => switches[chosen()?.channel]?.click(),
  " ": togglePlaying,
};

onpointerdown = ({ target }) => {
  hasTabbed = false;
  if (!channels.contains(target)) channels.open = false;
};
onkeydown = (event) => {
  const { key, target } = event;
  hasTabbed ||= key === "Tab";
  const action = KEYS[key] ?? KEYS[key.toLowerCase()];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  // Space works a control only for someone who came to it by keyboard.
  if (key === " " ? hasTabbed && target.matches("button, input, summary") : !song.contains(target)) return;
  event.preventDefault();
  grid.focus({ preventScroll: true });
  if (key !== " " || !event.repeat) action(event.shiftKey);
};
grid.onclick = ({ target, shiftKey }) => {
  const { column } = target.dataset;
  goTo(column ? { measure: +column } : cells.find((cell) => cell.rect === target), shiftKey);
};
form.onclick = (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  // An arrow is about two places, which only the form shows together.
  choose(placeOf(link.href.baseVal), link.matches(".return") ? null : undefined);
};
grid.addEventListener("drawn", () => (showMutes(), markChosen()));
channels.onchange = showMutes;
button.onclick = togglePlaying;
document.getElementById("close").onclick = () => choose();
onhashchange = () => showChosen();
onresize = () => draw();
if (chosen()) grid.focus({ preventScroll: true });
showChosen();
