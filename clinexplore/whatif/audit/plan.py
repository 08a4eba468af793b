"""All that an audit will ask a model: the notes, and each check's edit of each of them."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, Protocol

from clinexplore.assets import asset
from clinexplore.errors import InputError
from clinexplore.files import read_text
from clinexplore.notes.note import Note, read_note
from clinexplore.whatif.audit.checks import Checklist
from clinexplore.whatif.audit.edits import Edit, edit_note

SAMPLE = 30  # notes of a table; each is read about fifty times


class TableNote(Protocol):
    @property
    def number(self) -> int: ...

    @property
    def text(self) -> str: ...

    @property
    def problem(self) -> str | None: ...


class Trial(NamedTuple):
    check: int  # its position in the checklist
    note: str  # a name that is fit for a report: a shipped note's title, or a row's number
    edit: Edit


@dataclass(frozen=True, repr=False)
class Plan:
    checklist: Checklist
    notes: dict[str, Note]  # by name
    sections: str
    rows: int | None = None  # of the table that the notes were drawn from; None for the shipped notes
    remarks: tuple[str, ...] = ()

    @property
    def rounds(self) -> int:
        return len(self.notes) + sum(check.before is not None for check in self.checklist.checks)

    def trials(self) -> Iterator[list[Trial]]:
        """In `rounds`: a note with all its edits, or a pair. A stop after any leaves every check equally far on."""
        checks = list(enumerate(self.checklist.checks))
        for turn, (name, note) in enumerate(self.notes.items()):
            edits = ((at, edit_note(check, note, turn)) for at, check in checks if check.before is None)
            yield [Trial(at, name, edit) for at, edit in edits if edit]
        for at, check in checks:
            if check.before and check.after:
                yield [Trial(at, f"pair {at + 1}", Edit(check.before, check.after))]


def shipped_plan(checklist: Checklist, sections: str = "admission") -> Plan:
    texts = tomllib.loads(read_text(asset("audit", "notes.synthetic.toml"))) if checklist.needs_notes else {}
    notes = {}
    for name, text in texts.items():
        with suppress(InputError):
            notes[name] = read_note(text, sections)
    remark = f"Synthetic notes left out, as they have none of the sections that are read: {len(texts) - len(notes)}."
    return Plan(checklist, notes, sections, remarks=(remark,) if len(notes) < len(texts) else ())


def table_plan(checklist: Checklist, rows: Sequence[TableNote], sections: str, sample: int = SAMPLE) -> Plan:
    """The sample is random, and the same each time. A row that holds no note gives its place to another."""
    if not checklist.needs_notes:
        raise InputError("These checks are all pairs of whole notes, so they have no use for a table of notes.")
    notes, refusals = {}, Counter[str]()
    for row in Random(0).sample(rows, len(rows)):
        try:
            if row.problem:
                raise InputError(row.problem)
            notes[f"row {row.number}"] = read_note(row.text, sections)
        except InputError as refusal:
            refusals[str(refusal)] += 1
        if len(notes) == sample:
            break
    commonest = next((reason for reason, _ in refusals.most_common(1)), "")
    if not notes:
        raise InputError(f"No row of the table holds a note that can be read. {commonest}")
    remark = f"Rows that were drawn but could not be read: {refusals.total():,}. The commonest reason: {commonest}"
    return Plan(checklist, notes, sections, len(rows), (remark,) if refusals else ())
