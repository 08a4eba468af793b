import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinexplore.assets import asset
from clinexplore.errors import InputError
from clinexplore.notes.edits import applied
from clinexplore.notes.note import read_note
from clinexplore.whatif.draft import Draft

TEXT = "HPI: Fever. Cough. Fever.\n\nPMH: Asthma.\n\nExam: Pale.\n\nHospital Course: Recovered."
SUMMARY = read_note(asset("examples", "5-discharge-summary.synthetic.txt").read_text(encoding="utf-8"))


def draft(text=TEXT, chosen=None):
    note = read_note(text, "admission", chosen)
    return Draft(note, "admission", note)


def read(draft):
    return [section.title for section in draft.note.read_sections]


def test_a_strike_removes_its_own_words_and_is_undone():
    struck = draft().striking([2], [1])
    assert struck.note.text == "HPI: Fever. Cough. \n\nExam: Pale.\n\nHospital Course: Recovered."
    assert read(struck) == ["HPI", "Exam"]
    restored = struck.striking([], [])
    assert restored.note.text == TEXT and not restored.changes


def test_a_strike_leaves_the_sections_as_they_were():
    before = draft("HPI: Fever.\nSeen by the GP. Follow up\nwas missed, and the cough is worse.")
    struck = before.striking([1], [])
    assert read(before) == read(struck) == ["HPI"] and struck.note.read == ((0, len(struck.note.text)),)
    assert read_note(struck.note.text).read != struck.note.read  # "Follow up" now looks like a heading


@given(st.sets(st.integers(0, len(SUMMARY.sentences) - 1), max_size=len(SUMMARY.sentences) - 1))
def test_whatever_is_struck_the_rest_keeps_its_section(sentences):
    struck = Draft(SUMMARY, "admission", SUMMARY).striking(sentences, [])
    note = struck.note
    assert applied(SUMMARY.text, struck.changes) == note.text == "".join(s.span.of(note.text) for s in note.sections)
    read_text = "".join(span.of(note.text) for span in note.read)
    assert all(s.of(SUMMARY.text) in read_text for i, s in enumerate(SUMMARY.sentences) if i not in sentences)
    unread = [
        [s.span.of(n.text) for s, reason in zip(n.sections, n.left_out, strict=True) if reason] for n in (SUMMARY, note)
    ]
    assert unread[0] == unread[1] != []


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("CC: Pain.\n\n" + TEXT, ["CC", "HPI", "Exam", "Hospital Course"]),
        (TEXT[TEXT.index("PMH") :], ["Exam", "Hospital Course"]),
        (TEXT.replace("PMH: Asthma.\n\n", ""), ["HPI", "Exam", "Hospital Course"]),
        (TEXT.replace("PMH:", "Meds: None.\n\nPMH:"), ["HPI", "Meds", "Exam", "Hospital Course"]),
        (TEXT.replace("PMH: Asthma", "Past medical history: Gout"), ["HPI", "Exam", "Hospital Course"]),
        ("PMH: Asthma.\n\n" + TEXT.replace("PMH: Asthma.\n\n", ""), ["HPI", "Exam", "Hospital Course"]),
        (TEXT + "\n\nDischarge medications: None.", ["HPI", "Exam", "Hospital Course"]),
    ],
)
def test_sections_ticked_by_hand_stay_so(edited, expected):
    assert read(draft(chosen={0, 2, 3}).retyped(edited)) == expected


def test_a_section_ticked_by_hand_comes_back_so_after_it_was_deleted():
    assert read(draft(chosen={0, 2}).retyped(TEXT.replace("PMH: Asthma.", "")).retyped(TEXT + " ")) == ["HPI", "Exam"]
    assert read(draft(chosen={3}).retyped(TEXT[TEXT.index("Hospital") :])) == ["Hospital Course"]


def test_strikes_outlast_an_edit():
    edited = draft().striking([1], [2]).retyped("CC: Pain.\n\n" + TEXT.replace("Asthma", "Gout"))
    assert edited.note.text == "CC: Pain.\n\nHPI: Fever. Fever.\n\nPMH: Gout.\n\nHospital Course: Recovered."
    assert applied(TEXT, edited.changes) == edited.note.text


def test_a_strike_outlasts_the_text_boxs_change_of_line_ends():
    text = "HPI: Fever. He has had a cough and\r\nsome pain in the chest. Pale."
    edited = draft(text).striking([1], []).retyped(text.replace("\r", "") + " Thin.")
    assert edited.note.text == "HPI: Fever. Pale. Thin."


def test_a_strike_outlasts_half_typed_text_that_runs_into_it():
    half = draft().striking([1], []).retyped(TEXT.replace("Fever. Cough", "Fever. No rash Cough"))
    done = half.retyped(TEXT.replace("Fever. Cough", "Fever. No rash. Cough"))
    assert done.note.text.startswith("HPI: Fever. No rash. Fever.")


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (lambda d: d.striking([], [0, 1, 2]).note, "Nothing is left"),
        (lambda d: d.striking([-1], []), "no such sentence"),
        (lambda d: d.striking([], [4]), "no such sentence or section"),
        (lambda d: d.retyped(" "), "empty"),
        (lambda d: d.retyped("a" * 200_001), "limit"),
    ],
)
def test_refusals(alter, cause):
    with pytest.raises(InputError, match=cause):
        alter(draft())
