"""The report's numbers, from the runs' predictions. Every row gets the same resamples of patients."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, permutations
from pathlib import Path
from statistics import mean
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.special import softmax

from clinexplore.errors import InputError
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.calibration import calibration_error, fit_calibration
from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import auroc, base_rates, brier_score, interval, resampled_auprcs, resampled_aurocs
from training.data.sources import LabelledNotes
from training.grid.grid_file import TFIDF, Grid
from training.outcomes.evaluation.baseline import tfidf_scores
from training.outcomes.evaluation.predictions import (
    NotePrediction,
    Scored,
    for_task,
    predictions_file,
    read_predictions,
)

Resampled = NDArray[np.float64]


class RowMeasures(BaseModel):
    """Means over the seeds. AUROC and AUPRC are of the raw average, as the paper's are."""

    title: str
    paper: float | None = None
    seed_aurocs: list[float]
    auroc: Interval
    auprc: Interval
    brier: float
    raw_calibration_error: float
    calibration_error: float
    chunks: float | None  # a note
    auroc_by_length: list[Interval | None]  # None where a band lacks a class


class Band(BaseModel):
    fewest_words: int
    most_words: int
    notes: int


class Difference(BaseModel):
    row: str
    minus: str
    auroc: Interval


class TaskMeasures(BaseModel):
    notes: int
    base_rates: list[float]
    bands: list[Band]
    rows: dict[str, RowMeasures]
    differences: list[Difference]  # every pair, both ways round


class Measures(BaseModel):
    format: Literal[1] = 1
    split: str
    departures: list[str]
    tasks: dict[Task, TaskMeasures]


def measure(
    grid: Grid, runs: Mapping[str, Sequence[Path]], source: LabelledNotes, split: str
) -> dict[Task, TaskMeasures]:
    found: dict[Task, dict[str, list[list[NotePrediction]]]] = {task: {} for task in source.definitions}
    for row, folders in runs.items():
        for folder in folders:
            predictions = [p for p in read_predictions(folder, split) if p.source == source.cases[0].source]
            for task in source.definitions:
                if own := for_task(predictions, task):
                    _check_same_notes(own, source, split, predictions_file(folder, split))
                    found[task].setdefault(row, []).append(own)
    return {task: _task(grid, task, rows, source, split) for task, rows in found.items() if rows}


def _check_same_notes(rows: Sequence[NotePrediction], source: LabelledNotes, split: str, path: Path) -> None:
    task = rows[0].task
    labels = source.definitions[task].labels
    wanted = [(c.id, c.patient, labels[c.label(task)], len(c.text.split())) for c in source.split(split, task)]
    if [(row.id, row.patient, row.label, row.words) for row in rows] != wanted:
        raise InputError(f"{path} is of other notes than the data holds now. Delete it, and they will be scored again.")


def _task(
    grid: Grid, task: Task, rows: Mapping[str, list[list[NotePrediction]]], source: LabelledNotes, split: str
) -> TaskMeasures:
    notes, labels = next(iter(rows.values()))[0], source.definitions[task].labels
    first, words = Scored.of(notes, labels), np.array([note.words for note in notes])
    edges = np.unique([0, *np.quantile(words, [0.25, 0.5, 0.75, 1], method="lower") + 1])
    bands = [np.flatnonzero((low <= words) & (words < high)) for low, high in pairwise(edges)]
    seeds = {row: [Scored.of(seed, labels) for seed in own] for row, own in rows.items()} | {
        TFIDF: [_tfidf(source, task, split, first)]
    }
    aurocs = {row: _mean_aurocs(own, np.arange(len(notes))) for row, own in seeds.items()}
    measured = {
        row: RowMeasures(
            title=grid.rows[row].title if row in rows else "TF-IDF, whole note",
            paper=grid.rows[row].paper.get(task) if row in rows else None,
            seed_aurocs=[round(auroc(s.labels, s.raw), 4) for s in own],
            auroc=interval(aurocs[row]),
            auprc=interval(np.mean([resampled_auprcs(s.labels, s.raw, s.patients) for s in own], axis=0)),
            brier=round(mean(brier_score(s.labels, s.probabilities) for s in own), 4),
            raw_calibration_error=round(mean(calibration_error(s.labels, s.raw) for s in own), 4),
            calibration_error=round(mean(calibration_error(s.labels, s.probabilities) for s in own), 4),
            chunks=round(mean(note.chunks for note in rows[row][0]), 2) if row in rows else None,
            auroc_by_length=[_interval_or_none(_mean_aurocs(own, band)) for band in bands],
        )
        for row, own in seeds.items()
    }
    return TaskMeasures(
        notes=len(notes),
        base_rates=base_rates(first.labels, len(labels)),
        bands=[Band(fewest_words=words[band].min(), most_words=words[band].max(), notes=len(band)) for band in bands],
        rows=measured,
        differences=[
            Difference(row=row, minus=other, auroc=interval(aurocs[row] - aurocs[other]))
            for row, other in permutations(aurocs, 2)
        ],
    )


def _mean_aurocs(seeds: Sequence[Scored], notes: NDArray[np.intp]) -> Resampled:
    patients = [seeds[0].patients[i] for i in notes]
    return np.mean([resampled_aurocs(s.labels[notes], s.raw[notes], patients) for s in seeds], axis=0)


def _interval_or_none(values: Resampled) -> Interval | None:
    return None if np.isnan(values[0]) else interval(values)


def _tfidf(source: LabelledNotes, task: Task, split: str, like: Scored) -> Scored:
    """Calibrated on validation, as the ensembles are."""
    scores = tfidf_scores(source, task)
    labels = np.array([case.label(task) for case in source.split("val", task)])
    scale, offsets = fit_calibration(labels, np.log(scores["val"]))
    return Scored(like.patients, like.labels, softmax(scale * np.log(scores[split]) + offsets, axis=1), scores[split])
