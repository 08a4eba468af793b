"""Tables as hospitals export them, through the commands."""

import csv
import json
from pathlib import Path

import pytest

from clinexplore.cli import main

TABLES = Path(__file__).parents[1] / "data" / "tables"


@pytest.fixture
def score(classifier, tmp_path, capsys):
    def scored(name, *options):
        output = tmp_path / "scores.csv"
        fixed = ["--output", str(output), "--ensemble", str(classifier), "--include-text"]
        assert main(["score", str(TABLES / name), *fixed, *options]) == 0
        with open(output, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file)), capsys.readouterr().err

    return scored


@pytest.fixture
def evaluate(run, capsys):
    def evaluated(name, *options):
        code = main(["evaluate", str(TABLES / name), "--ensemble", str(run), "--json", *options])
        printed, said = capsys.readouterr()
        return json.loads(printed) if code == 0 else None, said

    return evaluated


def test_a_row_for_each_line_gives_one_score(score):
    [row], said = score("row-per-line.csv")
    assert (row["id"], row["status"]) == ("n1", "ok")
    assert [line[:4] for line in row["text"].splitlines()] == ["HPI:", "PMH:", "Hosp", "She "]
    assert "3 rows that share an id are joined into 1 note" in said and "line = LINE" in said
    rows, said = score("row-per-line.csv", "--line-column", "")
    assert len(rows) == 3 and "repeat an earlier row's id: 2" in said


def test_omop_has_four_patients(evaluate):
    death = evaluate("omop.csv")[0]["tasks"]["mortality"]
    assert (death["notes"], death["patients"], death["ensembles"]) == (12, 4, [])


def test_the_patients_are_scored_and_not_the_codebook_unless_it_is_picked(score):
    rows, said = score("data-and-codebook.xlsx")
    assert len(rows) == 150 and "sheet 'Patients', header in row 3: 150 notes. Columns: text = HPI." in said
    assert len(score("data-and-codebook.xlsx", "--sheet", "codebook")[0]) == 3


@pytest.mark.parametrize(("name", "header"), [("title-with-comma.csv", 2), ("title-in-two-cells.csv", 3)])
def test_a_title_is_not_the_header(evaluate, name, header):
    result, said = evaluate(name, "--id-column", "study no", "--patient-column", "Pt", "--slice", "Ward")
    assert result["rows"] == 150 and f"header in row {header}" in said
    assert list(result["columns"].values()) == ["HPI", "Study no", "Pt", "In-hospital death", "LOS (days)"]
    assert evaluate(name, "--header-row", str(header))[0]["rows"] == 150


@pytest.mark.parametrize("column", ["Survived (0) / Expired (1)", "Non-survivor", "Mortality (0=alive)"])
def test_a_coded_header_says_which_value_is_death(evaluate, column):
    result, said = evaluate("coded-headers.csv", "--died-column", column)
    assert result["tasks"]["mortality"]["counts"] == [22, 18] and "1 = died, 18 rows" in said
    result, _ = evaluate("coded-headers.csv", "--died-column", column, "--died-value", "0", "--survived-value", "1")
    assert result["tasks"]["mortality"]["counts"] == [18, 22]


def test_naming_the_other_value_of_death_turns_a_coded_header_round(evaluate):
    result, _ = evaluate("coded-headers.csv", "--died-column", "Survived (0) / Expired (1)", "--died-value", "0")
    assert result["tasks"]["mortality"]["counts"] == [18, 22] and "0 = died, 22 rows" in result["remarks"][0]


def test_dispositions_are_asked_about_and_can_count_as_survival(evaluate):
    result, said = evaluate("disposition.csv")
    assert result is None and "Home = ?" in said and "--died-value" in said and len(said.splitlines()) == 1
    assert evaluate("disposition.csv", "--died-value", "died")[0]["tasks"]["mortality"]["counts"] == [22, 18]
    result, _ = evaluate("disposition.csv", "--survived-value", "Home", "--survived-value", "Discharged")
    assert result["tasks"]["mortality"]["notes"] < 40 and "Row 4 is the first" in result["remarks"][0]


def test_stays_in_hours(evaluate):
    with open(TABLES / "stay-in-hours.csv", newline="", encoding="utf-8-sig") as file:
        hours = [int(row["LOS (h)"]) for row in csv.DictReader(file) if row["died"] == "0"]
    classes = [(own > 72) + (own > 168) + (own > 336) for own in hours]
    result, said = evaluate("stay-in-hours.csv")
    assert result["tasks"]["length_of_stay"]["counts"] == list(map(classes.count, range(4))) and "in hours" in said


def test_ids_are_as_excel_shows_them(score):
    ids = [row["id"] for row in score("formatted-ids.xlsx")[0]]
    assert ids[:6] == ["007", "123-4567", "P0012", "1.10", "1.1", "123-45-6789"]


def test_a_missing_code_is_no_stay_and_a_notes_status_no_outcome(evaluate, tmp_path):
    (tmp_path / "t.csv").write_text("text,status,los\ncough,signed,5\nfever,draft,999\n")
    result, _ = evaluate(tmp_path / "t.csv")
    assert result["tasks"]["length_of_stay"]["counts"] == [0, 1, 0, 0] and "A stay of 999" in result["remarks"][0]


def test_dispositions_in_doubt_are_left_out_if_stay_can_be_judged(evaluate, tmp_path):
    (path := tmp_path / "t.csv").write_text("text,los_days,disposition\ncough,2,Home\nfall,5,SNF\nshock,9,Expired\n")
    result, _ = evaluate(path)
    assert result["tasks"]["length_of_stay"]["counts"] == [1, 1, 1, 0] and "died" not in result["columns"]
    assert "disposition is left out" in result["remarks"][0] and "--died-value" in result["remarks"][0]
    assert evaluate(path, "--died-value", "Expired")[0]["tasks"]["mortality"]["counts"] == [2, 1]
    assert evaluate(path, "--died-column", "disposition")[0] is None
    path.write_text("text,los_days,disposition\ncough,,Home\nshock,,Expired\n")
    assert "does not say what each outcome means" in evaluate(path)[1]


@pytest.mark.parametrize("title", ["text", "note_text", "Note Text", "note", "HPI"])
def test_a_table_that_was_flattened_from_fhir_is_read_by_any_usual_name(score, tmp_path, title):
    (tmp_path / "t.jsonl").write_text(json.dumps({"resourceType": "DocumentReference", title: "cough", "tags": []}))
    assert [row["text"] for row in score(tmp_path / "t.jsonl")[0]] == ["cough"]
