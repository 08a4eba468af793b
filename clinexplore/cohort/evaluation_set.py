"""A cohort's outcomes and predictions as arrays, and the rows on which a task can be judged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinexplore.outcomes.ensemble_file import Calibration
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, Task, TaskDefinition
from clinexplore.stats.metrics import Labels, Scores

UNKNOWN = -1
Mask = NDArray[np.bool_]


@dataclass(frozen=True, repr=False)
class ObservedOutcomes:
    """What a table says of each row."""

    labels: dict[Task, Labels]  # for the tasks that have a column; UNKNOWN where a cell gives none
    patients: Labels
    definitions: dict[Task, TaskDefinition] = field(default_factory=BUILT_IN.copy)


@dataclass(frozen=True, repr=False)
class PredictionArrays:
    """One ensemble's predictions of one task, with NaN in the rows that it did not score."""

    ensemble: str
    setup: dict[str, Any]  # what a calibration of it would depend on, as fields of `Calibration`
    calibration: Calibration | None
    probabilities: Scores
    raw: Scores
    first_window: Scores  # raw
    members: dict[str, Scores]  # raw
    pooled: dict[str, Scores] = field(default_factory=dict)  # raw, by each other way to combine the chunks
    long_notes: Sequence[int] = ()  # the rows that have several chunks

    @property
    def scored(self) -> Mask:
        return ~np.isnan(self.probabilities[:, 0])


@dataclass(frozen=True, repr=False)
class EvaluationSet:
    """Rows that have both an outcome and every ensemble's prediction."""

    definition: TaskDefinition
    rows: Labels  # positions in the table
    labels: Labels
    patients: Labels

    @property
    def task(self) -> Task:
        return self.definition.name

    @property
    def counts(self) -> list[int]:
        return np.bincount(self.labels, minlength=len(self.definition.labels)).tolist()

    def subset(self, chosen: Mask) -> "EvaluationSet":
        return EvaluationSet(self.definition, self.rows[chosen], self.labels[chosen], self.patients[chosen])

    def shortfall(self, least: int) -> str | None:
        """What is lacking, unless each class has at least this many patients."""
        classes = self.definition.happened
        patients = [len(np.unique(self.patients[self.labels == k])) for k in range(len(classes))]
        if (fewest := min(patients)) >= least:
            return None
        happened = classes[len(classes) - 1 - patients[::-1].index(fewest)]
        who = {0: "no patient", 1: "only 1 patient"}.get(fewest, f"only {fewest} patients")
        return f"{who} {happened}, and it takes {least}"


def number_patients(names: Sequence[str]) -> Labels:
    """A row that names no patient is taken to be of a patient of its own."""
    known = {name: number for number, name in enumerate(sorted({name.strip() for name in names} - {""}))}
    return np.array([known.get(name.strip(), len(known) + row) for row, name in enumerate(names)], dtype=np.int64)


def select_rows(
    task: Task, observed: ObservedOutcomes, predicted: Sequence[PredictionArrays], seen: Mask | None = None
) -> tuple[EvaluationSet, dict[str, int]]:
    """The rows to judge a task on, and how many were left out for each reason. Those that are `seen` are left out."""
    definition, labels, died = observed.definitions[task], observed.labels[task], observed.labels.get(MORTALITY)
    reasons = {"not scored": ~np.all([own.scored for own in predicted], axis=0)}
    if definition.given_survival and died is not None:
        reasons |= {"died": died == 1, "not known to have survived": died == UNKNOWN}
    reasons["without an outcome"] = labels == UNKNOWN
    if seen is not None:
        reasons["seen in training"] = seen
    kept, left_out = np.ones(len(labels), dtype=bool), {}
    for reason, applies in reasons.items():
        if (kept & applies).any():
            left_out[reason] = int((kept & applies).sum())
        kept &= ~applies
    return EvaluationSet(definition, np.arange(len(labels)), labels, observed.patients).subset(kept), left_out
