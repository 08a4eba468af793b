// An axis of the heatmaps, and its labels for whatever stretch is in view. Sentence n lies at n, counting from 1.
// A stretch is [from, to], as for Array.slice.
const ruler = document.createElement("canvas").getContext("2d");
const STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500];

const textWidth = (text) => ruler.measureText(text).width;

// A label that fits `room` pixels. One that ends in a sentence's number keeps it.
function shortened(label, room, isNumbered) {
  let [, title, number] = label.match(isNumbered ? /^(.*?)( ?\S+)$/su : /^(.*)()$/su);
  while (textWidth(title + number) > room && title.length > 4) title = title.replace(/(&\w+;|.)…?$/su, "…");
  return title + number;
}

class Axis {
  // `ticks` label the whole axis.
  constructor({ labels, sections }, ticks) {
    Object.assign(this, { labels, sections, ticks, whole: [0, labels.length] });
  }

  // `size` sentences, as nearly centred on one as the ends allow.
  around(position, size) {
    const from = Math.max(0, Math.min(position - Math.floor(size / 2), this.labels.length - size));
    return [from, Math.min(from + size, this.labels.length)];
  }

  // Every sentence that a dragged range touches.
  covering(range) {
    const from = Math.max(0, Math.min(Math.floor(Math.min(...range) - 0.5), this.labels.length - 1));
    return [from, Math.max(from + 1, Math.min(Math.ceil(Math.max(...range) - 0.5), this.labels.length))];
  }

  // Zoomed, it allows for every section, so that the heatmap stands still while the view moves.
  widest(zoomed) {
    const last = this.labels.at(-1);
    const texts = zoomed ? [last, ...this.sections.map(({ title }) => `${title} ${last}`)] : this.ticks.ticktext;
    return Math.ceil(Math.max(...texts.map(textWidth)));
  }

  // At most `most` labels: each section's name at its first sentence in view, the largest first, then round numbers.
  zoomedTicks([from, to], most) {
    const [gap, ticks] = [(to - from) / most, new Map()];
    const add = (at, text) => [...ticks.keys()].every((taken) => Math.abs(at - taken) >= gap) && ticks.set(at, text);
    const parts = this.sections.map(({ title, start, end }) => [title, Math.max(start, from), Math.min(end, to)]);
    for (const [title, start, end] of parts.sort((a, b) => b[2] - b[1] - (a[2] - a[1]))) {
      if (start < end) add(start + 1, `${title} ${this.labels[start]}`);
    }
    const step = STEPS.find((size) => size >= gap);
    for (let at = Math.ceil((from + 1) / step) * step; at <= to; at += step) add(at, this.labels[at - 1]);
    const tickvals = [...ticks.keys()].sort((a, b) => a - b);
    return { tickvals, ticktext: tickvals.map((at) => ticks.get(at)) };
  }
}
