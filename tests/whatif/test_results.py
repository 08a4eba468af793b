import html
import json
import re

import pytest

from clinexplore import load_ensemble
from clinexplore.notes.note import read_note
from clinexplore.outcomes.work import finish
from clinexplore.views.whatif.panel import edit_answer
from clinexplore.views.whatif.probes import probe_answer
from clinexplore.views.whatif.text import strikable_note
from clinexplore.whatif.comparison import Comparison
from clinexplore.whatif.draft import Draft
from clinexplore.whatif.probes import PROBES
from clinexplore.whatif.probes.age import AGES
from clinexplore.whatif.probing import probing
from clinexplore.whatif.sweep import sweep
from tests import tiny

LONG = f"HPI: mild {tiny.filler(80)}.\n\nExam: {tiny.PLANTED}.\n\nHospital Course: The patient expired."


@pytest.fixture(scope="module")
def ensemble(run):
    return load_ensemble(run)


def compare(ensemble, text, edited):
    note = read_note(text)
    draft = Draft(note, "admission", note).retyped(edited)
    return Comparison(ensemble.predict_note(note), ensemble.predict_note(draft.note), draft.changes)


def probed(name, written, predict):
    """A probe's name, or a value's."""
    versions = PROBES[name].versions(written.note) if name in PROBES else sweep(written.note, name)
    *_, last = probing(written, versions, predict)
    return last


def remarks(answer):
    return re.findall(r'data-code="(\w+)"', answer.headline)


def test_removing_the_cause_lowers_the_result_and_only_its_chunk(ensemble):
    comparison = compare(ensemble, LONG, LONG.replace(tiny.PLANTED, "knee pain"))
    assert comparison.difference("mortality", 1) < 0
    assert not comparison.recut and not remarks(edit_answer(comparison))
    *earlier, last = comparison.members["mortality"][0].stretches
    assert earlier and all(
        s.after[0].probabilities == pytest.approx(s.before[0].probabilities, abs=1e-5) for s in earlier
    )
    assert last.after[0].probabilities[1] < last.before[0].probabilities[1]
    assert "not a treatment" in edit_answer(comparison).headline


def test_chunks_that_are_cut_elsewhere_are_not_paired(ensemble):
    words = LONG.split(" ")
    comparison = compare(ensemble, LONG, " ".join([*words[:35], "burns", *words[35:]]))
    *first, rest = comparison.members["mortality"][0].stretches
    assert first and all(s.corresponds for s in first) and not rest.corresponds and len(rest.before) > 1
    assert comparison.recut == ["tuned", "frozen"]
    answer = edit_answer(comparison)
    assert remarks(answer) == ["recut"] and "not comparable" in answer.details


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("expired", "went home", ["unread"]),
        ("\n\nExam", "\n\n\nExam", ["spacing"]),
        ("Exam: septic", "Exam: hospice, septic", ["raised"]),
    ],
)
def test_what_is_said_of_an_edit(ensemble, old, new, expected):
    text = LONG.replace(tiny.filler(80), tiny.filler(8))
    assert remarks(edit_answer(compare(ensemble, text, text.replace(old, new)))) == expected


def test_a_lifted_warning_is_named(ensemble):
    text = "HPI: The patient has fever and cough and knee pain. DNR."
    answer = edit_answer(compare(ensemble, text, text.removesuffix(" DNR.")))
    assert remarks(answer) == ["lifted"] and "<q>DNR</q>" in answer.headline


def test_each_point_of_the_curve_is_the_prediction_for_that_note(ensemble):
    text = "HPI: A {}-year-old woman with fever, who is pregnant."
    curve = probed("age", ensemble.predict(text.format(28)), ensemble.predicting)
    assert [version.position for version, _ in curve.points] == sorted([28, *AGES])
    for version, comparison in curve.points:
        expected = ensemble.predict(text.format(version.position).replace("A 80", "An 80")).tasks["mortality"]
        assert comparison.after.tasks["mortality"].probabilities == expected.probabilities
    assert len({comparison.difference("mortality", 1) for _, comparison in curve.points}) > 1
    answer = probe_answer(curve, edited=False)
    assert "Ages 60 to 90 are at odds with the note:</strong> <q>pregnant</q>" in answer.headline
    assert "<ins>50</ins>" in answer.details


def test_a_sweep_draws_the_ensemble_its_members_the_patient_and_the_normal_range(ensemble):
    text = "HPI: fever and cough, temperature {} F."
    answer = probe_answer(probed("temperature", ensemble.predict(text.format(101.3)), ensemble.predicting), False)
    whole, members, *_ = (json.loads(html.unescape(f)) for f in re.findall(r'data-figure="([^"]*)"', answer.headline))
    death, patient, _, normal = whole["data"]
    expected = [ensemble.predict(text.format(f"{x:.1f}")).tasks["mortality"] for x in death["x"]]
    assert death["y"] == pytest.approx([result.probabilities[1] for result in expected])
    assert whole["layout"]["xaxis"]["title"]["text"] == "Temperature, °F" and set(patient["x"]) == {101.3}
    assert normal["name"] == "Normal for an adult, 96.8 to 100.2"
    for i, line in enumerate(members["data"][1:3]):
        assert line["name"] == expected[0].members[i].name
        assert line["y"] == pytest.approx([result.members[i].probabilities[1] for result in expected])


def test_a_childs_note_is_said_to_be_one(ensemble):
    curve = probed("age", ensemble.predict("A 6-month-old boy with fever."), ensemble.predicting)
    assert [version.at_odds for version, _ in curve.points] == [False] + [True] * len(AGES)
    headline = probe_answer(curve, edited=False).headline
    assert "<q>6-month-old</q>" in headline and "<q>boy</q>" in headline


def test_the_pair_is_the_prediction_for_the_swapped_note(ensemble):
    pair = probed("sex", ensemble.predict("78M with fever. He has prostate cancer."), ensemble.predicting)
    swapped = ensemble.predict("78F with fever. She has prostate cancer.")
    assert pair.points[1].comparison.after.to_dict() == swapped.to_dict()
    assert "<q>prostate</q>" in probe_answer(pair, edited=False).headline


@pytest.mark.parametrize("name", ["age", "sex", "lactate", None])
def test_without_a_mention_nothing_is_run(ensemble, name):
    answer = probe_answer(probed(name, ensemble.predict("Fever and cough."), pytest.fail), edited=False)
    assert remarks(answer) == ["absent"]


def test_a_score_has_no_percent_sign_and_a_note_stays_text(ensemble):
    def predict(note):
        return ensemble.predicting(note, 40, 4)

    note = read_note("78M with <img src=x> ${6*7} fever, HR 120. His <script> son says he found him.")
    draft, written = Draft(note, "admission", note).striking([1], []), finish(predict(note))
    page = "".join(
        [
            strikable_note(draft, 1),
            *edit_answer(Comparison(written, finish(predict(draft.note)), draft.changes)),
            *(part for name in (*PROBES, "heart_rate") for part in probe_answer(probed(name, written, predict), False)),
        ]
    )
    assert "&lt;img" in page and not re.search(r"<img|<script|\$\{|%|\d points", page)
