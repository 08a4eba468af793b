from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinexplore import load_ensemble
from clinexplore.explain.explainer import Explainer
from clinexplore.limits import limits
from clinexplore.notes.note import read_note
from clinexplore.notes.phrases import split_phrases, split_words
from clinexplore.outcomes.explanation import Target

PIECES = [
    "HPI:",
    "Hospital Course:",
    "Discharge Date:",
    "PE -",
    "\n",
    "\r\n",
    " ",
    ". ",
    "[**a**]",
    "no ",
    "78M ",
    "CHF",
    "DNR",
]
ANYTHING = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)
NOTES = st.lists(st.sampled_from(PIECES) | ANYTHING, max_size=30).map(lambda pieces: "cough " + "".join(pieces))


def in_order(spans, text):
    return all(0 <= s[0] < s[1] <= len(text) for s in spans) and all(a[1] <= b[0] for a, b in pairwise(spans))


@given(NOTES)
def test_sections_cover_any_note_and_sentences_are_in_order(text):
    note = read_note(text, "all")
    assert "".join(section.span.of(text) for section in note.sections) == text
    assert in_order([section.span for section in note.sections], text)
    assert in_order(note.sentences, text)


@given(NOTES)
def test_every_character_that_is_read_is_in_one_word_and_phrases_are_in_bounds(text):
    note = read_note(text)
    assert len(note.text) == len(text)
    text = note.text  # in which an escaped line end is white space
    words = split_words(note)
    assert in_order([word.span for word in words], text)
    read = [i for span in note.read for i in range(*span) if not text[i].isspace() and text[i] != "\ufeff"]
    assert {i for word in words for i in range(*word.span)} >= set(read)
    assert all(in_order([phrase.span], text) for phrase in split_phrases(note, words))


@pytest.mark.parametrize("unit", ["a", "1", "\n", ".", "%", "HPI: a\n"])
@pytest.mark.parametrize("opening", ["x, 1", "no x, a 1"])
def test_the_rules_get_through_the_worst_note_that_is_allowed(opening, unit):
    """Nothing is timed, but a rule that backtracked over one of these would take from minutes to years."""
    ending = " y z fever"
    note = read_note((opening + unit * limits().characters)[: limits().characters - len(ending)] + ending)
    assert split_phrases(note, split_words(note))[-1].of(note.text).endswith("fever")


def test_chunks_hold_exactly_what_is_read_and_words_are_in_order(run):
    ensemble = load_ensemble(run)

    @given(NOTES, st.integers(0, 4))
    def check(text, overlap):
        note = read_note(text)
        prediction = ensemble.predict_note(note, 5, overlap)
        result = prediction.tasks["mortality"]
        chunked = {i for chunk in result.members[0].chunks for span in chunk.spans for i in range(*span)}
        assert chunked == {i for span in note.read for i in range(*span)}
        assert all(in_order([warning.span], text) for warning in prediction.warnings if warning.span)
        assert in_order(
            [word.span for word in Explainer(ensemble, prediction).so_far(Target("mortality", 1)).words], text
        )

    check()
