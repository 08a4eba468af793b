import os
import re
import time
from pathlib import Path
from threading import Semaphore

import pytest
from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.explain.relevance import Relevance
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.views import wording
from tests import tiny
from tests.browser.acts import held, saved, upload, wait_until
from tests.samples import CONTROL, sample

LONG = (
    f"HPI: {tiny.filler(40)}.\nThe patient has no fever.\n\nPMH: {tiny.filler(40, 1)}.\n\n"
    f"Exam: {tiny.PLANTED}.\n\nHospital Course: The patient expired."
)


def predict(page, text):
    page.get_by_label("Admission note").fill(text)
    page.get_by_role("button", name="Predict").click()


def explained(page):
    expect(page.locator("[data-complete=true]")).to_be_visible()
    return page.locator(".explained")


def test_a_long_note_from_paste_to_heatmap(page, run):
    expected = load_ensemble(run).predict(LONG).tasks["mortality"]
    expect(page.locator("#note").get_by_text("stays on this computer")).to_be_visible()
    predict(page, LONG)
    expect(page.locator(".figure b")).to_have_text(wording.percent(expected.probabilities[1]))
    expect(page.locator(".stay")).to_have_count(4)
    expect(page.locator(".chunk")).to_have_count(3 * len(expected.chunks))
    expect(explained(page).locator("[data-direction=up] li").first).to_contain_text(tiny.PLANTED)

    last = len(expected.chunks)
    page.get_by_role("button", name=f"tuned, chunk {last}:").click()
    expect(page.locator(".explained h2")).to_have_text(f"Chunk {last} of {last}, as tuned read it")
    expect(explained(page).locator(".text span.up", has_text=re.compile("septic|shock")).first).to_be_visible()
    expect(page.locator(".text")).not_to_contain_text("HPI")

    page.get_by_text("Stay > 14 days").click()
    expect(page.locator(".explained")).to_contain_text("a stay of > 14 days")
    page.get_by_role("button", name="Whole note, all models").click()
    expect(page.locator(".text")).to_contain_text("HPI")
    page.get_by_text("Methods and checks").click()
    expect(page.get_by_text("The scores add up to")).to_be_visible()

    page.get_by_role("tab", name="Similarity").click()
    cells = page.locator("#explorer .hm image").first
    expect(cells).to_be_visible()
    assert cells.bounding_box()["width"] > 300
    expect(page.locator(".sentence[data-label='2']")).to_have_text("The patient has no fever.")

    page.get_by_role("tab", name="Models").click()
    expect(page.get_by_role("cell", name="Synthetic ward").first).to_be_visible()


def test_a_section_can_be_put_in_and_out(page):
    predict(page, LONG)
    expect(explained(page).locator(".unread")).to_contain_text("written after admission")
    page.get_by_role("button", name="Read it").click()
    expect(page.locator("[data-code=outcome_stated] q").last).to_have_text("patient expired")
    page.get_by_role("checkbox", name="PMH").click()
    expect(page.locator(".text .unread")).to_contain_text("you left it out")


def test_two_quick_ticks_both_count(page, monkeypatch):
    predict(page, LONG)
    explained(page)
    with held(monkeypatch, Ensemble, "predicting") as calls:
        page.get_by_role("checkbox", name="PMH").click()
        wait_until(page, lambda: calls)
        with page.expect_response("**/queue/join*"):
            page.get_by_role("checkbox", name="Exam").click()
        with page.expect_response("**/queue/join*"):
            page.get_by_text("Stay > 14 days").click()  # nor does another action lose them
    expect(page.locator(".explained")).to_contain_text("a stay of > 14 days")
    expect(page.locator(".sections [aria-checked=true]")).to_have_text(["HPI"])
    page.get_by_role("checkbox", name="HPI").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing is left to read")
    page.get_by_role("checkbox", name="Exam").click()
    expect(page.locator(".sections [aria-checked=true]")).to_have_text(["HPI", "Exam"])


def test_a_result_and_its_downloads_are_marked_once_the_box_differs(page, tmp_path):
    box, notice, sent = page.get_by_label("Admission note"), page.locator("#results [data-stale]"), []
    upload(page, "Open a file", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"HPI: cough.\r\nExam: well."})
    explained(page)
    expect(notice).to_have_count(0)
    page.on("request", lambda request: sent.append(request.post_data or ""))
    box.fill("HPI: zqsecond")
    box.press_sequentially(" patient")
    expect(notice).to_contain_text("These results are for an earlier text")
    file = saved(page, "JSON with the note's text (earlier text)", tmp_path)
    assert file.name == "earlier-text-note-report-with-text.json" and "cough" in file.read_text(encoding="utf-8")
    expect(notice).to_be_in_viewport()
    assert saved(page, "Save Chunk by chunk as SVG", tmp_path).name.startswith("earlier-text-")
    assert "zqsecond" not in "".join(sent)

    box.fill("HPI: cough.\nExam: well.")
    expect(notice).to_have_count(0)
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Window, in tokens").fill("60")
    expect(notice).to_contain_text("earlier settings")
    predict(page, "HPI: zqsecond")
    expect(notice).to_have_count(0)
    assert saved(page, "JSON with the note's text", tmp_path).name == "note-report-with-text.json"


def test_stop_keeps_what_is_done_and_continue_finishes(page, monkeypatch):
    attribute, permits = Relevance.attribute, Semaphore(1)
    monkeypatch.setattr(Relevance, "attribute", lambda *args: permits.acquire(timeout=60) and attribute(*args))
    predict(page, LONG)
    expect(page.get_by_text("Explaining: 1 of")).to_be_visible()
    expect(page.locator(".figure b")).to_be_visible()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_text("Stopped after 1 of")).to_be_visible()
    permits.release(100)
    page.wait_for_timeout(1000)
    expect(page.get_by_text("Stopped after 1 of")).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    expect(explained(page).locator("[data-direction=up] li").first).to_contain_text(tiny.PLANTED)


def test_methods_and_checks(page, monkeypatch):
    predict(page, LONG)
    expect(explained(page)).to_have_attribute("data-method", "relevance_propagation")
    page.get_by_text("Methods and checks").click()
    page.get_by_role("button", name="Check this explanation").click()
    expect(page.locator(".deletion")).to_contain_text("The ranking beats chance")
    expect(page.locator(".deletion .scatterlayer .trace")).to_have_count(3)
    page.get_by_role("button", name="Without each sentence").click()
    expect(page.locator(".occlusion li").first).to_contain_text(re.compile(f"{tiny.PLANTED}.*% becomes .*%"))

    page.get_by_text("Integrated gradients: slow").click()
    expect(page.get_by_text("steps a chunk")).to_be_visible()
    expect(explained(page)).to_have_attribute("data-method", "integrated_gradients")
    expect(page.locator(".occlusion")).to_have_count(0)

    logits, permits = ChunkMemory.predict, Semaphore(1)
    monkeypatch.setattr(ChunkMemory, "predict", lambda *args: permits.acquire(timeout=60) and logits(*args))
    page.get_by_role("button", name="Check this explanation").click()
    expect(page.get_by_text("with parts deleted")).to_be_visible()
    page.get_by_role("button", name="Stop the check").click()
    expect(page.get_by_text("with parts deleted")).to_have_count(0)
    permits.release(1000)
    page.wait_for_timeout(1000)
    expect(page.locator("#found")).to_be_hidden()


def test_settings_and_their_refusals(page):
    predict(page, " ")
    expect(page.get_by_role("alert")).to_contain_text("empty")
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Overlap").fill("30")
    predict(page, LONG)
    expect(page.get_by_role("alert")).to_contain_text("smaller than the window (30)")
    page.get_by_label("Window, in tokens").fill("60")
    predict(page, LONG)
    expect(page.locator(".figure")).to_contain_text("score")
    expect(page.locator(".figure")).not_to_contain_text("%")


def test_a_failed_download_gives_its_reason_and_leaves_the_result_and_its_models(page):
    page.get_by_role("button", name="Septic shock").click()
    explained(page)
    risk = page.locator(".figure b").inner_text()
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("radio", name="clinical").click()
    expect(page.get_by_role("alert")).to_contain_text("could not be downloaded")
    expect(page.get_by_role("radio", name="open")).to_be_checked()
    expect(page.locator(".figure b")).to_have_text(risk, use_inner_text=True)
    expect(explained(page)).to_be_visible()
    expect(page.locator("[data-stale]")).to_have_count(0)
    predict(page, LONG)
    expect(page.locator(".text")).to_contain_text(tiny.PLANTED)
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize(
    ("content", "shown"), [("Temp 39 °C".encode("utf-16"), ".text"), (b"\0\1\2\0\0\0\xff" * 9, ".problem")]
)
def test_an_upload_is_read_or_refused_and_is_not_kept(page, content, shown):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open a file").click()
    chooser.value.set_files({"name": "note.TXT", "mimeType": "text/plain", "buffer": content})
    expect(page.locator(shown)).to_contain_text("Temp 39 °C" if shown == ".text" else "binary")
    assert not list(Path(os.environ["GRADIO_TEMP_DIR"]).rglob("note.*"))


def test_a_word_note_is_opened_and_pasted_markup_gives_way_to_its_text(page, run):
    buffer, text = sample("libreoffice.docx"), CONTROL.strip()
    box, said = page.get_by_label("Admission note"), page.locator("#format")
    upload(page, "Open a file", {"name": "note.docx", "mimeType": "application/octet-stream", "buffer": buffer})
    expect(explained(page).locator(".text")).to_contain_text("Mild asthma")
    expect(box).to_have_value(text)
    expect(said).to_contain_text("Read as Word.")
    died = load_ensemble(run).predict(text).tasks["mortality"].probabilities[1]
    expect(page.locator(".figure b")).to_have_text(wording.percent(died))
    assert not list(Path(os.environ["GRADIO_TEMP_DIR"]).rglob("note.*"))

    predict(page, r"{\rtf1 HPI: knee pain.\par Exam: well.}")
    expect(page.locator(".explained .text")).to_contain_text("knee pain")
    expect(box).to_have_value("HPI: knee pain.\nExam: well.")
    expect(said).to_contain_text("Read as RTF.")
    expect(page.locator("[data-stale]")).to_have_count(0)
    predict(page, r"{\rtf1 HPI: kn")
    expect(page.get_by_role("alert")).to_contain_text("RTF document is cut short")
    predict(page, "HPI: cough.")
    expect(said).to_be_hidden()


def test_a_note_stays_text_and_is_forgotten(page, app, capfd, caplog, monkeypatch):
    text = "HPI: zqmarker <img src=x onerror=alert(1)> ${6*7} {{x}} *a* @children"
    predict(page, text)
    expect(explained(page).locator(".text")).to_have_text(text)
    page.get_by_role("tab", name="Similarity").click()
    expect(page.locator(".passage")).to_have_text(text)
    page.get_by_role("tab", name="Note").click()

    def fail(note):
        raise RuntimeError(note.text)

    monkeypatch.setattr("clinexplore.outcomes.ensemble.find_warnings", fail)
    predict(page, text)
    expect(page.get_by_role("alert")).to_contain_text("RuntimeError")
    assert "zqmarker" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert "zqmarker" not in "".join(capfd.readouterr()) + caplog.text
    assert page.request.get(app.local_url + "gradio_api/deep_link?session_hash=a").status == 404
    assert "default-src 'self'" in page.request.get(app.local_url).headers["content-security-policy"]

    def remembered():
        return any("zqmarker" in str(s.config_values) for s in list(app.state_holder.session_data.values()))

    assert remembered()
    page.close()
    for _ in range(600):
        if remembered():
            time.sleep(0.1)
    assert not remembered()


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    predict(page, LONG)
    explained(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
