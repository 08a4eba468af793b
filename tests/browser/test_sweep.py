from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.views import wording
from tests.browser.acts import held, press, saved, wait_until

NOTE = "HPI: 78M with cough. He walks daily.\n\nExam: T 101.3 F, HR 128.\n\nLabs: lactate 6.1"


def predicted(page):
    page.get_by_label("Admission note").fill(NOTE)
    press(page, "Predict")
    expect(page.locator("[data-complete=true]")).to_be_visible()
    return page.locator("#whatif")


def test_a_click_on_a_value_sweeps_it_and_the_probes_say_what_they_edited(page, run, tmp_path):
    ensemble, panel = load_ensemble(run), predicted(page)

    def risk(text):
        return wording.value(ensemble.predict(text).tasks["mortality"], 1)

    press(page, "38.5, sweep Temperature")
    expect(panel.locator(".by-version .whole th")).to_have_text("101.3 °F as written")
    expect(panel.locator(".by-version td").first).to_have_text(risk(NOTE.replace("101.3", "89.6")))
    whole, members = panel.locator(".chart").nth(0), panel.locator(".chart").nth(1)
    expect(whole.locator(".legendtext")).to_have_text(
        ["Death in hospital", "This patient, 101.3", "Normal for an adult, 96.8 to 100.2"]
    )
    expect(members.locator(".legendtext")).to_contain_text(["Ensemble", "tuned", "frozen"])
    assert "Temperature, °F" in saved(page, "Save In-hospital mortality as SVG", tmp_path).read_text(encoding="utf-8")

    press(page, "Heart rate")
    expect(panel.locator(".by-version .whole th")).to_have_text("128 /min as written")
    press(page, "Another code status")
    expect(panel.locator("[data-code=added]")).to_contain_text("No code status was found")
    expect(panel.locator("ins")).to_have_text(". Code status: full code.")
    limited = panel.locator("[data-outcome=mortality] tr", has_text="DNR/DNI").locator("td").first
    expect(limited).to_have_text(risk(f"{NOTE}. Code status: DNR/DNI."))
    page.set_viewport_size({"width": 390, "height": 800})
    press(page, "Another race")
    expect(panel.locator("ins")).to_have_text("The patient is Asian.")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    report = saved(page, "Report with the note's text", tmp_path).read_text(encoding="utf-8")
    assert "<b>38.5</b>" in report and "<button" not in report and "sweep Temperature" not in report


def test_a_sweep_can_be_stopped_and_taken_up_again(page, monkeypatch):
    panel = predicted(page)
    with held(monkeypatch, Ensemble, "predicting") as calls:
        press(page, "6.1, sweep Lactate")
        wait_until(page, lambda: calls)
        panel.get_by_role("button", name="Stop").click()
        expect(panel).to_contain_text("Stopped")
    page.wait_for_timeout(300)
    assert len(calls) == 1
    press(page, "Lactate")
    expect(panel.locator(".by-version tbody tr")).to_have_count(12)
