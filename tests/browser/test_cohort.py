import csv
import io
import json
import re
import threading

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

from clinexplore import load_ensemble
from clinexplore.outcomes.ensemble import Ensemble
from tests.browser.acts import held, pick, press, saved, upload, wait_until
from tests.cohorts import labelled_rows, write_table

ROWS = labelled_rows()
AUROC = '[data-judged="mortality"] .figure b'


@pytest.fixture
def tab(page):
    page.get_by_role("tab", name="Cohort").click()
    return page


def open_table(tab, folder, rows):
    upload(tab, "Open a table", write_table(folder / "ward.csv", rows))
    expect(tab.locator("#cohort-table h2")).to_contain_text(f"{len(rows)} rows")


def test_a_table_is_validated_recalibrated_opened_and_taken_away(tab, browser, run, tmp_path):
    ensemble = load_ensemble(run)
    risks = [ensemble.predict(row["text"]).tasks["mortality"].probabilities[1] for row in ROWS]
    area = roc_auc_score([row["died"] == "yes" for row in ROWS], risks)
    open_table(tab, tmp_path, ROWS)
    press(tab, "Score")
    expect(tab.locator(AUROC)).to_have_text(f"{area:.2f}")

    tab.get_by_label("number input for Threshold").fill("0.4")
    flagged = sum(risk >= 0.4 for risk in risks)
    expect(tab.locator(".cut")).to_contain_text(f"of {flagged} flagged died")
    pick(tab, "Slice by", "ward")
    expect(tab.locator("#cohort-slices")).to_contain_text("east")

    press(tab, "Recalibrate to this cohort")
    expect(tab.locator(".refit").first).to_contain_text("After, cross-validated")
    refitted = load_ensemble(saved(tab, "Download the ensemble file", tmp_path)).predict(ROWS[0]["text"]).to_dict()
    deaths = sum(row["died"] == "yes" for row in ROWS) / len(ROWS)
    assert refitted["tasks"]["mortality"]["calibration"]["base_rates"][1] == pytest.approx(deaths, abs=1e-4)

    scores = list(csv.DictReader(io.StringIO(saved(tab, "Scores as CSV", tmp_path).read_text("utf-8-sig"))))
    assert [float(row["p_died"]) for row in scores] == pytest.approx(risks, abs=1e-5)
    assert "text" not in scores[0]
    assert json.loads(saved(tab, "Figures as JSON", tmp_path).read_bytes())["slices"][0]["by"] == "ward"
    bare = saved(tab, "Report with no id or text", tmp_path).read_text(encoding="utf-8")
    assert not re.search("mrn-|person-", bare) and ROWS[0]["text"][:30] not in bare
    report = saved(tab, "Report with notes' text", tmp_path)

    tab.locator("#cohort-notes").get_by_role("button", name="Row").click()
    expect(tab.locator("#cohort-notes .id").first).to_have_text("mrn-000")
    press(tab, "Next")
    for row in (15, 16):  # a second note opens as the first did
        risk = tab.locator(f'tr[data-row="{row}"] td').nth(2).inner_text()
        press(tab, f"Open note mrn-{row:03}")
        expect(tab.get_by_label("Admission note")).to_have_value(ROWS[row]["text"])
        expect(tab.locator('#explained [data-complete="true"]')).to_contain_text(ROWS[row]["text"])
        expect(tab.locator("#results .figure b").first).to_have_text(risk)
        tab.get_by_role("tab", name="Cohort").click()

    with browser.new_context(offline=True) as context:
        reader, asked = context.new_page(), []
        reader.on("request", lambda request: asked.append(request.url))
        reader.on("console", lambda message: asked.append(message.text))
        reader.goto(report.as_uri())
        expect(reader.locator(AUROC)).to_have_text(f"{area:.2f}")
        for words in ("of 40% or more", "By ward", "Recalibrated to this cohort", "mrn-0", "clinexplore"):
            expect(reader.locator("body")).to_contain_text(words)
        assert asked == [report.as_uri()]


def test_stop_keeps_what_is_done_and_continue_does_the_rest(tab, tmp_path, monkeypatch):
    go_on, steps, usual = threading.Event(), [], Ensemble.predicting_notes

    def held_after_a_step(self, notes):
        steps.append(len(notes))
        assert len(steps) == 1 or go_on.wait(60)
        return usual(self, notes)

    monkeypatch.setattr(Ensemble, "predicting_notes", held_after_a_step)
    open_table(tab, tmp_path, ROWS)
    press(tab, "Score")
    expect(tab.locator("#cohort-progress")).to_contain_text(re.compile("Scored 64 of 150, about .* left"))
    tab.locator("#cohort-stop").click()
    expect(tab.locator(".account")).to_contain_text("86 rows not scored")
    go_on.set()
    tab.locator("#cohort-resume").click()
    expect(tab.locator(".account")).to_have_text("Scored with open: 150 of 150 rows.")
    assert sum(steps) <= 150 + 64


def test_columns_are_picked_by_hand_and_an_ambiguous_stay_is_asked_about(tab, tmp_path):
    rows = [{"story": row["text"], "rip": row["died"], "los": i % 4} for i, row in enumerate(ROWS[:60])]
    rows[3]["story"] = ""
    open_table(tab, tmp_path, rows)
    press(tab, "Score")
    expect(tab.locator("#cohort-status")).to_contain_text("once the question above is answered")
    expect(tab.locator(".ask")).to_contain_text("Pick the column that holds the notes")
    pick(tab, "Note text", "story")
    expect(tab.locator(".ask")).to_contain_text("days or classes")
    tab.get_by_label("Stays are in").select_option("classes")
    expect(tab.locator(".account")).to_contain_text("59 of 60 rows")
    expect(tab.locator(AUROC)).to_have_count(0)
    pick(tab, "Died in hospital", "rip")
    expect(tab.locator(AUROC)).to_be_visible()

    upload(tab, "Open a table", {"name": "b.xls", "mimeType": "text/plain", "buffer": b"\xd0\xcf\x11\xe0"})
    expect(tab.locator("#cohort-status")).to_contain_text("'b.xls' is an old Office file")
    expect(tab.locator(AUROC)).to_be_visible()


def test_a_workbook_with_two_sheets_and_unusual_headers_is_corrected_and_scored(tab, tmp_path):
    book, rows = Workbook(), ROWS[:60]
    for cells in (["Variable", "Notes"], ["Left as", "Where to"]):
        book.active.append(cells)
    sheet = book.create_sheet("Ward 4")
    sheet.append(["Audit, May", None, None, None, "2025"])
    sheet.append(["Nr", "Notes", "Story", "Left as", "Zeit (h)"])
    for i, row in enumerate(rows):
        left = "Expired" if row["died"] == "yes" else ["Home", "Rehab"][i % 2]
        sheet.append([f"Müller-{i}", "checked", row["text"], left, 24 * row["stay_days"]])
    book.save(tmp_path / "audit.xlsx")
    deaths = sum(row["died"] == "yes" for row in rows)

    upload(tab, "Open a table", tmp_path / "audit.xlsx")
    expect(tab.locator("#cohort-table")).to_contain_text("Several sheets could hold the notes")
    for name, count in (("Sheet", "1 row"), ("Ward 4", "60 rows")):
        pick(tab, "Sheet", name)
        expect(tab.locator("#cohort-table h2")).to_contain_text(count)
    for name, count in (("None", "62 rows"), ("2: Nr, Notes, Story, Left as, Zeit (h)", "60 rows")):
        pick(tab, "Header row", name)
        expect(tab.locator("#cohort-table h2")).to_contain_text(count)
    expect(tab.locator(".preview td.used").first).to_have_text("checked")
    for role, column in (("Note text", "Story"), ("Note id", "Nr"), ("Length of stay", "Zeit (h)")):
        pick(tab, role, column)
    expect(tab.locator(".preview tbody tr").first).to_contain_text(f"3{rows[0]['text'][:20]}")
    expect(tab.get_by_label("Stays are in")).to_have_value("hours")
    pick(tab, "Died in hospital", "Left as")
    expect(tab.locator(".coding li", has_text="Expired")).to_contain_text(f"{deaths} rows")
    expect(tab.locator(".ask")).to_contain_text("what each outcome means")
    press(tab, "Count the rest as survived")
    expect(tab.get_by_label("Meaning of Rehab")).to_have_value("survived")
    press(tab, "Score")
    expect(tab.locator(".account")).to_contain_text("60 of 60")

    def counts():
        return json.loads(saved(tab, "Figures as JSON", tmp_path).read_bytes())["tasks"]["mortality"]["counts"]

    assert counts() == [60 - deaths, deaths]
    assert saved(tab, "Scores as CSV", tmp_path).read_text(encoding="utf-8").startswith("\ufeffid,status")
    tab.get_by_label("Meaning of Rehab").select_option("unknown")
    expect(tab.locator("#cohort-headline")).to_contain_text("Rehab = unknown")
    assert counts() == [sum(row["died"] == "no" for row in rows[::2]), deaths]


def test_a_notes_lines_are_joined_until_the_line_column_is_taken_away(tab, tmp_path):
    lines = [{"id": i // 2, "line": i % 2 + 1, "text": row["text"]} for i, row in enumerate(ROWS[:8])]
    open_table(tab, tmp_path, lines)
    expect(tab.locator(".remark")).to_contain_text("joined into 4 notes")
    press(tab, "Score")
    expect(tab.locator(".account")).to_contain_text("4 of 4")
    assert sorted(tab.locator("#cohort-notes td:first-child").all_inner_texts()) == ["2", "4", "6", "8"]
    pick(tab, "Line number", "None")
    expect(tab.locator(".account")).to_contain_text("8 of 8")


def test_a_full_queue_of_cohorts_says_so_and_shows_no_progress(tab, tmp_path, monkeypatch):
    open_table(tab, tmp_path, ROWS[:20])
    with monkeypatch.context() as patch:
        patch.setattr("clinexplore.server.gradio_internals.MOST_LONG_JOBS_WAITING", 0)
        press(tab, "Score")
        expect(tab.locator("#cohort-status")).to_contain_text("too many long jobs are waiting")
        expect(tab.locator("#cohort-progress")).to_be_hidden()
    press(tab, "Score")
    expect(tab.locator(".account")).to_contain_text("20 of 20")


def test_the_example_is_scored_at_once_and_marked_synthetic(tab):
    press(tab, "Try a synthetic cohort")
    expect(tab.locator(".warning.synthetic")).to_contain_text("made up")
    expect(tab.locator(".account")).to_contain_text("200 of 200")


def score(tab, folder, rows):
    open_table(tab, folder, rows)
    press(tab, "Score")
    expect(tab.locator(".account")).to_contain_text(f"of {len(rows)} rows")


def test_only_a_real_change_discards_the_recalibration_and_none_the_threshold_slice_or_sort(tab, tmp_path):
    def is_arranged():
        expect(tab.get_by_label("number input for Threshold")).to_have_value("0.4")
        expect(tab.locator("#cohort-threshold h2")).to_contain_text("40%")
        expect(tab.locator("#cohort-slices")).to_contain_text("east")
        expect(tab.locator("#cohort-notes [aria-sort]")).to_contain_text("Row")

    score(tab, tmp_path, ROWS)
    tab.get_by_label("number input for Threshold").fill("0.4")
    pick(tab, "Slice by", "ward")
    tab.locator("#cohort-notes").get_by_role("button", name="Row").click()
    press(tab, "Recalibrate to this cohort")
    expect(tab.locator(".refit").first).to_be_visible()
    is_arranged()

    tab.get_by_label("Note id", exact=True).click()
    for key in ("Escape", *["Tab"] * 5):
        tab.keyboard.press(key)
    expect(tab.get_by_role("listbox")).to_have_count(0)
    assert json.loads(saved(tab, "Figures as JSON", tmp_path).read_bytes())["recalibration"]
    tab.locator("#cohort-settings").get_by_role("button", name="Settings").click()
    tab.get_by_role("radio", name="clinical").click()
    expect(tab.locator("#cohort-status")).to_contain_text("could not be downloaded")
    expect(tab.get_by_role("radio", name="open")).to_be_checked()
    expect(tab.locator("#cohort-progress")).to_be_hidden()
    expect(tab.locator(".refit").first).to_be_visible()
    is_arranged()

    pick(tab, "Note id", "None")
    expect(tab.locator("#cohort-notes .id").first).to_have_text("Row 2")
    expect(tab.locator(".refit")).to_have_count(0)
    is_arranged()


def test_a_refused_upload_leaves_stop_and_a_stop_before_any_row_leaves_continue(tab, tmp_path, monkeypatch):
    open_table(tab, tmp_path, ROWS[:20])
    with held(monkeypatch, Ensemble, "predicting_notes") as calls:
        press(tab, "Score")
        wait_until(tab, lambda: calls)
        upload(tab, "Open a table", {"name": "b.csv", "mimeType": "text/plain", "buffer": b"text\n"})
        expect(tab.locator("#cohort-status")).to_contain_text("b.csv")
        tab.locator("#cohort-stop").click()
        expect(tab.locator("#cohort-progress")).to_contain_text("Stopped after 0 of 20 rows")
    tab.locator("#cohort-resume").click()
    expect(tab.locator(".account")).to_contain_text("20 of 20")


def test_adding_the_text_is_asked_for_again_for_each_table(tab, tmp_path):
    score(tab, tmp_path, ROWS[:20])
    tab.get_by_label("Add each note's text").check()
    assert saved(tab, "Scores as CSV", tmp_path).name == "scores-with-text.csv"
    score(tab, tmp_path, ROWS[:30])
    expect(tab.get_by_label("Add each note's text")).not_to_be_checked()
    assert saved(tab, "Scores as CSV", tmp_path).name == "scores.csv"


def test_coming_back_from_a_row_keeps_the_place_and_an_unscored_row_does_not_open(tab, tmp_path):
    score(tab, tmp_path, [*ROWS[:19], ROWS[19] | {"text": "N/A"}])
    press(tab, "Next")
    unscored = tab.locator("#cohort-notes tr", has_text="The note is missing")
    unscored.click()
    expect(unscored.get_by_role("button")).to_have_count(0)
    unscored.evaluate("row => { row.dataset.row = 19; row.click(); }")  # nor would the server open it
    expect(tab.locator("#cohort-opening")).to_contain_text("Row 21 was not scored")

    button = tab.locator("#cohort-notes .id").first
    button.scroll_into_view_if_needed()
    place = button.bounding_box()["y"]
    button.click()
    expect(tab.locator('#explained [data-complete="true"]')).to_be_visible()
    tab.get_by_role("tab", name="Cohort").click()
    expect(button).to_be_focused()
    assert button.bounding_box()["y"] == pytest.approx(place, abs=40)
    expect(tab.locator("#cohort-notes")).to_contain_text("Page 2 of 2")


def test_coming_back_from_a_row_does_not_take_the_focus_from_another(tab, tmp_path):
    score(tab, tmp_path, ROWS[:20])
    tab.locator("#cohort-notes").get_by_role("button", name="Row").click()
    first, second = (tab.locator("#cohort-notes .id").nth(at) for at in (0, 1))
    expect(tab.locator("#cohort-notes [aria-sort]")).to_contain_text("Row")
    first.click()
    expect(tab.locator('#explained [data-complete="true"]')).to_be_visible()
    second.evaluate("button => new ResizeObserver(() => button.focus()).observe(button)")  # as soon as it shows
    tab.get_by_role("tab", name="Cohort").click()
    expect(second).to_be_visible()
    tab.evaluate("async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); }")
    tab.keyboard.press("Enter")
    expect(tab.get_by_label("Admission note")).to_have_value(ROWS[1]["text"])


def test_a_threshold_typed_as_a_percentage_is_one_and_any_other_misfit_is_refused(tab, tmp_path):
    score(tab, tmp_path, ROWS)
    box, card = tab.get_by_label("number input for Threshold"), tab.locator("#cohort-threshold")
    box.clear()
    box.press_sequentially("20")
    expect(card).to_contain_text("20 is read as 20%")
    box.press("Tab")
    expect(box).to_have_value("0.2")
    expect(card.locator("h2")).to_contain_text("20%")
    for typed in ("150", "0", ""):
        box.fill(typed)
        box.press("Enter")
        expect(card).to_contain_text("It stays at 0.2.")
        expect(box).to_have_value("0.2")
    expect(card.locator("h2")).to_contain_text("20%")
    expect(tab.locator(".toast-body")).to_have_count(0)
