// The text under the heatmaps: light up sentences, bring them into view, and move among them by keyboard.
class Reader {
  constructor(root) {
    this.root = root;
    this.passages = [...root.querySelectorAll(".passage")];
    const sides = this.passages.map((passage) => [...passage.querySelectorAll(".sentence")]);
    [this.rows, this.columns] = [sides[0], sides.at(-1)];
    this.byLabel = new Map(sides.flat().map((sentence) => [sentence.dataset.label, sentence]));
    for (const sentence of sides.flat()) Object.assign(sentence, { role: "button", tabIndex: -1 });
    for (const passage of this.passages) passage.tabIndex = -1;
    for (const [first] of sides) this.stopAt(first);
  }

  // A passage is one stop for the Tab key, and the arrows move among its sentences.
  stopAt(sentence) {
    for (const other of sentence.parentElement.querySelectorAll('[tabindex="0"]')) other.tabIndex = -1;
    sentence.tabIndex = 0;
  }

  // Gives whether the key was one of a sentence's.
  press({ key, target, ctrlKey, metaKey }, pick) {
    if (ctrlKey || metaKey) return false;
    const all = [...target.parentElement.querySelectorAll(".sentence")];
    const at = all.indexOf(target);
    const to = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[key];
    if (key === "Enter" || key === " ") pick(target);
    else if (to === undefined) return false;
    else if (all[to]) {
      this.stopAt(all[to]);
      all[to].focus();
    }
    return true;
  }

  light(sentences) {
    for (const lit of this.root.querySelectorAll(".lit")) lit.classList.remove("lit");
    for (const sentence of sentences) sentence.classList.add("lit");
    for (const sentence of sentences.toReversed()) this.stopAt(sentence);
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
      for (const sentence of inView) this.stopAt(sentence);
    }
    for (const { parentElement, offsetTop, offsetHeight } of inView) {
      this.centre(parentElement, offsetTop, offsetTop + offsetHeight);
    }
  }

  centre(passage, top, bottom) {
    passage.scrollTop = Math.min(top - 6, (top + bottom - passage.clientHeight) / 2);
  }
}
