// A list of notes that was asked for comes into view, and takes the keyboard's place.
watch("value", () => requestAnimationFrame(() => {
  if (!props.value) return;
  element.scrollIntoView({ block: "nearest" });
  element.querySelector("h3")?.focus({ preventScroll: true });
}));
