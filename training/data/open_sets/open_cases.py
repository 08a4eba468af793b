"""What the open sets share: how their raw tables are read, and the fields of a line of `cases.jsonl.gz`."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError, quoted
from clinexplore.tables.labels import los_class
from training.data.tables import numbered_rows

Record = dict[str, str]
Kinds = Mapping[str, Callable[[str], object]]  # for each column: str, int, float or optional_number


def optional_number(cell: str) -> float | None:
    return float(cell) if cell else None


def read_table(path: Path, kinds: Kinds) -> list[Record]:
    """The cells stay text, stripped, once each has been checked against its column's kind."""
    rows = []
    for number, cells in numbered_rows(path, {column: (column,) for column in kinds}, kinds):
        rows.append({column: cell.strip() for column, cell in cells.items()})
        for column, kind in kinds.items():
            try:
                kind(rows[-1][column])
            except ValueError:
                raise InputError(f"Row {number:,} of {quoted(path)} has no valid number for {column}.") from None
    return rows


def split_of(patient: str) -> str:
    """A stable 70/10/20 split."""
    bucket = int(hashlib.sha256(patient.encode()).hexdigest(), 16) % 100
    return "train" if bucket < 70 else "val" if bucket < 80 else "test"


def case_record(case_id: str, source: str, patient: str, text: str, died: int, days: float | None) -> dict[str, Any]:
    return {
        "id": case_id,
        "source": source,
        "patient": patient,
        "split": split_of(patient),
        "text": text,
        "died": died,
        "los_days": days,
        "los_class": los_class(days),
    }
