// Save the file that the server has put into this component's value.
let saved = null;
watch("value", () => {
  if (!props.value) return;
  const { name, serial, base64 } = JSON.parse(props.value);
  if (serial === saved) return;
  saved = serial;
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
