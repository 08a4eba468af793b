// For every tab: notice a result that is out of date, save a file, and keep the keyboard's place.
function staleNotice(inputs, now) {
  const plain = (value) => String(value ?? "").replace(/\r\n?/g, "\n").trim();
  const same = (typed, used) => (typeof used === "number" ? parseInt(typed) === used : plain(typed) === plain(used));
  return JSON.parse(inputs || "{}").used?.find(({ at, value }) => !same(now[at], value))?.notice ?? "";
}

// `source` is the element that the file comes from. If it lies under a stale notice, the file's name says so.
function saveFile(blob, name, source) {
  const stale = source.closest(":has(> .stale-notice)")?.querySelector("[data-stale]")?.dataset.stale;
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: stale ? `earlier-${stale}-${name}` : name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function saveDownload({ name, base64 }, source) {
  saveFile(new Blob([fromBase64(base64)], { type: "application/octet-stream" }), name, source);
}

function fromBase64(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// Gradio opens a menu's list at any key, even at the Tab that has just left it.
addEventListener("keydown", (event) => event.key === "Tab" && event.target.matches?.("input[aria-expanded]") && event.stopPropagation(), true);

// After a redraw, unless the visitor has moved on meanwhile.
function restoreFocus(element, selector) {
  setTimeout(() => {
    if (document.activeElement === document.body) element.querySelector(selector)?.focus({ preventScroll: true });
  });
}
