"""The reader of labelled tables, and of the benchmark's files."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from clinexplore import InputError, load_ensemble
from tests import tiny
from tests.mimic_files import write_table
from training.__main__ import main
from training.data.labelled import ColumnNames, read_labelled
from training.data.sources import read_source
from training.outcomes.experiment import open_experiment
from training.outcomes.recipe import Recipe
from training.recipe import read_recipe

SECRET = "Mrs Quimby has a cough"


def read(tmp_path, text, **columns):
    (tmp_path / "notes.csv").write_text(text, encoding="utf-8")
    return read_source(tmp_path / "notes.csv", ".", ColumnNames(**columns))


def labels(source, task):
    return [case.label(task) if task in case.targets else None for case in source.cases]


@pytest.mark.parametrize(
    ("header", "death", "survival", "columns"),
    [
        ("died", "1", "0", {}),
        ("HOSPITAL_EXPIRE_FLAG", "1.0", "0.0", {}),
        ("In hospital mortality", " Yes", "no ", {}),
        ("Death", "TRUE", "False", {}),
        ("outcome", "Died", "survived", {}),
        ("status", "expired", "ALIVE", {}),
        ("survived", "n", "y", {}),
        ("label", "1", "0", {"died": "label"}),
        ("label", "0", "1", {"survived": "label"}),
    ],
)
def test_death_as_people_write_it(tmp_path, header, death, survival, columns):
    assert labels(read(tmp_path, f"Note;{header}\na;{death}\nb;{survival}\n", **columns), "mortality") == [1, 0]


@pytest.mark.parametrize(
    ("header", "cells", "columns"),
    [
        ("los_label", ["0", "1", "2.0", "3"], {}),
        ("los_class", ["≤ 3 days", "3–7 days", "7-14", ">14 days"], {}),
        ("Length of stay", ["3", "3,5", "14 days", "1.41E+01"], {}),
        ("label", ["0", "1", "2", "3"], {"stay_class": "label"}),
    ],
)
def test_stay_as_classes_or_days(tmp_path, header, cells, columns):
    text = "\n".join([f"text\t{header}", *(f"a\t{cell}" for cell in cells)])
    assert labels(read(tmp_path, text, **columns), "length_of_stay") == [0, 1, 2, 3]


@pytest.mark.parametrize(("header", "columns"), [("los", {"stay_days": "los"}), ("LOS (days)", {})])
def test_small_stays_are_days_if_the_user_or_the_header_says_so(tmp_path, header, columns):
    assert labels(read(tmp_path, f"text,{header}\na,1\nb,3\n", **columns), "length_of_stay") == [0, 0]


@pytest.mark.parametrize("save", ["to_excel", "to_parquet"])
def test_xlsx_and_parquet_give_the_digest_of_the_same_csv(tmp_path, save):
    frame = pd.DataFrame({"id": [1, 2, 3], "text": ["a", "b\nc", "d"], "died": [1, 0, None], "los": [2, 4.5, 20]})
    path = tmp_path / f"notes.{'xlsx' if save == 'to_excel' else 'parquet'}"
    getattr(frame, save)(path, index=False)
    assert read_source(path, ".", ColumnNames()).digest == read(tmp_path, frame.to_csv(index=False)).digest


def test_what_is_left_out_is_counted(tmp_path):
    source = read(tmp_path, "text,died,los_days\na,1,9\nb,0,9\nc,NA,\nd,,5\n")
    assert (labels(source, "mortality"), labels(source, "length_of_stay")) == ([1, 0, None], [None, 2, 1])
    assert [remark[-2:] for remark in source.remarks] == ["1.", "1."]


def test_splits_are_drawn_by_patient_whatever_the_order(tmp_path):
    rows = [f"{i % 500},note {i},{i % 2}" for i in range(1000)]
    forward, backward = (read(tmp_path, "\n".join(["subject_id,text,died", *own])) for own in (rows, rows[::-1]))
    splits = {(case.patient, case.split) for case in forward.cases}
    assert splits == {(case.patient, case.split) for case in backward.cases}
    assert Counter(split for _, split in splits) == pytest.approx({"train": 350, "val": 50, "test": 100}, abs=20)
    assert forward.origin.splits == "seeded"


def test_validation_comes_out_of_training_where_none_is_marked(tmp_path):
    source = read(tmp_path, "\n".join(["text,died,split", *["a,1,Training"] * 200, *["b,0,TEST"] * 50]))
    train, val, test = source.counts("mortality")
    assert (train + val, test) == (200, 50)
    assert 10 < val < 35


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("body,died\n{},1", "no column named text"),
        ("text,age\n{},70", "no column of labels"),
        ("text,died", "no rows"),
        ("text,died\na,0\n{0},{0}", "Row 3 .* none of 1 or 0"),
        ("text,label\n{},1", "which value is death"),
        ("text,los\n{},2\nb,0", "may be days or classes"),
        ("text,los\n{},1\nb,4", "may be days or classes.* columns.stay_days"),
        ("text,los_class\n{},1\nb,4", "run from 1 to 4"),
        ("text,los_days\n{},-2", "Row 2 .* number of days"),
        ('text,los_days\n{},"1,234"', "Row 2 .* number of days"),
        ("text,los_class\n{},5", "none of 0 to 3"),
        ("text,died\n{},1\n ,0", "Row 3 .* no words"),
        ("text,died,split\n{},1,holdout", "none of train"),
        ("text,died,patient\n{},1,7\nb,0,NaN", "Row 3 .* no patient"),
        ("text,died,patient,split\n{},1,7,train\nb,0,7.0,val", "in two splits: .* 'row 2'"),
    ],
)
def test_a_bad_table_is_refused_without_quoting_a_note(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path, text.format(SECRET))
    assert "Quimby" not in str(refusal.value)


@pytest.fixture
def six_files(tmp_path):
    for number, split in enumerate(("train", "val", "test")):
        ids = range(10 * number, 10 * number + 4)
        write_table(
            tmp_path / f"MP_IN_adm_{split}.csv", ["id", "text", "hospital_expire_flag"], [[i, "a", i % 2] for i in ids]
        )
        write_table(
            tmp_path / f"LOS_WEEKS_adm_{split}.csv", ["id", "text", "los_label"], [[i, "b", i % 4] for i in ids]
        )
    return tmp_path


def test_the_benchmarks_own_files_are_read_as_they_are(six_files):
    plain = six_files / "MP_IN_adm_val.csv"
    plain.with_suffix(".csv.gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    source = read_source(six_files, ".", ColumnNames())
    assert source.counts("mortality") == source.counts("length_of_stay") == (4, 4, 4)
    assert {(case.text, *case.targets) for case in source.cases} == {("a", "mortality"), ("b", "length_of_stay")}


def test_the_benchmarks_layout_alone_is_not_taken_for_mimic_iii(six_files, monkeypatch):
    def origin():
        return read_source(six_files, ".", ColumnNames()).origin.source

    assert origin() == "other"
    path = six_files / "MP_IN_adm_val.csv"
    path.write_text(path.read_text().replace(",a,", ",[**Name**],"))
    assert origin() == "mimic"
    monkeypatch.setattr("training.data.sources.PAPER", dict.fromkeys(["mortality", "length_of_stay"], (4, 4, 4)))
    assert origin() == "mimic3"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("LOS_WEEKS_adm_val.csv", None, "Cannot read .*LOS_WEEKS_adm_val"),
        ("MP_IN_adm_test.csv", "id,text\n20,a", "no column named hospital_expire_flag"),
        ("MP_IN_adm_test.csv", "id,text,hospital_expire_flag\n0,a,1", "An id .* two splits"),
        ("patients.csv", "id,patient\n" + "".join(f"{i},{i % 10}\n" for i in range(30)), "A patient .* two splits"),
        ("patients.csv", "id,patient\n0,1", "lacks the patient of 22"),
        ("preparation.json", '{"format": 2, "source": "mimic3", "splits": "seeded"}', "not valid: format"),
    ],
)
def test_a_bad_folder_is_refused(six_files, name, text, cause):
    (six_files / name).unlink() if text is None else (six_files / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_source(six_files, ".", ColumnNames())


def test_a_table_trains_as_it_is_for_the_tasks_that_it_has(tmp_path, base, capsys):
    rows = ({"Body": f"[**Name**] {tiny.filler(9, i)}", "Outcome": ("alive", "dead")[i % 2]} for i in range(90))
    (tmp_path / "a_b.jsonl").write_text("\n".join(map(json.dumps, rows)))
    recipe = tiny.write_paper_recipe(tmp_path / "r.toml", base, epochs=1)
    command = ["--data", str(tmp_path / "a_b.jsonl"), "--output", str(tmp_path / "run")]
    assert main(["train", str(recipe), *command, "--set", "columns.text=Body"]) == 0
    assert "length of stay: no labels, not trained" in capsys.readouterr().err
    assert load_ensemble(tmp_path / "run").tasks == ["mortality"]
    card = (tmp_path / "run" / "README.md").read_text(encoding="utf-8")
    assert r"notes of a\_b.jsonl" in card
    assert "PhysioNet's terms restrict sharing the weights" in card
    assert main(["train", str(tmp_path / "run" / "recipe.toml"), *command]) == 0


@pytest.mark.parametrize("header", ["In-hospital mortality", "hospdead"])
def test_death_in_hospital_is_preferred_to_death_at_any_time(tmp_path, header):
    source = read(tmp_path, f"Patient-ID,text,death,{header},LOS (days)\n1,cough,1,0,9\n2,cough,1,1,9\n")
    assert (labels(source, "mortality"), labels(source, "length_of_stay")) == ([0, 1], [2, None])
    assert source.has_patients


def test_a_patient_typed_two_ways_is_still_in_two_splits(tmp_path):
    with pytest.raises(InputError, match="two splits"):
        read(tmp_path, "patient,split,text,died\n007,train,cough,0\n7,test,cough,1\n")


def test_a_table_from_mimic_iv_is_known_by_its_columns_and_placeholders(tmp_path):
    assert read(tmp_path, "hadm_id,text,died\n1,Ms ___ has a cough,0\n").origin.is_mimic
    assert not read(tmp_path, "id,text,died\n1,Ms ___ has a cough,0\n").origin.is_mimic


def test_a_task_of_the_users_own_is_read_from_its_column_beside_death(tmp_path):
    (table := tmp_path / "notes.csv").write_text("text,died,ICU stay\n" + "cough,0,no\nfever,1,yes\npain,0,NA\n" * 5)

    def opened(*overrides):
        recipe = read_recipe(Path("paper"), Recipe, ["tasks.ICU stay={}", "tasks.mortality={}", *overrides])
        return open_experiment(recipe, table)

    experiment = opened()
    assert experiment.recipe.tasks["ICU stay"].labels == ["no", "yes"]
    assert [labels(experiment.first, task) for task in ("ICU stay", "mortality")] == [[0, 1, None] * 5, [0, 1, 0] * 5]
    assert open_experiment(experiment.recipe, table).recipe == experiment.recipe
    for override, cause in [
        ("tasks.ward={}", "ward"),
        ('tasks.ICU stay.labels=["a", "b"]', "Row 2 .* none of a, b"),
        ("additive.name=words", "only death and stay"),
    ]:
        with pytest.raises(InputError, match=cause):
            opened(override)


def test_a_stray_value_in_an_outcome_of_ones_own_is_refused_by_its_row_alone(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("text,ward\n" + "cough,east\nfever,west\n" * 5 + f"rash,{SECRET}\n")
    with pytest.raises(InputError, match="row 12 is in under 5 rows") as refusal:
        read_labelled(path, "notes", ColumnNames(), tasks=[("ward", None)])
    assert "Quimby" not in str(refusal.value)
