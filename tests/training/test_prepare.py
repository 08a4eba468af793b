import csv
import json
from pathlib import Path

import pandas as pd
import pytest

from tests.mimic_files import Record, summary, write_mimic3, write_mimic4, write_table
from training.__main__ import main
from training.prepare import benchmark, splits

DEMOS = Path(__file__).parents[3] / "shared" / "data" / "outcomes"
SPLITS = ("train", "val", "test")
FILES = {f"{task}_adm_{split}.csv" for task in ("MP_IN", "LOS_WEEKS") for split in SPLITS}
FILES |= {"patients.csv", "preparation.json"}
EMPTY = "MEDICATION ON ADMISSION: \n\nALLERGIES: \n\nPHYSICAL EXAM: \n\nFAMILY HISTORY: \n\nSOCIAL HISTORY: "

AWKWARD = [
    Record(1, 101, "Past Medical History:\nGout\n\nPlan:\nRest", description="Addendum", date="2150-01-09", days=3.04),
    Record(1, 101, "Past Medical History:\nAsthma\n\nPlan:\nRest", description="Addendum", date="2150-01-08"),
    Record(1, 101, summary('Said "ouch",\nfell.'), flagged=True),
    Record(1, 99, summary("Organ donor."), days=-0.5),
    Record(2, 102, summary("Copied."), date="2150-02-01", days=20),
    Record(2, 103, summary("Copied."), date="2150-01-01"),
    Record(3, 104, summary("Copied."), date="2150-03-01", admission_type="NEWBORN"),
    Record(3, 105, summary("Addendum alone."), description="Addendum"),
    Record(3, 106, summary("Nursing."), category="Nursing"),
    Record(3, 107, ""),
    Record(3, 108, "Allergies:\nNone\n\nPlan:\nRest"),
    Record(3, None, summary("Outpatient.")),
    Record(4, 109, summary("The patient expired."), died=True),
    Record(4, 110, summary("Feared that pt had died."), days=8),
    Record(5, 111, "Chief Complaint:\nFall\n\nPhysical Exam:\nPt expired\n\nPlan:\nNone", died=True),
    Record(6, 112, summary("Unlisted.")),
]


def prepare(download, output, *options, source="mimic3"):
    return main(["prepare", source, *map(str, (download, "--output", output, *options))])


def lists(folder, **patients):
    for split in SPLITS:
        write_table(folder / f"mimic_{split}.csv", ["SUBJECT_ID"], [[patient] for patient in patients.get(split, ())])
    return folder


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def task_rows(output, task):
    rows = ((split, row) for split in SPLITS for row in read(output / f"{task}_adm_{split}.csv"))
    return {int(key): (split, text, int(label)) for split, (key, text, label) in rows}


def labels(output, task):
    return {key: (split, label) for key, (split, _, label) in task_rows(output, task).items()}


def record(output):
    return json.loads((output / "preparation.json").read_text())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def ordinary(patients):
    return [Record(n // 2, n, summary(f"Visit {n}.")) for n in range(2 * patients)]


@pytest.fixture
def awkward(tmp_path):
    given = lists(tmp_path / "lists", train=[1, 1, 2, 3], val=[4], test=[5])
    return lambda: prepare(write_mimic3(tmp_path, AWKWARD), tmp_path / "out", "--splits", given)


def test_the_awkward_cases(awkward, tmp_path):
    assert awkward() == 0
    out = tmp_path / "out"
    assert set(contents(out)) == FILES
    assert labels(out, "MP_IN") == {99: ("train", 0), 101: ("train", 0), 102: ("train", 0), 111: ("test", 1)}
    assert labels(out, "LOS_WEEKS") == {99: ("train", 0), 101: ("train", 0), 102: ("train", 3), 110: ("val", 2)}
    assert task_rows(out, "MP_IN")[101][1] == (
        f'CHIEF COMPLAINT: Cough\n\nPRESENT ILLNESS: Said "ouch", fell.\n\nMEDICAL HISTORY: Asthma\n\n{EMPTY}'
    )
    assert (out / "MP_IN_adm_test.csv").read_bytes().decode() == (
        f'"id","text","hospital_expire_flag"\n"111","CHIEF COMPLAINT: Fall\n\nPRESENT ILLNESS: \n\n'
        f'MEDICAL HISTORY: \n\n{EMPTY}","1"\n'
    )
    assert (out / "LOS_WEEKS_adm_val.csv").read_bytes().decode() == (
        f'"id","text","los_label"\n"110","CHIEF COMPLAINT: Cough\n\nPRESENT ILLNESS: Feared that pt had died.\n\n'
        f'MEDICAL HISTORY: \n\n{EMPTY}","2"\n'
    )
    assert read(out / "patients.csv") == [["99", "1"], ["101", "1"], ["102", "2"], ["110", "4"], ["111", "5"]]


def test_the_account_has_every_admission(awkward, tmp_path, capsys):
    awkward()
    saved = record(tmp_path / "out")
    counts = saved.pop("counts")
    assert saved == {"format": 1, "source": "mimic3", "splits": "given", "sections": "benchmark", "seed": 123}
    assert counts["notes"] == {
        "read": 16,
        "dropped": {
            "other_category": 1,
            "no_admission": 1,
            "no_text": 1,
            "unknown_admission": 0,
            "newborn": 1,
            "duplicate": 1,
        },
    }
    assert counts["admissions"] == {
        "read": 13,
        "dropped": {"newborn": 1, "no_summary": 2, "duplicate": 1, "no_report": 1, "no_history": 1, "unlisted": 1},
    }
    assert counts["mortality"]["dropped"] == {"no_label": 0, "death_stated": 2}
    assert counts["length_of_stay"]["dropped"] == {"died": 2, "no_label": 0}
    assert counts["length_of_stay"]["classes"]["train"] == [2, 0, 0, 1]
    printed = capsys.readouterr()
    lines = [" ".join(line.split()) for line in printed.out.splitlines()]
    assert {"no discharge summary -2 10", "patient on none of the lists -1 6", "the text states a death -2 4"} < {
        *lines
    }
    assert lines[-6:-2] == [
        "In-hospital mortality 3 0 1",
        "in the paper, on MIMIC-III 33,954 4,908 9,822",
        "Length of stay 3 1 0",
        "in the paper, on MIMIC-III 30,421 4,391 8,797",
    ]
    assert "published numbers" in lines[-1]
    assert "NOTEEVENTS.csv: 100%" in printed.err
    assert "Cough" not in printed.out + printed.err


def test_the_death_filter_leaves_the_stay_text_alone(tmp_path):
    prepare(write_mimic3(tmp_path, [Record(1, 1, summary("a\n\nPhysical Exam:\nLicence expired"))]), tmp_path / "out")
    assert "PHYSICAL EXAM: Licence\n" in task_rows(tmp_path / "out", "MP_IN")[1][1]
    assert "PHYSICAL EXAM: Licence expired\n" in task_rows(tmp_path / "out", "LOS_WEEKS")[1][1]


def test_notes_of_one_day_keep_the_files_order_and_an_addendum_can_end_a_section(tmp_path):
    records = [Record(1, 1, "Chief Complaint: First"), Record(1, 1, "Chief Complaint: Second", description="Addendum")]
    records += [Record(2, 2, summary("Same.")), Record(3, 3, summary("Same."))]
    prepare(write_mimic3(tmp_path, records), tmp_path / "out")
    rows = task_rows(tmp_path / "out", "MP_IN")
    assert set(rows) == {1, 3}
    assert rows[1][1].startswith("CHIEF COMPLAINT: First\n\n")


def test_seeded_splits_are_by_patient_and_depend_on_the_seed_alone(tmp_path):
    records = ordinary(50)
    prepare(write_mimic3(tmp_path / "a", records), tmp_path / "first")
    prepare(write_mimic3(tmp_path / "b", reversed(records), ".csv.gz"), tmp_path / "second")
    prepare(tmp_path / "a", tmp_path / "third", "--seed", 1)
    found = labels(tmp_path / "first", "MP_IN")
    assert [len({key // 2 for key in found if found[key][0] == split}) for split in SPLITS] == [35, 5, 10]
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    assert labels(tmp_path / "third", "MP_IN") != found
    assert record(tmp_path / "first")["splits"] == "seeded"


def test_rows_are_shuffled_as_pandas_shuffles_rising_ids(tmp_path):
    given = lists(tmp_path / "clone" / "tasks", train=range(20)).parent
    prepare(write_mimic3(tmp_path, reversed(ordinary(20))), tmp_path / "out", "--splits", given)
    expected = pd.Series(range(40)).sample(frac=1, random_state=123).tolist()
    assert [int(row[0]) for row in read(tmp_path / "out" / "MP_IN_adm_train.csv")] == expected


@pytest.mark.parametrize(("last", "expected"), [(37_321, "published"), (37_320, "given")])
def test_only_lists_of_the_published_sizes_are_called_published(tmp_path, capsys, last, expected):
    given = lists(tmp_path, train=[0, *range(26_124)], val=range(26_124, 29_856), test=range(29_856, last))
    prepare(write_mimic3(tmp_path, ordinary(2)), tmp_path / "out", "--splits", given)
    assert record(tmp_path / "out")["splits"] == expected
    assert ("Not the paper's data" in capsys.readouterr().out) == (expected == "given")


def test_the_products_parser_is_an_option(tmp_path):
    records = [Record(1, 1, "CC: Cough\nHPI: Two days.\nHospital Course: Well.")]
    assert prepare(write_mimic3(tmp_path, records), tmp_path / "out", "--sections", "product") == 0
    expected = f"CHIEF COMPLAINT: Cough\n\nPRESENT ILLNESS: Two days.\n\nMEDICAL HISTORY: \n\n{EMPTY}"
    assert task_rows(tmp_path / "out", "MP_IN")[1][1] == expected
    assert record(tmp_path / "out")["sections"] == "product"


def test_mimic4_from_two_downloads_with_spaces_in_its_blank_lines(tmp_path, capsys):
    text = " \nChief Complaint:\nCough\n \nHistory of Present Illness:\n___ fell.\n\n \nBrief Hospital Course:\nWell."
    records = [Record(1, 1, f"{text}\n\nPlan: Rest", days=9), Record(2, 2, summary("b"), description="Addendum")]
    write_mimic4(tmp_path / "notes", records)
    (tmp_path / "notes" / "hosp").rename(tmp_path / "hosp")
    assert prepare(tmp_path / "notes", tmp_path / "out", source="mimic4") == 2
    assert "--admissions" in capsys.readouterr().err
    assert prepare(tmp_path / "notes", tmp_path / "out", "--admissions", tmp_path, source="mimic4") == 0
    expected = f"CHIEF COMPLAINT: Cough\n\nPRESENT ILLNESS: ___ fell.\n\nMEDICAL HISTORY: \n\n{EMPTY}"
    assert task_rows(tmp_path / "out", "LOS_WEEKS") == {1: ("train", expected, 2)}
    assert record(tmp_path / "out")["source"] == "mimic4"


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_missing_labels_and_admissions_are_counted(tmp_path):
    write_mimic3(tmp_path, ordinary(2))
    replace_in(tmp_path / "ADMISSIONS.csv", "2150-01-06 08:00:00,,EMERGENCY,0\n2", ",,EMERGENCY,0\n2")
    replace_in(tmp_path / "ADMISSIONS.csv", "EMERGENCY,0\n3,1,2,", "EMERGENCY,\n3,1,9,")
    prepare(tmp_path, tmp_path / "out")
    assert (set(labels(tmp_path / "out", "MP_IN")), set(labels(tmp_path / "out", "LOS_WEEKS"))) == ({0, 3}, {3})
    counts = record(tmp_path / "out")["counts"]
    assert counts["notes"]["dropped"]["unknown_admission"] == 1
    assert [counts[task]["dropped"]["no_label"] for task in ("mortality", "length_of_stay")] == [1, 2]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("ADMISSIONS.csv", "DISCHTIME", "LEFT", "no column named DISCHTIME"),
        ("ADMISSIONS.csv", "2150-01-06 08:00:00", "1/6/50 8:00", "DISCHTIME that is not YYYY-MM-DD"),
        ("ADMISSIONS.csv", "EMERGENCY,0", "EMERGENCY,no", "other than 0 or 1"),
        ("ADMISSIONS.csv", "\n2,0,1,", "\n2,0,0,", "repeats the HADM_ID"),
        ("ADMISSIONS.csv", "\n2,0,1,", "\n2,0,1E+5,", "not a whole number"),
        ("NOTEEVENTS.csv", "2150-01-06", "1/6/50", "Note 1 of the notes table has a date"),
        ("NOTEEVENTS.csv", "Visit 3.", 'Visit "3.', "Row 5"),
        ("mimic_test.csv", "SUBJECT_ID\n", "SUBJECT_ID\n0\n", "also on the train list"),
        ("mimic_val.csv", "SUBJECT_ID\n", "SUBJECT_ID\nCough\n", "not a whole number"),
        ("mimic_train.csv", "0\n1\n", "7\n", "last 4 of 4 admissions were dropped (patient on none of the lists)"),
    ],
)
def test_bad_input_is_refused_and_the_earlier_files_stay(tmp_path, capsys, name, old, new, message):
    lists(write_mimic3(tmp_path, ordinary(2)), train=[0, 1])
    assert prepare(tmp_path, tmp_path / "out", "--splits", tmp_path) == 0
    before = contents(tmp_path / "out")
    replace_in(tmp_path / name, old, new)
    assert prepare(tmp_path, tmp_path / "out", "--splits", tmp_path) == 2
    said = capsys.readouterr().err
    assert said.splitlines()[-1].startswith("training: ") and message in said.splitlines()[-1]
    assert "Cough" not in said
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([Record(1, 1, None)], "the notes table has no rows"),
        ([Record(1, 1, "a", category="Echo")], "(not a discharge summary)"),
        ([Record(1, 1, "HPI: a")], "(no complaint, illness or medical history)"),
        ([Record(1, 1, summary("Pt died."), died=True)], "a death that its text states"),
    ],
)
def test_when_nothing_is_left_the_step_is_named(tmp_path, capsys, records, message):
    assert prepare(write_mimic3(tmp_path, records), tmp_path / "out") == 2
    assert message in capsys.readouterr().err
    assert contents(tmp_path / "out") == {}


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path, monkeypatch, capsys):
    write = benchmark._write_csv

    def fill_the_disk(path, *arguments):
        write(path, *arguments)
        if "LOS" in path.name:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(benchmark, "_write_csv", fill_the_disk)
    assert prepare(write_mimic3(tmp_path, ordinary(2)), tmp_path / "out") == 2
    assert "No space left" in capsys.readouterr().err
    assert contents(tmp_path / "out") == {}


def test_only_its_own_files_are_replaced(tmp_path, capsys):
    write_mimic3(tmp_path, ordinary(2))
    assert [prepare(tmp_path, tmp_path / "out", "--seed", seed) for seed in (1, 2)] == [0, 0]
    assert record(tmp_path / "out")["seed"] == 2
    (tmp_path / "patients.csv").write_text("mine")
    assert prepare(tmp_path, tmp_path) == 2
    assert "has a patients.csv that this command did not write" in capsys.readouterr().err
    assert (tmp_path / "patients.csv").read_text() == "mine"


def test_every_patient_is_in_one_split_however_few():
    assert [sorted(splits.seeded_splits(map(str, range(n)), 0).values()) for n in (1, 3)] == [
        ["train"],
        ["test", "train", "train"],
    ]


@pytest.mark.parametrize(
    ("source", "table", "admissions", "deaths"),
    [("mimic3", "mimic3_demo/ADMISSIONS.csv", 129, 40), ("mimic4", "mimic4_demo/admissions.csv", 275, 15)],
)
def test_the_real_demo_admissions_with_synthetic_notes(tmp_path, source, table, admissions, deaths):
    if not (DEMOS / table).exists():
        pytest.skip("the open MIMIC demos are not at hand")
    real = pd.read_csv(DEMOS / table, parse_dates=["admittime", "dischtime"]).set_index("hadm_id")
    assert (len(real), real.hospital_expire_flag.sum()) == (admissions, deaths)
    stated = real.index[real.hospital_expire_flag == 1][0]
    records = [Record(1, None, summary("No admission."))]
    for key, patient in real.subject_id.items():
        report = Record(patient, key, summary("The patient died." if key == stated else f"Stay {key}."))
        addendum = f"Allergies: Drug {key}\n\nPlan: Rest"
        records += [Record(patient, key, addendum, description="Addendum", date="2150-02-01"), report, report]
    (write_mimic3 if source == "mimic3" else write_mimic4)(tmp_path, records)
    assert prepare(tmp_path, tmp_path / "out", "--admissions", DEMOS / table, source=source) == 0

    mortality, stay = task_rows(tmp_path / "out", "MP_IN"), task_rows(tmp_path / "out", "LOS_WEEKS")
    assert {key: row[2] for key, row in mortality.items()} == real.hospital_expire_flag.drop(stated).to_dict()
    days = ((real.dischtime - real.admittime).dt.total_seconds() / 86_400).round(1)[real.hospital_expire_flag == 0]
    assert {key: row[2] for key, row in stay.items()} == pd.cut(days, [-9, 3, 7, 14, 999], labels=False).to_dict()
    assert all(f"Stay {key}.\n" in row[1] and f"ALLERGIES: Drug {key}\n" in row[1] for key, row in mortality.items())
    placed = {(real.subject_id[key], row[0]) for key, row in (*mortality.items(), *stay.items())}
    assert len(placed) == len({patient for patient, _ in placed})
    assert record(tmp_path / "out")["counts"]["notes"]["dropped"]["duplicate"] == admissions
