"""A cohort and the ensembles that score it. They advance together, so that a stop leaves rows to compare them on."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from tqdm import tqdm

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.comparators import Comparator, ComparatorChoice, bedside_comparators, column_comparator
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.evaluation_set import Mask, PredictionArrays, select_rows
from clinexplore.cohort.pooling import compare_pooling
from clinexplore.cohort.ranking import Ranking
from clinexplore.cohort.scoring import ScoredRow, score_rows
from clinexplore.cohort.task_evaluation import evaluate_task
from clinexplore.limits import Limits
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.outcomes.prediction import Probabilities
from clinexplore.outcomes.seen import note_hash, read_seen
from clinexplore.outcomes.tasks import Task, users_own
from clinexplore.stats.metrics import Scores

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble

STOPPED = "Scoring was stopped early."
_MOST_REASONS = 5


class Progress(NamedTuple):
    done: int  # rows that every ensemble has been through
    rows: int
    seconds_left: float | None = None


def commonest_reasons(refusals: Iterable[str]) -> dict[str, int]:
    reasons = Counter(refusals)
    commonest = dict(reasons.most_common(_MOST_REASONS))
    others = reasons.total() - sum(commonest.values())
    return commonest | ({"Other reasons, which each row's status gives.": others} if others else {})


@dataclass(frozen=True, repr=False)
class ScoringJob:
    cohort: Cohort
    sections: str
    ensembles: Sequence["Ensemble"]  # the others are compared with the first
    scored: Sequence[list[ScoredRow]]  # each one's rows so far

    @property
    def progress(self) -> Progress:
        return Progress(min(map(len, self.scored)), self.cohort.table.count)

    @property
    def predicted_rows(self) -> list[int]:
        """Those that the first ensemble has a prediction for."""
        return [row for row, own in enumerate(self.scored[0]) if own.ok]

    def score(
        self,
        lock: AbstractContextManager[object] | None,
        limits: Limits | None,
        scorer: Callable[..., Iterator[list[ScoredRow]]] = score_rows,
    ) -> Iterator[Progress]:
        """Carries on from what `scored` holds, which an earlier job may still be adding the same rows to."""
        notes, reached = self.cohort.notes, list(map(len, self.scored))
        steps = [scorer(e, notes, self.sections, lock, limits, reached[i]) for i, e in enumerate(self.ensembles)]
        began, before, progress = time.monotonic(), sum(reached), self.progress
        while (start := min(reached)) < len(notes):
            behind = reached.index(start)
            step = next(steps[behind])
            reached[behind] += len(step)
            self.scored[behind][start : reached[behind]] = step
            done, left = sum(reached) - before, len(notes) * len(reached) - sum(reached)
            if step:
                progress = Progress(min(reached), len(notes), (time.monotonic() - began) / done * left)
            yield progress

    def score_all(self) -> None:
        """With a progress bar, if there is a terminal."""
        with tqdm(desc="Scoring", total=self.cohort.table.count, unit="note", leave=False, disable=None) as bar:
            for progress in self.score(None, None):
                bar.update(progress.done - bar.n)

    def as_it_stands(self) -> "ScoringJob":
        """With a row for each of the table's, under the ids of its present columns. Later scoring does not reach it."""
        notes, scored = self.cohort.notes, []
        for own in self.scored:
            done = [replace(row, id=note.id) for row, note in zip(own, notes, strict=False)]
            scored.append(done + [ScoredRow(note.id, STOPPED, len(note.text)) for note in notes[len(done) :]])
        return replace(self, scored=scored)

    def evaluate(self, exclude_seen: bool = False) -> CohortEvaluation:
        """Of a job that has every row. `exclude_seen` leaves out those that any of the ensembles has learnt from."""
        files, observed, remarks = self._files(), self.cohort.observed, list(self.cohort.remarks)
        remarks += [f"{file.name}: {remark}" for file in files for remark in file.sections_remarks(self.sections)]
        seen, excluded = [self._seen(file) for file in files], np.zeros(self.cohort.table.count, dtype=bool)
        for file, rows in zip(files, seen, strict=True) if exclude_seen else ():
            if rows is None:
                remarks.append(
                    f"{file.name} keeps no record of the notes that it has seen, so none is left out for it."
                )
            else:
                excluded |= rows
        evaluation_sets, firsts, tasks = {}, {}, {}
        for own in users_own(self.ensembles[0].definitions.values()):
            if own.name not in observed.labels:
                remarks.append(f"No column is named {own.name}, so that outcome is not judged.")
        for task in observed.labels:
            definition = observed.definitions[task]
            able = [i for i, ensemble in enumerate(self.ensembles) if ensemble.definitions.get(task) == definition]
            title = definition.in_a_sentence(definition.title)
            for i, file in enumerate(files):
                if i not in able:
                    labelled = " with the same labels" if task in self.ensembles[i].tasks else ""
                    remarks.append(f"{file.name} does not predict {title}{labelled}.")
            if 0 in able:
                predicted = [self._predicted(i, task, files[i]) for i in able]
                evaluation_sets[task], left_out = select_rows(task, observed, predicted, excluded)
                firsts[task], tasks[task] = predicted[0], evaluate_task(evaluation_sets[task], left_out, predicted)
        return CohortEvaluation(
            files=files,
            sections=self.sections,
            columns=self.cohort.roles(),
            synthetic=self.cohort.synthetic,
            rows=self.cohort.table.count,
            not_scored=self._not_scored(),
            warnings=dict(Counter(code for row in self.scored[0] for code in row.warnings)),
            remarks=remarks,
            evaluation_sets=evaluation_sets,
            predicted=firsts,
            tasks=tasks,
            seen=tuple(None if rows is None else int(rows.sum()) for rows in seen),
            excluded=frozenset(np.flatnonzero(excluded).tolist()),
            pooling={task: ways for task in tasks if (ways := compare_pooling(evaluation_sets[task], firsts[task]))},
        )

    def comparator(self, choice: ComparatorChoice) -> Comparator:
        """Of a job that has every row."""
        return self._bedside[choice.name] if choice.is_bedside else column_comparator(self.cohort, choice.name)

    @cached_property
    def _bedside(self) -> dict[str, Comparator]:
        return bedside_comparators(self.cohort, self.scored[0], self.sections)

    def ranking(self) -> Ranking:
        """Of a job that has every row, by its first ensemble."""
        texts, numbers = [note.text for note in self.cohort.notes], [note.number for note in self.cohort.notes]
        task, file = self.ensembles[0].tasks[0], self.ensembles[0].file
        predicted, has_ids = self._predicted(0, task, file), bool(self.cohort.columns.id)
        definition = self.ensembles[0].definitions[task]
        return Ranking(self.scored[0], texts, numbers, definition, predicted, self.cohort.observed, has_ids)

    def _files(self) -> list[EnsembleFile]:
        """Two runs of one recipe have the same name."""
        names = [ensemble.name for ensemble in self.ensembles]
        names = [f"{name} ({i + 1})" if name in names[:i] else name for i, name in enumerate(names)]
        return [one.file.model_copy(update={"name": name}) for one, name in zip(self.ensembles, names, strict=True)]

    def _seen(self, file: EnsembleFile) -> Mask | None:
        hashes = read_seen(file)
        return None if hashes is None else np.array([note_hash(note.text) in hashes for note in self.cohort.notes])

    def _not_scored(self) -> dict[str, int]:
        refusals = (next((row.status for row in rows if not row.ok), None) for rows in zip(*self.scored, strict=True))
        return commonest_reasons(filter(None, refusals))

    def _predicted(self, position: int, task: Task, file: EnsembleFile) -> PredictionArrays:
        ensemble, rows = self.ensembles[position], self.scored[position]
        scores, ok = [row.tasks[task] for row in rows if row.ok], np.array([row.ok for row in rows])
        classes = len(ensemble.definitions[task].labels)

        def array(values: list[Probabilities]) -> Scores:
            filled = np.full((len(rows), classes), np.nan)
            filled[ok] = np.reshape(values, (-1, classes))
            return filled

        members = [member.name for member in ensemble.members.values() if task in member.tasks]
        return PredictionArrays(
            ensemble=file.name or "",
            setup=ensemble.calibration_setup(task, self.sections),
            calibration=file.tasks[task].calibration if scores and scores[0].calibrated else None,
            probabilities=array([score.probabilities for score in scores]),
            raw=array([score.raw_probabilities for score in scores]),
            first_window=array([score.first_window for score in scores]),
            members={name: array([score.members[name] for score in scores]) for name in members},
            pooled={
                way: array([score.pooled[way] for score in scores]) for way in (scores[0].pooled if scores else ())
            },
            long_notes=[i for i, row in enumerate(rows) if row.ok and row.tasks[task].has_several_chunks],
        )
