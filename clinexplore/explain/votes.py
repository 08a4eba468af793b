"""The chunks behind a prediction, their shares of it, and what it comes to when some of them lose words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch

from clinexplore.outcomes.aggregation import calibrate, chunk_shares, pool, shares
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.prediction import MemberPrediction, Prediction


class Vote(NamedTuple):
    """One member's one chunk."""

    start: int  # in the note
    key: Target
    weight: float  # its share of what is explained


class Remainder(NamedTuple):
    """What is left of a chunk, and the member's logits for that."""

    chunk: Chunk
    logits: torch.Tensor
    attention: float | None  # the log of its sum of attention, over that of the whole chunk


class Votes:
    def __init__(self, ensemble: Ensemble, prediction: Prediction, memory: ChunkMemory) -> None:
        self.ensemble, self.prediction, self.memory = ensemble, prediction, memory
        self._chunks: dict[str, list[Chunk]] = {}

    def of(self, target: Target) -> list[Vote]:
        """Going down the note."""
        return sorted(
            Vote(
                member.chunks[i].spans[0].start,
                target._replace(member=member.name, chunk=i),
                (1 if target.member else member.weight) * (member.chunks[i].weight if target.chunk is None else 1),
            )
            for member in self._members(target)
            for i in _positions(member, target)
        )

    def chunk(self, key: Target) -> Chunk:
        assert key.member is not None and key.chunk is not None
        if key.member not in self._chunks:
            (member,) = self._members(key)
            self._chunks[key.member] = self.ensemble.members[key.member].chunks(self.prediction.note, member.windows)
        return self._chunks[key.member][key.chunk]

    def remainder(self, key: Target, rest: Chunk) -> Remainder:
        assert key.member is not None
        member = self.ensemble.members[key.member]
        logits, attention = self.memory.predict(member, [rest])
        whole = None if attention is None else self.memory.predict(member, [self.chunk(key)]).attention
        return Remainder(
            rest, logits[key.task][0], None if attention is None or whole is None else float(attention - whole)
        )

    def is_calibrated(self, target: Target) -> bool:
        return target.member is None and target.chunk is None and bool(self.prediction.tasks[target.task].calibration)

    def probability(self, target: Target) -> float:
        probability = self.recount(target, {})
        assert probability is not None
        return probability

    def recount(self, target: Target, changed: Mapping[Target, Remainder]) -> float | None:
        """The target's probability with these chunks in place of their originals. None if no word is left.

        The chunks keep their boundaries, so the rest need not be run again.
        """
        result, members, logits = self.prediction.tasks[target.task], self._members(target), []
        for member in members:
            keys = [target._replace(member=member.name, chunk=i) for i in _positions(member, target)]
            chunks = [changed[key].chunk if key in changed else self.chunk(key) for key in keys]
            rows = torch.tensor(
                [member.chunks[i].probabilities for i in _positions(member, target)], dtype=torch.float64
            ).log()
            attention = rows.new_tensor([member.chunks[i].weight for i in _positions(member, target)]).log()
            for row, key in enumerate(keys):
                if key in changed:
                    rows[row] = changed[key].logits
                    attention[row] += changed[key].attention or 0
            if not (left := [row for row, chunk in enumerate(chunks) if chunk.tokens or not member.windows]):
                return None
            weighting = self.ensemble.file.chunk_weights if target.chunk is None else "equal"
            attends = all(changed[key].attention is not None for key in keys if key in changed)
            weights = chunk_shares([chunks[row] for row in left], weighting, attention[left] if attends else None)
            logits.append(pool(rows[left], weights, result.average))
        pooled = pool(torch.stack(logits), shares([member.weight for member in members]), result.average)
        if result.calibration and self.is_calibrated(target):
            pooled = calibrate(pooled, result.calibration)
        return float(pooled.softmax(-1)[target.label])

    def _members(self, target: Target) -> list[MemberPrediction]:
        return [member for member in self.prediction.tasks[target.task].members if target.member in (None, member.name)]


def _positions(member: MemberPrediction, target: Target) -> Sequence[int]:
    return range(len(member.chunks)) if target.chunk is None else [target.chunk]
