"""Does the text add anything to a score that is at hand: a numeric column, or a bedside score read from the notes?"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays
from clinexplore.cohort.recalibration import LEAST_PATIENTS as LEAST_TO_FIT
from clinexplore.cohort.recalibration import folds
from clinexplore.cohort.scoring import ScoredRow
from clinexplore.cohort.slices import read_numbers
from clinexplore.cohort.task_evaluation import LEAST_PATIENTS
from clinexplore.errors import InputError, quoted
from clinexplore.notes.bedside import NEWS2, QSOFA, SHOCK_INDEX
from clinexplore.notes.note import read_note
from clinexplore.stats.calibration import logits_of
from clinexplore.stats.curves import THRESHOLDS, operating_point
from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import Labels, Scores, Values, auroc, aurocs, interval, resampled
from clinexplore.tables.columns import find_column
from clinexplore.tables.labels import is_unknown

_NO_VALUE, _NO_NUMBER = "without a value", "whose value is not a number"


class ComparatorChoice(NamedTuple):
    name: str  # of a column, or of a bedside score
    is_bedside: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} from the notes" if self.is_bedside else self.name


BEDSIDE = tuple(ComparatorChoice(name, is_bedside=True) for name in (NEWS2, QSOFA, SHOCK_INDEX))


@dataclass(frozen=True, repr=False)
class Comparator:
    name: str
    values: Sequence[float | str]  # for each of the table's rows, a number or why it has none
    incomplete: Sequence[int] = ()  # the rows where a missing input counted as normal


@dataclass(frozen=True)
class AddedValue:
    """Logistic regressions on the comparator, on the ensemble's log-odds and on both, judged on held-out patients."""

    aurocs: dict[str, Interval]  # of "comparator", "ensemble" and "both"
    gain: Interval  # both, less the comparator
    net_benefits: dict[str, list[float]]  # the same three, and "everyone", at each of THRESHOLDS


@dataclass(frozen=True)
class Comparison:
    """The ensemble and the comparator are judged on the same rows: those that have the comparator's value."""

    comparator: str
    notes: int
    counts: list[int]
    left_out: dict[str, int] = field(default_factory=dict)  # of the task's rows, by reason
    incomplete: int = 0
    not_judged: str | None = None  # why there is no AUROC, or else no `added`
    reversed: bool = False  # its lower values go with the event, so it is read that way round
    auroc: Interval | None = None
    ensemble_auroc: Interval | None = None
    difference: Interval | None = None  # the ensemble's, less the comparator's
    added: AddedValue | None = None


def comparator_choices(cohort: Cohort) -> list[ComparatorChoice]:
    """The columns most of whose filled cells are numbers, and the bedside scores."""
    columns = (name for name in _other_columns(cohort) if _is_numeric(_values(cohort, name)))
    return [*map(ComparatorChoice, columns), *BEDSIDE]


def pick_comparators(cohort: Cohort, columns: Sequence[str], bedside: bool) -> list[ComparatorChoice]:
    """From names as typed. A bad one is refused here, before the scoring."""
    picked = dict.fromkeys(find_column(cohort.table, "id", name) or name for name in columns)
    for column in picked:
        column_comparator(cohort, column)
    return [*map(ComparatorChoice, picked), *(BEDSIDE if bedside else ())]


def column_comparator(cohort: Cohort, column: str) -> Comparator:
    if column not in _other_columns(cohort):
        raise InputError("A comparator must be a column other than those of the notes, the ids and the outcomes.")
    title = cohort.title(column)
    if not _is_numeric(values := _values(cohort, column)):
        raise InputError(f"The comparator {quoted(title)} must hold numbers, but most of its values are not numbers.")
    return Comparator(title, values)


def _other_columns(cohort: Cohort) -> list[str]:
    outcomes = (cohort.columns.died, cohort.columns.stay, *cohort.own_tasks)
    return [name for name in cohort.sliceable() if name not in outcomes]


def _values(cohort: Cohort, column: str) -> list[float | str]:
    cells = [cell.strip() for cell in cohort.table.frame[column]]
    numbers = read_numbers(set(cells))
    return [numbers.get(cell, _NO_VALUE if is_unknown(cell) else _NO_NUMBER) for cell in cells]


def _is_numeric(values: Sequence[float | str]) -> bool:
    return sum(isinstance(value, float) for value in values) > values.count(_NO_NUMBER)


def bedside_comparators(cohort: Cohort, scored: Sequence[ScoredRow], sections: str) -> dict[str, Comparator]:
    """Read from the same sections as the ensemble read."""
    values: dict[str, list[float | str]] = {own.name: ["not scored"] * len(scored) for own in BEDSIDE}
    incomplete: dict[str, list[int]] = {name: [] for name in values}
    for row in (row for row, own in enumerate(scored) if own.ok):
        scores = read_note(cohort.notes[row].text, sections).bedside
        for score in scores:
            value = "with too few vital signs" if score.value is None else float(score.value)
            values[score.name][row] = "of children" if scores.of_a_child else value
            incomplete[score.name] += [row] if score.missing else []
    return {own.name: Comparator(own.title, values[own.name], incomplete[own.name]) for own in BEDSIDE}


def compare(task_rows: EvaluationSet, predicted: PredictionArrays, comparator: Comparator) -> Comparison:
    """For a binary task."""
    cells = [comparator.values[row] for row in task_rows.rows]
    judged = task_rows.subset(np.array([not isinstance(cell, str) for cell in cells], dtype=bool))
    left_out = dict(Counter(cell for cell in cells if isinstance(cell, str)))
    incomplete = int(np.isin(judged.rows, comparator.incomplete).sum())
    account = comparator.name, len(judged.rows), judged.counts, left_out, incomplete
    if shortfall := judged.shortfall(LEAST_PATIENTS):
        return Comparison(*account, not_judged=shortfall if len(judged.rows) else "no note has it")
    values = np.array([cell for cell in cells if not isinstance(cell, str)])
    is_reversed = auroc(judged.labels, _as_scores(values)) < 0.5
    log_odds = np.diff(logits_of(predicted.raw[judged.rows]))[:, 0]
    areas = _aurocs(judged, {"comparator": -values if is_reversed else values, "ensemble": log_odds})
    shortfall = judged.shortfall(LEAST_TO_FIT)
    return Comparison(
        *account,
        not_judged=shortfall,
        reversed=is_reversed,
        auroc=interval(areas["comparator"]),
        ensemble_auroc=interval(areas["ensemble"]),
        difference=interval(areas["ensemble"] - areas["comparator"]),
        added=None if shortfall else _added_value(judged, values, log_odds),
    )


def _added_value(judged: EvaluationSet, values: Values, log_odds: Values) -> AddedValue:
    inputs, fold = {"comparator": [values], "ensemble": [log_odds], "both": [values, log_odds]}, folds(judged)
    risks = {name: _held_out_risks(np.column_stack(own), judged.labels, fold) for name, own in inputs.items()}
    # Within folds: pooled, each fold's intercept would break a coarse score's ties against the outcome.
    held_out = [fold == number for number in np.unique(fold)]
    by_fold = [_aurocs(judged.subset(rows), {name: own[rows] for name, own in risks.items()}) for rows in held_out]
    areas = {name: np.mean([own[name] for own in by_fold], axis=0) for name in risks}
    benefits = {
        name: [operating_point(judged.labels, own, threshold).net_benefit for threshold in THRESHOLDS]
        for name, own in (risks | {"everyone": np.ones(len(values))}).items()
    }
    gain = interval(areas["both"] - areas["comparator"])
    return AddedValue({name: interval(area) for name, area in areas.items()}, gain, benefits)


def _held_out_risks(inputs: Scores, labels: Labels, fold: Labels) -> Values:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), LogisticRegression())
    return cross_val_predict(model, inputs, labels, cv=PredefinedSplit(fold), method="predict_proba")[:, 1]


def _aurocs(judged: EvaluationSet, scores: Mapping[str, Values]) -> dict[str, Values]:
    areas = resampled(judged.labels, judged.patients, [(aurocs, _as_scores(own)) for own in scores.values()])
    return dict(zip(scores, areas, strict=True))


def _as_scores(values: Values) -> Scores:
    return np.column_stack([-values, values])
