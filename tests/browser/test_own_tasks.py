"""An outcome of three classes, whose name and labels look like markup, and one of two."""

import pytest
from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.model_pool import EncoderOffer, ModelPool
from clinexplore.ui.page import running
from tests import tiny
from tests.browser.acts import press, saved, upload
from tests.cohorts import write_table

ROWS = tiny.transfers(120, seed=1)
UNITS = sorted(tiny.UNITS.values(), key=str.casefold)


@pytest.fixture(scope="module")
def app(browser, own_run, base):
    with running(ModelPool([find_ensemble(own_run)], [EncoderOffer(str(base), "base")])) as blocks:
        yield blocks


def test_the_note_tab_predicts_explains_and_probes_them(page, tmp_path):
    page.get_by_label("Admission note").fill("70-year-old man. The patient walks daily burns. Cough.")
    press(page, "Predict")
    unit, label = (page.locator("#results .outcome").nth(i) for i in range(2))
    expect(unit.locator("h2")).to_have_text(tiny.UNIT)
    expect(unit.locator(".stay > span")).to_have_text(UNITS)
    expect(label.locator("h2")).to_have_text("label = yes")
    page.get_by_label(f"{tiny.UNIT} = <i>ward</i>").check()
    expect(page.locator("#explained")).to_contain_text(f"the score for “{tiny.UNIT} = <i>ward</i>”")
    expect(page.locator('#explained [data-complete="true"]')).to_be_visible()
    press(page, "What if…")
    press(page, "Another age")
    expect(page.locator(".by-version thead th")).to_have_text(
        ["The note says", f"Likeliest {tiny.UNIT}", "label = yes"]
    )
    press(page, "The other sex")
    expect(page.locator("#whatif .stay-change tbody th")).to_have_text(UNITS)
    report = saved(page, "Report with the note's text", tmp_path).read_text(encoding="utf-8")
    assert "&lt;i&gt;ward" in report and "<i>ward" not in report


def test_the_cohort_tab_finds_judges_and_recalibrates_them(page, tmp_path):
    page.get_by_role("tab", name="Cohort").click()
    upload(page, "Open a table", write_table(tmp_path / "ward.csv", ROWS))
    expect(page.locator("#cohort-preview th.used small")).to_have_text(["Note text", "Note id", "Outcome", "Outcome"])
    press(page, "Score")
    expect(page.locator("[data-judged] h2")).to_have_text([tiny.UNIT, "label"])
    expect(page.locator(".confusion tbody th")).to_have_text(UNITS)
    expect(page.locator(".cut")).to_contain_text("who had “label = yes” are flagged")
    assert f"p_{tiny.UNIT}_ICU" in saved(page, "Scores as CSV", tmp_path).read_text("utf-8-sig")
    press(page, "Recalibrate to this cohort")
    expect(page.locator(".refit h3")).to_have_text([tiny.UNIT, "label"])
    refitted = load_ensemble(saved(page, "Download the ensemble file", tmp_path)).predict("burns").tasks[tiny.UNIT]
    assert refitted.calibration.population == "120 notes of a local cohort"
