// The heatmaps: draw them, and keep their axes and their marked cells together. Sentence n lies at n on an axis.
const CLEAR = "rgba(0,0,0,0)";
const ruler = document.createElement("canvas").getContext("2d");

// The rows of an array that plotly sent as base64 float32.
function unpack({ bdata, shape }) {
  const bytes = fromBase64(bdata);
  const [rows, columns] = shape.split(",").map(Number);
  return Array.from({ length: rows }, (_, row) => new Float32Array(bytes.buffer, 4 * row * columns, columns));
}

function crowded(centres, widths) {
  const touch = (i, j) => i !== j && Math.abs(centres[i] - centres[j]) < (widths[i] + widths[j]) / 2 + 4;
  return centres.some((_, i) => centres.some((_, j) => touch(i, j)));
}

class Plots {
  constructor(root, figures, { hover, click }) {
    Object.assign(this, { root, figures, hover, click, marked: {} });
    this.plots = [...root.querySelectorAll(".plot")];
    this.matrices = figures.map(({ data }) => unpack(data[0].z));
    this.whole = { x: figures[0].layout.xaxis.range, y: figures[0].layout.yaxis.range };
    this.view = this.whole;
  }

  draw() {
    const { color, fontFamily } = getComputedStyle(this.root);
    const { xaxis, yaxis } = this.figures[0].layout;
    const panels = this.root.querySelector(".panels");
    const abreast = getComputedStyle(panels).flexDirection === "row" ? this.plots.length : 1;
    const gaps = (abreast - 1) * parseFloat(getComputedStyle(panels).columnGap);
    ruler.font = `11px ${fontFamily}`;
    const widths = (axis) => axis.ticktext.map((text) => ruler.measureText(text).width);
    const widest = (axis) => Math.ceil(Math.max(...widths(axis)));
    const left = Math.min(widest(yaxis) + 10, 0.4 * panels.clientWidth);
    const [rows, columns] = [this.matrices[0].length, this.matrices[0][0].length];
    const largest = Math.min(520, 240 + 28 * Math.max(rows, columns));
    const side = Math.floor(Math.min((panels.clientWidth - left - gaps) / abreast - 2, largest));
    const slanted = crowded(xaxis.tickvals.map((value) => ((value - 0.5) / columns) * side), widths(xaxis));
    const bottom = slanted ? 0.65 * widest(xaxis) + 22 : 22;
    this.plots.forEach((plot, i) => {
      const { data, layout } = this.figures[i];
      const margin = { l: i && abreast > 1 ? 1 : left, r: 1, t: 1, b: bottom };
      const isNew = !plot.data;
      const style = `--left:${margin.l}px; --side:${side}px; width:${side + margin.l + 1}px`;
      plot.closest(".panel").style.cssText = style;
      const textfont = { size: Math.min(14, side / columns / 3) };
      const settings = {
        ...layout,
        xaxis: { ...xaxis, range: [...this.view.x], tickangle: slanted ? -40 : 0 },
        yaxis: { ...yaxis, range: [...this.view.y], showticklabels: margin.l > 1 },
        margin,
        width: side + margin.l + 1,
        height: side + bottom + 1,
        font: { color, family: fontFamily, size: 11 },
        paper_bgcolor: CLEAR,
        plot_bgcolor: CLEAR,
      };
      // The toolbar stays off: it can upload a chart.
      const controls = { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false };
      Plotly.react(plot, [{ ...data[0], z: this.matrices[i], textfont }], settings, controls);
      if (isNew) this.listen(plot);
    });
    this.side = side;
    this.blend();
  }

  listen(plot) {
    const cell = ({ points: [point] }) => [point.y - 1, point.x - 1];
    plot.on("plotly_hover", (event) => this.hover(cell(event), event.event));
    plot.on("plotly_unhover", () => this.hover(null));
    plot.on("plotly_click", (event) => this.click(cell(event)));
    plot.on("plotly_doubleclick", () => this.zoom(this.whole));
    plot.on("plotly_relayout", (change) => {
      const wasDragged = "xaxis.range[0]" in change || "yaxis.range[0]" in change;
      if (wasDragged) this.zoom({ x: [...plot.layout.xaxis.range], y: [...plot.layout.yaxis.range] }, plot);
    });
  }

  zoom(view, already = null) {
    this.view = view;
    for (const plot of this.plots) {
      if (plot !== already) Plotly.relayout(plot, { "xaxis.range": [...view.x], "yaxis.range": [...view.y] });
    }
    this.root.classList.toggle("zoomed", view !== this.whole);
    for (const [name, cell] of Object.entries(this.marked)) this.mark(name, cell);
    this.blend();
  }

  // Cells smaller than a pixel are averaged; drawn sharp, some rows and columns would be skipped.
  blend() {
    const { x, y } = this.view;
    this.root.classList.toggle("dense", Math.max(x[1] - x[0], y[0] - y[1]) > this.side * devicePixelRatio);
  }

  inView([row, column]) {
    const { x, y } = this.view;
    return column + 1.5 > x[0] && column + 0.5 < x[1] && row + 1.5 > y[1] && row + 0.5 < y[0];
  }

  // Outline a cell in every heatmap, with an element that lies over it: a plotly shape would cost a redraw.
  mark(name, cell) {
    this.marked[name] = cell;
    const { x, y } = this.view;
    const edges = (at, from, to) => [at + 0.5, at + 1.5].map((n) => Math.min(Math.max((n - from) / (to - from), 0), 1));
    for (const outline of this.root.querySelectorAll(`.frame .${name}`)) {
      if (!cell || !this.inView(cell)) outline.style.cssText = "";
      else {
        const [[y0, y1], [x0, x1]] = [edges(cell[0], y[1], y[0]), edges(cell[1], x[0], x[1])];
        outline.style.cssText = `display:block; --x0:${x0}; --x1:${x1}; --y0:${y0}; --y1:${y1}`;
      }
    }
  }

  remove() {
    this.plots.forEach((plot) => Plotly.purge(plot));
  }
}
