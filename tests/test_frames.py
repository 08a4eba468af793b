"""`clinexplore.score` and `clinexplore.evaluate`."""

import json

import pandas as pd
import pytest

import clinexplore
from clinexplore.cli import main
from tests import tiny
from tests.cohorts import labelled_rows, write_table

ROWS = labelled_rows()
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def ensemble(run):
    return clinexplore.load_ensemble(run)


def test_scores_are_single_predictions_under_the_callers_index(ensemble):
    notes = pd.Series([ROWS[0]["text"], None, ["a", "list"], ROWS[1]["text"]], index=[9, 9, 4, 2])
    with pytest.warns(UserWarning, match="Not scored: 2") as said:
        scores = clinexplore.score(notes, ensemble)
    assert said[0].filename == "<clinexplore>"
    assert list(scores.index) == [9, 9, 4, 2]
    assert list(scores["status"] == "ok") == list(scores["p_died"].notna()) == [True, False, False, True]
    single = ensemble.predict(notes[2]).tasks
    expected = {"p_died": single["mortality"].probabilities[1], "p_stay_3": single["length_of_stay"].probabilities[3]}
    expected |= {f"p_died[{member.name}]": member.probabilities[1] for member in single["mortality"].members}
    assert scores.loc[2, list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)


def test_a_frame_a_list_and_a_file_give_the_same_scores(run, ensemble, tmp_path):
    frame = pd.DataFrame(ROWS[:5]).rename(columns={"text": "story"})
    from_file = clinexplore.score(str(write_table(tmp_path / "notes.csv", ROWS[:5])), run)
    pd.testing.assert_frame_equal(clinexplore.score(frame, ensemble, columns={"text": "story"}), from_file)
    assert list(clinexplore.score(list(frame["story"]), ensemble)["p_died"]) == list(from_file["p_died"])


def test_the_figures_are_those_of_the_command(run, ensemble, classifier, tmp_path, capsys):
    rows = [row | {"age": None if i < 4 else row["age"]} for i, row in enumerate(ROWS)]
    table = write_table(tmp_path / "notes.csv", rows)
    options = ["--ensemble", run, "--ensemble", classifier, "--comparator", "age", "--json"]
    assert main(list(map(str, ["evaluate", table, *options]))) == 0
    printed, frame = json.loads(capsys.readouterr().out), pd.DataFrame(rows).convert_dtypes()
    with pytest.warns(UserWarning, match="Left out: 4 without a value"):
        figures = clinexplore.evaluate(frame, [ensemble, classifier], comparators=["age"])
    figures = figures.fillna("").set_index(["task", "model", "metric", "versus"]).loc["mortality"]
    first, second = printed["tasks"]["mortality"]["ensembles"]
    expected = {
        ("tiny", "brier", ""): first["brier"] | {"notes": 150},
        ("first", "difference", "tiny"): second["difference"] | {"notes": 150},
        ("tiny[frozen]", "auroc", ""): first["members"]["frozen"]["auroc"] | {"notes": 150},
        ("tiny, maximum", "auroc", ""): printed["pooling"]["mortality"]["ways"]["maximum"]["auroc"] | {"notes": 150},
        ("tiny", "gain", "age"): printed["comparisons"]["mortality"][0]["added"]["gain"] | {"notes": 146},
    }
    assert {key: figures.loc[key].to_dict() for key in expected} == expected


def test_too_few_outcomes_give_an_empty_frame_and_the_reason(ensemble):
    with pytest.warns(UserWarning, match="mortality: Too few to judge"):
        assert clinexplore.evaluate(pd.DataFrame(ROWS[:6]), ensemble).empty


@pytest.mark.parametrize(
    ("notes", "options", "cause"),
    [
        ("HPI: Mr Quimby has a cough", {}, "put it in a list"),
        ({"text": ["Quimby"]}, {}, "not dict"),
        ([], {}, "no notes"),
        (["Quimby"], {}, "no outcome"),
        (["Quimby"], {"sections": "some"}, "must be one of"),
        (["Quimby"], {"stay_unit": "weeks"}, "must be one of"),
        (["Quimby"], {"columns": {"note": "text"}}, "must be among"),
        (["Quimby"], {"ensemble": []}, "must be a name"),
        (pd.DataFrame({"story": ["Quimby"]}), {}, "no column named text"),
    ],
)
def test_bad_input_is_refused_without_quoting_a_note(ensemble, notes, options, cause):
    with pytest.raises(clinexplore.InputError, match=cause) as refusal:
        clinexplore.evaluate(notes, **{"ensemble": ensemble} | options)
    assert "Quimby" not in str(refusal.value)


def test_a_task_of_the_users_own_is_scored_and_compared_but_is_not_its_own_comparator(tmp_path):
    member = {"model": tiny.bert(tmp_path / "icu", labels=("0", "1")), "tasks": ["ICU"]}
    file = tiny.ensemble_file(tmp_path, member, tasks={"ICU": {"labels": ["0", "1"]}})
    frame = pd.DataFrame({"text": row["text"], "ICU": int(row["died"] == "yes"), "age": row["age"]} for row in ROWS)
    own, of_the_member = clinexplore.score(frame, file).filter(regex="^p_").columns
    assert "ICU" in own and of_the_member == f"{own}[icu]"
    figures = clinexplore.evaluate(frame, file, comparators=["age"])
    assert list(figures.loc[figures["metric"] == "gain", "task"]) == ["ICU"]
    with pytest.raises(clinexplore.InputError, match="other than"):
        clinexplore.evaluate(frame, file, comparators=["ICU"])
