import re

import pytest

from clinexplore import load_ensemble
from clinexplore.notes.note import read_note
from clinexplore.outcomes.work import finish
from clinexplore.views.whatif.panel import edit_answer
from clinexplore.views.whatif.probes import age_answer, sex_answer
from clinexplore.views.whatif.text import strikable_note
from clinexplore.whatif.comparison import Comparison
from clinexplore.whatif.draft import Draft
from clinexplore.whatif.probes import AGES, age_curve, sex_pair
from tests import tiny

LONG = f"HPI: mild {tiny.filler(80)}.\n\nExam: {tiny.PLANTED}.\n\nHospital Course: The patient expired."


@pytest.fixture(scope="module")
def ensemble(run):
    return load_ensemble(run)


def compare(ensemble, text, edited):
    note = read_note(text)
    draft = Draft(note, "admission", note).retyped(edited)
    return Comparison(ensemble.predict_note(note), ensemble.predict_note(draft.note), draft.changes)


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
    *growing, curve = filter(None, age_curve(ensemble.predict(text.format(28)), ensemble.predicting))
    assert [len(step.points) for step in growing] == list(range(len(AGES) + 1))
    assert [point.years for point in curve.points] == sorted([28, *AGES])
    for point in curve.points:
        expected = ensemble.predict(text.format(point.years).replace("A 80", "An 80")).tasks["mortality"]
        assert point.tasks["mortality"].probabilities == expected.probabilities
    assert len({point.tasks["mortality"].probabilities for point in curve.points}) > 1
    answer = age_answer(curve, edited=False)
    assert "Ages 60 to 90 are at odds with the note:</strong> <q>pregnant</q>" in answer.headline
    assert "<ins>90</ins>" in answer.details


def test_a_childs_note_is_said_to_be_one(ensemble):
    *_, curve = age_curve(ensemble.predict("A 6-month-old boy with fever."), ensemble.predicting)
    assert [point.at_odds for point in curve.points] == [False] + [True] * len(AGES)
    headline = age_answer(curve, edited=False).headline
    assert "<q>6-month-old</q>" in headline and "<q>boy</q>" in headline


def test_the_pair_is_the_prediction_for_the_swapped_note(ensemble):
    pair = finish(sex_pair(ensemble.predict("78M with fever. He has prostate cancer."), ensemble.predicting))
    assert pair.comparison.after.to_dict() == ensemble.predict("78F with fever. She has prostate cancer.").to_dict()
    assert "<q>prostate</q>" in sex_answer(pair, edited=False).headline


def test_without_a_mention_nothing_is_run(ensemble):
    written = ensemble.predict("Fever and cough.")
    assert list(age_curve(written, pytest.fail)) == [] and finish(sex_pair(written, pytest.fail)) is None


def test_a_score_has_no_percent_sign_and_a_note_stays_text(ensemble):
    def predict(note):
        return ensemble.predicting(note, 40, 4)

    note = read_note("78M with <img src=x> ${6*7} fever. His <script> son says he found him.")
    draft, written = Draft(note, "admission", note).striking([1], []), finish(predict(note))
    *_, curve = age_curve(written, predict)
    html = "".join(
        [
            strikable_note(draft, 1),
            *edit_answer(Comparison(written, finish(predict(draft.note)), draft.changes)),
            *age_answer(curve, edited=False),
            *sex_answer(finish(sex_pair(written, predict)), edited=False),
        ]
    )
    assert "&lt;img" in html and not re.search(r"<img|<script|\$\{|%|\d points", html)
