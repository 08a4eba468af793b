// A click on a phrase, a value or a section asks for its notes.
element.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-item]");
  if (button) trigger("select", { group: button.closest("[data-group]").dataset.group, item: button.dataset.item });
});
