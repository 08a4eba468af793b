import json
import shutil
import tomllib
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import clinexplore
from clinexplore.assets import asset
from clinexplore.cli import main
from clinexplore.cohort.cohort import read_cohort
from clinexplore.cohort.fitting.cross_validation import GRID
from clinexplore.cohort.fitting.encoding import Encoders
from clinexplore.cohort.fitting.targets import training_cohort
from clinexplore.cohort.fitting.training import TrainingJob
from clinexplore.cohort.fitting.words import give_aways
from clinexplore.cohort.recalibration import folds
from clinexplore.errors import InputError
from clinexplore.notes.note import whole_note
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.outcomes.seen import note_hash, read_seen
from clinexplore.outcomes.weights import weights_digest
from clinexplore.server.space.models import hosts_ensemble
from clinexplore.stats.guards import doubts
from clinexplore.tables.columns import find_columns
from clinexplore.tables.reading import load_table
from clinexplore.views.models.cards import ensemble_card
from clinexplore.views.note.summary import summary
from tests import tiny
from tests.cohorts import triage_rows, write_table

DATA = Path(__file__).parents[1] / "data"
SOURCE, ROWS = DATA / "format-3", triage_rows()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(rows, *options, source=SOURCE, output="mine"):
    table = write_table(Path(output).with_name("notes.csv"), rows)
    return main(["train", str(table), "--from", str(source), "--output", str(output), "--outcome", *options])


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    output = tmp_path_factory.mktemp("trained") / "mine"
    assert train(ROWS, "ICU transfer", "unit", output=output) == 0
    return output


def fitted(rows, outcome, source=SOURCE, loaded=None):
    table = load_table(write_table(Path("notes.csv"), rows))
    cohort, tasks = training_cohort(read_cohort(table, find_columns(table)), [outcome])
    job = TrainingJob(cohort, tasks, "admission", Encoders.of(find_ensemble(source), loaded), "mine")
    assert [*job.encode(None, None)] and [*job.fit()]
    return job


def evaluated(capsys, ensemble, rows, *options):
    write_table(Path("judged.csv"), rows)
    capsys.readouterr()
    assert main(["evaluate", "judged.csv", "--ensemble", str(ensemble), *options]) == 0
    return json.loads(capsys.readouterr().out) if "--json" in options else capsys.readouterr().out


def shuffled(rows, column):
    values = Random(1).sample([row[column] for row in rows], len(rows))
    return [row | {column: value} for row, value in zip(rows, values, strict=True)]


def test_each_outcome_is_learnt_under_its_own_name_and_holds_for_new_patients(mine, capsys):
    prediction = clinexplore.load_ensemble(mine).predict(ROWS[0]["text"], explain=True).to_dict()["tasks"]
    assert {task: own["labels"] for task, own in prediction.items()} == {
        "ICU transfer": ["no", "yes"],
        "unit": ["east", "north", "west"],
    }
    assert all(own["calibration"] and own["explanation"] for own in prediction.values())
    fresh = evaluated(capsys, mine, triage_rows(seed=1), "--json")
    assert fresh["trained_on_rows"] == 0
    for claimed in read_card(find_ensemble(mine)).results:
        found = fresh["tasks"][claimed.task]["ensembles"][0]["auroc"]["value"]
        assert found > 0.75 and found == pytest.approx(claimed.auroc.value, abs=0.1)


def test_the_output_has_the_baselines_and_the_learning_curve_and_the_folder_no_note(mine, capsys):
    assert train(ROWS, "ICU transfer") == 0
    printed, report = capsys.readouterr().out, Path("mine/report.html").read_text(encoding="utf-8")
    for words in ("TF-IDF", "Measurements alone", "out of fold", "Would more notes help?"):
        assert words in printed and words in report
    assert "no better than chance" not in printed
    assert sorted(path.name for path in mine.iterdir()) == ["ensemble.toml", "report.html", "seen.json"]
    written = "".join(path.read_text(encoding="utf-8") for path in mine.iterdir())
    assert not any(words in written for words in ("knee pain", "person-", "mrn-"))


def test_the_figures_are_scikit_learns_on_the_same_folds():
    job = fitted(ROWS, "ICU transfer")
    evaluation = job.result().evaluation
    judged, reported = evaluation.evaluation_sets["ICU transfer"], evaluation.tasks["ICU transfer"].ensembles[0]
    labels, fold, expected = judged.labels, folds(judged), np.empty(len(ROWS))
    assert all(len(set(fold[judged.patients == patient])) == 1 for patient in judged.patients)

    class OneScale(StandardScaler):
        def fit(self, x, y=None):
            super().fit(x)
            self.scale_[:] = np.sqrt(self.var_.sum())
            return self

    def logits(vectors, known, held_out):
        x, y, groups, split = vectors[known], labels[known], fold[known], LeaveOneGroupOut()
        search = GridSearchCV(
            make_pipeline(OneScale(), LogisticRegression(max_iter=1000)),
            {"logisticregression__C": GRID},
            scoring="neg_log_loss",
            cv=split,
        ).fit(x, y, groups=groups)
        inner = cross_val_predict(search.best_estimator_, x, y, groups=groups, cv=split, method="decision_function")
        return inner, search.decision_function(vectors[held_out])

    members = [np.stack(own).astype(float) for own in zip(*(row.vectors for row in job.encoded), strict=True)]
    for known, held_out in LeaveOneGroupOut().split(labels, groups=fold):
        inner, outer = (
            np.mean(own, 0)[:, None] for own in zip(*(logits(m, known, held_out) for m in members), strict=True)
        )
        expected[held_out] = LogisticRegression(C=np.inf).fit(inner, labels[known]).predict_proba(outer)[:, 1]
    assert evaluation.predicted["ICU transfer"].probabilities[:, 1] == pytest.approx(expected, abs=0.02)
    assert reported.auroc.value == pytest.approx(roc_auc_score(labels, expected), abs=0.003)
    assert reported.brier.value == pytest.approx(brier_score_loss(labels, expected), abs=0.002)


@pytest.mark.parametrize("source", ["format-1", "format-2", "format-3", "classifier", "base", "encoder-1"])
def test_the_saved_model_gives_what_its_heads_make_of_the_training_vectors(source, request):
    """So what was validated is what is served, for notes of several chunks too."""
    source = DATA / source if (DATA / source).is_dir() else request.getfixturevalue(source)
    job = fitted(ROWS, "unit", source)
    assert train(ROWS, "unit", source=source) == 0
    saved, row = clinexplore.load_ensemble("mine"), max(range(len(ROWS)), key=lambda at: len(ROWS[at]["text"]))
    expected = job._fits["unit"].model.probabilities([vector[None] for vector in job.encoded[row].vectors])[0]
    assert saved.predict(ROWS[row]["text"]).tasks["unit"].probabilities == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("source", ["run", "classifier"])
def test_training_on_a_shared_ensemble_leaves_it_as_it_was_and_copies_no_weights(source, request):
    path = request.getfixturevalue(source)
    shared = clinexplore.load_ensemble(path)
    before, own = shared.predict(ROWS[0]["text"]).to_dict(), fitted(ROWS, "unit", path, shared).result().ensemble
    assert shared.predict(ROWS[0]["text"]).to_dict() == before
    for name, member in shared.members.items():
        assert own.members[name].model.encoder.base_model is member.model.encoder.base_model
    note = shared.predict(ROWS[0]["text"]).note
    reloaded = Ensemble(own.file).predict_note(note).tasks["unit"].probabilities
    assert own.predict_note(note).tasks["unit"].probabilities == pytest.approx(reloaded, abs=1e-6)


def test_shuffled_labels_are_no_better_than_chance_on_the_card_and_beside_the_number(capsys):
    assert train(shuffled(ROWS, "ICU transfer"), "ICU transfer") == 0
    beside = summary(clinexplore.load_ensemble("mine").predict(ROWS[0]["text"]))
    for shown in (capsys.readouterr().out, ensemble_card(read_card(find_ensemble("mine"))), beside):
        assert "no better than chance" in shown


def test_python_trains_from_a_frame_as_the_command_does_and_warns(mine):
    notes = pd.DataFrame(ROWS).rename(columns={"text": "story"})
    notes["noise"] = [row["unit"] == "east" for row in shuffled(ROWS, "unit")]
    with pytest.warns(UserWarning) as said:
        figures = clinexplore.train(notes, ["unit", "noise"], "ours", start_from=SOURCE, columns={"text": "story"})
    assert any(str(own.message).startswith("noise: This model is no better than chance") for own in said)
    areas = figures.query("task == 'unit' and metric == 'auroc'").set_index("model")["value"]
    assert list(areas.index) == ["ours", "TF-IDF", "Measurements alone"]
    assert areas["ours"] == read_card(find_ensemble(mine)).results[1].auroc.value
    assert clinexplore.load_ensemble("ours").predict("cough").tasks["noise"].labels == ("false", "true")


def test_a_model_that_ranks_well_but_gives_one_number_says_so():
    labels = np.arange(200) % 2
    risks = {"flat": 0.142 + 0.002 * labels, "rare": 0.001 + 0.002 * labels}
    found = {name: doubts(labels, np.column_stack([1 - p, p]), np.arange(200)) for name, p in risks.items()}
    assert found == {"flat": ["It gives nearly the same number for every note."], "rare": []}


def test_an_outcome_that_the_text_gives_away_gets_a_warning(mine, capsys):
    rows = [row | {"text": row["text"] + " Transferred overnight." * (row["ICU transfer"] == "yes")} for row in ROWS]
    assert train(rows, "ICU transfer") == 0
    assert "its own words (transfer)" in capsys.readouterr().out
    assert "give the outcome away" in find_ensemble("mine").tasks["ICU transfer"].caveat
    assert find_ensemble(mine).tasks["ICU transfer"].caveat is None
    assert give_aways(["transfer", "to the", "transfer to the"] * 20, np.arange(60) % 2, ["transfer"]) == []


def test_seen_rows_are_counted_and_can_be_left_out(mine, capsys):
    rows = [*(row | {"text": f" {row['text'].upper()}\n"} for row in ROWS[:50]), *triage_rows(seed=1)]
    found = evaluated(capsys, mine, rows, "--json")
    assert (found["trained_on_rows"], found["tasks"]["unit"]["notes"]) == (50, len(rows))
    assert "Warning: Seen in training. mine was trained or calibrated on 50 rows" in evaluated(capsys, mine, rows)
    rest = evaluated(capsys, mine, rows, "--json", "--exclude-seen")["tasks"]["unit"]
    assert rest["left_out"] == {"seen in training": 50}
    assert rest["ensembles"] == evaluated(capsys, mine, rows[50:], "--json")["tasks"]["unit"]["ensembles"]


def test_seen_rows_that_are_left_out_are_neither_explained_nor_compared(mine, capsys):
    rows = [*ROWS[:50], *triage_rows(70, seed=1)]
    found = evaluated(capsys, mine, rows, "--json", "--exclude-seen", "--explain", "5")
    assert [own["all"]["notes"] for own in found["relies_on"]] == [70, 70]
    assert "over 70 notes" in evaluated(capsys, mine, rows, "--exclude-seen", "--ensemble", str(mine))
    assert "All notes: 0 notes." in evaluated(capsys, mine, ROWS, "--exclude-seen", "--explain", "5")


def test_the_hashes_stay_in_the_folder(mine, capsys):
    Path("copy.toml").write_bytes((mine / "ensemble.toml").read_bytes())
    evaluated(capsys, mine, ROWS, "--recalibrate", "recalibrated.toml")
    for name in ("copy.toml", "recalibrated.toml"):
        assert note_hash(ROWS[0]["text"]) not in Path(name).read_text(encoding="utf-8")
        found = evaluated(capsys, name, ROWS, "--json", "--exclude-seen")
        assert found["trained_on_rows"] is None and any("keeps no record" in remark for remark in found["remarks"])
    staged = hosts_ensemble(find_ensemble(mine))
    assert not any("seen" in name for name in staged.files) and "trained on a cohort" in staged.held_back[0]


def test_a_fine_tuned_run_knows_its_notes_and_heads_on_it_say_so(run, data, capsys):
    cases = pd.read_json(data / "ward" / "cases.jsonl.gz", lines=True)
    rows = cases[["text", "died"]].to_dict("records")
    assert evaluated(capsys, run, rows, "--json")["trained_on_rows"] == (cases.split != "test").sum()
    assert train(rows, "died", source=run) == 0
    assert "was itself trained on 360 of these notes" in capsys.readouterr().out
    assert "Too few to trust its calibration" in find_ensemble(run).tasks["length_of_stay"].caveat


def test_rows_without_a_note_or_an_outcome_are_accounted_for(capsys):
    assert train([*ROWS, ROWS[0] | {"text": "NA"}, ROWS[1] | {"unit": "", "text": "cough"}], "unit") == 0
    assert "Left out: 1 not scored, 1 without an outcome." in capsys.readouterr().out
    assert len(read_seen(find_ensemble("mine"))) == len(ROWS)


def test_a_repeated_note_stays_on_one_side_of_each_split():
    rows = [{"text": row["text"], "unit": row["unit"]} for row in shuffled(ROWS, "unit")] * 2
    fold = folds(fitted(rows, "unit").result().evaluation.evaluation_sets["unit"])
    assert (fold[: len(ROWS)] == fold[len(ROWS) :]).all()


def test_a_column_named_mortality_trains_the_built_in_task():
    assert train([{"text": r["text"], "mortality": int(r["ICU transfer"] == "yes")} for r in ROWS], "mortality") == 0
    assert clinexplore.load_ensemble("mine").predict("cough").tasks["mortality"].labels == ("survived", "died")


@pytest.mark.parametrize(
    ("rows", "outcome", "cause"),
    [
        (ROWS[:40], "unit", "and it takes 20"),
        ([row | {"patient": i % 10} for i, row in enumerate(ROWS)], "unit", "only 10 patients"),
        ([*ROWS, ROWS[0] | {"unit": "Mr Secret"}], "unit", f"the value in row {len(ROWS) + 2} "),
        ([row | {"unit": "east"} for row in ROWS], "unit", "from 2 to 20 different labels"),
        (ROWS, "absent", "no single column named 'absent'"),
        (ROWS, "text", "a column of its own"),
    ],
)
def test_bad_outcomes_are_refused_before_a_model_loads(rows, outcome, cause, capsys):
    assert train(rows, outcome, source="nobody/not-downloaded") == 2
    said = capsys.readouterr().err
    assert cause in said and "Secret" not in said and said.count("\n") == 1 and not Path("mine").exists()


def test_nothing_is_overwritten_and_a_stop_writes_nothing(mine, monkeypatch, capsys):
    assert train(ROWS, "unit", output=mine) == 2
    assert "is not empty" in capsys.readouterr().err
    monkeypatch.setattr(TrainingJob, "fit", lambda job: (_ for _ in ()).throw(KeyboardInterrupt))
    assert train(ROWS, "unit") == 130
    assert not Path("mine").exists()


def test_heads_are_refused_on_other_weights_or_in_another_shape(base):
    encoder = shutil.copytree(base, "encoder")
    assert train(ROWS, "unit", source=encoder) == 0
    settings = tomllib.loads(Path("mine/ensemble.toml").read_text(encoding="utf-8"))
    members = settings.pop("members")
    members[0]["heads"]["unit"]["weight"][0].pop()
    with pytest.raises(InputError, match="must hold 16 weights"):
        clinexplore.load_ensemble(tiny.ensemble_file(Path(), *members, **settings))
    tiny.bert(Path(encoder), seed=1)
    with pytest.raises(InputError, match="weights have changed"):
        clinexplore.load_ensemble("mine")


def test_the_stored_model_gives_the_same_numbers_and_knows_its_notes():
    expected = json.loads((DATA / "heads-1" / "expected.json").read_bytes())
    ensemble = clinexplore.load_ensemble(DATA / "heads-1")
    tasks = ensemble.predict(expected["note"]).to_dict()["tasks"]
    assert {task: own["probabilities"] for task, own in tasks.items()} == {
        task: pytest.approx(own, abs=1e-5) for task, own in expected["probabilities"].items()
    }
    assert note_hash(expected["note"]) in read_seen(ensemble.file)


def test_heads_on_a_shipped_encoder_find_the_weights_that_they_were_trained_on(tmp_path):
    def found(digest):
        heads = {"mortality": {"weight": [[0], [0]], "bias": [0, 0]}}
        member = {"model": asset("encoders", "crpt"), "heads_fit": digest, "heads": heads}
        return Path(find_ensemble(tiny.ensemble_file(tmp_path, member, format=2)).members[0].model).name

    assert found("71fbea3ad201") == "crpt-1"  # as `train --from crpt` wrote it before crpt was retrained
    assert found(weights_digest(asset("encoders", "crpt"))) == found("of no encoder") == "crpt"


def test_an_encoder_that_rewrites_does_so_under_new_heads_too():
    member = Encoders.of(find_ensemble(DATA / "encoder-2")).members[0]
    typed, spelt = (member.chunks(whole_note(text), member.windows)[0] for text in ("SOB", "shortness of breath"))
    assert typed.ids == spelt.ids
