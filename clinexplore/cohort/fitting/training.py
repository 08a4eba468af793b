"""From a cohort to a trained ensemble, with the out-of-fold figures that say what it is worth."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import numpy as np

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays
from clinexplore.cohort.fitting.cross_validation import TRAINING_SETS, Linear, Model, Regressions, out_of_fold
from clinexplore.cohort.fitting.encoding import EncodedRow, Encoders
from clinexplore.cohort.fitting.result import CurvePoint, TaskTraining, Trained
from clinexplore.cohort.fitting.targets import training_sets
from clinexplore.cohort.fitting.words import give_aways, tfidf
from clinexplore.cohort.job import Progress, commonest_reasons
from clinexplore.cohort.recalibration import FOLDS, folds
from clinexplore.cohort.scoring import OK
from clinexplore.cohort.task_evaluation import TaskEvaluation, evaluate_task
from clinexplore.limits import Limits
from clinexplore.outcomes.description import OutcomeResult
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import Calibration, EnsembleFile, Head, TaskEntry
from clinexplore.outcomes.members.heads import with_heads
from clinexplore.outcomes.seen import note_hash, read_seen
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.guards import doubts
from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import Scores, base_rates, interval, resampled_aurocs

TFIDF, MEASUREMENTS_ALONE = "TF-IDF", "Measurements alone"
_TFIDF_C = (10.0,)
_OUT_OF_FOLD = (
    f"Every figure is out of fold: each of {FOLDS} groups of patients was scored by a model that was fitted, tuned and "
    "calibrated on the others. The saved model is fitted on them all."
)
_LIMITS = (
    "It was trained and tested on one cohort, and may not fit another place or time.",
    "Only the heads were trained. The encoders under them are as they were.",
)


@dataclass(frozen=True, repr=False)
class _Fit:
    judged: EvaluationSet
    left_out: dict[str, int]
    model: Model
    predicted: list[PredictionArrays]  # out of fold: the model's, then the baselines'
    training: TaskTraining


@dataclass(frozen=True, repr=False)
class TrainingJob:
    cohort: Cohort
    tasks: list[Task]
    sections: str
    encoders: Encoders
    name: str
    encoded: list[EncodedRow] = field(default_factory=list)  # the rows so far
    _fits: dict[Task, _Fit] = field(default_factory=dict)

    def encode(self, lock: AbstractContextManager[object] | None, limits: Limits | None) -> Iterator[Progress]:
        """Carries on from what `encoded` holds, which an earlier job may still be adding the same rows to."""
        notes, before, began = self.cohort.notes, len(self.encoded), time.monotonic()
        progress = Progress(done := before, len(notes))
        for step in self.encoders.encode(notes[before:], self.sections, lock, limits):
            self.encoded[done : done + len(step)] = step
            done += len(step)
            if step:
                progress = Progress(
                    done, len(notes), (time.monotonic() - began) / (done - before) * (len(notes) - done)
                )
            yield progress

    def fit(self) -> Iterator[Progress]:
        """Of a job that has every row. Its progress counts regressions."""
        sets = training_sets(self.cohort, self.tasks, [row.status == OK for row in self.encoded])
        done, steps = 0, len(sets) * (len(self.encoders.members) + 1) * len(TRAINING_SETS)
        for task, (judged, left_out) in sets.items():
            fold, rows = folds(judged), [self.encoded[row].vectors for row in judged.rows]
            members = [Regressions(np.stack(own), judged.labels, fold) for own in zip(*rows, strict=True)]
            words = Regressions(tfidf(self._texts(judged)), judged.labels, fold, _TFIDF_C)
            for regressions in (*members, words):
                for _ in regressions.fit():
                    yield Progress(done := done + 1, steps)
            self._fits[task] = self._judge(judged, left_out, members, words)

    def _texts(self, judged: EvaluationSet) -> Iterator[str]:
        """What the members read of each note."""
        notes = self.cohort.notes
        return ("\n".join(span.of(notes[row].text) for span in self.encoded[row].read) for row in judged.rows)

    def _judge(
        self, judged: EvaluationSet, left_out: dict[str, int], members: list[Regressions], words: Regressions
    ) -> _Fit:
        labels, patients, definition = judged.labels, judged.patients, judged.definition
        compared = [(self.name, members), (TFIDF, [words])]
        if members[-1].features.any():
            compared.append((MEASUREMENTS_ALONE, members[-1:]))
        scores = [out_of_fold(own) for _, own in compared]
        shares = (1, 2, FOLDS - 1)  # how many folds each point of the learning curve is trained on
        areas = [
            resampled_aurocs(labels, own, patients)
            for own in (*(out_of_fold(members, n) for n in shares[:-1]), scores[0])
        ]
        cautions = doubts(labels, scores[0], patients)
        if own_words := give_aways(self._texts(judged), labels, (definition.name, *definition.labels)):
            cautions.append(
                f"The notes may give the outcome away: its own words ({', '.join(own_words)}) are among those that "
                "best predict it. Check that the notes were written before it was known."
            )
        curve = [CurvePoint(len(labels) * n // FOLDS, interval(own)) for n, own in zip(shares, areas, strict=True)]
        models = [Model.of(parts) for _, parts in compared]
        predicted = [
            self._predicted(name, judged, own, self._calibration(judged, model))
            for (name, _), own, model in zip(compared, scores, models, strict=True)
        ]
        training = TaskTraining(curve, interval(areas[-1] - areas[-2]), cautions)
        return _Fit(judged, left_out, models[0], predicted, training)

    def _population(self, notes: int) -> str:
        whose = "synthetic notes with made-up outcomes" if self.cohort.synthetic else "notes of a local cohort"
        return f"{notes:,} {whose}"

    def _calibration(self, judged: EvaluationSet, model: Model) -> Calibration:
        return Calibration(
            population=f"{self._population(len(judged.rows))}, by cross-validation",
            base_rates=base_rates(judged.labels, len(model.offsets)),
            scale=model.scale,
            offsets=model.offsets,
        )

    def _predicted(
        self, name: str, judged: EvaluationSet, scores: Scores, calibration: Calibration
    ) -> PredictionArrays:
        filled = np.full((self.cohort.table.count, scores.shape[1]), np.nan)
        filled[judged.rows] = scores
        return PredictionArrays(name, {}, calibration, filled, filled, filled, {})

    def result(self) -> Trained:
        """Of a job that has been fitted."""
        source, fits = self.encoders.source, self._fits
        rows = sorted({row for fit in fits.values() for row in fit.judged.rows})
        results = {task: evaluate_task(fit.judged, fit.left_out, fit.predicted) for task, fit in fits.items()}
        hashes, remarks = [note_hash(self.cohort.notes[row].text) for row in rows], [*self.cohort.remarks, _OUT_OF_FOLD]
        # Heads that are replaced leave no trace of their notes, but an encoder that was tuned on them does.
        inherited = (read_seen(source) or ()) if any(entry.heads is None for entry in source.members) else ()
        if known := sum(own in inherited for own in hashes):
            caution = f"{source.name} was itself trained on {known:,} of these notes, so the figures may be too good."
            for fit in fits.values():
                fit.training.cautions.append(caution)
        ensemble = self._ensemble(fits, [self._result(own) for own in results.values()], len(rows))
        evaluation = CohortEvaluation(
            files=[ensemble.file],
            sections=self.sections,
            columns=self.cohort.roles(),
            synthetic=self.cohort.synthetic,
            rows=self.cohort.table.count,
            not_scored=commonest_reasons(row.status for row in self.encoded if row.status != OK),
            warnings=dict(Counter(code for row in self.encoded for code in sorted(row.warnings))),
            remarks=remarks,
            evaluation_sets={task: fit.judged for task, fit in fits.items()},
            predicted={task: fit.predicted[0] for task, fit in fits.items()},
            tasks=results,
        )
        return Trained(
            ensemble, evaluation, {t: fit.training for t, fit in fits.items()}, frozenset([*hashes, *inherited])
        )

    def _ensemble(self, fits: dict[Task, _Fit], results: list[OutcomeResult], notes: int) -> Ensemble:
        source, entries = self.encoders.source, []
        for at, entry in enumerate(self.encoders.entries):
            heads = {task: _head(fit.model.heads[at]) for task, fit in fits.items()}
            changes = {"heads": heads, "tasks": list(heads), "trained_on": self._population(notes)}
            entries.append(entry.model_copy(update=changes))
        tasks = {
            task: TaskEntry(
                labels=list(fit.judged.definition.labels),
                population=self._population(len(fit.judged.rows)),
                caveat=" ".join(fit.training.cautions) or None,
            )
            for task, fit in fits.items()
        }
        file = EnsembleFile(
            format=2,
            name=self.name,
            description=f"Linear heads on the frozen vectors of {source.name}.",
            limits=_LIMITS,
            results=results,
            chunk_weights=source.chunk_weights,
            members=entries,
            tasks=tasks,
        )
        pairs = zip(self.encoders.members, entries, strict=True)
        ensemble = Ensemble(file, [with_heads(member, entry, file.definitions) for member, entry in pairs])
        for task, fit in fits.items():
            setup = ensemble.calibration_setup(task, self.sections)
            calibration = self._calibration(fit.judged, fit.model).model_copy(update=setup)
            ensemble.file.tasks[task] = tasks[task].model_copy(update={"calibration": calibration})
        return ensemble

    def _result(self, result: TaskEvaluation) -> OutcomeResult:
        own, words = result.ensembles[:2]
        assert words.difference and result.base_rates
        return OutcomeResult(
            source="Synthetic cohort" if self.cohort.synthetic else "Local cohort",
            split="out-of-fold",
            task=result.task,
            notes=result.notes,
            base_rates=result.base_rates,
            auroc=own.auroc,
            tfidf_auroc=words.auroc,
            gain=Interval(value=-words.difference.value, low=-words.difference.high, high=-words.difference.low),
        )


def _head(linear: Linear) -> Head:
    """To six figures, which keeps the file small."""
    rounded = np.vectorize(lambda value: float(f"{value:.6g}"), otypes=[float])
    return Head(weight=rounded(linear.weight).tolist(), bias=rounded(linear.bias).tolist())
