// The text under the heatmaps: light up sentences, and bring them into view.
class Reader {
  constructor(root) {
    this.root = root;
    this.passages = [...root.querySelectorAll(".passage")];
    const sides = this.passages.map((passage) => [...passage.querySelectorAll(".sentence")]);
    [this.rows, this.columns] = [sides[0], sides.at(-1)];
    this.byLabel = new Map(sides.flat().map((sentence) => [sentence.dataset.label, sentence]));
  }

  light(sentences) {
    for (const lit of this.root.querySelectorAll(".lit")) lit.classList.remove("lit");
    for (const sentence of sentences) sentence.classList.add("lit");
  }

  // Two sentences too far apart in one note are each given half of its pane.
  show(sentences) {
    this.root.querySelector(".passage + .passage")?.remove();
    this.light(sentences);
    const inView = [...new Set(sentences)];
    const [passage] = this.passages;
    if (this.passages.length === 1 && inView.length === 2) {
      inView.sort((a, b) => a.dataset.position - b.dataset.position);
      const [top, bottom] = [inView[0].offsetTop, inView[1].offsetTop + inView[1].offsetHeight];
      if (bottom - top < passage.clientHeight - 12) return this.centre(passage, top, bottom);
      const copy = passage.parentElement.appendChild(passage.cloneNode(true));
      inView[1] = copy.querySelectorAll(".sentence")[inView[1].dataset.position];
    }
    for (const { parentElement, offsetTop, offsetHeight } of inView) {
      this.centre(parentElement, offsetTop, offsetTop + offsetHeight);
    }
  }

  centre(passage, top, bottom) {
    passage.scrollTop = Math.min(top - 6, (top + bottom - passage.clientHeight) / 2);
  }
}
