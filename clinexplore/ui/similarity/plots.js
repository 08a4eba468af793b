// The heatmaps: draw them, and keep their views and their marked cells together.
// A cell is [row, column], counting from 0, and a view is a stretch of the rows and one of the columns.
const CLEAR = "rgba(0,0,0,0)";
const [LINE, SLANTED_LINE, AXIS_TITLE] = [15, 20, 22]; // pixels that a label takes up

// The rows of an array that plotly sent as base64 float32.
function unpack({ bdata, shape }) {
  const bytes = fromBase64(bdata);
  const [rows, columns] = shape.split(",").map(Number);
  return Array.from({ length: rows }, (_, row) => new Float32Array(bytes.buffer, 4 * row * columns, columns));
}

function crowded({ tickvals, ticktext }, cellWidth) {
  const widths = ticktext.map(textWidth);
  const touch = (i, j) => i !== j && Math.abs(tickvals[i] - tickvals[j]) * cellWidth < (widths[i] + widths[j]) / 2 + 4;
  return tickvals.some((_, i) => tickvals.some((_, j) => touch(i, j)));
}

class Plots {
  constructor(root, { figures, axes, sharedScale }, { hover, click }) {
    Object.assign(this, { root, figures, sharedScale, hover, click, marked: {} });
    this.plots = [...root.querySelectorAll(".plot")];
    this.matrices = figures.map(({ data }) => unpack(data[0].z));
    const { xaxis, yaxis } = figures[0].layout;
    this.axes = [new Axis(axes[0], yaxis), new Axis(axes.at(-1), xaxis)];
    this.view = this.whole = this.axes.map((axis) => axis.whole);
  }

  get sizes() {
    return this.view.map(([from, to]) => to - from);
  }

  get zoomed() {
    return this.sizes.some((size, i) => size < this.whole[i][1]);
  }

  // The size of the square, its margins and its labels.
  measure() {
    const { view, zoomed, axes: [down, across] } = this;
    const panels = this.root.querySelector(".panels");
    const abreast = getComputedStyle(panels).flexDirection === "row" ? this.plots.length : 1;
    const gaps = (abreast - 1) * parseFloat(getComputedStyle(panels).columnGap);
    const padding = 10 + (down.ticks.title ? AXIS_TITLE : 0);
    const room = Math.min(down.widest(zoomed), 0.4 * panels.clientWidth - padding);
    const left = Math.ceil(room + padding);
    const largest = Math.min(520, 240 + 28 * Math.max(down.whole[1], across.whole[1]));
    const side = Math.floor(Math.min((panels.clientWidth - left - gaps) / abreast - 2, largest));
    const y = zoomed ? down.zoomedTicks(view[0], side / LINE) : down.ticks;
    const x = zoomed ? across.zoomedTicks(view[1], side / SLANTED_LINE) : across.ticks;
    const slanted = (zoomed && across.sections.length > 0) || crowded(x, side / this.sizes[1]);
    const bottom = (slanted ? 0.65 * across.widest(zoomed) : 0) + 22 + AXIS_TITLE;
    const ticktext = y.ticktext.map((label) => shortened(label, room, zoomed));
    const ticks = { x: { ...x, tickangle: slanted ? -40 : 0 }, y: { ...y, ticktext }, rowLabels: y.ticktext };
    return { abreast, side, left, bottom, ...ticks };
  }

  draw() {
    const { fontFamily } = getComputedStyle(this.root);
    ruler.font = `11px ${fontFamily}`;
    const { abreast, side, left, bottom, x, y, rowLabels } = this.measure();
    const [rows, columns] = this.view.map((stretch) => stretch.map((edge) => edge + 0.5));
    const scale = this.root.querySelector(".own-scales :checked") ? {} : this.sharedScale;
    this.plots.forEach((plot, i) => {
      const { data, layout } = this.figures[i];
      const [panel, isBeside, isNew] = [plot.closest(".panel"), i > 0 && abreast > 1, !plot.data];
      const margin = { l: isBeside ? 1 : left, r: 1, t: 1, b: bottom };
      panel.classList.toggle("beside", isBeside);
      panel.style.cssText = `--left:${margin.l}px; --side:${side}px; width:${side + margin.l + 1}px`;
      const textfont = { size: Math.min(14, side / Math.max(...this.sizes) / 3) };
      const settings = {
        ...layout,
        xaxis: { ...layout.xaxis, ...x, range: [...columns] },
        yaxis: { ...layout.yaxis, ...y, range: [rows[1], rows[0]], showticklabels: !isBeside },
        meta: { rowLabels }, // in full, for a saved picture
        margin,
        width: side + margin.l + 1,
        height: side + bottom + 1,
        font: { family: fontFamily, size: 11 }, // the style sheet gives it the theme's colour
        paper_bgcolor: CLEAR,
        plot_bgcolor: CLEAR,
      };
      // The toolbar stays off: it can upload a chart.
      const controls = { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false };
      Plotly.react(plot, [{ ...data[0], ...scale, z: this.matrices[i], textfont }], settings, controls);
      if (isNew) this.listen(plot);
    });
    this.root.classList.toggle("zoomed", this.zoomed);
    // Cells smaller than a pixel are averaged; drawn sharp, some rows and columns would be skipped.
    this.root.classList.toggle("dense", Math.max(...this.sizes) > side * devicePixelRatio);
    for (const [name, cell] of Object.entries(this.marked)) this.mark(name, cell);
  }

  listen(plot) {
    const cell = ({ points: [point] }) => [point.y - 1, point.x - 1];
    plot.on("plotly_hover", (event) => this.hover(cell(event), event.event));
    plot.on("plotly_unhover", () => this.hover(null));
    plot.on("plotly_click", (event) => this.click(cell(event), plot.parentElement));
    plot.on("plotly_doubleclick", () => this.zoom(this.whole));
    plot.on("plotly_relayout", (change) => {
      const wasDragged = "xaxis.range[0]" in change || "yaxis.range[0]" in change;
      if (wasDragged) this.zoom([plot.layout.yaxis, plot.layout.xaxis].map(({ range }, i) => this.axes[i].covering(range)));
    });
    // Plotly would take every swipe for a zoom. A tap still reaches it, as a click.
    plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
  }

  zoom(view) {
    this.view = view;
    this.draw();
  }

  // Centre the view on a cell, with `factor` times as many sentences along each side.
  centre(cell, factor = 1) {
    this.zoom(this.sizes.map((size, i) => this.axes[i].around(cell[i], Math.ceil(size * factor))));
  }

  inView(cell) {
    return this.view.every(([from, to], i) => from <= cell[i] && cell[i] < to);
  }

  // Outline a cell in every heatmap, with an element that lies over it: a plotly shape would cost a redraw.
  mark(name, cell) {
    this.marked[name] = cell;
    for (const outline of this.root.querySelectorAll(`.frame .${name}`)) {
      if (!cell || !this.inView(cell)) outline.style.cssText = "";
      else {
        const edges = ([from, to], i) => [cell[i], cell[i] + 1].map((edge) => (edge - from) / (to - from));
        const [[y0, y1], [x0, x1]] = this.view.map(edges);
        outline.style.cssText = `display:block; --x0:${x0}; --x1:${x1}; --y0:${y0}; --y1:${y1}`;
      }
    }
  }

  remove() {
    this.plots.forEach((plot) => Plotly.purge(plot));
  }
}
