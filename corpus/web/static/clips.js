// The Play buttons of patterns, which bring their notes, and of hits, which have an address for them.

import { toggle } from "./player.js";
import { read } from "./requests.js";
import { addShape, setAttributes } from "./shapes.js";

for (const clip of document.querySelectorAll(".clip")) {
  const [svg, button] = ["svg", "button"].map((tag) => clip.querySelector(tag));
  let notes = JSON.parse(clip.dataset.notes ?? "null");
  const load = async () => (notes ??= await read(clip.dataset.address, "json"));
  const measures = clip.dataset.drawn ?? notes.barlines.length - 1;
  const cursor = svg && addShape(svg, "path", { class: "cursor" });

  function onMove(position) {
    const { width, height } = svg.viewBox.baseVal;
    const x = (width * position) / measures;
    setAttributes(cursor, { d: position === null ? "" : `M${x} 0v${height}` });
  }

  button.onclick = () => toggle(button, load, svg ? { onMove } : {});
}
