"""Check every run of a grid, then train and score those that are not finished."""

import sys
from collections.abc import Sequence

from clinexplore.errors import InputError, quoted
from training.grid.plan import GridPlan, Run
from training.grid.report import REPORT_FILES
from training.outcomes.evaluation.evaluate import evaluate
from training.outcomes.evaluation.predictions import predictions_file
from training.outcomes.run import check_members, missing_stages, train
from training.outcomes.train import Hardware


def check_runs(plan: GridPlan, runs: Sequence[Run]) -> None:
    """The last row's fault must not wait for the first row's training."""
    started = {row: plan.started(row) for row in plan.grid.rows}
    if not any(started.values()) and (plan.output.is_file() or any((plan.output / n).exists() for n in REPORT_FILES)):
        raise InputError(f"{quoted(plan.output)} exists and is not this grid's. Choose a new or empty output folder.")
    for row, folders in started.items():  # the report takes in every run, so each must be what the grid now says
        for seed, folder in folders.items():
            plan.run(row, seed).experiment.check_folder(folder)
    for run in runs:
        run.experiment.check_classes("train", "val", plan.split)
        if run.experiment.first is not runs[0].experiment.first:
            raise InputError(
                f"The rows {runs[0].row} and {run.row} differ in their first source, so they cannot be paired."
            )
    checked = set()
    for run in runs:
        recipe = run.experiment.recipe
        if missing_stages(recipe, run.folder):
            check_members(run.experiment, [m for m in recipe.members if (m, recipe.shorthand) not in checked])
            checked |= {(member, recipe.shorthand) for member in recipe.members}


def run_grid(hardware: Hardware, plan: GridPlan, runs: Sequence[Run]) -> None:
    for number, run in enumerate(runs, 1):
        finished = plan.is_scored(run.folder)
        if hardware.accelerator.is_main_process:
            print(f"Run {number} of {len(runs)}, {run.name}{': finished earlier' if finished else ''}", file=sys.stderr)
        if not (finished or predictions_file(run.folder, "val").exists()):
            train(hardware, run.experiment, run.folder, missing_stages(run.experiment.recipe, run.folder))
        if not plan.is_scored(run.folder):
            evaluate(hardware.accelerator, run.experiment, run.folder, plan.split)
