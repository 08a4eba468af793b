// Headings and the pager ask for another page of the table, and a click on a row opens its note.
let pressed = null, opened = null;
element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-order]");
  const row = event.target.closest("[data-row]");
  if (button) {
    const { action, order } = button.dataset;
    pressed = `[data-action="${action}"][data-order="${order}"]`;
    trigger("select", { ...button.dataset });
  } else if (row && (event.target.closest("button") || getSelection().isCollapsed)) {
    opened = { row, top: row.getBoundingClientRect().top };
    trigger("submit", { row: row.dataset.row, ensemble: event.target.closest("button")?.dataset.ensemble ?? 0 });
  }
});
// On coming back from the Note tab, the row is where it was and has the focus, unless the visitor is at another.
new ResizeObserver(() => {
  if (!opened || !element.offsetWidth) return;
  const { row, top } = opened;
  opened = null;
  requestAnimationFrame(() => {
    if (element.contains(document.activeElement)) return;
    scrollBy({ top: row.getBoundingClientRect().top - top, behavior: "instant" });
    row.querySelector("button")?.focus({ preventScroll: true });
  });
}).observe(element);
// A redraw would lose the keyboard's place.
watch("value", () => {
  const selector = pressed;
  pressed = null;
  if (selector) restoreFocus(element, selector);
});
