"""Small synthetic downloads, laid out as MIMIC-III's and MIMIC-IV's are."""

import csv
import gzip
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

NOTEEVENTS = "ROW_ID SUBJECT_ID HADM_ID CHARTDATE CHARTTIME STORETIME CATEGORY DESCRIPTION CGID ISERROR TEXT".split()
ADMISSIONS = "ROW_ID SUBJECT_ID HADM_ID ADMITTIME DISCHTIME DEATHTIME ADMISSION_TYPE HOSPITAL_EXPIRE_FLAG".split()
DISCHARGE = "note_id subject_id hadm_id note_type note_seq charttime storetime text".split()
ADMITTED = datetime(2150, 1, 1, 8)


@dataclass(frozen=True)
class Record:
    """One note. The first record of an admission also gives its row in ADMISSIONS."""

    patient: int | str
    admission: int | str | None  # None: a note with no HADM_ID
    text: str | None  # None: an admission with no note
    died: bool = False
    days: float = 5
    admission_type: str = "EMERGENCY"
    category: str = "Discharge summary"
    description: str = "Report"
    date: str = "2150-01-06"
    flagged: bool = False


def summary(illness, complaint="Cough", course="Treated and observed."):
    """A discharge summary from which the benchmark's rules take the complaint and the illness, but not the course."""
    return (
        f"Admission Date: [**2150-1-1**]\n\nChief Complaint:\n{complaint}\n\n"
        f"History of Present Illness:\n{illness}\n\nBrief Hospital Course:\n{course}\n"
    )


def write_mimic3(folder: Path, records, suffix=".csv") -> Path:
    """Write NOTEEVENTS and ADMISSIONS, as .csv or .csv.gz, and return the folder."""
    records = list(records)
    notes = [
        [n, r.patient, r.admission, r.date, "", "", r.category, r.description, "", "1" if r.flagged else "", r.text]
        for n, r in enumerate(records, 1)
        if r.text is not None
    ]
    write_table(folder / f"NOTEEVENTS{suffix}", NOTEEVENTS, notes)
    write_table(folder / f"ADMISSIONS{suffix}", ADMISSIONS, ([n, *row] for n, row in enumerate(_stays(records), 1)))
    return folder


def write_mimic4(folder: Path, records, suffix=".csv.gz") -> Path:
    """Write note/discharge and hosp/admissions, and return the folder."""
    records, notes = list(records), []
    for n, r in enumerate(records, 1):
        kind = "AD" if r.description == "Addendum" else "DS"
        if r.text is not None:
            notes.append([f"{r.patient}-{kind}-{n}", r.patient, r.admission, kind, n, f"{r.date} 00:00:00", "", r.text])
    write_table(folder / "note" / f"discharge{suffix}", DISCHARGE, notes)
    write_table(folder / "hosp" / f"admissions{suffix}", [name.lower() for name in ADMISSIONS[1:]], _stays(records))
    return folder


def write_table(path: Path, header, rows) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
    return path


def _stays(records):
    stays = {}
    for r in records:
        if r.admission is not None:
            left = (ADMITTED + timedelta(seconds=round(r.days * 86400))).isoformat(" ")
            row = [r.patient, r.admission, ADMITTED, left, left if r.died else "", r.admission_type, int(r.died)]
            stays.setdefault(r.admission, row)
    return stays.values()
