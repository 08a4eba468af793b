// Gradio would clamp a typed threshold into the slider's range, so that 20 became 0.99. Here 20 means 20%, and what is
// neither a threshold nor a percentage is refused. Gradio hears only of values within the range.
const isBox = ({ target }) => target.matches?.('#cohort-threshold input[type="number"]');
const isFit = (value, box) => value >= box.min && value <= box.max;
const meant = ({ valueAsNumber: typed }) => (typed >= 1 ? typed / 100 : typed);

function say(words) {
  element.innerHTML = words && '<p class="caveat" role="status"></p>';
  element.firstChild?.append(words);
}

document.addEventListener("input", (event) => {
  if (!event.target.closest?.("#cohort-threshold") || event.detail === "settled") return;
  const box = event.target;
  say(box.valueAsNumber >= 1 && isFit(meant(box), box) ? `${box.value} is read as ${box.value}%. Enter applies it.` : "");
  if (isBox(event) && !isFit(box.valueAsNumber, box)) event.stopPropagation();
}, true);

document.addEventListener("change", (event) => {
  if (!isBox(event)) return;
  const box = event.target, kept = document.querySelector('#cohort-threshold input[type="range"]').value;
  const isRefused = !isFit(meant(box), box);
  say(isRefused ? `A threshold is from ${box.min} to ${box.max}, or from 1 to 99 in percent. It stays at ${kept}.` : "");
  box.value = isRefused ? kept : Math.round(100 * meant(box)) / 100;
  box.dispatchEvent(new CustomEvent("input", { bubbles: true, detail: "settled" }));
}, true);
