import html
import json
import re
from dataclasses import replace

import pytest

from clinexplore import load_ensemble
from clinexplore.notes.note import read_note
from clinexplore.outcomes.ensemble_file import Calibration
from clinexplore.views.note.bedside import values_card
from clinexplore.views.note.coloured_note import coloured_note
from clinexplore.views.note.report import NoteReport
from clinexplore.views.note.summary import summary
from clinexplore.views.note.terminal import prediction_text
from clinexplore.views.whatif.panel import edit_answer
from clinexplore.whatif.comparison import Comparison
from clinexplore.whatif.draft import Draft

ILL = "HPI: 93M, <b>drowsy</b>. HR 127, BP 83/46, RR 31, SpO2 88% on 6 L. Later HR 104.\n\nLabs: lactate 6.17, Na 140"
WELL = "Exam: Alert. T 37.0, HR 70, BP 120/80, RR 14, SpO2 99% on air."


@pytest.fixture(scope="module")
def ensemble(classifier):
    return load_ensemble(classifier)


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def with_risk(prediction, died, base_rate):
    calibration = base_rate and Calibration(
        population="a ward", base_rates=[1 - base_rate, base_rate], scale=1, offsets=[0, 0]
    )
    result = replace(prediction.tasks["mortality"], probabilities=(1 - died, died), calibration=calibration)
    return replace(prediction, tasks={"mortality": result})


def test_each_value_has_its_unit_its_flag_and_its_words():
    card = values_card(read_note(ILL))
    for words in (
        "127 /min ▲ high HR 127 also 104",
        "6.17 mmol/L ▲▲ critical lactate 6.17",
        "46 mmHg ▼ low BP 83/46",
        "140 mmol/L Na 140",
        "Consciousness altered abnormal drowsy",
        "NEWS2 at least 16 grave ≥ 7",
        "Missing: temperature.",
        "127 ÷ 83",
    ):
        assert words in plain(card)
    assert "<b>drowsy" not in card


def test_a_value_of_unclear_unit_is_listed():
    note = read_note("Labs: CRP 12, glucose 30, bilirubin 20")
    assert note.measurements.unclear
    for unclear in note.measurements.unclear:
        assert f"{unclear.span.of(note.text)} ({unclear.reason})" in plain(values_card(note))


@pytest.mark.parametrize("text", ["Cough and confusion.", "78M with cough."])
def test_a_note_with_no_values_shows_nothing(ensemble, text):
    prediction = ensemble.predict(text)
    assert "bedside" not in (summary(prediction) + prediction_text(prediction)).lower()
    assert [score["value"] for score in prediction.to_dict()["scores"]] == [None] * 3


@pytest.mark.parametrize(
    ("text", "died", "base_rate", "said"),
    [
        (ILL, 0.049, 0.01, "and this number is not"),
        (ILL, 0.05, 0.01, None),
        (ILL, 0.099, 0.05, "and this number is not"),
        (ILL, 0.1, 0.05, None),
        (ILL, 0.15, 0.2, None),
        (ILL, 0.49, None, "is not a risk, so a low one"),
        (ILL, 0.5, None, None),
        (WELL, 0.01, 0.05, None),
        (ILL.replace("93M", "3-year-old boy"), 0.01, 0.05, None),
    ],
)
def test_grave_scores_beside_a_low_number_are_pointed_out(ensemble, text, died, base_rate, said):
    prediction = with_risk(ensemble.predict(text), died, base_rate)
    report = NoteReport(prediction, ensemble.file, "admission", None, None, False).html()
    for shown in (summary(prediction), report, prediction._repr_html_(), prediction_text(prediction)):
        assert ("scores are grave" in shown) == bool(said)
        assert not said or said in shown


def test_the_terminal(ensemble):
    lines = [" ".join(line.split()) for line in prediction_text(ensemble.predict(ILL)).splitlines()]
    assert 'Heart rate 127 /min high "HR 127" (also 104)' in lines
    assert "NEWS2 at least 16 Grave: 7 or more. Missing: temperature." in lines


def test_a_report_with_no_text_keeps_the_scores_and_not_the_values(ensemble):
    whole, bare = (NoteReport(ensemble.predict(ILL), ensemble.file, "all", None, None, kept) for kept in (True, False))
    assert "lactate 6.17" in whole.html()
    card = re.search(r'<section class="card bedside">.*?</section>', bare.html())[0]
    assert "NEWS2 at least 16" in plain(card)
    assert not re.search(r"6\.17|127|83|93|drowsy|<q>", card)
    assert json.loads(bare.json())["measurements"] is None
    assert json.loads(bare.json())["scores"] == json.loads(whole.json())["scores"]


def test_the_coloured_note_marks_the_words_and_keeps_its_text(ensemble):
    prediction = ensemble.predict(ILL, explain=True)
    page = coloured_note(prediction, prediction.tasks["mortality"].explanation)
    cited = [
        ILL[int(start) : int(end)] for start, end in re.findall(r'cited" data-start="(\d+)" data-end="(\d+)', page)
    ]
    assert {"HR 127", "lactate 6.17", "drowsy"} <= set(cited)
    assert ILL in html.unescape(re.sub(r"<[^>]*>", "", page))


def test_a_what_if_shows_what_is_read_afterwards(ensemble):
    note = read_note(ILL)
    draft = Draft(note, "admission", note).correcting({1: "80"})
    answer = edit_answer(Comparison(ensemble.predict_note(note), ensemble.predict_note(draft.note), draft.changes))
    for words in ("Heart rate 127 /min 104 /min", "NEWS2 at least 16 at least 15", "Another mention counts: HR 104"):
        assert words in plain(answer.headline)
    assert "Lactate" not in answer.headline
