"""Time hovering and zooming on two heatmaps in Chromium, and the near-duplicate search on the worst input allowed.

python -m benchmarks.heatmap [--sentences 500] [--encoders crpt sentence-transformers/all-MiniLM-L6-v2]
"""

import argparse
import os
import shutil
from collections.abc import Iterator
from functools import partial
from random import Random
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.speed import seconds
from clinexplore.notes.note import MAX_CHARACTERS
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.similarity.duplicates import find_copy_forward
from clinexplore.similarity.names import CRPT, CRPT_BASE
from clinexplore.similarity.similarity import MAX_SENTENCES
from clinexplore.ui.server import running
from clinexplore.ui.shelf import EncoderOffer, Shelf
from clinexplore.ui.similarity_form import example

HEADINGS = ("HPI", "PMH", "Medications", "Exam", "Labs", "Assessment")
# From a mouse event to the end of the first frame after the last heatmap has answered it.
STOPWATCH = """() => {
  const plots = document.querySelectorAll(".plot"), began = {};
  window.times = {hover: [], zoom: []};
  const stop = (name, at) => requestAnimationFrame(() => setTimeout(() => times[name].push(performance.now() - at)));
  for (const type of ["mousemove", "mouseup"]) addEventListener(type, (event) => (began[type] = event.timeStamp), true);
  plots[0].on("plotly_hover", () => stop("hover", began.mousemove));
  plots[plots.length - 1].on("plotly_relayout", () => stop("zoom", began.mouseup));
}"""


def note(sentences: int) -> str:
    random, words = Random(0), [word for word in example("note").split() if word.isalpha() and word.islower()]
    lines = [f"She {' '.join(random.choices(words, k=11))} today." for _ in range(sentences)]
    size = -(-sentences // len(HEADINGS))
    return "\n\n".join(f"{title}:\n{' '.join(lines[i * size : (i + 1) * size])}" for i, title in enumerate(HEADINGS))


def awkward_notes() -> Iterator[tuple[str, list[str], list[str]]]:
    random, room = Random(0), MAX_CHARACTERS // 2  # one letter and a space make a term

    def notes(count: int, terms: str) -> Iterator[list[str]]:
        return ([" ".join(random.choices(terms, k=room // count - 1)) for _ in range(count)] for _ in range(2))

    for title, count, terms in (
        ("sentences that are all alike", MAX_SENTENCES, "bcdefghijklmnopqrstuvwxyz123456789"),
        ("sentences of two words, repeated", MAX_SENTENCES, "bc"),
        ("one sentence as long as the note", 1, "bc12"),
    ):
        earlier, later = notes(count, terms)
        yield title, earlier, later


def compare(page: Page) -> None:
    page.evaluate("document.querySelector('.panels')?.classList.add('earlier')")
    page.get_by_role("button", name="Compare", exact=True).click()
    page.locator(".panels:not(.earlier) .hm image").nth(1).wait_for()


def hover_and_zoom(page: Page) -> dict[str, list[float]]:
    plot, random = page.locator(".nsewdrag").first, Random(0)
    page.locator(".explorer").evaluate("explorer => explorer.scrollIntoView()")
    page.wait_for_timeout(2000)
    box = plot.bounding_box()
    assert box
    page.evaluate(STOPWATCH)

    def move(low: float, high: float) -> None:
        page.mouse.move(*(box[at] + random.uniform(low, high) * box["width"] for at in ("x", "y")))  # type: ignore[literal-required]

    for _ in range(100):
        move(0.02, 0.98)
        page.wait_for_timeout(80)  # plotly answers one move in 50 ms
    hover, zoom = page.evaluate("times.hover"), []
    for _ in range(15):
        move(0.1, 0.3)
        page.mouse.down()
        move(0.5, 0.9)
        page.evaluate("times.zoom = []")
        page.mouse.up()
        page.wait_for_function("times.zoom.length")
        zoom.append(page.evaluate("times.zoom[0]"))
        page.get_by_role("button", name="Reset zoom").click()
        page.wait_for_timeout(400)
    return {"Hover": hover, "Zoom": zoom}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=500)
    parser.add_argument("--encoders", nargs=2, default=[CRPT, CRPT_BASE])
    options = parser.parse_args()
    for title, earlier, later in awkward_notes():
        print(f"Near-duplicates of two notes, {title}: {seconds(partial(find_copy_forward, earlier, later)):.1f} s")

    shelf = Shelf([find_ensemble("open")], [EncoderOffer(name, name) for name in options.encoders])
    names = [shelf.start_encoder(position).result().name for position in range(2)]
    with running(shelf, None, None) as app, sync_playwright() as playwright:
        path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(300_000)
        page.goto(str(app.local_url))
        page.get_by_role("tab", name="Similarity").click()
        page.get_by_label("Note to compare").fill(note(options.sentences))
        first, again = seconds(partial(compare, page)), seconds(partial(compare, page))
        print(f"{page.locator('.sentence').count()} sentences, {' and '.join(names)}, Chromium {browser.version}")
        print(f"Compare: {first:.1f} s, and {again:.1f} s once the sentences are encoded")
        for name, times in hover_and_zoom(page).items():
            print(f"{name}: median {median(times):.0f} ms, slowest of {len(times)} {max(times):.0f} ms")


if __name__ == "__main__":
    main()
