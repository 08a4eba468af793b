"""The admissions table, which gives both labels."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from clinexplore.errors import InputError, quoted
from clinexplore.tables.labels import los_class
from training.data.mimic import whole_number
from training.data.tables import numbered_rows

_NAMES = ("SUBJECT_ID", "HADM_ID", "ADMITTIME", "DISCHTIME", "ADMISSION_TYPE", "HOSPITAL_EXPIRE_FLAG")


@dataclass(frozen=True, slots=True, repr=False)
class Admission:
    patient: str
    newborn: bool
    died: int | None  # None where the table does not say
    stay_class: int | None


def stay_class(stay: timedelta) -> int | None:
    """Days are first rounded to a tenth as pandas does it, halves to even. A negative stay is in class 0."""
    return los_class(round(stay.total_seconds() / 86_400 * 10) / 10)


def read_admissions(path: Path) -> dict[str, Admission]:
    admissions = {}
    for number, row in numbered_rows(path, {name: (name,) for name in _NAMES}, _NAMES):
        where = f"Row {number:,} of {quoted(path)}"
        patient, admission, flag = (whole_number(row[n]) for n in ("SUBJECT_ID", "HADM_ID", "HOSPITAL_EXPIRE_FLAG"))
        if not (patient.isdecimal() and admission.isdecimal()):
            raise InputError(f"{where} has a SUBJECT_ID or HADM_ID that is not a whole number.")
        if admission in admissions:
            raise InputError(f"{where} repeats the HADM_ID of an earlier row.")
        if flag not in ("0", "1", ""):
            raise InputError(f"{where} has a HOSPITAL_EXPIRE_FLAG other than 0 or 1.")
        came, left = (read_time(row[name], f"{where} has a value for {name}") for name in ("ADMITTIME", "DISCHTIME"))
        admissions[admission] = Admission(
            patient,
            newborn=row["ADMISSION_TYPE"].strip().upper() == "NEWBORN",
            died=int(flag) if flag else None,
            stay_class=stay_class(left - came) if came and left else None,
        )
    return admissions


def read_time(cell: str, what: str) -> datetime | None:
    """Only the download's own form is taken: a spreadsheet's 1/2/50 could be either of two days, in any century."""
    try:
        return datetime.fromisoformat(cell.strip()).replace(tzinfo=None) if cell.strip() else None
    except ValueError:
        raise InputError(f"{what} that is not YYYY-MM-DD HH:MM:SS. Use the file as it was downloaded.") from None
