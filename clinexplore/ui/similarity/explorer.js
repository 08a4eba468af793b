// Show the comparison whose JSON is this component's value. Hovering, clicking, zooming and saving ask no server.
// A sentence is only ever written as text; the markup was escaped where it was made.
const LONGEST_QUOTE = 280;
const root = element.appendChild(make("div", "explorer"));
const tooltip = document.body.appendChild(make("div", "pair-tip"));
let shown = null;

function make(name, className, ...children) {
  const node = Object.assign(document.createElement(name), { className });
  node.append(...children);
  return node;
}

async function load() {
  if (props.value) await loadPlotly();
  shown?.plots.remove();
  shown = null;
  tooltip.hidden = true;
  root.classList.remove("zoomed");
  if (!props.value) return root.replaceChildren();
  const { markup, figures, encoders, headings } = JSON.parse(props.value);
  root.innerHTML = markup;
  const plots = new Plots(root, figures, { hover, click: (cell) => show(sentencesOf(cell)) });
  shown = { plots, reader: new Reader(root), encoders, headings };
  draw();
}

function draw() {
  root.drawnWidth = element.clientWidth;
  if (shown && root.drawnWidth) shown.plots.draw();
}

function sentencesOf([row, column]) {
  return [shown.reader.rows[row], shown.reader.columns[column]];
}

function cosines([row, column]) {
  const written = (value) => value.toFixed(2).replace("-0.00", "0.00").replace("-", "−");
  const values = shown.plots.matrices.map((matrix) => written(matrix[row][column]));
  return shown.encoders.map((name, i) => make("span", "value", `${name} `, make("b", "", values[i]), " "));
}

function hover(cell, pointer) {
  shown.plots.mark("cursor", cell);
  tooltip.hidden = !cell;
  if (!cell) return;
  const quotes = sentencesOf(cell).map(({ dataset, textContent: text, classList }) => {
    const words = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
    const quote = make("span", classList.contains("long") ? "long" : "", words);
    return make("p", "quotation", make("small", "", `${dataset.label} `), quote);
  });
  tooltip.replaceChildren(make("p", "values", make("span", "value", "Cosine: "), ...cosines(cell)), ...quotes);
  const { clientX: x, clientY: y } = pointer;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.max(4, Math.min(x - width / 2, innerWidth - width - 20));
  tooltip.style.transform = `translate(${left}px, ${y + height + 28 < innerHeight ? y + 22 : y - height - 16}px)`;
}

// One sentence, or a row's and a column's.
function show(sentences) {
  const cell = sentences.length === 2 ? sentences.map((sentence) => Number(sentence.dataset.position)) : null;
  if (cell && !shown.plots.inView(cell)) shown.plots.zoom(shown.plots.whole);
  readOut(sentences, cell);
  shown.reader.show(sentences);
  root.querySelector(".reader").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function readOut(sentences, cell) {
  const labels = sentences.map((sentence) => sentence.dataset.label).join(" and ");
  const name = make("b", "", `${cell ? "Sentences" : "Sentence"} ${labels} `);
  root.querySelector(".readout").replaceChildren(name, ...(cell ? cosines(cell) : []));
  shown.plots.mark("cell", cell);
}

function download(panel) {
  const { headings, plots, encoders } = shown;
  const rows = plots.matrices[panel].map((row, i) => [headings[0][i], ...Array.from(row, (n) => n.toFixed(6))]);
  const lines = [["cosine", ...headings.at(-1)], ...rows].map((cells) => `${cells.join(",")}\r\n`);
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" }); // the mark tells Excel: UTF-8
  saveFile(file, `cosines-${encoders[panel]}.csv`, element);
}

// The lists under the explorer are other components, so the listener sits above them all.
document.addEventListener("click", ({ target }) => {
  if (!shown || !target.closest?.("#similarity")) return;
  const { action, labels, panel } = target.closest("[data-action]")?.dataset ?? {};
  if (action === "show") show(labels.split(" ").map((label) => shown.reader.byLabel.get(label)));
  if (action === "unzoom") shown.plots.zoom(shown.plots.whole);
  if (action === "download") download(panel);
  const sentence = target.closest(".sentence");
  if (sentence && getSelection().isCollapsed) {
    shown.reader.light([sentence]);
    readOut([sentence], null);
    trigger("select", { side: sentence.dataset.side, position: sentence.dataset.position });
  }
});
addEventListener("scroll", () => shown && hover(null), { passive: true });
new ResizeObserver(() => element.clientWidth !== root.drawnWidth && requestAnimationFrame(draw)).observe(element);
watch("value", load);
load();
