"""`clinexplore evaluate`: score a table that has outcomes, and judge the models against them."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from clinexplore.cli.console import ENSEMBLES, Commands, print_result, say
from clinexplore.cli.outputs import add_overwrite_option, check_outputs, write_output
from clinexplore.cli.tables import add_table_options, asking, layout, say_understood
from clinexplore.errors import InputError, quoted
from clinexplore.notes.note import POLICIES
from clinexplore.outcomes.card import known_tasks
from clinexplore.outcomes.ensemble_file import EnsembleFile, find_ensemble
from clinexplore.tables.columns import ROLES, find_column, find_columns
from clinexplore.tables.deaths import Meaning
from clinexplore.tables.labels import StayUnit, plain_cell
from clinexplore.tables.reading import load_table

if TYPE_CHECKING:
    from clinexplore.cohort.cohort import Cohort
    from clinexplore.cohort.evaluation import CohortEvaluation
    from clinexplore.cohort.job import ScoringJob
    from clinexplore.cohort.reliance.result import Reliance

_ADVICE = "Name its column with --died-column or --stay-column."


def add_evaluate(commands: Commands) -> None:
    command = commands.add_parser("evaluate", help="judge models against a table's outcomes", allow_abbrev=False)
    add = command.add_argument
    add("table", metavar="TABLE", type=Path, help="CSV, TSV, JSON Lines, xlsx or Parquet, with notes and outcomes")
    add("--ensemble", action="append", metavar="NAME|PATH", help=f"{ENSEMBLES}; repeat it to compare with the first")
    add("--sections", choices=POLICIES, default="admission", help="what to read (default: admission)")
    add_table_options(command, ROLES)
    values = {"action": "append", "default": [], "metavar": "V"}
    add("--died-value", **values, help="an outcome that means death; may be repeated. Alone, the rest mean survival")
    add("--survived-value", **values, help="an outcome that means survival; may be repeated")
    add("--stay-unit", choices=get_args(StayUnit), help="(default: told from the column)")
    add("--slice", action="append", default=[], metavar="C", help="also give results by this column; may be repeated")
    add("--comparator", action="append", default=[], metavar="C", help="compare with this score; may be repeated")
    add("--bedside-scores", action="store_true", help="compare with NEWS2, qSOFA and the shock index, from the notes")
    add("--threshold", type=float, metavar="T", help="flag the event from this prediction up (default: the base rate)")
    add("--exclude-seen", action="store_true", help="leave out the rows that a run was trained or calibrated on")
    add("--explain", type=int, metavar="N", help="list what the model relies on, from N notes and N of each error")
    add("--recalibrate", type=Path, metavar="OUT.toml", help="write an ensemble file calibrated to these outcomes")
    add("--report", type=Path, metavar="OUT.html", help="write a report with the plots; it holds no id or note text")
    add_overwrite_option(command)
    add("--json", action="store_true", help="print the whole result as JSON")
    command.set_defaults(run=_evaluate)


def _evaluate(options: argparse.Namespace) -> None:
    from clinexplore.cohort.comparators import pick_comparators
    from clinexplore.cohort.disagreement import disagreements
    from clinexplore.cohort.recalibration import recalibrated_file
    from clinexplore.cohort.reliance.items import LEAST_PATIENTS
    from clinexplore.views.cohort.report import cohort_json, cohort_report
    from clinexplore.views.cohort.terminal import disagreement_text, evaluation_text, reliance_text

    if options.threshold is not None and not 0.01 <= options.threshold <= 0.99:
        raise InputError("The threshold must be from 0.01 to 0.99.")
    if options.explain is not None and options.explain < LEAST_PATIENTS:
        raise InputError(f"--explain takes at least {LEAST_PATIENTS} notes, since nothing rarer is listed.")
    check_outputs(
        [options.report, options.recalibrate], [options.table], options.ensemble or ["open"], options.overwrite
    )
    files = [find_ensemble(name) for name in options.ensemble or ["open"]]
    cohort = _cohort(options, files[0])
    picked = [find_column(cohort.table, "id", name) for name in options.slice]
    groups = [cohort.groups(column) for column in dict.fromkeys([*picked, None])]
    comparators = pick_comparators(cohort, options.comparator, options.bedside_scores)
    _say_understood(cohort)
    job = _scored(cohort, files, options.sections)
    evaluation = job.evaluate(options.exclude_seen).compared(list(map(job.comparator, comparators)))
    evaluation = replace(evaluation, slices=tuple(evaluation.sliced(*grouping) for grouping in groups))
    if options.recalibrate:
        evaluation = evaluation.recalibrated()
    differing = list(disagreements(job, evaluation.excluded))
    relied_on = list(_relied_on(job, evaluation, options.explain, options.threshold)) if options.explain else []
    if options.json:
        print_result(cohort_json(evaluation, relied_on))
    else:
        more = [*(disagreement_text(own, evaluation, job.cohort) for own in differing), *map(reliance_text, relied_on)]
        print_result("\n\n".join([evaluation_text(evaluation, options.threshold), *more]))
    if options.report:
        write_output(options.report, cohort_report(evaluation, options.threshold, None, relied_on, differing))
    if recalibration := evaluation.recalibration:
        if not recalibration.fits:
            raise InputError(f"Too few to recalibrate: {'; '.join(recalibration.not_fitted.values())}.")
        write_output(options.recalibrate, recalibrated_file(files[0], recalibration, with_paths=True))


def _cohort(options: argparse.Namespace, file: EnsembleFile) -> "Cohort":
    from clinexplore.cohort.cohort import EXAMPLE, Coding, check_outcomes, read_cohort, without_a_stray_outcome

    picked = {role: getattr(options, f"{role}_column") for role in ROLES}
    died, survived = ({*map(plain_cell, values)} for values in (options.died_value, options.survived_value))
    if died & survived:
        raise InputError("One value is named by both --died-value and --survived-value.")
    meanings: dict[str, Meaning] = {value: "died" if value in died else "survived" for value in died | survived}
    coding = Coding(options.stay_unit, meanings, "survived" if died and not survived else None)
    with asking():
        table = load_table(options.table, picked.values(), layout=layout(options))
        cohort = read_cohort(table, find_columns(table, **picked), coding, options.table.samefile(EXAMPLE))
        cohort = cohort.with_tasks(tasks := known_tasks(file))
        if absent := sorted(meanings.keys() - cohort.deaths.keys()):
            raise InputError(f"No row of {table.name} has the outcome {quoted(absent[0])}. See also --died-column.")
        cohort = without_a_stray_outcome(cohort)
        check_outcomes(cohort, file.name or "", tasks, _ADVICE, whole=False)
    return cohort


def _say_understood(cohort: "Cohort") -> None:
    from clinexplore.cohort.cohort import listed

    say_understood(cohort.table, cohort.columns, cohort.table.count)
    if cohort.deaths:
        say(f"Outcomes: {listed(list(cohort.deaths.values()))}.")
    for column, task in cohort.own_tasks.items():
        say(f"The outcome {task.name} ({', '.join(task.labels)}) is in the column {cohort.title(column)}.")
    if cohort.unit:
        say(f"Stays are in {cohort.unit}.")


def _scored(cohort: "Cohort", files: list[EnsembleFile], sections: str) -> "ScoringJob":
    from clinexplore.cohort.cohort import check_outcomes
    from clinexplore.cohort.job import ScoringJob
    from clinexplore.outcomes.ensemble import Ensemble

    ensembles = [Ensemble(file) for file in files]
    job = ScoringJob(cohort.with_tasks(ensembles[0].definitions.values()), sections, ensembles, [[] for _ in files])
    check_outcomes(job.cohort, ensembles[0].name, ensembles[0].definitions.values(), _ADVICE)
    job.score_all()
    return job


def _relied_on(
    job: "ScoringJob", evaluation: "CohortEvaluation", size: int, threshold: float | None
) -> Iterator["Reliance"]:
    """For each outcome that the table has: the event, or the last class."""
    from tqdm import tqdm

    from clinexplore.cohort.reliance.job import RelianceJob
    from clinexplore.explain.notes import explaining

    rows = [row for row in job.predicted_rows if row not in evaluation.excluded]
    for task in (own.definition for own in evaluation.tasks.values()):
        sample = RelianceJob(job.cohort, evaluation, rows, task, len(task.labels) - 1, size, threshold)
        with tqdm(desc="Explaining", total=len(sample.wanted), unit="note", leave=False, disable=None) as bar:
            for done, _ in sample.work(partial(explaining, job.ensembles[0])):
                bar.update(done - bar.n)
        yield sample.result()
