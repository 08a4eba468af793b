"""Check an explanation by taking text away: deletion curves, and occlusion. Importing this loads no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log
from statistics import fmean
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinexplore.errors import InputError
from clinexplore.explain import Work
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span
from clinexplore.outcomes.explanation import Target

if TYPE_CHECKING:
    from clinexplore.explain.explainer import Explainer
    from clinexplore.explain.votes import Remainder

OcclusionUnit = Literal["sentence", "section"]
DELETED_SHARES = (0.05, 0.1, 0.2, 0.4)
GAP_SHARES = DELETED_SHARES[:3]
_RANDOM_ORDERS = 3
_FEWEST_WORDS = 10
_UNITS_PER_STEP = 4


class Absence(NamedTuple):
    span: Span
    title: str | None  # a section's
    probability: float | None  # None where nothing would be left to read


@dataclass(frozen=True, repr=False)
class Occlusion:
    note: Note
    outcome: str
    unit: OcclusionUnit
    calibrated: bool
    probability: float
    absences: tuple[Absence, ...]  # going down the note
    several_chunks: bool


@dataclass(frozen=True)
class DeletionCurves:
    """The label's probability once each of `DELETED_SHARES` of the words is gone, for three orders of deletion."""

    outcome: str
    method: str
    calibrated: bool
    probability: float
    highest_first: tuple[float, ...]
    lowest_first: tuple[float, ...]
    at_random: tuple[float, ...]

    @property
    def gap(self) -> float:
        """In log-odds. A ranking that knows nothing has a gap of about 0."""
        return _level(self.lowest_first) - _level(self.highest_first)

    @property
    def beats_random(self) -> bool:
        return _level(self.highest_first) < _level(self.at_random) < _level(self.lowest_first)


def _level(curve: tuple[float, ...]) -> float:
    return fmean(log(max(p, 1e-12) / max(1 - p, 1e-12)) for p in curve[: len(GAP_SHARES)])


def deletion_curves(explainer: "Explainer", target: Target) -> Work[DeletionCurves]:
    """If the ranking is right, deleting the highest words lowers the score more than chance does.

    Any chunk that is not explained yet is explained first.
    """
    votes, missing = explainer.votes, explainer.missing(target)
    keys = [vote.key for vote in votes.of(target)]
    bounds = np.array([word.span for word in explainer.so_far(target).words]).T.copy()
    owners = {key: votes.chunk(key).owners(*bounds) for key in keys}
    words = np.setdiff1d(np.concatenate(list(owners.values())), [-1])  # those that a model was given
    if len(words) < _FEWEST_WORDS:
        raise InputError(f"This text is too short to check: deletion curves need {_FEWEST_WORDS} words or more.")
    done, steps = 0, len(missing) + (2 + _RANDOM_ORDERS) * len(DELETED_SHARES) * len(keys)
    for done, _ in explainer.work([target]):
        yield done, steps

    explanation, random = explainer.so_far(target), np.random.default_rng(0)
    rising = words[np.argsort(np.array(explanation.scores)[words], kind="stable")]
    curves = []
    for order in [rising[::-1], rising, *(random.permutation(words) for _ in range(_RANDOM_ORDERS))]:
        curve = []
        for share in DELETED_SHARES:
            gone = np.zeros(len(explanation.words) + 1, dtype=bool)  # the last stands for no word
            gone[order[: ceil(share * len(order))]] = True
            changed = {}
            for key in keys:
                rest = votes.chunk(key).without(gone[owners[key]])
                changed[key] = votes.remainder(key, rest)
                yield (done := done + 1), steps
            if (probability := votes.recount(target, changed)) is None:
                raise InputError("This cannot be checked: the deletions leave one of the models nothing to read.")
            curve.append(probability)
        curves.append(tuple(curve))
    return DeletionCurves(
        outcome=explanation.outcome,
        method=explanation.method,
        calibrated=votes.is_calibrated(target),
        probability=votes.probability(target),
        highest_first=curves[0],
        lowest_first=curves[1],
        at_random=tuple(np.mean(curves[2:], axis=0).tolist()),
    )


def occlude(explainer: "Explainer", target: Target, unit: OcclusionUnit) -> Work[Occlusion]:
    """Only the chunks that hold a unit are run without it, so the work grows with the note and not with its square."""
    votes, note = explainer.votes, explainer.prediction.note
    units: Sequence[tuple[Span, str | None]] = [(section.span, section.title) for section in note.read_sections]
    if unit == "sentence":
        units = [(sentence, None) for sentence in note.sentences]
    bounds = np.array([span for span, _ in units]).reshape(-1, 2).T.copy()
    steps = []
    for vote in votes.of(target):
        owners = votes.chunk(vote.key).owners(*bounds)
        held = np.unique(owners[owners >= 0]).tolist()
        steps += [(vote.key, owners, held[at : at + _UNITS_PER_STEP]) for at in range(0, len(held), _UNITS_PER_STEP)]
    changed: dict[int, dict[Target, Remainder]] = {}
    for done, (key, owners, some) in enumerate(steps, 1):
        for position, remainder in zip(some, _ablate(explainer, key, owners, some), strict=True):
            changed.setdefault(position, {})[key] = remainder
        yield done, len(steps)
    absences, only_headings_left = [], len(units) == 1
    for position in sorted(changed):
        probability = None if only_headings_left else votes.recount(target, changed[position])
        absences.append(Absence(*units[position], probability))
        yield len(steps), len(steps)
    result = explainer.prediction.tasks[target.task]
    return Occlusion(
        note=note,
        outcome=result.definition.outcomes[target.label],
        unit=unit,
        calibrated=votes.is_calibrated(target),
        probability=votes.probability(target),
        absences=tuple(absences),
        several_chunks=result.has_several_chunks,
    )


def _ablate(explainer: "Explainer", key: Target, owners: NDArray[np.int64], units: Sequence[int]) -> list["Remainder"]:
    """A unit that is switched off is deleted: a mask token in its place would be text that no note has."""
    import torch
    from captum.attr import FeatureAblation

    from clinexplore.explain.votes import Remainder

    votes, chunk = explainer.votes, explainer.votes.chunk(key)

    def forward(switches: torch.Tensor) -> torch.Tensor:  # (1, units) -> (1, classes + 1)
        off = [unit for unit, on in zip(units, switches[0], strict=True) if not on]
        _, logits, attention = votes.remainder(key, chunk.without(np.isin(owners, off)))
        return torch.cat([logits, logits.new_tensor([attention or 0])])[None]

    all_on = torch.ones(1, len(units), dtype=torch.float64)
    rows = forward(all_on) - FeatureAblation(forward).attribute(all_on).T
    attends = votes.remainder(key, chunk).attention is not None
    return [
        Remainder(chunk.without(owners == unit), row[:-1], float(row[-1]) if attends else None)
        for unit, row in zip(units, rows, strict=True)
    ]
