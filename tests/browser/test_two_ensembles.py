import pytest
from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.explain.explainer import Explainer
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.page import running
from clinexplore.views import wording
from tests import tiny
from tests.browser.acts import held, press, train, upload, wait_until
from tests.cohorts import triage_rows, write_table

NOTE = (
    f"HPI: 78M with <b>cough</b>. {tiny.filler(20)}. He has {tiny.PLANTED}.\n\nExam: HR 128.\n\nHospital Course: Well."
)


@pytest.fixture(scope="module")
def app(browser, pool, classifier):
    second = find_ensemble(classifier).model_copy(update={"name": "second"})
    with running(ModelPool([pool.ensembles[0], second], pool.encoders)) as blocks:
        yield blocks


def opened(page, text=NOTE):
    page.get_by_label("Admission note").fill(text)
    press(page, "Predict")
    expect(page.locator("[data-complete=true]")).to_be_visible()
    press(page, "Compare two ensembles")
    return page.locator("#compare")


def offset(passage):
    """Of the second side from the first. Both are measured at once, since the page moves as the work ends."""
    first, second = passage.locator("p").evaluate_all("sides => sides.map(side => side.getBoundingClientRect())")
    return {axis: second[axis] - first[axis] for axis in "xy"}


def test_both_results_and_both_colourings_stand_in_step(page, run, classifier):
    panel = opened(page)
    press(page, "second")
    results = [load_ensemble(one).predict(NOTE, explain=True).tasks["mortality"] for one in (run, classifier)]
    expect(panel.locator(".figure b")).to_have_text([wording.value(result, 1) for result in results])
    exam = panel.locator(".in-step", has_text="HR 128")
    expect(exam.locator("p")).to_have_text(["Exam: HR 128."] * 2)
    expect(exam.locator("p").first.locator("b")).to_have_text(["Exam", ":"])
    expect(exam.locator(".sum")).to_have_text([wording.signed(r.explanation.section_totals()[1]) for r in results])
    expect(panel.locator(".in-step p").first).to_contain_text("<b>cough</b>")
    expect(panel.locator(".passed")).to_contain_text("Hospital Course is not read")
    wait_until(page, lambda: offset(exam)["y"] == 0 < offset(exam)["x"])

    page.set_viewport_size({"width": 390, "height": 800})
    panel.get_by_role("button", name="Stay > 14 days").click()
    expect(panel.locator(".heads")).to_contain_text("a stay of > 14 days")
    wait_until(page, lambda: offset(exam)["y"] > 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    press(page, "Appendicitis")
    expect(panel.locator(".in-step").first).not_to_contain_text("cough")
    press(page, "Compare two ensembles")
    expect(panel.locator(".in-step")).to_have_count(0)


def test_a_comparison_can_be_stopped_and_taken_up_again(page, monkeypatch):
    panel = opened(page)
    with held(monkeypatch, Explainer, "work") as calls:
        press(page, "second")
        wait_until(page, lambda: calls)
        panel.get_by_role("button", name="Stop").click()
        expect(panel).to_contain_text("Stopped")
    page.wait_for_timeout(300)
    assert len(calls) == 1
    press(page, "second")
    expect(panel.locator(".in-step").first).to_be_visible()


def test_a_model_that_the_visitor_trained_can_be_compared(page, tmp_path):
    panel = opened(page)
    page.get_by_role("tab", name="Cohort").click()
    upload(page, "Open a table", write_table(tmp_path / "ward.csv", triage_rows()))
    page.get_by_role("button", name="Train a model on this cohort").click()
    train(page, "ICU transfer")
    expect(page.locator("#training-results")).to_contain_text("AUROC")
    page.get_by_role("tab", name="Note").click()
    panel.get_by_role("button", name="your model").click()
    expect(panel.locator('[data-task="ICU transfer"]')).to_be_visible()
    expect(panel.locator(".heads .aside")).to_contain_text(["death in hospital", "ICU transfer"])
