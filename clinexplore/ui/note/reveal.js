// The status line empties when a result arrives: bring that result, or a problem, into view.
watch("value", () => {
  if (/<progress[^>]* value=/.test(props.value)) return; // a count that goes up is no reason to scroll
  const block = props.value ? "nearest" : "start";
  setTimeout(() => element.scrollIntoView({ block, behavior: "smooth" }), 100);
});
