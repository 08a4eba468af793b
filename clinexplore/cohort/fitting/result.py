"""What training gives. It feeds the page, the terminal, the report and the run's folder, and holds no note."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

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

    def to_frame(self) -> pd.DataFrame:
        """A row for each task and each model: the trained one, with its cautions, and then the baselines."""
        rows = []
        for task, result in self.evaluation.tasks.items():
            for own in result.ensembles:
                row: dict[str, object] = {"task": task, "model": own.ensemble, "notes": result.notes}
                for name, figure in (("auroc", own.auroc), ("auprc", own.auprc), ("brier", own.brier)):
                    row |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
                rows.append(row | {"caveat": " ".join(self.tasks[task].cautions) if own is result.ensembles[0] else ""})
        return pd.DataFrame(rows)
