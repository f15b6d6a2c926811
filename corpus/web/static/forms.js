// After Back, a browser keeps what was typed last, which is not what the page's results are for.

addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.forms) form.reset();
});
