// A name in the index takes the view and the keyboard to its card.
element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-card]");
  if (!button) return;
  const card = document.getElementById(button.dataset.card);
  const heading = card.querySelector("h2");
  card.scrollIntoView();
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
});
