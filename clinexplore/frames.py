"""What stands behind `clinexplore.score`, `evaluate` and `train`: the three commands, from frames to frames."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from clinexplore.cohort.cohort import EXAMPLE, Coding, Cohort, check_outcomes, read_cohort, without_a_stray_outcome
from clinexplore.cohort.comparators import pick_comparators
from clinexplore.cohort.fitting.run import check_output, find_source, train_model, write_run
from clinexplore.cohort.fitting.targets import training_cohort
from clinexplore.cohort.job import ScoringJob
from clinexplore.errors import InputError
from clinexplore.notes.note import check_policy
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.tables.columns import ROLES, find_columns
from clinexplore.tables.frames import as_frame, frame_table
from clinexplore.tables.labels import StayUnit
from clinexplore.tables.reading import load_table
from clinexplore.views.cohort import training
from clinexplore.views.cohort.frames import cautions, figures_frame, scores_frame


def score_notes(notes: Any, ensemble: Any, sections: str, columns: Mapping[str, str]) -> pd.DataFrame:
    check_policy(sections)
    cohort, index = open_cohort(notes, columns, outcomes=False)
    job = _scored(cohort, [_loaded(ensemble)], sections)
    frame = scores_frame(job.scored[0], list(job.ensembles[0].definitions.values()))
    unscored = sum(not row.ok for row in job.scored[0])
    _warn([*cohort.table.remarks, *job.ensembles[0].file.sections_remarks(sections)])
    _warn([f"Not scored: {unscored:,}; their status says why."] if unscored else [])
    return frame if index is None else frame.set_axis(index[[note.number - 1 for note in cohort.notes]])


def evaluate_notes(
    notes: Any,
    ensemble: Any,
    sections: str,
    columns: Mapping[str, str],
    stay_unit: StayUnit | None,
    comparators: Sequence[str],
    bedside_scores: bool,
) -> pd.DataFrame:
    check_policy(sections)
    if stay_unit not in (None, *get_args(StayUnit)):
        raise InputError(f"The stay's unit must be one of {', '.join(get_args(StayUnit))}.")
    cohort, _ = open_cohort(notes, columns, coding=Coding(stay_unit))
    ensembles = list(map(_loaded, ensemble if isinstance(ensemble, list) and ensemble else [ensemble]))
    cohort = without_a_stray_outcome(cohort.with_tasks(ensembles[0].definitions.values()))
    check_outcomes(cohort, ensembles[0].name, ensembles[0].definitions.values(), "Name its column in `columns`.")
    choices = pick_comparators(cohort, [comparators] if isinstance(comparators, str) else comparators, bedside_scores)
    job = _scored(cohort, ensembles, sections)
    evaluation = job.evaluate().compared(list(map(job.comparator, choices)))
    _warn(cautions(evaluation))
    return figures_frame(evaluation)


def train_on_notes(
    notes: Any,
    outcome: str | Sequence[str],
    output: Path,
    source: str | Path,
    sections: str,
    columns: Mapping[str, str],
) -> pd.DataFrame:
    check_policy(sections)
    check_output(output)
    cohort, _ = open_cohort(notes, {"died": "", "stay": "", **columns})
    cohort, tasks = training_cohort(cohort, [outcome] if isinstance(outcome, str) else list(map(str, outcome)))
    trained = train_model(cohort, tasks, find_source(source), sections, output)
    write_run(output, trained, training.training_report(trained))
    _warn([*cautions(trained.evaluation), *training.cautions(trained)])
    return figures_frame(trained.evaluation)


def open_cohort(
    notes: Any, columns: Mapping[str, str], outcomes: bool = True, coding: Coding | None = None
) -> tuple[Cohort, pd.Index | None]:
    """With the index of the caller's rows, unless they are in a file."""
    if not set(columns) <= set(ROLES):
        raise InputError(f"The keys of `columns` must be among {', '.join(ROLES)}.")
    picked = {role: None if role not in columns else str(columns[role]) for role in ROLES}
    if not isinstance(notes, str | os.PathLike):
        frame = as_frame(notes)
        table, index, synthetic = frame_table(frame), frame.index, False
    elif os.path.exists(notes):
        table, index, synthetic = load_table(Path(notes), picked.values()), None, os.path.samefile(notes, EXAMPLE)
    else:  # it may be a note, so it is not quoted
        raise InputError("There is no file or folder at that path. For a single note, put it in a list.")
    return read_cohort(table, find_columns(table, **picked, outcomes=outcomes), coding, synthetic), index


def _loaded(ensemble: Any) -> Ensemble:
    if not isinstance(ensemble, str | Path | Ensemble):
        raise InputError("An ensemble must be a name, a path, or what `load_ensemble` returns.")
    return ensemble if isinstance(ensemble, Ensemble) else Ensemble(find_ensemble(ensemble))


def _scored(cohort: Cohort, ensembles: Sequence[Ensemble], sections: str) -> ScoringJob:
    job = ScoringJob(cohort, sections, ensembles, [[] for _ in ensembles])
    job.score_all()
    return job


def _warn(remarks: Iterable[str]) -> None:
    """Python prints the line that a warning points at, and the caller's line may hold a note."""
    for remark in remarks:
        warnings.warn_explicit(remark, UserWarning, "<clinexplore>", 0)
