"""The commands that train an ensemble, score it, and run a grid of them."""

import sys
from argparse import ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from training.outcomes.train import Hardware

TOKENS_PER_PASS = 8192


def register(commands: Any) -> None:
    train = commands.add_parser("train", help="train, or resume, a recipe's members and calibrate their ensemble")
    train.add_argument("recipe", type=Path, help="a TOML file, or the name of one in training/recipes")
    train.add_argument("--output", dest="run", type=Path, required=True, help="the run's folder")
    train.add_argument("--member", help="train this member only")
    train.set_defaults(work=_train)
    evaluate = commands.add_parser("evaluate", help="score a finished run and rewrite its cards")
    evaluate.add_argument("run", type=Path)
    evaluate.add_argument("--split", choices=("val", "test"), default="val")
    evaluate.set_defaults(work=_evaluate)
    grid = commands.add_parser("grid", help="train and score the rows of the paper's table, and write the report")
    grid.add_argument("grid", type=Path, nargs="?", default=Path("paper-grid"), help="default: paper-grid")
    grid.add_argument("--output", type=Path, required=True, help="the folder for the runs and the report")
    grid.add_argument("--rows", nargs="+", metavar="ROW", help="default: all but those that run on request")
    grid.add_argument("--seeds", nargs="+", type=int, metavar="SEED", help="default: the recipe's")
    grid.add_argument("--split", choices=("val", "test"), default="test", help="the split to report (default: test)")
    grid.add_argument("--dry-run", action="store_true", help="time a few steps, and estimate hours and disk")
    grid.set_defaults(work=_grid)
    for command in (train, evaluate, grid):
        command.add_argument(
            "--data",
            type=Path,
            required=True,
            help="a prepared folder or a table; or, if the recipe lists sources, the folder that holds them",
        )
    for command in (train, grid):
        command.add_argument(
            "--set", dest="overrides", action="append", default=[], metavar="KEY=VALUE", help="change the recipe"
        )
        add_hardware_options(command)


def add_hardware_options(command: Any) -> None:
    command.add_argument("--precision", choices=("auto", "fp32", "bf16", "fp16"), default="auto")
    command.add_argument(
        "--tokens-per-pass",
        "--tokens-a-pass",  # its earlier spelling
        type=_positive,
        default=TOKENS_PER_PASS,
        metavar="N",
        help=f"bounds a process's memory; the batch stays the recipe's (default: {TOKENS_PER_PASS})",
    )


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise ArgumentTypeError("must be a whole number above 0")
    return int(text)


def make_hardware(options: Namespace) -> "Hardware":
    from transformers.utils.logging import disable_progress_bar

    from training.loop import make_accelerator
    from training.outcomes.train import Hardware

    disable_progress_bar()
    return Hardware(make_accelerator(options.precision), options.tokens_per_pass)


def _train(options: Namespace) -> None:
    from training.outcomes.experiment import open_experiment
    from training.outcomes.recipe import Recipe
    from training.outcomes.run import check_members, missing_stages, train
    from training.recipe import read_recipe

    experiment = open_experiment(read_recipe(options.recipe, Recipe, options.overrides), options.data)
    experiment.check_classes("train", "val")
    experiment.check_folder(options.run)
    stages = missing_stages(experiment.recipe, options.run, options.member)
    hardware = make_hardware(options)
    check_members(experiment, (member for stage in stages for member in stage.members))
    if hardware.accelerator.is_main_process:
        print(experiment.account(), file=sys.stderr)
    train(hardware, experiment, options.run, stages)
    hardware.accelerator.end_training()


def _evaluate(options: Namespace) -> None:
    from clinexplore.views.models.card_tables import result_rows
    from training.loop import make_accelerator
    from training.markdown import plain_table
    from training.outcomes.evaluation.evaluate import evaluate, reopen

    experiment, accelerator = reopen(options.run, options.data), make_accelerator()
    for rows in result_rows(evaluate(accelerator, experiment, options.run, options.split)).values():
        print(plain_table(rows))
    accelerator.end_training()


def _grid(options: Namespace) -> None:
    from training.grid.estimate import estimate
    from training.grid.plan import plan_grid
    from training.grid.report import write_report
    from training.grid.run import check_runs, run_grid

    plan = plan_grid(options.grid, options.overrides, options.data, options.output, options.split)
    runs = plan.picked(options.rows, options.seeds)
    hardware = make_hardware(options)
    check_runs(plan, runs)
    if hardware.accelerator.is_main_process:
        print(runs[0].experiment.account(), file=sys.stderr)
    if options.dry_run:
        hardware.accelerator.print(estimate(hardware, plan, runs))
    else:
        run_grid(hardware, plan, runs)
        if hardware.accelerator.is_main_process:
            print(write_report(plan, runs[0].experiment))
    hardware.accelerator.end_training()
