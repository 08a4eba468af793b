"""The notes on which two ensembles disagree most. They are compared by rank, since their scales may differ."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinexplore.cohort.job import ScoringJob
from clinexplore.outcomes.tasks import TaskDefinition

_LISTED = 10


class Verdict(NamedTuple):
    prediction: float  # of the task's last class: the event, or the longest stay
    percentile: float  # from 0 to 1, among the notes that both ensembles scored


@dataclass(frozen=True, repr=False)
class Disagreement:
    task: TaskDefinition
    other: int  # the position in the job of the ensemble that is set beside the first
    calibrated: tuple[bool, bool]
    notes: int
    correlation: float | None  # Spearman's; None if either gives every note the same number
    listed: dict[int, tuple[Verdict, Verdict]]  # by row, the widest gap first


def disagreements(job: ScoringJob, excluded: Container[int] = ()) -> Iterator[Disagreement]:
    """Of a job that has every row: for each other ensemble, and each task that it shares with the first."""
    from scipy.stats import rankdata

    for other, ensemble in enumerate(job.ensembles[1:], 1):
        pairs = list(zip(job.scored[0], job.scored[other], strict=True))
        rows = [row for row, (one, two) in enumerate(pairs) if one.ok and two.ok and row not in excluded]
        for task in job.ensembles[0].definitions.values():
            if len(rows) < 2 or ensemble.definitions.get(task.name) != task:
                continue
            scores = np.array([[own.tasks[task.name].probabilities[-1] for own in pairs[row]] for row in rows])
            ranks = (rankdata(scores, axis=0) - 1) / (len(rows) - 1)
            gaps = np.ptp(ranks, axis=1)
            listed = {
                rows[i]: (Verdict(scores[i, 0], ranks[i, 0]), Verdict(scores[i, 1], ranks[i, 1]))
                for i in np.argsort(-gaps, kind="stable")[:_LISTED]
                if gaps[i]
            }
            one, two = (own.tasks[task.name].calibrated for own in pairs[rows[0]])
            correlation = float(np.corrcoef(ranks.T)[0, 1]) if np.ptp(ranks, axis=0).all() else None
            yield Disagreement(task, other, (one, two), len(rows), correlation, listed)
