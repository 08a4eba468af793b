// A worst example's button asks the server to open it.
element.addEventListener("click", ({ target }) => {
  const button = target.closest('[data-action="open"]');
  if (button) trigger("select", { ...button.dataset });
});
