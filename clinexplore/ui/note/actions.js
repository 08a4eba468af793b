// Send a pressed button's data- attributes to the server. One listener outlives every redraw.
element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (!button) return;
  trigger("select", { ...button.dataset, checked: button.getAttribute("aria-checked") });
  if (button.closest(".lanes")) {
    const heading = document.querySelector("#explained h2");
    const below = heading.getBoundingClientRect().top + 260 - innerHeight;
    if (below > 0) scrollBy({ top: below, behavior: "smooth" });
  }
});
