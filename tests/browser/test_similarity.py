import csv
import os
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from clinexplore import load_encoder
from clinexplore.similarity.encoder import Encoder
from clinexplore.views.similarity.sentences import cosine
from tests import tiny
from tests.browser.acts import press, saved, wait_until

NOTE = (
    "HPI: Mild cough. No fever.\n-----\nExam: Knee pain. Walks 20 m daily.\nPlan: Home with family. Walks 50 m daily."
)


@pytest.fixture
def tab(page):
    page.get_by_role("tab", name="Similarity").click()
    return page


def compare(page, text):
    page.get_by_label("Note to compare").fill(text)
    page.get_by_role("button", name="Compare", exact=True).click()


def cell(page, row, column, size, panel=0):
    """Where on the screen a cell is, counting from 1."""
    plot = page.locator(".nsewdrag").nth(panel)
    plot.evaluate("plot => plot.scrollIntoView({block: 'start', behavior: 'instant'})")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = plot.bounding_box()
    return box["x"] + (column - 0.5) / size * box["width"], box["y"] + (row - 0.5) / size * box["height"]


def choose(page, menu, option):
    page.get_by_label(menu).click()
    page.get_by_role("option", name=option).click()


def test_two_encoders_on_a_note_from_a_cell_to_its_sentences(tab, base, other):
    first, second = (load_encoder(folder).compare(NOTE).matrix for folder in (base, other))
    compare(tab, NOTE)
    expect(tab.locator(".panel h3")).to_have_text(["base", "other"])
    expect(tab.locator(".ytick")).to_have_text(["HPI", "Exam", "Plan"])

    values = f"base {cosine(first[1, 4])} other {cosine(second[1, 4])}"
    tab.mouse.move(*cell(tab, 2, 5, 6, panel=1))
    expect(tab.locator(".pair-tip")).to_contain_text(f"{values} 2 No fever.5 Home with family.")
    tab.mouse.click(*cell(tab, 2, 5, 6, panel=1))
    expect(tab.locator(".passage .lit")).to_have_text(["No fever.", "Home with family."])
    expect(tab.locator(".readout")).to_have_text(f"Sentences 2 and 5 {values}")
    expect(tab.locator("#duplicates li mark.number")).to_have_text(["20", "50"])

    tab.locator(".sentence", has_text="Knee pain.").click()
    expect(tab.locator(".asked")).to_contain_text("Knee pain.")
    nearest = [str(i + 1) for i in np.argsort(-second[2])[1:]]
    expect(tab.locator(".rankings section").last.locator(".reference")).to_have_text(nearest)
    tab.get_by_label("Nearest sentences").fill("mild cough.")
    tab.get_by_role("button", name="Find nearest").click()
    expect(tab.locator(".rankings li").first).to_have_text("1Mild cough.1.00")


def test_the_axes_are_linked_and_distant_sentences_are_both_shown(tab):
    compare(tab, "\n\n".join(f"Day {n}: {tiny.filler(4, n)}." for n in range(1, 61)))
    start, end = cell(tab, 11, 11, 60), cell(tab, 30, 30, 60)
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=3)
    tab.mouse.up()
    ranges = "plots => plots.map(plot => [...plot.layout.xaxis.range, ...plot.layout.yaxis.range].map(Math.round))"
    expect(tab.get_by_role("button", name="Reset zoom")).to_be_visible()
    assert tab.locator(".plot").evaluate_all(ranges) == [[11, 31, 31, 11]] * 2
    tab.get_by_role("button", name="Reset zoom").click()
    assert tab.locator(".plot").evaluate_all(ranges) == [[1, 61, 61, 1]] * 2

    tab.mouse.click(*cell(tab, 3, 58, 60))
    expect(tab.locator(".passage").first.locator(".lit[data-label='3']")).to_be_in_viewport()
    expect(tab.locator(".passage").last.locator(".lit[data-label='58']")).to_be_in_viewport()


def test_two_notes_show_what_was_copied_forward(tab):
    tab.get_by_text("Two notes", exact=True).click()
    expect(tab.get_by_label("Note to compare")).to_be_hidden()
    tab.get_by_label("Earlier note", exact=True).fill("Mild cough. No fever. Aspirin 81 mg daily. Eats well.")
    tab.get_by_role("button", name="Compare", exact=True).click()
    expect(tab.get_by_role("alert")).to_contain_text("Later note: The note is empty")
    tab.get_by_label("Later note", exact=True).fill(r"{\rtf1 Knee pain. Mild cough. Fever. Aspirin 325 mg daily.}")
    tab.get_by_role("button", name="Compare", exact=True).click()
    changed = tab.locator("[data-group=changed]")
    expect(changed.locator("mark")).to_have_text(["No", "81", "325"])
    expect(changed.locator(".badge")).to_have_text(["negation differs", "number differs"])
    for group, text in {"new": "B1Knee pain.", "dropped": "A4Eats well.", "copied": "B2Mild cough."}.items():
        expect(tab.locator(f"[data-group={group}] li")).to_have_text([text])
    expect(tab.locator(".explorer .badge")).to_have_count(0)
    expect(tab.locator(".explorer .format")).to_contain_text(["Later note: Read as RTF."])

    tab.mouse.click(*cell(tab, 4, 1, 4))
    expect(tab.locator(".lit")).to_have_text(["Eats well.", "Knee pain."])
    changed.get_by_role("button", name="Show sentence B3").click()
    expect(tab.locator(".lit")).to_have_text(["No fever.", "Fever."])


def test_the_papers_figure_on_a_phone(tab):
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.get_by_text("Sentence pairs", exact=True).click()
    expect(tab.locator(".heatmap-label")).to_have_count(2 * 5 * 5)
    expect(tab.locator(".explorer .badge")).to_have_text("Synthetic example")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    assert all(box["x"] + box["width"] <= 390 for box in (plot.bounding_box() for plot in tab.locator(".plot").all()))


def test_the_download_holds_the_matrix_and_the_note_stays_text(tab, other):
    text = '=1+1, said "zqmarker" twice\n\n<img src=x onerror=alert(1)> ${6*7}\n\n@knee at 39 °C'
    compare(tab, text)
    tab.mouse.move(*cell(tab, 2, 1, 3))
    expect(tab.locator(".pair-tip")).to_contain_text("<img src=x onerror=alert(1)> ${6*7}")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download the other matrix").click()
    head, *rows = csv.reader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    labels = [f"[{n}] {sentence}" for n, sentence in enumerate(text.split("\n\n"), 1)]
    assert head[1:] == [row[0] for row in rows] == labels
    assert np.allclose(np.array([row[1:] for row in rows], float), load_encoder(other).compare(text).matrix, atol=1e-5)
    files = [path for path in Path(os.environ["GRADIO_TEMP_DIR"]).rglob("*") if path.is_file()]
    assert not any(path.read_bytes() for path in files)  # Gradio leaves an empty file after each upload


def test_only_new_sentences_are_encoded_and_a_long_one_is_flagged(tab, monkeypatch):
    compare(tab, NOTE)
    expect(tab.locator(".sentence")).to_have_count(6)
    embed, seen = Encoder.embed, []
    monkeypatch.setattr(Encoder, "embed", lambda self, texts, lock: seen.extend(texts) or embed(self, texts, lock))
    long = f"The {tiny.filler(80)}."
    compare(tab, f"{NOTE}\n\n{long}")
    expect(tab.locator(".sentence.long")).to_have_text(long)
    expect(tab.locator(".panel").first.locator(".caveat")).to_have_count(0)
    expect(tab.locator(".panel").last.locator(".caveat")).to_contain_text("read only the start: 7")
    choose(tab, "First encoder", "other")
    expect(tab.locator(".panel h3")).to_have_text(["other"])
    assert seen == [long, long]


def test_an_encoder_that_cannot_be_fetched_leaves_the_other(tab):
    tab.get_by_role("button", name="Synthetic example").click()
    expect(tab.locator(".panel")).to_have_count(2)
    choose(tab, "Second encoder", "Plain BERT (about 440 MB")
    expect(tab.get_by_role("alert")).to_contain_text("could not be downloaded")
    expect(tab.locator(".panel h3")).to_have_text(["base"])


def test_the_note_tabs_text_is_followed_but_never_displaces_a_pasted_one(page, app, tmp_path):
    def type_in_the_note_tab(text):
        page.get_by_role("tab", name="Note").click()
        page.get_by_label("Admission note").fill(text)
        with page.expect_response("**/queue/join*"):
            page.get_by_role("tab", name="Similarity").click()
        wait_until(page, lambda: not app._queue.event_ids_to_events)

    box = page.get_by_label("Note to compare")
    for text in ("Mild cough. No fever.", "Knee pain. No fever."):
        type_in_the_note_tab(text)
        expect(page.locator(".passage")).to_have_text(text)
    box.fill(NOTE)
    expect(page.locator("#similarity [data-stale]")).to_contain_text("earlier text. Press Compare")
    assert saved(page, "Download the other matrix as CSV", tmp_path).name == "earlier-text-cosines-other.csv"
    type_in_the_note_tab("Eats well. Walks daily.")
    press(page, "Compare")
    expect(page.locator(".sentence")).to_have_count(6)
    expect(box).to_have_value(NOTE)
    expect(page.locator("[data-stale]")).to_have_count(0)
    press(page, "Use the Note tab's text")
    expect(page.locator(".passage")).to_have_text("Eats well. Walks daily.")
