// What is chosen is in the address, so it can be linked to: #m12c3, #m8-15 or #m8-15c3.

import { address, cellAt, clearMarks, draw, grid, isInView, lineOf, mark, measures, rectsOf, reveal } from "./drawing.js";
import { read } from "./requests.js";

export const [panel, details] = ["panel", "chosen"].map((id) => document.getElementById(id));
export const chosen = () => placeOf(location.hash);

export function placeOf(hash) {
  const [, first, last = first, channel] = hash.match(/^#m(\d+)(?:-(\d+))?(?:c(\d+))?$/) ?? [];
  if (!(+first <= +last && +last < measures)) return;
  return { first: +first, last: +last, channel: channel && +channel };
}

// Unlike following a link, moving about leaves no trail for the Back button.
export function choose(place, sought) {
  const { first, last, channel } = place ?? {};
  const hash = `#m${first}${last > first ? `-${last}` : ""}${channel >= 0 ? `c${channel}` : ""}`;
  history.replaceState(null, "", place ? hash : location.pathname);
  return showChosen(sought);
}

export function markChosen() {
  clearMarks();
  if (!chosen()) return;
  for (const kind of ["partial", "copy", "source"]) {
    for (const link of details.querySelectorAll(`a.${kind}`)) mark(placeOf(link.hash), kind);
  }
  mark(chosen(), "chosen");
}

// It scrolls to the `sought` measure, or with null stays where it is.
export async function showChosen(sought = chosen()?.first) {
  const [place, hash] = [chosen(), location.hash];
  await draw(sought ?? place?.first);
  if (panel.contains(document.activeElement)) grid.focus({ preventScroll: true });
  panel.hidden = !place;
  if (!place) details.replaceChildren();
  clearMarks();
  if (!place || !lineOf(sought ?? place.first)) return;
  const { first, last, channel } = place;
  mark(place, "chosen");
  if (sought !== null) {
    const [rect] = rectsOf({ first: sought, last: sought, channel });
    if (!isInView(rect) || !rect.dataset.measure) reveal(lineOf(sought));
    if (rect.dataset.measure) reveal(rect);
  }
  const url = first === last && cellAt(first, channel)
    ? `${address}/cells/${first}/${channel}`
    : `${address}/passage?measures=${first}-${last}&channel=${channel ?? ""}`;
  const text = await read(url, "text");
  if (hash !== location.hash) return;
  details.innerHTML = text ?? "";
  markChosen();
}
