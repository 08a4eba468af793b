from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.views import wording
from tests import tiny

NOTE = f"HPI: 🙂 {tiny.filler(60)}.\n\nExam: Drowsy. HR 128, BP 82/46, RR 30.\n\nLabs: lactate 6.1"


def test_find_a_value_and_correct_it(page, run):
    page.get_by_label("Admission note").fill(NOTE)
    page.get_by_role("button", name="Predict").click()
    card, panel = page.locator(".bedside"), page.locator("#whatif")
    expect(card.locator("[data-name=qSOFA] b")).to_have_text("3")
    expect(page.locator("[data-complete=true]")).to_be_visible()

    page.get_by_role("button", name="tuned, chunk 1:").click()
    expect(page.locator(".explained h2")).to_contain_text("Chunk 1")
    card.get_by_role("button", name="lactate 6.1").click()
    expect(page.locator(".cited.found")).to_have_text("lactate 6.1")
    expect(page.locator(".cited.found")).to_be_in_viewport()

    card.get_by_role("button", name="Correct: Systolic").click()
    field = panel.get_by_label("Systolic blood pressure, in place of")
    expect(field).to_be_focused()
    page.keyboard.type("low")
    expect(panel.get_by_role("alert")).to_be_in_viewport()
    expect(panel.get_by_role("alert")).to_contain_text("must be a plain number")
    field.fill("130")
    expect(panel.locator("ins")).to_have_text("130")
    corrected = load_ensemble(run).predict(NOTE.replace("82/", "130/")).tasks["mortality"]
    expect(panel.locator(".now b")).to_have_text(wording.value(corrected, 1))
    expect(panel.locator(".value-change tr", has_text="qSOFA").locator("td")).to_have_text(["3", "2"])

    panel.get_by_role("button", name="Edit", exact=True).click()
    panel.get_by_label("Edited text").fill(NOTE.replace("Drowsy.", "T 39.5."))
    expect(panel.locator(".value-change")).to_contain_text("39.5")
    panel.get_by_role("button", name="Correct a value").click()
    expect(panel.get_by_label("Temperature, in place of")).to_have_value("")
    expect(panel.get_by_label("Heart rate, in place of")).to_have_value("")
    expect(field).to_have_value("130")

    panel.get_by_role("button", name="Start again").click()
    expect(panel).to_contain_text("Nothing is changed yet")
    expect(field).to_have_value("")
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth <= 390")
