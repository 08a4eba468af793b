"""Stream the notes of MIMIC-III or MIMIC-IV-Note from the files as PhysioNet gives them."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from training.data.tables import find_table, numbered_rows

DISCHARGE_SUMMARY = "Discharge summary"
MIMIC3_NOTES = ("NOTEEVENTS",)
MIMIC4_NOTES = ("discharge", "note/discharge")

_COLUMNS = {
    "id": ("ROW_ID", "note_id"),
    "patient": ("SUBJECT_ID",),
    "admission": ("HADM_ID",),
    "category": ("CATEGORY", "note_type"),
    "description": ("DESCRIPTION", "note_type"),
    "date": ("CHARTDATE", "charttime"),
    "flagged": ("ISERROR",),
    "text": ("TEXT",),
}
_NOTE_TYPES = {"DS": DISCHARGE_SUMMARY, "AD": DISCHARGE_SUMMARY}


@dataclass(frozen=True, repr=False)
class MimicNote:
    id: str
    patient: str
    admission: str  # "" for a note outside any admission
    category: str
    addendum: bool
    date: str
    flagged: bool  # marked as an error by a clinician
    text: str


def read_notes(path: Path) -> Generator[MimicNote, None, None]:
    """Every note, in the file's order, with a progress bar. `path` is the download's folder or the table itself."""
    table = find_table(path, MIMIC3_NOTES + MIMIC4_NOTES)
    for _, row in numbered_rows(table, _COLUMNS, _COLUMNS.keys() - {"flagged"}, progress=True):
        category = row["category"].strip()
        yield MimicNote(
            id=whole_number(row["id"]),
            patient=whole_number(row["patient"]),
            admission=whole_number(row["admission"]),
            category=_NOTE_TYPES.get(category, category),
            addendum=row["description"].strip().lower() in ("addendum", "ad"),
            date=row["date"].strip(),
            flagged=whole_number(row["flagged"]) == "1",
            text=row["text"],
        )


def whole_number(cell: str) -> str:
    """An identifier or a flag, without the ".0" that pandas gives to a column with gaps."""
    return cell.strip().removesuffix(".0")
