// The comparison's panel: what is open and chosen changes here at once, and the server is asked for the rest.
const panel = () => element.closest("#compare");
const isOpen = () => panel().querySelector(".opener").getAttribute("aria-expanded") === "true";

let serial = 0; // of the latest question
let ensemble = null, outcomes = []; // as the visitor chose them, the latest outcome first

// Until the answer comes, `state` tells the style sheet what is out of date.
function ask(state, stop = false) {
  panel().dataset.state = isOpen() ? state : "closed";
  trigger("select", { question: { serial: ++serial, open: isOpen(), stop, ensemble, outcomes } });
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest?.("#compare [data-action]");
  if (!button) return;
  const { action, outcome } = button.dataset;
  if (action === "open") {
    button.setAttribute("aria-expanded", !isOpen());
    ask("empty");
  } else if (action === "ensemble") {
    ensemble = Number(button.dataset.ensemble);
    ask("switching");
  } else if (action === "outcome") {
    outcomes = [outcome, ...outcomes.filter((other) => other !== outcome)];
    ask("recolouring");
  } else ask("answered", true);
});

// There is a new result, or a new model to choose.
document.addEventListener("comparison-outdated", () => isOpen() && ask("empty"));

new MutationObserver(() => {
  if (isOpen() && Number(element.querySelector(".receipt")?.dataset.serial) === serial) panel().dataset.state = "answered";
}).observe(element, { subtree: true, childList: true, attributeFilter: ["data-serial"] });
