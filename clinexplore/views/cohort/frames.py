"""A cohort's scores and figures as pandas frames. Neither holds a note."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinexplore.cohort.comparators import Comparison
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.export import Tasks, probability_columns
from clinexplore.cohort.scoring import ScoredRow
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.intervals import Interval
from clinexplore.views.cohort import comparisons, plain_text


class _Figure(NamedTuple):
    metric: str
    interval: Interval | None
    versus: str | None = None


def scores_frame(rows: Sequence[ScoredRow], tasks: Tasks) -> pd.DataFrame:
    """The columns that `score` writes for these tasks, then each member's raw result."""
    predicted = {task.name for task in tasks}
    ensemble, members = {}, {}
    for column, (task, label) in probability_columns(tasks).items():
        if task in predicted:
            scores = [row.tasks.get(task) for row in rows]
            ensemble[column] = [own.probabilities[label] if own else np.nan for own in scores]
            for name in next((own.members for own in scores if own), ()):
                members[f"{column}[{name}]"] = [own.members[name][label] if own else np.nan for own in scores]
    words = {
        "warnings": [" ".join(row.warnings) for row in rows],
        "calibrated": [" ".join(task for task, own in row.tasks.items() if own.calibrated) for row in rows],
    }
    first = {"id": [row.id for row in rows], "status": [row.status for row in rows]}
    return pd.DataFrame(first | ensemble | words | members)


def figures_frame(evaluation: CohortEvaluation) -> pd.DataFrame:
    """A row for each figure."""
    rows = [
        (task, model, figure.metric, figure.versus, *figure.interval.model_dump().values(), notes)
        for task in evaluation.tasks
        for model, notes, figures in _models(evaluation, task)
        for figure in figures
        if figure.interval
    ]
    return pd.DataFrame(rows, columns=["task", "model", "metric", "versus", "value", "low", "high", "notes"])


def cautions(evaluation: CohortEvaluation) -> Iterator[str]:
    """What the page says beside the figures, which a frame has no place for."""
    yield from [plain_text.SYNTHETIC] * evaluation.synthetic
    yield from list(plain_text.account(evaluation))[1:]
    yield from evaluation.remarks
    yield from (f"{title}. {words}" for title, words in plain_text.warnings(evaluation))
    for task, result in evaluation.tasks.items():
        said = [f"{name}: {fact}" for name, fact in plain_text.facts(result, False) if name == "Left out"]
        said += filter(None, [plain_text.caution(result)])
        said += (" ".join(comparisons.comparison_lines(own)) for own in evaluation.comparisons.get(task, ()))
        yield from (f"{task}: {words}" for words in said)


def _models(evaluation: CohortEvaluation, task: Task) -> Iterator[tuple[str, int, list[_Figure]]]:
    """Each model's name, the number of notes that it is judged on, and its figures."""
    result, first = evaluation.tasks[task], evaluation.predicted[task].ensemble
    for own in result.ensembles:
        figures = [_Figure(name, getattr(own, name)) for name in ("auroc", "auprc", "brier")]
        yield own.ensemble, result.notes, [*figures, _Figure("difference", own.difference, first)]
        ways = evaluation.pooling[task].ways if own.ensemble == first and task in evaluation.pooling else {}
        for pattern, parts in (("{}[{}]", own.members), ("{}, {}", ways)):
            for name, part in parts.items():
                figures = [_Figure("auroc", part.auroc), _Figure("difference", part.difference, own.ensemble)]
                yield pattern.format(own.ensemble, name), result.notes, figures
    for compared in evaluation.comparisons.get(task, ()):
        yield compared.comparator, compared.notes, [_Figure("auroc", compared.auroc)]
        yield first, compared.notes, _beside(compared)


def _beside(own: Comparison) -> list[_Figure]:
    gain = own.added.gain if own.added else None
    return [_Figure("difference", own.difference, own.comparator), _Figure("gain", gain, own.comparator)]
