import pytest
from playwright.sync_api import expect

from tests import tiny
from tests.browser.acts import press, upload
from tests.cohorts import labelled_rows, write_table

WIDTHS = (320, 390, 700, 900)
TITLES = ["Chief Complaint", "History of Present Illness", "PMH", "Medications", "Social History", "Exam", "Assessment"]

# The cells that lie partly outside their table's box, or outside the screen.
CELLS_OUT_OF_SIGHT = """(cells) => cells.filter((cell) => {
    const [own, table] = [cell, cell.closest(".table")].map((element) => element.getBoundingClientRect());
    return own.right > Math.min(table.right, innerWidth) + 1;
}).map((cell) => cell.textContent)"""

# The titles that are in sight, but cut to fewer than eight letters.
STUBS = """(titles) => titles.filter((title) => {
    const [own, mark] = [title, title.parentElement].map((element) => element.getBoundingClientRect());
    const range = document.createRange();
    range.setStart(title.firstChild, 0);
    range.setEnd(title.firstChild, Math.min(8, title.textContent.length));
    return own.top < mark.bottom - 1 && range.getBoundingClientRect().width > own.width + 0.5;
}).map((title) => title.textContent)"""


def at_each_width(page):
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        yield width


def check_tables(page, within, main_column):
    for width in at_each_width(page):
        assert page.locator(f"{within} .table :is(th, td)").evaluate_all(CELLS_OUT_OF_SIGHT) == [], width
    page.set_viewport_size({"width": 390, "height": 800})
    cell = page.locator(f'{within} td[data-column="{main_column}"]').first
    expect(cell).to_be_visible()
    assert cell.evaluate("(cell) => getComputedStyle(cell, '::before').content") == f'"{main_column}"'


def test_the_models_tables_hide_no_column(page):
    page.get_by_role("tab", name="Models").click()
    expect(page.locator("#models .table").first).to_be_visible()
    page.locator("#models details").evaluate_all("(folds) => folds.forEach((fold) => fold.open = true)")
    check_tables(page, "#models", "AUROC")


def test_a_cohorts_tables_hide_no_column_and_still_sort(page, tmp_path):
    page.get_by_role("tab", name="Cohort").click()
    upload(page, "Open a table", write_table(tmp_path / "ward.csv", labelled_rows()))
    expect(page.locator("#cohort-table h2")).to_contain_text("150 rows")
    press(page, "Score")
    expect(page.locator(".account")).to_contain_text("150 of 150")
    press(page, "Recalibrate to this cohort")
    expect(page.locator(".refit").first).to_be_visible()
    check_tables(page, "#cohort-results", "AUROC")
    check_tables(page, "#cohort-notes", "Risk of death")
    page.locator("#cohort-notes").get_by_role("button", name="Row").click()
    expect(page.locator("#cohort-notes .id").first).to_have_text("mrn-000")


@pytest.mark.parametrize("words", [8, 60])  # the longer note has so many chunks that its lanes scroll
def test_the_lanes_name_each_section_in_full_and_keep_the_scores_in_sight(page, words):
    page.get_by_label("Admission note").fill("\n\n".join(f"{title}: {tiny.filler(words)}." for title in TITLES))
    press(page, "Predict")
    lanes = page.locator("#lanes")
    expect(lanes.locator(".section-key > span")).to_have_text([f"{n} {title}" for n, title in enumerate(TITLES, 1)])
    expect(lanes.locator(".mark b")).to_have_text(list("1234567"))
    for width in at_each_width(page):
        assert lanes.locator(".mark span").evaluate_all(STUBS) == [], width
    page.set_viewport_size({"width": 390, "height": 800})
    assert lanes.locator(".track").first.bounding_box()["width"] > 300
    assert all(
        box["x"] + box["width"] < 390 for box in (total.bounding_box() for total in lanes.locator(".total").all())
    )
