// Draw the plotly figure whose JSON is this component's value. The toolbar stays off: it can upload a chart.
const canvas = element.appendChild(document.createElement("div"));
canvas.className = "plot";

function draw() {
  canvas.hidden = !props.value;
  if (!props.value) return window.Plotly?.purge(canvas);
  const width = element.clientWidth;
  if (!width) return;
  const { data, layout } = JSON.parse(props.value);
  const { color, fontFamily } = getComputedStyle(element);
  const clear = "rgba(0,0,0,0)";
  if (width < 600) {
    layout.annotations = layout.annotations.filter((label) => label.name !== "section");
    layout.margin.l = 4;
  }
  const { l, r, t, b } = layout.margin;
  const side = Math.min(width - l - r, 640);
  Plotly.react(
    canvas,
    data,
    {
      ...layout,
      width: side + l + r,
      height: side + t + b,
      font: { color, family: fontFamily, size: 12 },
      paper_bgcolor: clear,
      plot_bgcolor: clear,
    },
    { displayModeBar: false },
  );
}

let lastWidth = 0;
new ResizeObserver(() => {
  if (element.clientWidth !== lastWidth) draw();
  lastWidth = element.clientWidth;
}).observe(element);
watch("value", draw);
