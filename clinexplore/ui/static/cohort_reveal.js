// Bring the results into view when they arrive.
watch("value", () => {
  if (props.value) setTimeout(() => element.scrollIntoView({ block: "start", behavior: "smooth" }), 100);
});
