"""Gather each admission's discharge summaries, in order and without duplicates."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import IO, NamedTuple

from training.data.mimic import DISCHARGE_SUMMARY, MimicNote
from training.prepare.account import Account
from training.prepare.admissions import Admission, read_time


class Extent(NamedTuple):
    offset: int
    size: int


class Spool:
    """Texts kept on disk until they are needed, so that memory holds only their extents."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def keep(self, text: str) -> Extent:
        return Extent(self._file.seek(0, os.SEEK_END), self._file.write(text.encode()))

    def text(self, extent: Extent) -> str:
        self._file.seek(extent.offset)
        return self._file.read(extent.size).decode()


@dataclass(frozen=True, slots=True, repr=False)
class Summary:
    date: datetime
    admission: str
    patient: str
    addendum: bool
    extent: Extent


def gather_summaries(
    notes: Iterable[MimicNote], admissions: Mapping[str, Admission], spool: Spool, account: Account
) -> dict[str, list[Summary]]:
    """The admissions that have a report, by rising id. Notes of one date keep the file's order; undated come last."""
    latest: dict[bytes, Summary] = {}  # by text, across admissions
    summarised = set()
    for position, note in enumerate(notes, 1):
        account.notes["read"] += 1
        if reason := _why_unused(note, admissions):
            account.notes[reason] += 1
            continue
        summarised.add(note.admission)
        date = read_time(note.date, f"Note {position:,} of the notes table has a date") or datetime.max
        digest = sha256(note.text.encode()).digest()
        if twin := latest.get(digest):
            account.notes["duplicate"] += 1
        if twin is None or date >= twin.date:
            patient = note.patient or admissions[note.admission].patient
            latest[digest] = Summary(date, note.admission, patient, note.addendum, spool.keep(note.text))

    gathered = defaultdict(list)
    for summary in sorted(latest.values(), key=lambda summary: (summary.date, summary.extent)):
        gathered[summary.admission].append(summary)
    reported = [key for key, summaries in gathered.items() if not all(summary.addendum for summary in summaries)]
    newborn = sum(admission.newborn for admission in admissions.values())
    account.admissions.update(
        read=len(admissions),
        newborn=newborn,
        no_summary=len(admissions) - newborn - len(summarised),
        duplicate=len(summarised) - len(gathered),
        no_report=len(gathered) - len(reported),
    )
    return {key: gathered[key] for key in sorted(reported, key=int)}


def _why_unused(note: MimicNote, admissions: Mapping[str, Admission]) -> str | None:
    if note.category != DISCHARGE_SUMMARY:
        return "other_category"
    if not note.admission:
        return "no_admission"
    if not note.text:
        return "no_text"
    if note.admission not in admissions:
        return "unknown_admission"
    return "newborn" if admissions[note.admission].newborn else None
