"""Turn each note into one vector for each member, once, in the steps that scoring takes."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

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
from clinexplore.outcomes.ensemble import Ensemble, in_batches, load_member
from clinexplore.outcomes.ensemble_file import SHIPPED, EnsembleFile, MemberEntry, find_ensemble
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.members.additive import AdditiveMember
from clinexplore.outcomes.members.heads import Frozen, with_heads
from clinexplore.outcomes.members.network import Outputs
from clinexplore.outcomes.weights import weights_digest
from clinexplore.outcomes.work import Work, showing, stepwise

MEASUREMENTS = "measurements"  # the name of the member that reads them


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
        """They share the weights of `loaded`. The measurements are always read as `open` reads them."""
        found = (_frozen(entry, loaded) for entry in source.members)
        pairs = [pair for pair in found if not isinstance(pair[1], AdditiveMember)]
        shipped = read_card(find_ensemble(SHIPPED[0])).members
        reader = next(own.entry for own in shipped if isinstance(own.description, AdditiveDescription))
        pairs.append(_frozen(reader.model_copy(update={"name": MEASUREMENTS}), None))
        return cls(source, [entry for entry, _ in pairs], [member for _, member in pairs])

    def encode(
        self,
        rows: Sequence[NoteRow],
        sections: str,
        lock: AbstractContextManager[object] | None = None,
        limits: Limits | None = None,
    ) -> Iterator[list[EncodedRow]]:
        """As `score_rows`: one for each row, a step at a time, and `lock` is never held across a yield."""
        for notes in note_steps(self.members, rows, sections, limits):
            encoded = yield from self._encode(notes, lock)
            yield encoded

    def _encode(
        self, notes: Sequence[Note | InputError], lock: AbstractContextManager[object] | None
    ) -> Generator[list[EncodedRow], None, list[EncodedRow]]:
        plans, refusals = {}, {i: note for i, note in enumerate(notes) if isinstance(note, InputError)}
        readable = {i: note for i, note in enumerate(notes) if isinstance(note, Note)}
        for i, note in readable.items():
            try:
                plans[i] = [member.chunks(note, member.windows) for member in self.members]
            except InputError as refusal:
                refusals[i] = refusal
        vectors = yield from showing(stepwise(self._vectors(plans), lock), lambda _: [])
        return [
            EncodedRow(str(refusals[i]))
            if i in refusals
            else EncodedRow(
                OK, tuple(vectors[i]), readable[i].read, tuple({w.code for w in find_warnings(readable[i])})
            )
            for i in range(len(notes))
        ]

    def _vectors(self, plans: dict[int, list[list[Chunk]]]) -> Work[dict[int, list[NDArray[np.float32]]]]:
        """A linear head on the chunks' weighted mean gives what the ensemble gets by averaging their logits."""
        vectors: dict[int, list[NDArray[np.float32]]] = {i: [] for i in plans}
        done, total = 0, sum(len(chunks) for plan in plans.values() for chunks in plan)
        for at, member in enumerate(self.members if plans else ()):
            chunks, start = [chunk for plan in plans.values() for chunk in plan[at]], 0
            pooled, attention = yield from in_batches(member, chunks, partial(_pooled, member), done, total)
            done += len(chunks)
            for i, plan in plans.items():
                own = slice(start, start := start + len(plan[at]))
                shares = chunk_shares(
                    plan[at], self.source.chunk_weights, None if attention is None else attention[own]
                )
                vectors[i].append((shares @ pooled["vectors"][own]).numpy().astype(np.float32))
        return vectors


def _pooled(member: Frozen, chunks: Sequence[Chunk]) -> Outputs:
    vectors, attention = member.vectors(chunks)
    return Outputs({"vectors": vectors}, attention)


def _frozen(own: MemberEntry, loaded: Ensemble | None) -> tuple[MemberEntry, Frozen]:
    """The member with no heads, and an entry that pins its weights."""
    revision, digest = commit_of(own.model, own.revision), weights_digest(fetch(own.model, own.revision))
    settings = own.model_dump(include={"model", "window", "overlap", "lowercase"})
    entry = MemberEntry(**settings, name=own.title, revision=revision, heads_fit=digest)
    entry = entry.model_copy(update={"heads": {}})  # which no file may have
    return entry, with_heads(loaded.members[own.title] if loaded else load_member(entry, {}), entry, {})
