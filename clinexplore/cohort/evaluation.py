"""The result of evaluating a cohort. It feeds the page, the report, the terminal and the JSON, and holds no note."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_core import to_jsonable_python

from clinexplore.cohort.comparators import Comparator, Comparison, compare
from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays
from clinexplore.cohort.pooling import PoolingComparison
from clinexplore.cohort.recalibration import LEAST_PATIENTS, Recalibration, recalibrate_task
from clinexplore.cohort.slices import Groups, Slices, slice_task
from clinexplore.cohort.task_evaluation import TaskEvaluation
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.curves import OperatingPoint, nearest_step


@dataclass(frozen=True, repr=False)
class CohortEvaluation:
    files: list[EnsembleFile]  # the first is the one that is sliced and recalibrated; the others are compared with it
    sections: str
    columns: dict[str, str]  # each role's
    synthetic: bool
    rows: int
    not_scored: dict[str, int]  # by reason
    warnings: dict[str, int]  # how many notes have each code
    remarks: list[str]
    evaluation_sets: dict[Task, EvaluationSet]
    predicted: dict[Task, PredictionArrays]  # by the first ensemble
    tasks: dict[Task, TaskEvaluation]
    seen: tuple[int | None, ...] = ()  # how many rows each ensemble has learnt from; None if it cannot tell
    excluded: frozenset[int] = frozenset()  # the rows that are left out for that reason
    slices: tuple[Slices, ...] = ()
    recalibration: Recalibration | None = None
    pooling: dict[Task, PoolingComparison] = field(default_factory=dict)
    comparisons: dict[Task, list[Comparison]] = field(default_factory=dict)

    @property
    def scored(self) -> int:
        return self.rows - sum(self.not_scored.values())

    @property
    def by_patient(self) -> bool:
        return "patient" in self.columns

    def is_calibrated(self, task: Task) -> bool:
        return self.predicted[task].calibration is not None

    @property
    def flagged(self) -> TaskEvaluation | None:
        """The task that a threshold is for, unless another is named: the first binary one that is judged."""
        return next((own for own in self.tasks.values() if own.definition.is_binary and own.ensembles), None)

    def operating_point(self, threshold: float | None, task: Task | None = None) -> OperatingPoint | None:
        """At the nearest hundredth. With no threshold, at the base rate."""
        own = self.flagged if task is None else self.tasks[task]
        if not (own and own.base_rates and own.ensembles and own.ensembles[0].thresholds):
            return None
        return own.ensembles[0].thresholds[nearest_step(own.base_rates[1] if threshold is None else threshold)]

    def sliced(self, by: str, groups: Groups) -> Slices:
        sets = self.evaluation_sets.items()
        return Slices(by, {task: slice_task(judged, self.predicted[task], groups) for task, judged in sets})

    @property
    def comparable(self) -> list[Task]:
        """The tasks that one number can rank: the binary ones."""
        return [task for task, own in self.tasks.items() if own.definition.is_binary]

    def compared(self, comparators: Sequence[Comparator]) -> "CohortEvaluation":
        if comparators and not self.comparable:
            return replace(self, remarks=[*self.remarks, "No comparator was judged: that takes a binary outcome."])
        comparisons = {
            task: [compare(self.evaluation_sets[task], self.predicted[task], own) for own in comparators]
            for task in (self.comparable if comparators else ())
        }
        return replace(self, comparisons=comparisons)

    def recalibrated(self) -> "CohortEvaluation":
        fits, not_fitted = {}, {}
        whose = "synthetic notes with made-up outcomes" if self.synthetic else "notes of a local cohort"
        for task, judged in self.evaluation_sets.items():
            if shortfall := judged.shortfall(LEAST_PATIENTS):
                not_fitted[task] = shortfall
            else:
                fits[task] = recalibrate_task(judged, self.predicted[task], f"{len(judged.rows):,} {whose}")
        return replace(self, recalibration=Recalibration(fits, not_fitted))

    def to_dict(self) -> dict[str, Any]:
        """What `clinexplore evaluate --json` prints, less the versions."""
        own = ("sections", "columns", "synthetic", "rows", "scored", "not_scored", "warnings", "remarks")
        fields = {"format": 1, "ensembles": [file.name for file in self.files]} | {n: getattr(self, n) for n in own}
        fields["trained_on_rows"] = next(iter(self.seen), None)
        results = {"tasks": self.tasks, "slices": self.slices, "recalibration": self.recalibration}
        fields |= {"comparisons": self.comparisons, "pooling": self.pooling}
        return to_jsonable_python(fields | results, exclude={"tasks": {task: {"definition"} for task in self.tasks}})
