"""The command that fine-tunes encoders on BLUE."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError


def register(commands: Any) -> None:
    blue = commands.add_parser("blue", help="fine-tune encoders on the BLUE tasks, and write the table")
    blue.add_argument("recipe", type=Path, nargs="?", default=Path("blue-paper"), help="default: blue-paper")
    blue.add_argument("--encoder", action="append", required=True, help="crpt, a hub name or a folder; may be repeated")
    blue.add_argument("--task", action="append", help="inference, similarity, entities or relations; all by default")
    blue.add_argument("--data", type=Path, required=True, help="the folder that the recipe's paths start from")
    blue.add_argument("--output", type=Path, required=True, help="the folder for results")
    blue.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="override a setting")
    blue.set_defaults(work=_blue)


def _blue(options: Namespace) -> None:
    from clinexplore.similarity.names import find_encoder

    encoders = {name: find_encoder(name) for name in options.encoder}
    from training.blue.finetune import finetune
    from training.blue.recipe import Recipe
    from training.blue.report import write_report
    from training.recipe import read_recipe

    recipe = read_recipe(options.recipe, Recipe, options.set)
    if unknown := set(options.task or ()) - set(recipe.tasks):
        raise InputError(f"The recipe has no task {min(unknown)!r}; it has {', '.join(recipe.tasks)}.")
    kinds = [kind for kind in recipe.tasks if kind in (options.task or recipe.tasks)]
    if results := finetune(recipe, encoders, kinds, options.data, options.output):
        print(write_report(recipe, results, options.output))
