from html.parser import HTMLParser

import pytest

from clinexplore import load_ensemble
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import Calibration, find_ensemble
from clinexplore.views import wording
from clinexplore.views.models.cards import ensemble_card
from clinexplore.views.note.coloured_note import coloured_note
from clinexplore.views.note.lanes import lanes
from clinexplore.views.note.summary import summary
from clinexplore.views.note.terminal import prediction_text
from tests import tiny

HOSTILE = '<img src=x onerror="1"> ${6*7} {{x}}'


def text_of(markup):
    parser, pieces = HTMLParser(), []
    parser.handle_data = pieces.append
    parser.feed(markup)
    return "".join(pieces)


def views(source, text):
    prediction = load_ensemble(source).predict(text, explain=True)
    explanation = prediction.tasks["mortality"].explanation
    return summary(prediction), lanes(prediction, explanation.target), coloured_note(prediction, explanation)


def test_a_card_names_a_local_base_without_its_path(run, base):
    card = text_of(ensemble_card(read_card(find_ensemble(run))))
    assert f"{base.name}, frozen" in card and str(base.parent) not in card


def test_a_note_and_a_models_name_stay_text(tmp_path, classifier):
    file = tiny.ensemble_file(tmp_path, {"model": classifier, "name": HOSTILE}, description=HOSTILE)
    text = f"HPI: cough {HOSTILE}\n  second line\nPMH: gout"
    shown = [*views(file, text), ensemble_card(read_card(find_ensemble(file)))]
    for markup in shown:
        assert HOSTILE in text_of(markup)
        assert not any(sign in markup for sign in ("<img", "${", "{{", 'onerror="'))
    assert text in text_of(shown[2])


def test_a_note_cannot_steer_the_terminal(classifier):
    prediction = load_ensemble(classifier).predict("cough \x1b[2J fever", explain=True)
    assert "[2J" in prediction_text(prediction)
    assert "\x1b" not in prediction_text(prediction)


def test_only_a_calibrated_number_has_a_percent_sign_and_a_base_rate(run, classifier):
    calibrated, uncalibrated = (text_of(views(source, "cough")[0]) for source in (run, classifier))
    assert all(words in calibrated for words in ("against a base rate of 32%", "trained on synthetic cases", "A toy."))
    assert "%" not in uncalibrated
    assert "Not calibrated" in uncalibrated


@pytest.mark.parametrize(("words", "shown"), [(20, False), (80, True)])
def test_the_first_window_is_shown_only_for_a_note_of_several_chunks(run, words, shown):
    assert ("First window" in views(run, tiny.filler(words))[1]) == shown


@pytest.mark.parametrize(
    ("population", "calibrated_on", "said"),
    [("1,200 notes", "1,200 notes, by cross-validation", None), ("adults", "adults over 80", "adults")],
)
def test_a_population_is_left_unsaid_only_if_the_calibration_names_the_same(population, calibrated_on, said):
    fit = Calibration(population=calibrated_on, base_rates=[0.9, 0.1], scale=1, offsets=[0, 0])
    assert wording.unless_said(population, fit) == said
