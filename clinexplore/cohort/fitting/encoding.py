"""Turn each note into one vector for each member, once, in the steps that scoring takes."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clinexplore.cohort.scoring import OK, NoteRow, note_steps
from clinexplore.errors import InputError
from clinexplore.limits import Limits
from clinexplore.loading.hub import commit_of, fetch
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span
from clinexplore.notes.warnings import find_warnings
from clinexplore.outcomes.aggregation import chunk_shares
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.description import AdditiveDescription
from clinexplore.outcomes.ensemble import Ensemble, load_member
from clinexplore.outcomes.ensemble_file import SHIPPED, EnsembleFile, MemberEntry, find_ensemble
from clinexplore.outcomes.members.additive import AdditiveMember
from clinexplore.outcomes.members.heads import Frozen, with_heads
from clinexplore.outcomes.weights import weights_digest

MEASUREMENTS = "measurements"  # the name of the member that reads them
_KEPT = {"model", "revision", "window", "overlap", "lowercase"}  # of a member's settings


@dataclass(frozen=True, slots=True, repr=False)
class EncodedRow:
    status: str  # OK, or why the row was not read
    vectors: tuple[NDArray[np.float32], ...] = ()  # for each member
    read: tuple[Span, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Encoders:
    """An ensemble's members without their heads. The last reads the measurements."""

    source: EnsembleFile
    entries: list[MemberEntry]
    members: list[Frozen]

    @classmethod
    def of(cls, source: EnsembleFile, loaded: Ensemble | None = None) -> "Encoders":
        """They share the weights of `loaded`. A source with no additive member borrows that of `open`."""
        additive = _additive(source)
        chosen = [(entry.title, entry) for entry in source.members if entry not in additive]
        chosen += [(MEASUREMENTS, entry) for entry in (additive or _additive(find_ensemble(SHIPPED[0])))[:1]]
        entries, members = [], []
        for name, own in chosen:
            entry = MemberEntry(**own.model_dump(include=_KEPT), name=name).model_copy(update={"heads": {}})
            member = loaded.members[own.title] if loaded and own in source.members else load_member(entry, {})
            members.append(with_heads(member, entry, {}))
            revision, digest = commit_of(own.model, own.revision), weights_digest(fetch(own.model, own.revision))
            entries.append(entry.model_copy(update={"revision": revision, "heads_fit": digest}))
        return cls(source, entries, members)

    @property
    def reads_measurements(self) -> bool:
        return isinstance(self.members[-1], AdditiveMember)

    def encode(
        self,
        rows: Sequence[NoteRow],
        sections: str,
        lock: AbstractContextManager[object] | None = None,
        limits: Limits | None = None,
    ) -> Iterator[list[EncodedRow]]:
        """As `score_rows`: one for each row, a step at a time, and `lock` is never held across a yield."""
        for notes in note_steps(self.members, rows, sections, limits):
            with lock or nullcontext():
                encoded = self._encode(notes)
            yield encoded

    def _encode(self, notes: Sequence[Note | InputError]) -> list[EncodedRow]:
        """A linear head on the chunks' weighted mean gives what the ensemble gets by averaging their logits."""
        plans, refusals = {}, {i: note for i, note in enumerate(notes) if isinstance(note, InputError)}
        readable = {i: note for i, note in enumerate(notes) if isinstance(note, Note)}
        for i, note in readable.items():
            try:
                plans[i] = [member.chunks(note, member.windows) for member in self.members]
            except InputError as refusal:
                refusals[i] = refusal
        vectors: dict[int, list[NDArray[np.float32]]] = {i: [] for i in plans}
        for at, member in enumerate(self.members if plans else ()):
            (pooled, attention), start = member.vectors([chunk for plan in plans.values() for chunk in plan[at]]), 0
            for i, plan in plans.items():
                own = slice(start, start := start + len(plan[at]))
                shares = chunk_shares(plan[at], self.source.chunk_weights, None if attention is None else attention[own])
                vectors[i].append((shares @ pooled[own]).numpy().astype(np.float32))
        return [
            EncodedRow(str(refusals[i]))
            if i in refusals
            else EncodedRow(OK, tuple(vectors[i]), readable[i].read, tuple({w.code for w in find_warnings(readable[i])}))
            for i in range(len(notes))
        ]


def _additive(file: EnsembleFile) -> list[MemberEntry]:
    members = read_card(file).members
    return [own.entry for own in members if isinstance(own.description, AdditiveDescription) and own.description.grades]
