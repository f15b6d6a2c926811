// The Play buttons of patterns, which bring their notes, and of hits, which have an address for them.

import { toggle } from "./player.js";
import { read } from "./requests.js";
import { addShape, setAttributes } from "./shapes.js";

for (const clip of document.querySelectorAll(".clip")) {
  const [svg, button] = ["svg", "button"].map((tag) => clip.querySelector(tag));
  const { notes, address, drawn } = clip.dataset;
  const load = () => (notes ? JSON.parse(notes) : read(address, "json"));
  const cursor = svg && addShape(svg, "path", { class: "cursor" });

  function onMove(position) {
    const { width, height } = svg.viewBox.baseVal;
    const x = (width * position) / (drawn ?? load().barlines.length - 1);
    setAttributes(cursor, { d: position === null ? "" : `M${x} 0v${height}` });
  }

  button.onclick = () => toggle(button, load, svg ? { onMove } : {});
}
