from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from clinexplore import load_ensemble
from clinexplore.explain.explainer import Explainer
from clinexplore.explain.explanation import Target
from clinexplore.notes.note import read_note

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
