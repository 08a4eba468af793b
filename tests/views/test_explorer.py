import csv
import json
import re

import pytest

from clinexplore import load_encoder
from clinexplore.similarity.subject import EncodedSubject, EncoderComparison, Place, one_note, sentence_pairs, two_notes
from clinexplore.views.similarity.duplicates import duplicates
from clinexplore.views.similarity.explorer import csv_headings, explorer
from clinexplore.views.similarity.heatmap import blocks, heatmap
from clinexplore.views.similarity.sentences import nearest_to_place, nearest_to_typed
from tests import tiny
from tests.views.test_views import HOSTILE, text_of


@pytest.fixture(scope="module")
def encoder(base):
    return load_encoder(base)


def compared(encoder, subject, name="tiny"):
    return EncoderComparison(
        subject, (EncodedSubject(name, tuple(encoder.embed(side.texts) for side in subject.sides)),)
    )


def test_a_note_and_an_encoders_name_stay_text(encoder):
    note = f"HPI: {HOSTILE} 1\n-----\n\nPMH: {HOSTILE} 2"
    one, two = (compared(encoder, subject, HOSTILE) for subject in (one_note(note), two_notes(note, f"{note}0")))
    shown = [json.loads(explorer(one))["markup"], duplicates(one), duplicates(two), nearest_to_place(two, Place(1, 0))]
    for markup in [*shown, nearest_to_typed(one, HOSTILE, [encoder.embed([HOSTILE])])]:
        assert HOSTILE in text_of(markup)
        assert not any(sign in markup for sign in ("<img", "${", "{{", 'onerror="'))
    assert note in text_of(shown[0])


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_of_the_csv_is_a_formula(separator):
    subject = one_note('=SUM(A1)\n\n@cmd, =1+1\n\nfever;=2+2; +cough;"-3"')
    (cells,) = csv.reader([",".join(["cosine", *csv_headings(subject, 0)])], delimiter=separator)
    assert len(cells) == 4
    assert not any(re.match(r'[ "]*[=+\-@]', cell) for cell in cells)


def test_sections_are_blocks_and_one_without_sentences_is_passed_over(encoder):
    subject = one_note("HPI: Cough. Fever.\nAllergies:\n=====\nExam: Knee pain.")
    assert blocks(subject.sides[0]) == [("HPI", 0.5, 2.5), ("Exam", 2.5, 3.5)]
    layout = heatmap(subject, compared(encoder, subject).readings[0]).layout
    assert (layout.yaxis.tickvals, layout.yaxis.ticktext) == ((1.5, 3), ("HPI", "Exam"))
    assert layout.shapes[0].path.count("Z") == 2


def test_what_would_say_nothing_is_not_shown(encoder):
    single = compared(encoder, one_note("Cough."))
    assert duplicates(single) == duplicates(compared(encoder, sentence_pairs("Cough.\nCough."))) == ""
    assert not re.search("Boxes|scale for each|Read as|Too long|Synthetic", explorer(single))
    assert "no other sentence" in nearest_to_place(single, Place(0, 0))


def test_a_typed_sentence_that_is_too_long_is_flagged(encoder):
    comparison, text = compared(encoder, one_note("Cough.")), tiny.filler(600)
    assert "too long" in nearest_to_typed(comparison, text, [encoder.embed([text])])


def test_two_notes_show_each_lines_heading_and_where_one_moved(encoder):
    earlier = "Medications:\nApixaban 5 mg\nAspirin 81 mg\n\nPlan:\n# AKI\n- Recheck creatinine"
    shown = text_of(duplicates(compared(encoder, two_notes(earlier, "Meds:\nAspirin 81 mg\nHeld:\nApixaban 5 mg"))))
    for words in ("1 of its 2 lines copied", "Moved from Medications to Held", "heading differs", "Plan › AKI"):
        assert words in shown
