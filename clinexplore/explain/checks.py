"""The results of questioning an explanation by taking text away."""

from collections.abc import Generator
from dataclasses import dataclass
from math import log
from statistics import fmean
from typing import Literal, NamedTuple, TypeVar

from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span

Unit = Literal["sentence", "section"]
DELETED_SHARES = (0.05, 0.1, 0.2, 0.4)
GAP_SHARES = DELETED_SHARES[:3]

Result = TypeVar("Result")
Work = Generator[tuple[int, int], None, Result]  # yields the steps done and the steps in all, after each short one


def finish(work: Work[Result]) -> Result:
    while True:
        try:
            next(work)
        except StopIteration as finished:
            return finished.value


class Absence(NamedTuple):
    span: Span
    title: str | None  # a section's
    probability: float | None  # None where nothing would be left to read


@dataclass(frozen=True, repr=False)
class Occlusion:
    note: Note
    label: str
    unit: Unit
    calibrated: bool
    probability: float
    absences: tuple[Absence, ...]  # going down the note
    several_chunks: bool


@dataclass(frozen=True)
class DeletionCurves:
    """The label's probability once each of `DELETED_SHARES` of the words is gone, for three orders of deletion."""

    label: str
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
