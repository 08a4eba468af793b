import json

from playwright.sync_api import expect

from tests.browser.acts import pick, press, saved, upload
from tests.cohorts import labelled_rows, write_table


def test_a_comparator_is_chosen_and_saved_and_each_fold_goes_when_it_has_nothing_to_say(page, tmp_path):
    rows = [row | {"<i>SOFA</i>": i % 7 + 3 * (row["died"] == "yes") or ""} for i, row in enumerate(labelled_rows())]
    page.get_by_role("tab", name="Cohort").click()
    upload(page, "Open a table", write_table(tmp_path / "ward.csv", rows))
    press(page, "Score")
    comparators, pooling = page.locator("#cohort-comparators"), page.locator("#cohort-pooling")
    pooling.get_by_role("button").click()
    expect(pooling).to_contain_text("The paper's mean")
    comparators.get_by_role("button").first.click()
    pick(page, "Comparator", "NEWS2 from the notes")
    expect(comparators).to_contain_text("Left out: 150 with too few vital signs")
    pick(page, "Comparator", "<i>SOFA</i>")
    expect(comparators).to_contain_text("Adding the models to <i>SOFA</i>")
    expect(comparators.locator(".legendtext")).to_have_count(5)
    (result,) = json.loads(saved(page, "Figures as JSON", tmp_path).read_bytes())["comparisons"]["mortality"]
    assert result["left_out"] == {"without a value": sum(row["<i>SOFA</i>"] == "" for row in rows)}

    short = [{"text": " ".join(row["text"].split()[-3:]), "stay_days": row["stay_days"]} for row in rows[:100]]
    upload(page, "Open a table", write_table(tmp_path / "stays.csv", short))
    expect(page.locator("#cohort-table h2")).to_contain_text("100 rows")
    press(page, "Score")
    expect(page.locator('[data-judged="length_of_stay"]')).to_be_visible()
    expect(comparators).to_be_hidden()
    expect(pooling).to_be_hidden()
