import pytest

from clinexplore.errors import quoted


@pytest.mark.parametrize(
    "path",
    [
        r"C:\Users\A User\OneDrive - General Hospital\My Documents\ward notes.csv",
        r"\\server\Shared Files\Ward 7\notes for the audit.xlsx",
        r"My Documents\ward notes.csv",
        "/Users/a user/Library/Mobile Documents/Ward 7/notes for the audit.csv",
    ],
)
def test_a_path_is_shown_as_it_was_typed(path):
    assert quoted(path) == f"'{path}'"


@pytest.mark.parametrize(
    "note",
    [
        "79M in septic shock",
        "BP 80/40 HR 120 s/p fall, h/o CHF",
        r"S:\nchest pain\nO:\nBP 80/40, looks pale and unwell",
        r"S:\nchest pain since the morning, worse on the stairs",
        r"{\rtf1 chest pain since the early morning}",
    ],
)
def test_a_note_in_a_paths_place_is_withheld(note):
    assert quoted(note) == "the value given"
