// The status line empties when a result arrives: bring that result, or a problem, into view.
watch("value", () => {
  const block = props.value ? "nearest" : "start";
  setTimeout(() => element.scrollIntoView({ block, behavior: "smooth" }), 100);
});
