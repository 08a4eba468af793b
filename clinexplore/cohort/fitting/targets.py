"""What to train for: the outcomes that a cohort's columns hold, and the rows that can teach each. Needs no model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays, number_patients, select_rows
from clinexplore.cohort.recalibration import FOLDS, LEAST_PATIENTS, folds
from clinexplore.errors import InputError, quoted
from clinexplore.outcomes.seen import note_hash
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY, Task, TaskDefinition, define_task
from clinexplore.tables.classes import RARE, column_labels, first_rare_row
from clinexplore.tables.columns import death_column, find_column, named_column


def training_cohort(cohort: Cohort, names: Sequence[Task]) -> tuple[Cohort, list[Task]]:
    """With the outcomes in the columns of these names, each once."""
    if STAY in names and not cohort.columns.died and (died := find_column(cohort.table, "died")):
        cohort = replace(cohort, columns=replace(cohort.columns, died=died, died_means=death_column(died)))
    found: dict[Task, str] = {}
    for name in names:
        if (column := named_column(cohort.table, name)) is None:
            raise InputError(f"{cohort.table.name} has no single column named {quoted(name)}.")
        if column not in found.values():
            found[name] = column
    if not found:
        raise InputError("Name the column of at least one outcome.")
    return for_training(cohort, found), list(found)


def for_training(cohort: Cohort, outcomes: Mapping[Task, str]) -> Cohort:
    """With these columns as its outcomes. One that is named as death or stay is read as they always are."""
    columns = cohort.columns
    if {columns.text, columns.id, columns.line, columns.patient} & set(outcomes.values()):
        raise InputError("An outcome needs a column of its own, not that of the notes, their ids or their patients.")
    died = outcomes.get(MORTALITY, columns.died if STAY in outcomes else None)
    columns = replace(columns, died=died, stay=outcomes.get(STAY))
    columns = replace(columns, died_means="died") if MORTALITY in outcomes else columns
    own = {column: _definition(cohort, task, column) for task, column in outcomes.items() if task not in BUILT_IN}
    trainable = replace(cohort, columns=columns, own_tasks=own)
    training_sets(trainable, list(outcomes), [not note.problem for note in cohort.notes])  # before any slow work
    return trainable


def _definition(cohort: Cohort, task: Task, column: str) -> TaskDefinition:
    rows = zip(cohort.notes, cohort.table.frame[column], strict=True)
    cells = {note.number: cell for note, cell in rows if not note.problem}
    definition = define_task(task, column_labels(cells.values()))
    if rare := first_rare_row(cells, definition.labels):
        raise InputError(
            f"Too few to train for {task}: the value in row {rare:,} is in under {RARE} rows, and it takes "
            f"{LEAST_PATIENTS} patients for each value. Correct it, merge it with another, or leave its cells empty."
        )
    return definition


def training_sets(
    cohort: Cohort, tasks: Sequence[Task], readable: Sequence[bool]
) -> dict[Task, tuple[EvaluationSet, dict[str, int]]]:
    """Each task's rows, and how many were left out for each reason. Too few are refused, as for a recalibration."""
    observed, sets = cohort.observed, {}
    if not cohort.columns.patient:  # a repeated note must not be on both sides of a split
        observed = replace(observed, patients=number_patients([note_hash(note.text) for note in cohort.notes]))
    scored = np.where(readable, 0.0, np.nan)[:, None]
    for task in tasks:
        judged, _ = sets[task] = select_rows(
            task, observed, [PredictionArrays("", {}, None, scored, scored, scored, {})]
        )
        if shortfall := judged.shortfall(LEAST_PATIENTS):
            raise InputError(f"Too few to train for {task}: {shortfall}.")
        if len(set(zip(folds(judged), judged.labels, strict=True))) < FOLDS * len(judged.counts):
            raise InputError(f"The patients cannot be split into {FOLDS} groups that each have every class of {task}.")
    return sets
