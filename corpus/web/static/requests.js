// Asking the server for more. A failure shows the page's #trouble, and gives undefined.

export async function read(url, format) {
  const reply = await fetch(url).catch(() => null);
  const content = reply?.ok ? await reply[format]().catch(() => {}) : undefined;
  document.getElementById("trouble").hidden = content !== undefined;
  return content;
}
