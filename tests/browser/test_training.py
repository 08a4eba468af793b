import pytest
from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.cohort.fitting.encoding import Encoders
from clinexplore.views import wording
from tests.browser.acts import held, press, saved, train, upload, wait_until
from tests.cohorts import triage_rows, write_table

ROWS = triage_rows()


@pytest.fixture
def tab(page, tmp_path):
    page.get_by_role("tab", name="Cohort").click()
    upload(page, "Open a table", write_table(tmp_path / "ward.csv", ROWS))
    page.get_by_role("button", name="Train a model on this cohort").click()
    return page


def test_three_classes_are_learnt_used_in_the_note_tab_by_this_visitor_alone_and_downloaded(
    tab, browser, app, tmp_path
):
    train(tab, "unit")
    results = tab.locator("#training-results")
    for words in ("TF-IDF", "Would more notes help?", "Results on the out-of-fold splits"):
        expect(results).to_contain_text(words)
    expect(results).to_contain_text("unit is the macro average of one class against the rest. TF-IDF")
    expected = load_ensemble(saved(tab, "Download the model", tmp_path)).predict(ROWS[0]["text"]).tasks["unit"]
    assert "knee pain" not in saved(tab, "Download the report", tmp_path).read_text(encoding="utf-8")

    tab.get_by_role("tab", name="Note").click()
    tab.get_by_label("Admission note").fill(ROWS[0]["text"])
    press(tab, "Predict")
    card = tab.locator('#results [data-task="unit"]')
    for words in (*expected.labels, wording.value(expected, expected.headline)):
        expect(card).to_contain_text(words)
    expect(card.locator("dd").last).to_have_text("Calibrated on 180 notes of a local cohort, by cross-validation.")

    with browser.new_context() as context:
        other = context.new_page()
        other.goto(app.local_url)
        other.locator("#settings").get_by_role("button").first.click()
        expect(other.locator("#settings")).to_contain_text("open")
        expect(other.locator("#settings")).not_to_contain_text("your model")

    tab.get_by_role("tab", name="Cohort").click()
    upload(tab, "Open a table", write_table(tmp_path / "other.csv", ROWS[:30]))
    expect(results).to_be_hidden()
    train(tab, "unit")
    expect(tab.locator("#training-status")).to_contain_text("Too few to train")


def test_training_can_be_stopped_and_another_outcome_reads_no_note_again(tab, monkeypatch):
    with held(monkeypatch, Encoders, "_encode") as steps:
        train(tab, "ICU transfer")
        wait_until(tab, lambda: steps)
        tab.locator("#training-stop").click()
        expect(tab.locator("#training-progress")).to_contain_text("Stopped")
    press(tab, "Train")
    expect(tab.locator('#training-results [data-judged="ICU transfer"]')).to_contain_text("AUROC")
    read = sum(len(notes) for _, notes, _ in steps)
    train(tab, "unit")
    expect(tab.locator('#training-results [data-judged="unit"]')).to_contain_text("AUROC")
    assert sum(len(notes) for _, notes, _ in steps) == read
