"""What training gives. It feeds the page, the terminal, the report and the run's folder, and holds no note."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.intervals import Interval

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble


@dataclass(frozen=True)
class CurvePoint:
    notes: int  # about how many each fold's model was trained on
    auroc: Interval


@dataclass(frozen=True)
class TaskTraining:
    learning_curve: list[CurvePoint]
    last_gain: Interval  # in AUROC, from the curve's last doubling of the notes
    cautions: list[str]  # they stand on the card and beside every prediction, too


@dataclass(frozen=True, repr=False)
class Trained:
    ensemble: "Ensemble"
    evaluation: CohortEvaluation  # out of fold
    tasks: dict[Task, TaskTraining]
    seen: frozenset[str]  # the notes' hashes
