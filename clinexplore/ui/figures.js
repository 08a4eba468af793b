// plotly.js is 5 MB, so it is fetched when the first figure is shown. After a failure, the next figure tries again.
function loadPlotly() {
  return (loadPlotly.loaded ??= new Promise((onload, reject) => {
    const onerror = () => {
      loadPlotly.loaded = null;
      reject(new Error("plotly.js could not be loaded."));
    };
    document.head.append(Object.assign(document.createElement("script"), { src: PLOTLY_URL, onload, onerror }));
  }));
}

// Save a <figure> as PNG or SVG, with no server. The file is dark on white in either theme, as a paper or a slide needs.
{
  const [INK, FAINT, PAPER, FONT] = ["#1e293b", "#d5dae3", "#fff", "Inter, system-ui, 'Segoe UI', Arial, sans-serif"];
  const [MARGIN, PNG_SCALE, LONGEST_PNG_SIDE] = [12, 3, 16000];

  const shape = (name, attributes, ...children) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
    node.append(...children);
    return node;
  };

  // A plotly figure with its title, which on the page lies outside the plot.
  const plotted = async (data, layout, title) => {
    const text = title.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    const figure = { data, layout: { ...layout, title: { text, font: { size: 14 }, xref: "paper", x: 0 } } };
    const address = await Plotly.toImage(figure, { format: "svg", width: layout.width, height: layout.height });
    const markup = decodeURIComponent(address.slice(address.indexOf(",") + 1));
    const blackened = markup.replaceAll("fill: rgb(68, 68, 68)", "fill: #000"); // a heatmap's values, as on the page
    return new DOMParser().parseFromString(blackened, "image/svg+xml").documentElement;
  };

  const chart = ({ data, layout }, title) =>
    plotted(data, { ...layout, width: 560, height: layout.height + 60, margin: { t: 36 } }, title);

  // The part in view. On the page the scale and the second panel's labels lie outside the plot.
  const heatmap = ({ data: [trace], layout }, title) => {
    const side = Math.max(520, trace.z.length, trace.z[0].length);
    const margin = { l: 160, r: 96, t: 36, b: layout.xaxis.tickangle ? 110 : 28 };
    const size = { width: side + margin.l + margin.r, height: side + margin.t + margin.b };
    const scale = { showscale: true, colorbar: { title: { text: "cosine" }, thickness: 14, outlinewidth: 0 } };
    const font = { color: INK, family: FONT, size: 11 };
    const xaxis = { ...layout.xaxis, automargin: true };
    const yaxis = { ...layout.yaxis, automargin: true, showticklabels: true, ticktext: layout.meta.rowLabels };
    return plotted([{ ...trace, ...scale }], { ...layout, ...size, margin, font, xaxis, yaxis }, title);
  };

  // A text node's lines as the browser laid them out, less what its box hides.
  const lines = (node) => {
    const box = node.parentElement.closest(".chunk, .member, .mark")?.getBoundingClientRect();
    const [range, found] = [document.createRange(), []];
    for (let i = 0; i < node.length; i++) {
      range.setStart(node, i);
      range.setEnd(node, i + 1);
      const at = range.getBoundingClientRect();
      if (box && at.top + at.height / 2 > box.bottom) break;
      if (box && at.right > box.right + 0.5) {
        if (found.length) found.at(-1).words = `${found.at(-1).words.slice(0, -2)}…`;
        break;
      }
      if (at.width && found.at(-1)?.at.top !== at.top) found.push({ at, words: "" });
      if (at.width) found.at(-1).words += node.data[i];
    }
    return found;
  };

  // The chunk x model picture is HTML, so its boxes and words are traced where they lie, scrolled out of view or not.
  const traced = (part) => {
    const origin = part.getBoundingClientRect();
    const marks = [];
    const draw = (selector, paint) => {
      for (const element of part.querySelectorAll(selector)) {
        const { left, top, width, height } = element.getBoundingClientRect();
        marks.push(shape("rect", { x: left - origin.left, y: top - origin.top, width, height, ...paint(element) }));
      }
    };
    draw(".guide, .mark", () => ({ width: 1, fill: FAINT }));
    draw(".chunk, .ramp i", ({ style }) => ({ rx: 4, fill: style.backgroundColor }));
    draw(".guide.unread", () => ({ fill: FAINT, opacity: 0.75 }));
    for (const walk = document.createTreeWalker(part, NodeFilter.SHOW_TEXT); walk.nextNode(); ) {
      const parent = walk.currentNode.parentElement;
      const { fontSize, fontWeight, textDecorationLine, color } = getComputedStyle(parent);
      const fill = parent.closest(".chunk, .ramp") ? color : INK;
      const style = { fill, "font-size": fontSize, "font-weight": fontWeight, "text-decoration": textDecorationLine };
      for (const { at, words } of parent.closest(".live") ? [] : lines(walk.currentNode)) {
        const place = { x: at.left - origin.left, y: at.top - origin.top + 0.79 * at.height };
        marks.push(shape("text", { ...place, ...style }, words));
      }
    }
    return { marks, width: origin.width, height: origin.height };
  };

  const lanes = (figure) => {
    const [picture, caption] = [".lanes", ":scope > .aside"].map((part) => traced(figure.querySelector(part)));
    const size = { width: Math.max(picture.width, caption.width), height: picture.height + caption.height + 12 };
    const below = shape("g", { transform: `translate(0 ${picture.height + 10})` }, ...caption.marks);
    return shape("svg", size, shape("g", {}, ...picture.marks), below);
  };

  const standalone = async (figure, title) => {
    const plot = figure.querySelector(".plot");
    const drawing = plot ? await (figure.matches(".chart") ? chart : heatmap)(plot, title) : lanes(figure);
    const [width, height] = ["width", "height"].map((side) => Math.ceil(drawing.getAttribute(side)) + 2 * MARGIN);
    const file = shape(
      "svg",
      { width, height, viewBox: `0 0 ${width} ${height}`, color: INK, "font-family": FONT },
      shape("title", {}, title),
      shape("rect", { width, height, fill: PAPER }),
      shape("g", { transform: `translate(${MARGIN} ${MARGIN})` }, drawing),
    );
    return new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" });
  };

  const rasterised = async (svg) => {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
    await image.decode();
    const scale = Math.min(PNG_SCALE, LONGEST_PNG_SIDE / Math.max(image.width, image.height));
    const canvas = new OffscreenCanvas(Math.floor(image.width * scale), Math.floor(image.height * scale));
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    URL.revokeObjectURL(image.src);
    return canvas.convertToBlob();
  };

  document.addEventListener("click", async ({ target }) => {
    const button = target.closest?.("figure button[data-save]");
    if (!button) return;
    const figure = button.closest("figure");
    const [kind, title] = [button.dataset.save, figure.dataset.title ?? "Figure"];
    const svg = await standalone(figure, title);
    const name = title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "figure";
    saveFile(kind === "png" ? await rasterised(svg) : svg, `${name}.${kind}`, figure);
  });
}
