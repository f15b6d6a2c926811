// The search page.

import "./clips.js";
import "./forms.js";

const upload = document.querySelector("[type=file]");
upload?.addEventListener("change", () => {
  const limit = +upload.dataset.mostBytes;
  const isTooLarge = upload.files[0]?.size > limit;
  upload.setCustomValidity(isTooLarge ? `That file is over the limit of ${limit >> 20} MiB.` : "");
});
