// Bring the results into view when they arrive after Score. A change of column redraws them, and leaves the form in view.
let asked = false;
document.addEventListener("click", (event) => {
  if (event.target.closest("#cohort-score, #cohort-example")) asked = true;
});
watch("value", () => {
  if (!props.value || !asked) return;
  asked = false;
  requestAnimationFrame(() => element.scrollIntoView({ block: "start" }));
});
