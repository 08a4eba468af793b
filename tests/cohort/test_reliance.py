import json
from functools import partial
from threading import Lock

import numpy as np
import pytest
from scipy.stats import spearmanr

from clinexplore import load_ensemble
from clinexplore.cli import main
from clinexplore.cohort.disagreement import disagreements
from clinexplore.cohort.job import ScoringJob
from clinexplore.cohort.reliance.explained import ExplainedNote
from clinexplore.cohort.reliance.job import RelianceJob
from clinexplore.cohort.reliance.result import Group
from clinexplore.explain.notes import explaining
from clinexplore.frames import open_cohort
from clinexplore.notes.note import read_note
from clinexplore.notes.phrases import split_phrases, split_words
from clinexplore.outcomes.explanation import Explanation, Target
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY
from clinexplore.outcomes.work import finish
from clinexplore.views.cohort.reliance import notes_of, reliance_lists
from clinexplore.views.cohort.report import cohort_report
from tests import tiny
from tests.cohorts import labelled_rows, write_table
from tests.shortcut import SHORTCUT


def explained(text, weights):
    """As by a model that gives each word the weight of its name."""
    note = read_note(text)
    words = split_words(note)
    scores = [weights.get(word.span.of(text).lower(), 0.0) for word in words]
    about = Target(MORTALITY, 1), "died", "death", "by hand", (), "log-odds"
    return ExplainedNote.of(
        Explanation(*about, note, note.read, words, split_phrases(note, words), scores, 0, 0, 0, (1,), 1)
    )


def group_of(texts, weights, patients=None):
    notes = {row: explained(text, weights) for row, text in enumerate(texts)}
    return Group.of(len(texts), notes, np.array(patients or range(len(texts))))


def totals(items):
    return {item.name: round(item.total, 6) for item in items}


def scored(table, *ensembles):
    job = ScoringJob(open_cohort(table, {})[0], "admission", ensembles, [[] for _ in ensembles])
    job.score_all()
    return job


def sample_of(job, task=MORTALITY, label=1, size=200, threshold=None):
    rows = list(range(job.cohort.table.count))
    return RelianceJob(job.cohort, job.evaluate(), rows, BUILT_IN[task], label, size, threshold)


def test_a_phrase_is_listed_whole_once_and_apart_from_its_denial_and_from_a_relatives():
    texts = [f"{word} has Atrial fibrillation and fever." for word in ("He", "She", "It", "Pt", "Who")]
    texts += [f"Cough {n}. No fever. Mother had fever. Known atrial fibrillation." for n in range(5)]
    weights = {"atrial": 1, "fibrillation": 2, "fever": 1, "no": -3, "and": 9, "has": 9}
    assert totals(group_of(texts, weights).phrases) == {
        "atrial fibrillation": 30,
        "fever (negated)": -10,
        "fever": 5,
        "Mother had fever (a relative's, past or hypothetical)": 5,
    }


def test_a_phrase_or_a_heading_needs_five_patients_however_many_notes_have_it():
    texts, weights = ["HPI: Cough.\n\nPlan: Ring Zebedee."] * 6, {"zebedee": 1, "cough": 1}
    assert group_of(texts, weights, [0, 0, 1, 2, 3, 3]).items == []
    texts += ["HPI: Cough.\n\nLabs: Cough."] * 3
    group = group_of(texts, weights, [0, 0, 1, 2, 3, 3, 4, 5, 6])
    assert [item.name for item in group.items] == ["Cough", "Present illness", "Other sections"]
    group = group_of(texts, weights)
    assert {"Ring Zebedee", "plan"} <= {item.name for item in group.items}
    assert {item.name: item.share for item in group.kinds_of_section} == {"Present illness": 0.5, "Other sections": 0.5}


def test_values_are_added_up_by_their_side_of_normal_and_are_no_phrases():
    texts = [f"Lactate {value}, BP 80/40." for value in (4, 5, 6, 7, 8, 1.0, 1.1, 1.2, 1.3, 1.4)]
    group = group_of(texts, {"lactate": 0.5, "1.0": -4, "80/40": 2})
    pressures = {"Systolic blood pressure, low": 10, "Diastolic blood pressure, low": 10}
    assert totals(group.values) == pressures | {"Lactate, high": 2.5, "Lactate, normal": -1.5}
    assert group.phrases == []


def test_a_planted_shortcut_comes_first_and_explains_the_false_positives(shortcut, tmp_path, capsys):
    report = tmp_path / "report.html"
    command = ["evaluate", str(shortcut.table), "--ensemble", str(shortcut.model), "--explain", "40"]
    assert main([*command, "--json", "--report", str(report)]) == 0
    result = json.loads(capsys.readouterr().out)
    (found,), points = result["relies_on"], result["tasks"][MORTALITY]["ensembles"][0]["thresholds"]
    (point,) = (own for own in points if own["threshold"] == found["threshold"])
    assert (found["all"]["notes"], found["all"]["explained"]) == (120, 40)
    for group in ("false_positives", "false_negatives"):
        assert found[group]["notes"] == found[group]["explained"] == point[group] >= 5
    assert found["all"]["phrases"][0]["name"] == SHORTCUT and found["all"]["phrases"][0]["mean"] > 0
    first = found["false_positives"]["phrases"][0]
    assert (first["name"], first["notes"]) == (SHORTCUT, point["false_positives"])
    assert SHORTCUT not in json.dumps(found["false_negatives"])
    page = report.read_text(encoding="utf-8")
    assert "a random 40 of 120 notes" in page and "Text under no heading" in page and SHORTCUT not in page.lower()

    assert main([*command[:-1], "20"]) == 0
    assert SHORTCUT.capitalize() in capsys.readouterr().out
    assert main([*command[:-1], "0"]) == 2


@pytest.fixture(scope="module")
def job(run, classifier, tmp_path_factory):
    rows = [row | {"text": f"<b>{row['text']}"} for row in labelled_rows(60)]
    table = write_table(tmp_path_factory.mktemp("cohort") / "ward.csv", rows)
    return scored(table, load_ensemble(run), load_ensemble(classifier))


def test_a_stop_leaves_a_sample_of_each_group_and_no_note_is_explained_twice(job):
    sample, seen = sample_of(job, size=8, threshold=0.5), []

    def explain(note, target):
        seen.append(note.text)
        return explaining(job.ensembles[0], note, target)

    next(done for done, _ in sample.work(explain) if done == 5)
    assert all(0 < len(group.rows) < 8 for group in sample.result().groups.values())
    seen.pop()  # which was begun
    finish(sample.work(explain))
    assert len(seen) == len(set(seen)) == len(sample.wanted)
    assert all(len(group.rows) == min(group.notes, 8) for group in sample.result().groups.values())


def test_the_errors_for_one_of_several_classes_are_those_of_the_confusion_table(job):
    sample = sample_of(job, STAY, 2)
    confusion, groups = np.array(sample.evaluation.tasks[STAY].confusion), sample.result().groups
    assert groups["false_positives"].notes == confusion[:, 2].sum() - confusion[2, 2]
    assert groups["false_negatives"].notes == confusion[2].sum() - confusion[2, 2]


def test_only_a_report_with_text_has_phrases_or_notes_and_they_stay_text(job):
    sample = sample_of(job, size=30)
    finish(sample.work(partial(explaining, job.ensembles[0])))
    reliance, differing = sample.result(), list(disagreements(job))
    item = reliance.groups["all"].phrases[0]
    assert item.name.lower() in tiny.PLANTED
    listed = notes_of(item, "all", reliance, job.cohort)
    assert listed.count("<mark>") == len(item.effects) and "<b>" not in listed + reliance_lists(reliance)
    plain, whole = (
        cohort_report(sample.evaluation, None, notes, [reliance], differing, job.cohort).lower().partition("<main>")[2]
        for notes in (None, job.ranking().page(size=1))
    )
    for words in (item.name.lower(), *(job.cohort.notes[row].id for row in differing[0].listed)):
        assert words in whole and words not in plain
    assert "rank correlation" in plain


def test_two_ensembles_disagree_most_where_their_ranks_differ_most(job):
    found = next(disagreements(job))
    one, two = (np.array([row.tasks[MORTALITY].probabilities[1] for row in rows]) for rows in job.scored)
    gaps = np.abs(one.argsort().argsort() - two.argsort().argsort())
    assert gaps[list(found.listed)].tolist() == sorted(gaps, reverse=True)[:10]
    assert found.correlation == pytest.approx(spearmanr(one, two).statistic)
    (same, _) = disagreements(ScoringJob(job.cohort, "admission", job.ensembles[:1] * 2, job.scored[:1] * 2))
    assert same.listed == {} and same.correlation == pytest.approx(1)


def test_the_lock_is_held_while_the_models_run_and_not_while_a_note_is_cut(classifier, monkeypatch):
    ensemble, lock, held = load_ensemble(classifier), Lock(), set()

    def watch(name):
        usual = getattr(TransformerMember, name)
        monkeypatch.setattr(TransformerMember, name, lambda *a: held.add((name, lock.locked())) or usual(*a))

    for name in ("chunks", "predict", "attribute"):
        watch(name)
    finish(explaining(ensemble, read_note("HPI: mild cough"), Target(MORTALITY, 1), lock))
    assert held == {("chunks", False), ("predict", True), ("attribute", True)}
