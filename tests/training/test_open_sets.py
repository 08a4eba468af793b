import gzip
import json
from pathlib import Path

import pytest

from tests.mimic_files import write_table
from training.__main__ import main
from training.data.cases import read_cases
from training.data.open_sets.case_reports import label

OUTCOMES = Path(__file__).parents[3] / "shared" / "data" / "outcomes"
OPENING = "A 70-year-old man was admitted to our hospital with fever and a productive cough of three days' duration."
SUPPORT = {
    **dict.fromkeys(("wblc", "bun", "glucose", "alb", "bili", "ph", "scoma", "meanbp", "resp"), ""),
    **{"age": 71.9, "sex": "female", "dzgroup": "CHF", "hday": 1, "hospdead": 0, "slos": 8, "num.co": 2},
    **{"diabetes": 1, "dementia": 0, "ca": "metastatic", "temp": 38.59375, "hrt": 80, "sod": 130, "crea": 0.99},
}


def lines(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def prepare(source, download, output):
    return main(["prepare", source, str(download), "--output", str(output)])


@pytest.mark.parametrize(
    ("course", "expected"),
    [
        ("He was discharged on the fifth hospital day.", (0, 5, 1, "admission")),
        ("He was discharged home two weeks after surgery.", (0, 14, 2, "surgery")),
        ("He was discharged home. He died six months later.", (0, None, None, None)),
        ("He was intubated in the ICU. He died of septic shock.", (1, None, None, None)),
        ("He died at home two months later.", None),
        ("His wife died in the ICU.", None),
        ("He was discharged from the ICU to the ward.", None),
    ],
)
def test_the_rules_for_case_reports(course, expected):
    case = label("r", f"{OPENING} Antibiotics were started. {course}")
    assert (case and tuple(case[key] for key in ("died", "los_days", "los_class", "los_anchor"))) == expected
    assert case is None or case["text"] == OPENING


def test_a_folder_of_reports_gives_both_files_and_can_be_labelled_again_in_place(tmp_path):
    report = f"{OPENING} Antibiotics were started. He was discharged on hospital day 9."
    (tmp_path / "raw" / "fulltext").mkdir(parents=True)
    for name, text in {"a": report, "b": f"{report} A reprint.", "c": "A review of coughs."}.items():
        (tmp_path / "raw" / "fulltext" / f"{name}.txt").write_text(f"{text}\n", encoding="utf-8-sig")
    reports = tmp_path / "case_reports" / "reports.jsonl.gz"
    for download in (tmp_path / "raw", reports):
        assert prepare("case_reports", download, reports.parent) == 0
        assert lines(reports) == [{"id": "a", "text": report}, {"id": "c", "text": "A review of coughs."}]
        (case,) = read_cases(tmp_path, "case_reports")
        assert (case.id, case.text, case.label("length_of_stay")) == ("a", OPENING, 2)


def test_support2(tmp_path):
    table = write_table(tmp_path / "support2.csv", SUPPORT, [{**SUPPORT, "hday": 3}.values(), SUPPORT.values()])
    assert prepare("support2", table, tmp_path) == 0
    (case,) = lines(tmp_path / "cases.jsonl.gz")
    assert (case["id"], case["died"], case["los_days"], case["los_class"]) == ("support2-2", 0, 8, 2)
    assert case["text"] == (
        "CHIEF COMPLAINT: Congestive heart failure\n\n"
        "PRESENT ILLNESS: 71-year-old woman admitted to hospital. Labs: sodium 130 (hyponatremia), creatinine 1.\n\n"
        "MEDICAL HISTORY: diabetes, metastatic cancer, 2 comorbidities\n\n"
        "PHYSICAL EXAM: Vitals: temperature 38.6 C (febrile), heart rate 80. Alert."
    )


def test_a_cell_that_is_no_number_is_refused(tmp_path, capsys):
    table = write_table(tmp_path / "support2.csv", SUPPORT, [{**SUPPORT, "temp": "38,5"}.values()])
    assert prepare("support2", table, tmp_path) == 2
    assert "Row 2" in (said := capsys.readouterr().err) and "no valid number for temp" in said


def test_physionet2012_takes_the_worst_plausible_values_of_the_first_day(tmp_path, capsys):
    rows = "00:00,Age,54 00:00,Gender,1 00:00,ICUType,3 01:00,HR,120 02:00,HR,90 03:00,HR,300 04:00,GCS,7 24:00,HR,200"
    write_table(tmp_path / "set-a" / "7.txt", ["Time", "Parameter", "Value"], [row.split(",") for row in rows.split()])
    assert prepare("physionet2012", tmp_path, tmp_path) == 2
    assert "No Outcomes-*.txt" in capsys.readouterr().err
    write_table(tmp_path / "Outcomes-a.txt", ["RecordID", "Length_of_stay", "In-hospital_death"], [[7, 12, 1]])
    assert prepare("physionet2012", tmp_path, tmp_path) == 0
    (case,) = lines(tmp_path / "cases.jsonl.gz")
    assert (case["id"], case["died"], case["los_class"]) == ("physionet2012-7", 1, None)
    assert case["text"] == (
        "PRESENT ILLNESS: 54-year-old man admitted to the medical ICU.\n\n"
        "PHYSICAL EXAM: Vitals: heart rate 120 (tachycardic). GCS 7 (comatose)."
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [("case_reports", "no fulltext"), ("eicu_demo", "no admissionDx"), ("physionet2012", "no records")],
)
def test_an_empty_folder_is_refused(tmp_path, capsys, source, message):
    assert prepare(source, tmp_path, tmp_path / "out") == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif(not (OUTCOMES / "eicu_demo").exists(), reason="the eICU demo is not at hand")
def test_the_eicu_cases_are_those_that_trained_the_shipped_models(tmp_path):
    assert prepare("eicu_demo", OUTCOMES / "eicu_demo" / "tables", tmp_path) == 0
    assert lines(tmp_path / "cases.jsonl.gz") == lines(OUTCOMES / "eicu_demo" / "cases.jsonl.gz")
