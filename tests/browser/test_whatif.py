from threading import Semaphore

from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.views import wording
from tests import tiny

NOTE = f"HPI: 78M with cough. He has {tiny.PLANTED}. He walks daily.\n\nPMH: prostate cancer.\n\nHospital Course: Well."


def opened(page, text):
    page.get_by_label("Admission note").fill(text)
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("[data-complete=true]")).to_contain_text(text[-5:])
    expect(page.locator("#whatif .sheet")).to_have_count(0)
    page.get_by_role("button", name="What if…").click()
    expect(page.locator("#whatif .sheet")).to_be_visible()
    return page.locator("#whatif")


def test_strike_edit_probe_and_start_afresh(page, run):
    ensemble = load_ensemble(run)

    def risk(text):
        return wording.value(ensemble.predict(text).tasks["mortality"], 1)

    panel, struck = opened(page, NOTE), NOTE.replace(f"He has {tiny.PLANTED}. ", "")
    assert risk(struck) != risk(NOTE)
    after = panel.locator(".now b")
    panel.get_by_role("button", name=tiny.PLANTED).click()
    expect(after).to_have_text(risk(struck))
    expect(panel.locator("del")).to_have_text(f"He has {tiny.PLANTED}.")
    expect(page.locator(".figure b")).to_have_text(risk(NOTE))
    page.keyboard.press("Enter")
    expect(panel).to_contain_text("Nothing is changed yet")
    for key in ("ArrowDown", "ArrowDown", "Space"):
        page.keyboard.press(key)
    expect(panel.locator("del")).to_have_text("PMH: prostate cancer.")

    panel.get_by_role("button", name="Edit", exact=True).click()
    panel.get_by_label("Edited text").fill("")
    expect(panel.get_by_role("alert")).to_contain_text("empty")
    expect(after).to_have_count(0)
    panel.get_by_label("Edited text").fill(NOTE.replace("walks daily", "is DNR"))
    expect(panel.locator("[data-code=raised] q")).to_have_text("DNR")
    panel.get_by_role("button", name="Strike out").click()
    expect(panel.locator(".sheet")).to_contain_text("He is DNR.")
    expect(panel.get_by_role("button", name="Whole section: PMH")).to_have_attribute("aria-pressed", "true")

    panel.get_by_role("button", name="Start again").click()
    expect(panel.locator(".sheet")).to_contain_text("He walks daily.")
    page.set_viewport_size({"width": 390, "height": 800})
    panel.get_by_role("button", name="The other sex").click()
    expect(panel.locator("ins")).to_have_text(["F", "She", "She"])
    expect(panel.locator("[data-code=clash] q")).to_have_text("prostate")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    panel = opened(page, NOTE.replace("Well.", "Home."))  # the same numbers, for another note
    expect(panel.locator(".sheet")).to_contain_text("Home.")
    panel = opened(page, "HPI: knee pain and fever.")
    assert "prostate" not in panel.inner_html()
    expect(panel.get_by_label("Edited text")).to_have_value("HPI: knee pain and fever.")
    panel.get_by_role("button", name="Another age").click()
    expect(panel).to_contain_text("The patient's age was not found")


def test_an_age_curve_shows_its_progress_and_can_be_superseded(page, monkeypatch):
    panel = opened(page, NOTE)
    predict, permits, calls = Ensemble.predicting, Semaphore(2), []
    monkeypatch.setattr(
        Ensemble, "predicting", lambda *args: calls.append(1) or (permits.acquire(timeout=60) and predict(*args))
    )
    panel.get_by_role("button", name="Another age").click()
    expect(panel.get_by_role("status")).to_contain_text("2 of 9")
    panel.get_by_role("button", name="Strike out").click()
    expect(panel.get_by_text("Nothing is changed yet")).to_be_visible()
    permits.release(100)
    page.wait_for_timeout(500)
    expect(panel.locator(".chart")).to_have_count(0)
    assert len(calls) == 3

    panel.get_by_role("button", name="Another age").click()
    expect(panel.locator(".by-version tbody tr")).to_have_count(9)
    expect(panel.locator(".chart").first.locator(".scatterlayer .point")).to_have_count(9 + 1)  # the patient
    expect(panel.locator(".by-version .whole th")).to_have_text("78M as written")


def test_changes_outlast_a_ticked_section_and_a_new_note_says_that_they_went(page, run):
    note, ensemble = NOTE.replace("cancer.", "cancer. HR 128."), load_ensemble(run)
    panel, edited = opened(page, note), note.replace("walks daily", "is DNR")
    panel.get_by_role("button", name=tiny.PLANTED).click()
    panel.get_by_role("button", name="Correct a value").click()
    panel.get_by_label("Heart rate, in place of").fill("70")
    expect(panel.locator("ins")).to_have_text("70")
    panel.get_by_role("button", name="Edit", exact=True).click()
    panel.get_by_label("Edited text").fill(edited)
    expect(panel.locator("[data-code=raised] q")).to_have_text("DNR")

    page.get_by_role("checkbox", name="PMH").click()
    expect(page.locator(".text .unread").first).to_contain_text("you left it out")
    expect(panel.locator("ins")).to_have_text(["is DNR"])
    expect(panel.get_by_label("Edited text")).to_have_value(edited)
    read = ensemble.predict("HPI: 78M with cough. He is DNR.").tasks["mortality"]
    expect(panel.locator(".now b")).to_have_text(wording.value(read, 1))
    page.get_by_role("checkbox", name="PMH").click()
    expect(panel.locator("ins")).to_have_text(["is DNR", "70"])
    panel.get_by_role("button", name="Strike out").click()
    expect(panel.get_by_role("button", name=tiny.PLANTED)).to_have_attribute("aria-pressed", "true")

    expect(panel.get_by_text("were cleared")).to_be_hidden()
    page.get_by_role("button", name="Appendicitis").click()
    expect(panel.get_by_text("were cleared")).to_be_visible()


def test_starting_again_restores_what_was_struck(page):
    panel = opened(page, NOTE)
    panel.get_by_role("button", name=tiny.PLANTED).click()
    expect(panel.locator("del")).to_be_visible()
    panel.get_by_role("button", name="Start again").click()
    expect(panel.get_by_text("Nothing is changed yet")).to_be_visible()
    expect(panel.locator(".strike[aria-pressed=true]")).to_have_count(0)


def test_reading_an_edit_shows_its_progress_and_can_be_stopped(page, monkeypatch):
    panel, usual, permits, batches = opened(page, NOTE), TransformerMember.predict, Semaphore(1), []

    def rationed(*arguments):
        assert permits.acquire(timeout=60)
        batches.append(arguments)
        return usual(*arguments)

    monkeypatch.setattr(TransformerMember, "predict", rationed)
    monkeypatch.setattr("clinexplore.outcomes.work._SECONDS_BETWEEN_UPDATES", 0)
    monkeypatch.setattr("clinexplore.outcomes.ensemble._CPU_STEP_TOKENS", 1)
    panel.get_by_role("button", name="Edit", exact=True).click()
    panel.get_by_label("Edited text").fill(f"HPI: {tiny.filler(200)}.")
    expect(panel).to_contain_text("Reading the note: 1 of")
    panel.get_by_role("button", name="Stop").click()
    expect(panel).to_contain_text("Stopped")
    permits.release(1000)
    page.wait_for_timeout(300)
    assert len(batches) <= 2
    expect(panel.locator(".now b")).to_have_count(0)
    panel.get_by_role("button", name="Edit", exact=True).click()
    expect(panel.locator(".now b")).to_be_visible()
