import pytest
from playwright.sync_api import expect

from clinexplore.explain.explainer import Explainer
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.model_pool import EncoderOffer, ModelPool
from clinexplore.ui.page import running
from tests.browser.acts import held, press, saved, train, upload, wait_until
from tests.cohorts import triage_rows, write_table
from tests.shortcut import SHORTCUT


@pytest.fixture(scope="module")
def app(browser, shortcut, classifier, base):
    ensembles, encoders = map(find_ensemble, (shortcut.model, classifier)), [EncoderOffer(str(base), "base")] * 2
    with running(ModelPool(list(ensembles), encoders)) as blocks:
        yield blocks


def open_table(page, table):
    page.get_by_role("tab", name="Cohort").click()
    upload(page, "Open a table", table)


def test_a_shortcut_is_found_after_a_stop_and_followed_to_its_notes(page, shortcut, monkeypatch, tmp_path):
    open_table(page, shortcut.table)
    press(page, "Score")
    fold = page.locator("#cohort-reliance")
    press(fold, "What it relies on")
    expect(page.locator("#cohort-disagreement")).to_be_hidden()
    with held(monkeypatch, Explainer, "so_far") as steps:
        press(fold, "Explain the notes")
        wait_until(page, lambda: steps)
        press(fold, "Stop")
        expect(fold).to_contain_text("Stopped after 0 of 120 notes")
    press(fold, "Explain the notes")
    expect(fold.locator('[data-group="all"] [data-item]').first).to_have_text(SHORTCUT.capitalize())
    assert SHORTCUT in saved(page, "Report with notes' text", tmp_path).read_text(encoding="utf-8")
    for button in ("Report with no id or text", "Figures as JSON"):
        figures = saved(page, button, tmp_path).read_text(encoding="utf-8")
        assert "Text under no heading" in figures and SHORTCUT not in figures.lower()

    fold.get_by_text("False positives").click()
    press(fold.locator('[data-group="false_positives"]'), SHORTCUT.capitalize())
    notes = fold.locator("[data-row]")
    expect(notes.first.locator("mark")).to_have_text(SHORTCUT)
    expect(notes.filter(has_not_text="survived")).to_have_count(0)
    notes.first.get_by_role("button").click()
    expect(page.locator("#results")).to_contain_text(SHORTCUT)

    page.get_by_role("tab", name="Cohort").click()
    page.locator("#cohort-settings").get_by_role("button").first.click()
    page.locator("#cohort-compare").get_by_role("checkbox").last.check()
    differing = page.locator("#cohort-disagreement")
    differing.get_by_role("button").first.click()
    expect(differing.locator("[data-row]")).to_have_count(10)
    expect(fold.locator("table")).to_have_count(0)
    differing.locator('[data-ensemble="1"]').first.click()
    expect(page.locator('#results [data-task="mortality"]')).to_contain_text("first")


def test_a_visitors_own_model_is_explained_and_opens_its_notes(page, tmp_path):
    open_table(page, write_table(tmp_path / "ward.csv", triage_rows()))
    page.get_by_role("button", name="Train a model on this cohort").click()
    train(page, "unit")
    fold = page.locator("#training-reliance")
    press(fold, "What it relies on")
    for label, option in (("Outcome to explain", "unit = north"), ("Sample of each group", "Up to 50 notes")):
        fold.get_by_label(label).click()
        page.get_by_role("option", name=option).click()
    press(fold, "Explain the notes")
    expect(fold).to_contain_text("unit = north, by unit (your model)")
    expect(fold).to_contain_text("a random 50 of 180 notes")
    assert "Heart rate, low" in saved(page, "Download the report", tmp_path).read_text(encoding="utf-8")
    press(fold.locator('[data-group="all"]'), "Heart rate, low")
    fold.locator("[data-row] button").first.click()
    expect(page.locator('#results [data-task="unit"]')).to_be_visible()
    expect(page.get_by_role("radio", name="unit = north")).to_be_checked()
