// Show the comparison whose JSON is this component's value. Moving about, zooming and saving ask no server.
// A sentence is only ever written as text; the markup was escaped where it was made.
const LONGEST_QUOTE = 280;
const PAGE = 10; // rows
const root = element.appendChild(make("div", "explorer"));
const tooltip = document.body.appendChild(make("div", "pair-tip"));
let shown = null;
let ownScales = false; // the choice outlasts a comparison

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
  const { markup, encoders, headings, ...drawing } = JSON.parse(props.value);
  root.innerHTML = markup;
  for (const box of root.querySelectorAll(".own-scales input")) box.checked = ownScales;
  const click = (cell, frame) => {
    frame.focus({ preventScroll: true });
    show(sentencesOf(cell));
  };
  const plots = new Plots(root, drawing, { hover, click });
  shown = { plots, reader: new Reader(root), encoders, headings, cursor: [0, 0], keyedFrame: null };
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

function quote({ dataset, textContent, classList }) {
  const letters = [...textContent];
  const words = make("span", classList.contains("long") ? "long" : "", letters.slice(0, LONGEST_QUOTE).join(""));
  if (letters.length > LONGEST_QUOTE) words.append("… ", make("em", "cut", "(Shortened here. Click or press Enter for all of it.)"));
  return make("p", "quotation", make("small", "", `${dataset.label} `), words);
}

function hover(cell, pointer) {
  shown.plots.mark("cursor", cell);
  shown.keyedFrame = null;
  tooltip.hidden = !cell;
  if (!cell) return;
  const values = make("p", "values", make("span", "value", "Cosine: "), ...cosines(cell));
  tooltip.replaceChildren(values, ...sentencesOf(cell).map(quote));
  if (pointer) placeTooltip(pointer.clientX, pointer.clientY - 16, pointer.clientY + 22);
}

// Under `below`, or over `above` where there is no room.
function placeTooltip(x, above, below) {
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.max(4, Math.min(x - width / 2, innerWidth - width - 20));
  tooltip.style.transform = `translate(${left}px, ${below + height + 6 < innerHeight ? below : above - height}px)`;
}

function followCursor() {
  const { x, width, top, bottom } = shown.keyedFrame.querySelector(".cursor").getBoundingClientRect();
  placeTooltip(x + width / 2, top - 12, bottom + 12);
}

// The keyboard's hover, which is also read aloud, with nothing shortened.
function moveTo(cell, frame) {
  if (!shown.plots.inView(cell)) shown.plots.centre(cell);
  hover(cell);
  Object.assign(shown, { cursor: cell, keyedFrame: frame });
  frame.querySelector(".cursor").scrollIntoView({ block: "nearest", behavior: "instant" });
  followCursor();
  const values = cosines(cell).map(({ textContent }) => textContent.trim());
  const [row, column] = sentencesOf(cell).map(({ dataset, textContent }) => `${dataset.label}: ${textContent}`);
  root.querySelector(".spoken").textContent = `Cosine: ${values.join(", ")}. Row ${row} Column ${column}`;
}

// A drag may have left the cursor outside the view.
function cursorInView() {
  return shown.plots.view.map(([from, to], i) => Math.max(from, Math.min(shown.cursor[i], to - 1)));
}

// Gives whether the key was one of the heatmap's.
function pressInHeatmap({ key, ctrlKey, metaKey }, frame) {
  const { plots } = shown;
  const [[row, column], [lastRow, lastColumn]] = [cursorInView(), plots.whole.map(([, to]) => to - 1)];
  const corners = { Home: [0, 0], End: [lastRow, lastColumn] };
  const steps = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - PAGE, column],
    PageDown: [row + PAGE, column],
    Home: [row, 0],
    End: [row, lastColumn],
  };
  const to = (ctrlKey || metaKey ? corners : steps)[key];
  const factor = { "+": 0.5, "=": 0.5, "-": 2 }[key];
  if (to) moveTo([lastRow, lastColumn].map((last, i) => Math.max(0, Math.min(to[i], last))), frame);
  else if (ctrlKey || metaKey) return false;
  else if (factor) {
    plots.centre([row, column], factor);
    moveTo([row, column], frame);
  } else if (key === "Enter" || key === " ") {
    hover(null);
    show(sentencesOf([row, column]));
  } else if (key === "Escape") hover(null);
  else return false;
  return true;
}

// One sentence, or a row's and a column's.
function show(sentences) {
  const cell = sentences.length === 2 ? sentences.map((sentence) => Number(sentence.dataset.position)) : null;
  if (cell && !shown.plots.inView(cell)) shown.plots.zoom(shown.plots.whole);
  if (cell) shown.cursor = cell;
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

function pick(sentence) {
  shown.reader.light([sentence]);
  readOut([sentence], null);
  trigger("select", { side: sentence.dataset.side, position: sentence.dataset.position });
}

// The lists under the explorer are other components, so the listener sits above them all.
document.addEventListener("click", ({ target }) => {
  if (!shown || !target.closest?.("#similarity")) return;
  const { action, labels, panel } = target.closest("[data-action]")?.dataset ?? {};
  if (action === "show") show(labels.split(" ").map((label) => shown.reader.byLabel.get(label)));
  if (action === "zoom") shown.plots.centre(cursorInView(), 0.5);
  if (action === "unzoom") {
    root.querySelector(".zoom").focus(); // this button is about to be hidden
    shown.plots.zoom(shown.plots.whole);
  }
  if (action === "download") download(panel);
  const sentence = target.closest(".sentence");
  if (sentence && getSelection().isCollapsed) pick(sentence);
});
root.addEventListener("keydown", (event) => {
  const { target, altKey } = event;
  if (altKey) return;
  if (target.matches(".frame") && pressInHeatmap(event, target)) event.preventDefault();
  if (target.matches(".sentence") && shown.reader.press(event, pick)) event.preventDefault();
});
root.addEventListener("focusin", ({ target }) => target.matches(".frame:focus-visible") && moveTo(cursorInView(), target));
root.addEventListener("focusout", () => shown?.keyedFrame && hover(null));
root.addEventListener("change", ({ target }) => {
  ownScales = target.checked;
  draw();
});
addEventListener("scroll", () => shown && (shown.keyedFrame ? followCursor() : hover(null)), { passive: true });
new ResizeObserver(() => element.clientWidth !== root.drawnWidth && requestAnimationFrame(draw)).observe(element);
watch("value", load);
load();
