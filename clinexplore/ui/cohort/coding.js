// What an outcome means, and the unit of the stays. A redraw would lose the keyboard's place.
let changed = null;
element.addEventListener("change", ({ target }) => {
  changed = target.name;
  trigger("select", { name: target.name, answer: target.value });
});
element.addEventListener("click", ({ target }) => {
  if (target.closest('[data-action="rest"]')) trigger("select", { name: "rest", answer: "survived" });
});
watch("value", () => {
  const name = changed;
  changed = null;
  if (name) restoreFocus(element, `[name="${name}"]`);
});
