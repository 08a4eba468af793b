from dataclasses import astuple

import pytest

from clinexplore.errors import InputError
from tests.mimic_files import NOTEEVENTS, Record, write_mimic3, write_mimic4, write_table
from training.data.mimic import read_notes

RECORDS = [
    Record(1, 10, 'Said "no",\n\nthen left.'),
    Record(1, 10, "More.", description="Addendum", date="2150-01-07", flagged=True),
    Record(2, None, "", category="Physician "),
]


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz"])
def test_mimic3_notes_come_unfiltered(tmp_path, suffix):
    assert [astuple(note) for note in read_notes(write_mimic3(tmp_path, RECORDS, suffix))] == [
        ("1", "1", "10", "Discharge summary", False, "2150-01-06", False, 'Said "no",\n\nthen left.'),
        ("2", "1", "10", "Discharge summary", True, "2150-01-07", True, "More."),
        ("3", "2", "", "Physician", False, "2150-01-06", False, ""),
    ]


@pytest.mark.parametrize("path", ["", "note", "note/discharge.csv.gz"])
def test_mimic4_notes_are_found_from_any_level(tmp_path, path):
    assert [astuple(note) for note in read_notes(write_mimic4(tmp_path, RECORDS[:2]) / path)] == [
        ("1-DS-1", "1", "10", "Discharge summary", False, "2150-01-06 00:00:00", False, 'Said "no",\n\nthen left.'),
        ("1-AD-2", "1", "10", "Discharge summary", True, "2150-01-07 00:00:00", False, "More."),
    ]


def test_lower_case_names_and_numbers_saved_by_pandas(tmp_path):
    row = [1, 2, "30.0", "2150-01-06", "", "", "Echo", "Report", "", "1.0", "secret"]
    write_table(tmp_path / "noteevents.csv", [name.lower() for name in NOTEEVENTS], [row])
    (note,) = read_notes(tmp_path)
    assert (note.admission, note.flagged) == ("30", True)
    assert "secret" not in repr(note)


def test_a_wrong_path_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no NOTEEVENTS or discharge or note/discharge table"):
        next(read_notes(tmp_path))
    with pytest.raises(InputError, match="no file or folder"):
        next(read_notes(tmp_path / "none"))
    with pytest.raises(InputError, match="no column named CATEGORY or note_type"):
        next(read_notes(write_mimic3(tmp_path, RECORDS) / "ADMISSIONS.csv"))
