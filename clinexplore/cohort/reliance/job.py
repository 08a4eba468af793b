"""Explain a sample of a cohort's notes, and of its errors, in an order that leaves a random sample at any stop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, takewhile, zip_longest

import numpy as np

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.evaluation_set import number_patients
from clinexplore.cohort.reliance.explained import ExplainedNote
from clinexplore.cohort.reliance.result import ALL, FALSE_NEGATIVES, FALSE_POSITIVES, Group, Reliance
from clinexplore.notes.note import Note, read_note
from clinexplore.outcomes.explanation import Explanation, Target
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.outcomes.work import Work, showing


@dataclass(frozen=True, repr=False)
class RelianceJob:
    cohort: Cohort
    evaluation: CohortEvaluation
    rows: list[int]  # those that have a prediction
    task: TaskDefinition
    label: int
    size: int  # the most notes of each group
    threshold: float | None = None  # None is the base rate
    explained: dict[int, ExplainedNote] = field(default_factory=dict)  # by row, so far

    @cached_property
    def samples(self) -> dict[str, list[int]]:
        """Each group's rows in one random order, so that groups share notes, and a larger sample holds a smaller."""
        place = np.random.default_rng(0).permutation(self.cohort.table.count)
        return {name: sorted(rows, key=place.__getitem__) for name, rows in ({ALL: self.rows} | self._errors()).items()}

    @cached_property
    def wanted(self) -> list[int]:
        """The groups take turns."""
        turns = zip_longest(*(rows[: self.size] for rows in self.samples.values()))
        return [row for row in dict.fromkeys(chain.from_iterable(turns)) if row is not None]

    @property
    def done(self) -> int:
        return sum(row in self.explained for row in self.wanted)

    def work(self, explain: Callable[[Note, Target], Work[Explanation]]) -> Work[None]:
        """Carries on from what `explained` holds. The steps count notes."""
        target, missing = Target(self.task.name, self.label), [row for row in self.wanted if row not in self.explained]
        for done, row in enumerate(missing, len(self.wanted) - len(missing)):
            steps = explain(read_note(self.cohort.notes[row].text, self.evaluation.sections), target)
            self.explained[row] = yield from self._kept(steps, done)

    def _kept(self, steps: Work[Explanation], done: int) -> Work[ExplainedNote]:
        yield done, len(self.wanted)
        return ExplainedNote.of((yield from showing(steps, lambda _: (done, len(self.wanted)))))

    def result(self) -> Reliance:
        """From the notes that are done."""
        evaluation, explained, patients = self.evaluation, dict(self.explained), self.cohort.observed.patients
        if not evaluation.by_patient:  # a note that is repeated is still one patient's
            patients = number_patients([note.text for note in self.cohort.notes])
        groups = {}
        for name, rows in self.samples.items():
            sample = {row: explained[row] for row in takewhile(explained.__contains__, rows[: self.size])}
            groups[name] = Group.of(len(rows), sample, patients)
        return Reliance(
            ensemble=evaluation.files[0].name or "",
            task=self.task,
            label=self.label,
            unit=next((note.unit for note in explained.values()), None),
            threshold=self._threshold,
            calibrated=self._is_judged and evaluation.is_calibrated(self.task.name),
            by_patient=evaluation.by_patient,
            groups=groups,
        )

    @property
    def _is_judged(self) -> bool:
        return self.task.name in self.evaluation.tasks and bool(self.evaluation.tasks[self.task.name].ensembles)

    @property
    def _threshold(self) -> float | None:
        point = self.evaluation.operating_point(self.threshold, self.task.name) if self._is_judged else None
        return point.threshold if point else None

    def _errors(self) -> dict[str, list[int]]:
        """Of several classes, a note is flagged for the likeliest."""
        if not self._is_judged:
            return {}
        judged, threshold = self.evaluation.evaluation_sets[self.task.name], self._threshold
        scores = self.evaluation.predicted[self.task.name].probabilities[judged.rows]
        flagged = scores.argmax(1) == self.label if threshold is None else scores[:, self.label] >= threshold
        happened = judged.labels == self.label
        return {
            FALSE_POSITIVES: judged.rows[flagged & ~happened].tolist(),
            FALSE_NEGATIVES: judged.rows[~flagged & happened].tolist(),
        }
