import pytest

from clinexplore.errors import InputError
from clinexplore.notes.edits import applied
from clinexplore.notes.note import read_note
from clinexplore.whatif.draft import Draft

TEXT = "HPI: Cough. T 102.2 F, BP 82/46.\n\nLabs: lactate 6.1"
TEMPERATURE, SYSTOLIC, DIASTOLIC, LACTATE = range(4)


@pytest.fixture
def draft():
    note = read_note(TEXT)
    return Draft(note, "admission", note)


def test_corrections_are_written_in_the_notes_own_units(draft):
    corrected = draft.correcting({TEMPERATURE: "37", SYSTOLIC: " 120 ", DIASTOLIC: "80", LACTATE: "1,2"})
    assert corrected.note.text == "HPI: Cough. T 98.6 F, BP 120/80.\n\nLabs: lactate 1.2"
    assert applied(TEXT, corrected.changes) == corrected.note.text


@pytest.mark.parametrize("entry", ["", " ", "6.10"])
def test_an_empty_field_or_the_same_value_changes_nothing(draft, entry):
    assert not draft.correcting({LACTATE: "2"}).correcting({LACTATE: entry}).changes


@pytest.mark.parametrize("entry", ["high", "nan", "inf", "1e1", "1,200", "2 mmol/L", "٢", "."])
def test_what_is_no_number_is_refused_without_being_quoted(draft, entry):
    with pytest.raises(InputError, match=r"^Lactate must be a plain number, in mmol/L\.$"):
        _ = draft.correcting({LACTATE: entry}).changes


@pytest.mark.parametrize("entry", ["-1", "400", "9" * 400])
def test_an_implausible_number_is_refused_with_the_range(draft, entry):
    with pytest.raises(InputError, match="Lactate must be from"):
        _ = draft.correcting({LACTATE: entry}).changes


@pytest.mark.parametrize("position", [-1, 4])
def test_only_the_notes_values_can_be_corrected(draft, position):
    with pytest.raises(InputError, match="no such value"):
        draft.correcting({position: "1"})


def test_a_struck_value_stays_struck(draft):
    altered = draft.correcting({SYSTOLIC: "120", LACTATE: "1.2"}).striking([], [0])
    assert altered.note.text == "Labs: lactate 1.2"


def test_a_correction_follows_its_value_through_an_edit_unless_that_value_is_edited(draft):
    corrected = draft.correcting({SYSTOLIC: "120", LACTATE: "1.2"})
    retyped = corrected.retyped(TEXT.replace("Cough.", "HR 90.").replace("82", "70"))
    assert retyped.note.text == "HPI: HR 90. T 102.2 F, BP 70/46.\n\nLabs: lactate 1.2"
