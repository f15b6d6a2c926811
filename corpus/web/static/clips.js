// The Play buttons of patterns.

import { isPlaying, play, stop } from "./player.js";
import { addShape, setAttributes } from "./shapes.js";

for (const clip of document.querySelectorAll(".clip")) {
  const [svg, button] = clip.children;
  const notes = JSON.parse(clip.dataset.notes);
  const { width, height } = svg.viewBox.baseVal;
  const cursor = addShape(svg, "path", { class: "cursor" });
  const onMove = (position) => {
    const x = (width * position) / (notes.barlines.length - 1);
    setAttributes(cursor, { d: position === null ? "" : `M${x} 0v${height}` });
  };
  button.onclick = () => (isPlaying(button) ? stop() : play(notes, button, { onMove }));
}
