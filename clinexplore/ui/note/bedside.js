// Find a value's words in the coloured note: pointing at them lights them up, and a click goes there.
const WHOLE_NOTE_WAIT = 10000; // ms

function light(button) {
  const [start, end] = [Number(button.dataset.start), Number(button.dataset.end)];
  const cited = [...document.querySelectorAll("#explained .cited")];
  const isIt = ({ dataset }) => dataset.start < end && dataset.end > start;
  for (const words of cited) words.classList.toggle("found", isIt(words));
  return cited.find(isIt);
}

function reveal(button) {
  const words = light(button);
  if (!words) return false;
  words.tabIndex = -1;
  words.focus({ preventScroll: true });
  words.scrollIntoView({ block: "center", behavior: "smooth" });
  return true;
}

element.addEventListener("mousemove", (event) => {
  const button = event.target.closest(".find");
  if (button) light(button);
});

element.addEventListener("click", (event) => {
  const button = event.target.closest(".find");
  if (!button || reveal(button)) return;
  // One chunk is shown, and it does not hold these words.
  const redrawn = new MutationObserver(() => reveal(button) && redrawn.disconnect());
  redrawn.observe(document.querySelector("#explained"), { subtree: true, childList: true });
  setTimeout(() => redrawn.disconnect(), WHOLE_NOTE_WAIT);
  document.querySelector('#explained .link[data-action="show"]')?.click();
});
