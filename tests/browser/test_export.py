import json
import re
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.views.charts import chart, curve
from tests import tiny
from tests.browser.acts import saved

NOTE = f"zqword {tiny.PLANTED}. Code status DNR.\nHPI: {tiny.filler(80)}.\n\nDischarge zqheading: zqunread"


def figure_words(page, title, folder):
    """Saves a figure both ways, checks that it is dark on white, and gives its text."""
    pixels = np.asarray(Image.open(saved(page, f"Save {title} as PNG", folder)).convert("RGBA"))
    assert pixels[0, 0].tolist() == [255] * 4 and pixels.shape[1] > 1000
    assert (pixels == [30, 41, 59, 255]).all(axis=-1).any()
    drawing = ElementTree.parse(saved(page, f"Save {title} as SVG", folder))
    return ["".join(text.itertext()) for text in drawing.iterfind(".//{*}text")]


def test_a_report_is_saved_and_opens_with_no_network(page, browser, tmp_path):
    page.emulate_media(color_scheme="dark")
    page.get_by_label("Admission note").fill(NOTE)
    page.get_by_role("button", name="Predict", exact=True).click()
    report = saved(page, "Report with the note's text", tmp_path)
    expect(page.locator("#explained .explained")).to_have_attribute("data-complete", "true")
    shown = page.locator("#results .figure b").first.inner_text()
    assert json.loads(saved(page, "JSON with the note's text", tmp_path).read_bytes())["text"] == NOTE
    for kind in ("Report", "JSON"):
        assert b"zq" not in saved(page, f"{kind} with none of its text", tmp_path).read_bytes().lower()

    scores = page.locator("#lanes .chunk b").all_inner_texts()
    assert {"Ensemble", *scores} <= set(figure_words(page, "Chunk by chunk", tmp_path))

    with browser.new_context(offline=True, color_scheme="dark") as context:
        reader, asked = context.new_page(), []
        reader.on("request", lambda request: asked.append(request.url))
        reader.on("console", lambda message: asked.append(message.text))  # a blocked request is reported there
        reader.goto(report.as_uri())
        expect(reader.locator(".figure b")).to_have_text(shown)
        expect(reader.locator('.explained[data-complete="true"]')).to_contain_text(["zqword", "zqword"])
        expect(reader.get_by_role("button")).to_have_count(0)
        assert not re.search("Click|untick", reader.locator("body").inner_text())
        expect(reader.locator("body")).to_have_css("color", "rgb(241, 245, 249)")
        reader.emulate_media(media="print")
        expect(reader.locator("body")).to_have_css("color", "rgb(30, 41, 59)")
        assert asked == [report.as_uri()]


def test_charts_and_heatmaps_are_saved_dark_on_white(page, tmp_path):
    page.evaluate("document.body.classList.add('dark')")
    page.get_by_role("tab", name="Similarity").click()
    page.get_by_label("Note to compare").fill("HPI: Mild cough. No fever.\nExam: Knee pain.")
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.locator(".hm image")).to_have_count(2)
    words = figure_words(page, "Sentence similarity by other", tmp_path)
    assert {"Sentence similarity by other", "cosine", "HPI", "Exam", "1.00"} <= set(words)

    drawn = chart("A <b> curve", [curve("ours", [(0, 0), (1, 1)])], {"title": "x"}, {"title": "y"}, "")
    page.locator("#compared").evaluate("(card, drawn) => card.insertAdjacentHTML('beforeend', drawn)", drawn)
    expect(page.locator(".chart .legend")).to_have_text("ours")
    assert {"A <b> curve", "ours"} <= set(figure_words(page, "A <b> curve", tmp_path))
    assert (tmp_path / "a-b-curve.svg").is_file()


def test_a_notebook_output_fits_its_frame_and_keeps_its_styles_in(browser, run):
    with browser.new_context(offline=True) as context:
        notebook = context.new_page()
        notebook.set_content('<p class="card">A cell</p><div id="output"></div>')
        output = load_ensemble(run).predict(NOTE, explain=True)._repr_html_()
        notebook.locator("#output").evaluate("(cell, output) => cell.innerHTML = output", output)
        expect(notebook.frame_locator("iframe").locator(".card").first).to_have_css("border-radius", "12px")
        expect(notebook.locator(".card")).to_have_css("border-radius", "0px")
        notebook.wait_for_function("frames[0].innerHeight >= frames[0].document.body.offsetHeight")
        assert notebook.locator("iframe").bounding_box()["height"] > 640
