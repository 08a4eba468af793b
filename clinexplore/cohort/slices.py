"""Results within groups of rows: those that share a column's value, or a band of its numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays
from clinexplore.cohort.task_evaluation import LEAST_PATIENTS
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import Labels, base_rates, interval, resampled_aurocs

Groups = dict[str, list[int]]  # each one's rows

_MOST_VALUES = 12
_BANDS = 4
_LONGEST_NAME = 80
_NUMBER = re.compile(r"[-+]?(?:\d{1,15}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d\d?)?", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3}){1,4}(?:\.\d*)?", re.ASCII)


@dataclass(frozen=True)
class Slice:
    name: str
    notes: int
    counts: list[int]
    base_rates: list[float]
    mean_prediction: list[float]
    auroc: Interval | None
    not_judged: str | None  # why there is no AUROC


@dataclass(frozen=True)
class Slices:
    by: str
    tasks: dict[Task, list[Slice]]


def group_rows(cells: Sequence[str], patients: Labels) -> Groups:
    """Every row is in one group. A value that few patients share is not named, as it may be an id or free text."""
    values: Groups = defaultdict(list)
    for row, cell in enumerate(cells):
        values[" ".join(cell.split()).casefold()].append(row)
    empty, groups, rest = values.pop("", []), {}, []
    numbers = read_numbers(values)
    if len(numbers) > _MOST_VALUES:
        groups = _bands({row: number for value, number in numbers.items() for row in values.pop(value)})
    commonest = set(sorted(values, key=lambda value: -len(values[value]))[:_MOST_VALUES])
    for value, rows in sorted(values.items(), key=lambda item: (numbers.get(item[0], np.inf), item[0])):
        is_name = len(value) <= _LONGEST_NAME and value.isprintable()
        if is_name and value in commonest and len(set(patients[rows])) >= LEAST_PATIENTS:
            groups.setdefault(" ".join(cells[rows[0]].split()), []).extend(rows)
        else:
            rest += rows
    for name, rows in (("(rarer values)", rest), ("(empty)", empty)):
        if rows:
            groups.setdefault(name, []).extend(rows)
    return groups


def group_by_length(texts: Iterable[str]) -> Groups:
    bands = _bands({row: len(text.split()) for row, text in enumerate(texts)})
    return {f"{band} {'word' if band == '1' else 'words'}": rows for band, rows in bands.items()}


def slice_task(judged: EvaluationSet, predicted: PredictionArrays, groups: Groups) -> list[Slice]:
    slices = []
    for name, rows in groups.items():
        own = judged.subset(np.isin(judged.rows, rows))
        if len(own.rows):
            scores, shortfall = predicted.probabilities[own.rows], own.shortfall(LEAST_PATIENTS)
            area = None if shortfall else interval(resampled_aurocs(own.labels, scores, own.patients))
            rates, means = base_rates(own.labels, scores.shape[1]), scores.mean(0).round(4).tolist()
            slices.append(Slice(name, len(own.rows), own.counts, rates, means, area, shortfall))
    return slices


def read_numbers(values: Iterable[str]) -> dict[str, float]:
    """Commas part thousands only if all of them can. Otherwise they are decimal commas."""
    found = [value for value in values if _NUMBER.fullmatch(value) or _THOUSANDS.fullmatch(value)]
    if all(_THOUSANDS.fullmatch(value) for value in found if "," in value):
        return {value: float(value.replace(",", "")) for value in found}
    return {value: float(value.replace(",", ".")) for value in found if _NUMBER.fullmatch(value)}


def _bands(numbers: dict[int, float]) -> Groups:
    """Quarters, as nearly as ties allow."""
    rows, values = np.array(list(numbers)), np.array(list(numbers.values()), dtype=float)
    band = np.quantile(values, np.arange(1, _BANDS) / _BANDS, method="lower").searchsorted(values)
    groups: Groups = {}
    for own in (band == number for number in np.unique(band)):
        ends = dict.fromkeys(f"{end:.10g}" for end in (values[own].min(), values[own].max()))
        groups.setdefault(" to ".join(ends), []).extend(rows[own].tolist())
    return groups
