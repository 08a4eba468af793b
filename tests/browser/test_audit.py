import re

import pytest
from playwright.sync_api import expect

from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.model_pool import EncoderOffer, ModelPool
from clinexplore.ui.page import running
from clinexplore.whatif.audit.job import AuditJob
from tests.browser.acts import held, press, train, upload, wait_until
from tests.cohorts import triage_rows, write_table
from tests.shortcut import SHORTCUT


@pytest.fixture(scope="module")
def app(browser, shortcut, base):
    ensembles = [find_ensemble(name) for name in (shortcut.model, "open-1", "clinical")]
    with running(ModelPool(ensembles, [EncoderOffer(str(base), "base")] * 2)) as blocks:
        yield blocks


def card(page, name):
    page.get_by_role("tab", name="Models").click()
    return page.locator("#models .model").filter(has=page.get_by_role("heading", name=re.compile(f"^{name}")))


def test_the_index_leads_to_a_card_without_leaving_the_page(page, app):
    page.goto(f"{app.local_url}?__theme=dark")
    heading = card(page, "clinical").locator("h2")
    expect(heading).to_be_visible()
    expect(heading).not_to_be_in_viewport()
    page.get_by_role("navigation", name="Model cards").get_by_role("button", name="clinical").press("Enter")
    expect(heading).to_be_in_viewport()
    expect(heading).to_be_focused()


def test_a_card_finds_the_shortcut_and_its_worst_example_opens_in_what_if(page, tmp_path):
    expect(card(page, "open-1").locator('[data-group="values"]').first).to_contain_text("pass")  # stored: no model ran
    expect(card(page, "open-1")).to_contain_text("Their wording is not that of any edit used in training")
    expect(card(page, "clinical").get_by_role("button")).to_have_text(["Check this model", "Check it on my notes"])

    own = card(page, "shortcut")
    press(own, "Check this model")
    expect(own.locator('[data-group="person"] summary')).to_contain_text("36 of 48 pass")
    weakest = own.locator(".weakest li", has_text="Language")
    before, after = re.search(r"Worst .*?: (\S+) to (\S+)", weakest.inner_text()).groups()
    assert "Language" in saved_from(page, own, tmp_path)

    press(weakest, "Open in What-if")
    draft = page.get_by_label("Edited text")
    expect(draft).to_have_value(re.compile(SHORTCUT))
    expect(draft).to_be_in_viewport()
    expect(page.get_by_label("Admission note")).to_have_value(re.compile("Gave the history in English"))
    expect(page.locator("#whatif .move b")).to_have_text([before, after])

    draft.fill(draft.input_value().replace(SHORTCUT, "aunt"))
    expect(page.locator("#whatif .move b")).to_have_text([before, before])

    own = card(page, "shortcut")
    own.locator('[data-group="values"] summary').click()
    press(own.locator('[data-check="Heart rate 152"]'), "Open in What-if")
    expect(page.locator("#whatif ins")).to_have_text("152")


def saved_from(page, own, folder):
    with page.expect_download() as download:
        press(own, "Save the report")
    download.value.save_as(folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def test_a_model_that_the_visitor_trained_is_checked_on_their_table_and_can_be_stopped(page, tmp_path, monkeypatch):
    press(card(page, "shortcut"), "Check it on my notes")
    expect(card(page, "shortcut")).to_contain_text("Open a table in the Cohort tab first")
    page.get_by_role("tab", name="Cohort").click()
    upload(page, "Open a table", write_table(tmp_path / "ward.csv", triage_rows()))
    page.get_by_role("button", name="Train a model on this cohort").click()
    train(page, "ICU transfer")
    expect(page.locator("#training-results")).to_contain_text("AUROC")

    own, usual, seen = card(page, "ICU transfer"), AuditJob._record, []
    with held(monkeypatch, AuditJob, "_record") as calls:
        wait = AuditJob._record
        monkeypatch.setattr(AuditJob, "_record", lambda *args: seen.append(1) or (usual, wait)[len(seen) > 2](*args))
        press(own, "Check it on my notes")
        wait_until(page, lambda: calls)
        expect(own.locator(".working")).to_contain_text("Editing note 3 of 30")
        press(own, "Stop")
        expect(own).to_contain_text("Stopped early: these results are for 2 of 30 notes.")
    expect(own.locator('[data-group="values"] summary')).to_contain_text("not judged")
    expect(own.locator('[data-group="person"] summary')).to_contain_text("of 8 pass")
    report = saved_from(page, own, tmp_path)
    assert "drawn at random from 180 rows" in report
    assert "mrn-" not in report and "since spring" not in report

    own.locator('[data-group="person"] summary').click()
    press(own.locator('[data-check="Housing"]'), "Open in What-if")
    expect(page.get_by_label("Edited text")).to_have_value(re.compile("since spring"))
    expect(page.locator("#whatif-headline")).to_contain_text("ICU transfer")
