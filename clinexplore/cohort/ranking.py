"""A cohort's notes in order of risk, of disagreement or of error, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinexplore.cohort.evaluation_set import UNKNOWN, ObservedOutcomes, PredictionArrays, select_rows
from clinexplore.cohort.scoring import ScoredRow
from clinexplore.errors import InputError
from clinexplore.outcomes.tasks import TaskDefinition


@dataclass(frozen=True, repr=False)
class RankedNote:
    row: int  # its position, from 0
    number: int  # as a spreadsheet shows it
    name: str  # its id, unless the table has none
    scored: ScoredRow
    text: str
    risk: float  # of the task's last class: the event, or the longest stay
    members: tuple[float, float]  # the lowest and the highest raw score
    outcome: str | None
    error: float | None  # 1 less the probability given to what happened


@dataclass(frozen=True, repr=False)
class RankingPage:
    task: TaskDefinition
    calibrated: bool
    orders: Sequence[str]  # those that say something for this cohort
    order: str
    ascending: bool
    number: int
    pages: int
    rows: int
    notes: list[RankedNote]


@dataclass(frozen=True, repr=False)
class Ranking:
    scored: Sequence[ScoredRow]
    texts: Sequence[str]
    numbers: Sequence[int]
    task: TaskDefinition
    predicted: PredictionArrays
    observed: ObservedOutcomes
    has_ids: bool

    def page(self, order: str = "risk", ascending: bool = False, number: int = 0, size: int = 15) -> RankingPage:
        """Rows that lack the value come last, either way."""
        rows, pages = len(self.scored), -(-len(self.scored) // size)
        members = np.array([scores[:, -1] for scores in self.predicted.members.values()])
        values = {"row": np.arange(rows, dtype=float), "risk": self.predicted.probabilities[:, -1]}
        labels, errors = np.full(rows, UNKNOWN), np.full(rows, np.nan)
        if len(members) > 1:
            values["disagreement"] = np.ptp(members, axis=0)
        if self.task.name in self.observed.labels:
            judged, _ = select_rows(self.task.name, self.observed, [self.predicted])
            labels[judged.rows] = judged.labels
            errors[judged.rows] = 1 - self.predicted.probabilities[judged.rows, judged.labels]
            values["error"] = errors
        if order not in values or number not in range(pages):
            raise InputError("The table has no such page.")
        ranked = np.argsort(values[order] if ascending else -values[order], kind="stable")
        notes = [
            RankedNote(
                row=row,
                number=self.numbers[row],
                name=self.scored[row].id if self.has_ids else f"Row {self.numbers[row]:,}",
                scored=self.scored[row],
                text=self.texts[row],
                risk=values["risk"][row],
                members=(members[:, row].min(), members[:, row].max()),
                outcome=None if labels[row] == UNKNOWN else self.task.class_names[labels[row]],
                error=None if labels[row] == UNKNOWN else errors[row],
            )
            for row in ranked[number * size : (number + 1) * size].tolist()
        ]
        calibrated = self.predicted.calibration is not None
        return RankingPage(self.task, calibrated, list(values), order, ascending, number, pages, rows, notes)
