"""Each note's prediction, made by the product's own ensemble. The files hold ids, and nothing of the text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from pydantic import BaseModel, ValidationError
from tqdm import tqdm

from clinexplore.errors import InputError
from clinexplore.files import write_whole
from clinexplore.outcomes.aggregation import calibrate
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import Calibration
from clinexplore.outcomes.prediction import TaskPrediction
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.metrics import Labels, Scores
from training.data.cases import Case
from training.loop import each_once

_NOTES_AT_ONCE = 256


class NotePrediction(BaseModel):
    source: str
    id: str
    patient: str
    task: Task
    label: str
    words: int
    chunks: int  # the most that a member read
    probabilities: list[float]
    raw_probabilities: list[float]
    members: dict[str, list[float]]

    def calibrated(self, calibration: Calibration) -> "NotePrediction":
        logits = calibrate(torch.tensor(self.raw_probabilities, dtype=torch.float64).log(), calibration)
        return self.model_copy(update={"probabilities": logits.softmax(0).tolist()})


@dataclass(frozen=True)
class Scored:
    """One task's predictions, as arrays."""

    patients: list[str]
    labels: Labels
    probabilities: Scores
    raw: Scores

    @classmethod
    def of(cls, rows: Sequence[NotePrediction], labels: Sequence[str]) -> "Scored":
        return cls(
            patients=[row.patient for row in rows],
            labels=np.array([labels.index(row.label) for row in rows]),
            probabilities=np.array([row.probabilities for row in rows]),
            raw=np.array([row.raw_probabilities for row in rows]),
        )


def for_task(rows: Iterable[NotePrediction], task: Task) -> list[NotePrediction]:
    return [row for row in rows if row.task == task]


def score_cases(accelerator: Accelerator, ensemble: Ensemble, cases: Sequence[Case]) -> list[NotePrediction]:
    """A row for each case and each task that it has a label for, in the cases' order, in every process."""

    def labelled(case: Case) -> list[Task]:
        return [task for task in ensemble.tasks if task in case.targets]

    def score(own: Sequence[Case]) -> list[list[NotePrediction]]:
        found: dict[int, list[NotePrediction]] = {}
        hidden = not accelerator.is_main_process
        with tqdm(desc="Scoring", total=len(own), unit="note", mininterval=10, leave=False, disable=hidden) as progress:
            for tasks, group in groupby(sorted(own, key=labelled), labelled):
                alike = list(group)
                for at in range(0, len(alike), _NOTES_AT_ONCE):
                    part = alike[at : at + _NOTES_AT_ONCE]
                    for case, results in zip(part, ensemble.predict_texts([c.text for c in part], tasks), strict=True):
                        found[id(case)] = [_row(case, result) for result in results.values()]
                    progress.update(len(part))
        return [found[id(case)] for case in own]

    return [row for rows in each_once(accelerator, cases, score) for row in rows]


def _row(case: Case, result: TaskPrediction) -> NotePrediction:
    return NotePrediction(
        source=case.source,
        id=case.id,
        patient=case.patient,
        task=result.task,
        label=result.labels[case.label(result.task)],
        words=len(case.text.split()),
        chunks=max(len(member.chunks) for member in result.members),
        probabilities=list(result.probabilities),
        raw_probabilities=list(result.raw_probabilities),
        members={member.name: list(member.probabilities) for member in result.members},
    )


def predictions_file(run: Path, split: str) -> Path:
    return run / f"predictions-{split}.jsonl"


def write_predictions(run: Path, split: str, rows: Iterable[NotePrediction]) -> None:
    write_whole(predictions_file(run, split), "".join(row.model_dump_json() + "\n" for row in rows))


def read_predictions(run: Path, split: str) -> list[NotePrediction]:
    path = predictions_file(run, split)
    try:
        return [NotePrediction.model_validate_json(line) for line in path.read_bytes().splitlines()]
    except ValidationError:
        raise InputError(f"{path} is damaged. Delete it, and the split will be scored again.") from None
