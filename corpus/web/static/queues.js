// Keeps the queues page up to date.

const PERIOD_MS = 2000;

async function refresh() {
  const text = await fetch(location.href).then((reply) => reply.text()).catch(() => "");
  const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("live");
  const shown = document.getElementById("live");
  if (fresh && !fresh.isEqualNode(shown)) shown.replaceWith(fresh);
  document.getElementById("offline").hidden = Boolean(fresh);
  setTimeout(refresh, PERIOD_MS);
}

setTimeout(refresh, PERIOD_MS);
