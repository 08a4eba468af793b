"""Time hovering and zooming on two heatmaps in Chromium, and the near-duplicate search on the worst input allowed.

python -m benchmarks.heatmap [--sentences 500] [--encoders crpt sentence-transformers/all-MiniLM-L6-v2]
"""

import argparse
import os
import shutil
import time
from collections.abc import Iterator
from random import Random
from statistics import median

import numpy as np
from playwright.sync_api import Page, sync_playwright

from clinexplore.documents.reading import read_pasted
from clinexplore.limits import Limits, limits
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.model_pool import EncoderOffer, ModelPool
from clinexplore.similarity.changes import find_changes
from clinexplore.similarity.names import CRPT, CRPT_BASE
from clinexplore.similarity.subject import read_notes
from clinexplore.ui.page import running
from clinexplore.ui.similarity.form import example

HEADINGS = ("HPI", "PMH", "Medications", "Exam", "Labs", "Assessment")
# From a mouse event to the end of the first frame after the last heatmap has answered it.
STOPWATCH = """() => {
  const plots = document.querySelectorAll(".plot"), began = {};
  window.times = {hover: [], zoom: []};
  const stop = (name, at) => requestAnimationFrame(() => setTimeout(() => times[name].push(performance.now() - at)));
  for (const type of ["mousemove", "mouseup"]) addEventListener(type, (event) => (began[type] = event.timeStamp), true);
  plots[0].on("plotly_hover", () => stop("hover", began.mousemove));
  plots[plots.length - 1].on("plotly_react", () => stop("zoom", began.mouseup));
}"""


def note(sentences: int) -> str:
    random, words = Random(0), [word for word in example("note").split() if word.isalpha() and word.islower()]
    lines = [f"She {' '.join(random.choices(words, k=11))} today." for _ in range(sentences)]
    size = -(-sentences // len(HEADINGS))
    return "\n\n".join(f"{title}:\n{' '.join(lines[i * size : (i + 1) * size])}" for i, title in enumerate(HEADINGS))


def awkward_notes() -> Iterator[tuple[str, list[str], list[str]]]:
    random, room = Random(0), Limits.characters // 2  # one letter and a space make a term

    def notes(count: int, terms: str) -> Iterator[list[str]]:
        return ([" ".join(random.choices(terms, k=room // count - 1)) for _ in range(count)] for _ in range(2))

    for title, count, terms in (
        ("sentences that are all alike", limits().sentences, "bcdefghijklmnopqrstuvwxyz123456789"),
        ("sentences of two words, repeated", limits().sentences, "bc"),
        ("one sentence as long as the note", 1, "bc12"),
    ):
        earlier, later = notes(count, terms)
        yield title, earlier, later


def compare(page: Page, text: str) -> str:
    """The time from pressing Compare until both heatmaps are drawn."""
    page.get_by_label("Note to compare").fill(text)
    page.evaluate("document.querySelector('.panels')?.classList.add('earlier')")
    start, before = time.perf_counter(), time.process_time()
    page.get_by_role("button", name="Compare", exact=True).click()
    page.locator(".panels:not(.earlier) .hm image").nth(1).wait_for()
    return f"{time.perf_counter() - start:.1f} s ({time.process_time() - before:.1f} s of the server's CPU)"


def hover_and_zoom(page: Page) -> Iterator[tuple[str, list[float], float]]:
    """Each action's delays, and the CPU time that one takes of the page's thread, which a busy machine affects less."""
    plot, random = page.locator(".nsewdrag").first, Random(0)
    page.locator(".explorer").evaluate("explorer => explorer.scrollIntoView()")
    page.wait_for_timeout(2000)
    box = plot.bounding_box()
    assert box
    left, top, side = box["x"], box["y"], box["width"]
    page.evaluate(STOPWATCH)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_ms() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def move(low: float, high: float) -> None:
        page.mouse.move(left + random.uniform(low, high) * side, top + random.uniform(low, high) * side)

    before = cpu_ms()
    for _ in range(100):
        move(0.02, 0.98)
        page.wait_for_timeout(80)  # plotly answers one move in 50 ms
    delays = page.evaluate("times.hover")
    yield "Hover", delays, (cpu_ms() - before) / len(delays)

    delays, spent = [], 0.0
    for _ in range(10):
        move(0.1, 0.3)
        page.mouse.down()
        move(0.5, 0.9)
        page.evaluate("times.zoom = []")
        before = cpu_ms()
        page.mouse.up()
        page.wait_for_function("times.zoom.length")
        spent += cpu_ms() - before
        delays.append(page.evaluate("times.zoom[0]"))
        page.get_by_role("button", name="Reset zoom").click()
        page.wait_for_timeout(400)
    yield "Zoom", delays, spent / len(delays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=500)
    parser.add_argument("--encoders", nargs=2, default=[CRPT, CRPT_BASE])
    options = parser.parse_args()
    for title, earlier, later in awkward_notes():
        before = time.process_time()
        notes = read_notes(*(read_pasted("\n\n".join(lines)) for lines in (earlier, later)))
        find_changes(*notes, "random", np.random.default_rng(0).random([len(one.lines) for one in notes]))
        print(f"Changes between two notes, {title}: {time.process_time() - before:.1f} s of CPU")

    pool = ModelPool([find_ensemble("open")], [EncoderOffer(name, name) for name in options.encoders])
    names = [pool.start_encoder(position).result().name for position in range(2)]
    with running(pool) as app, sync_playwright() as playwright:
        path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(300_000)
        page.goto(str(app.local_url))
        page.get_by_role("tab", name="Similarity").click()
        text = note(options.sentences)
        first, again = compare(page, text), compare(page, text.replace("She", "He", 1))
        print(f"{page.locator('.sentence').count()} sentences, {' and '.join(names)}, Chromium {browser.version}")
        print(f"Compare: {first}, and {again} after one sentence is edited")
        for name, delays, cpu in hover_and_zoom(page):
            print(f"{name}: median {median(delays):.0f} ms, slowest {max(delays):.0f} ms, {cpu:.0f} ms of CPU each")


if __name__ == "__main__":
    main()
