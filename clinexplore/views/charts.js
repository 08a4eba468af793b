// <plotly-chart data-figure="…"> draws a figure of charts.py once it is in view, and again when it or its width changes.
// A report carries plotly.js; the page fetches it with loadPlotly. The style sheet gives the text the theme's colour.
customElements.define(
  "plotly-chart",
  class extends HTMLElement {
    #plot = Object.assign(document.createElement("div"), { className: "plot" });
    #drawn = null;
    #resizes = new ResizeObserver(() => this.#draw());
    #changes = new MutationObserver(() => this.#draw());

    connectedCallback() {
      this.#resizes.observe(this);
      this.#changes.observe(this, { childList: true, attributeFilter: ["data-figure"] });
    }

    disconnectedCallback() {
      this.#resizes.disconnect();
      this.#changes.disconnect();
      if (this.#drawn) Plotly.purge(this.#plot);
      this.#drawn = null;
    }

    async #draw() {
      if (this.clientWidth && !window.Plotly) await loadPlotly();
      const { clientWidth: width, dataset: { figure } } = this;
      if (!width) return;
      // Gradio updates HTML in place, which puts the summary back where the plot was.
      if (this.firstChild !== this.#plot) this.replaceChildren(this.#plot);
      if (this.#drawn === width + figure) return;
      this.#drawn = width + figure;
      const { data, layout } = JSON.parse(figure);
      // The toolbar stays off: it can upload a chart.
      await Plotly.react(this.#plot, data, { ...layout, width }, { displayModeBar: false, showTips: false });
      // No script runs while a page is laid out for paper, so there the picture is scaled.
      for (const layer of this.querySelectorAll(".main-svg")) layer.setAttribute("viewBox", `0 0 ${width} ${layout.height}`);
    }
  },
);
