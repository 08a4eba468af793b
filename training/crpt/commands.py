"""The commands that pretrain an encoder, score it as it is, and run the paper's ablations."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinexplore.errors import InputError

if TYPE_CHECKING:
    from training.crpt.recipe import Recipe


def register(commands: Any) -> None:
    pretrain = commands.add_parser("pretrain", help="pretrain a CRPT encoder, or resume it")
    pretrain.set_defaults(work=_pretrain)
    ablate = commands.add_parser("ablate", help="pretrain and compare the paper's variants of a recipe")
    ablate.add_argument("--margins", action="store_true", help="sweep the margin, in place of the 2 x 2 ablation")
    ablate.add_argument("--blue", type=Path, metavar="RECIPE", help="also fine-tune every variant by this BLUE recipe")
    ablate.set_defaults(work=_ablate)
    for command in (pretrain, ablate):
        command.add_argument("recipe", type=Path, help="a file, or the name of one in training/recipes")
        command.add_argument("--output", dest="run", type=Path, required=True, help="the run's folder")
        command.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="override a setting")
    probe = commands.add_parser("probe", help="score a pretrained encoder with no fine-tuning, and rewrite its card")
    probe.add_argument("run", type=Path)
    probe.add_argument("--split", choices=("val", "test"), default="val")
    probe.add_argument("--encoder", action="append", help="score this one instead, on the run's held-out notes")
    probe.add_argument("--beside", action="append", default=[], help="give this encoder a column on the card too")
    probe.set_defaults(work=_probe)
    for command in (pretrain, ablate, probe):
        command.add_argument("--data", type=Path, required=True, help="the folder that the recipe's paths start from")
        command.add_argument(
            "--corpora", type=Path, help="where split notes are kept; default: `corpora` beside the run"
        )


def _pretrain(options: Namespace) -> None:
    from training.crpt.pretrain import pretrain

    pretrain(_recipe(options.recipe, options.set), options.data, options.run, _corpora(options))
    print(f"The encoder is in {options.run}.", file=sys.stderr)


def _ablate(options: Namespace) -> None:
    from training.crpt.ablation import ablate

    recipe = _recipe(options.recipe, options.set)
    if report := ablate(recipe, options.margins, options.blue, options.data, options.run, _corpora(options)):
        print(report)


def _probe(options: Namespace) -> None:
    from clinexplore.similarity.description import DESCRIPTION_FILE
    from clinexplore.similarity.names import find_encoder

    others = {name: find_encoder(name) for name in options.encoder or ()}
    beside = [find_encoder(name) for name in options.beside]
    from clinexplore.similarity.encoder import Encoder
    from clinexplore.views.models.encoder_tables import result_rows
    from training.crpt.evaluate import as_served, comparison, evaluate, hold_out
    from training.markdown import markdown_table
    from training.runs import RECIPE_FILE

    if not all((options.run / name).exists() for name in (RECIPE_FILE, DESCRIPTION_FILE)):
        raise InputError(f"{options.run} is not a finished pretraining run.")
    recipe = _recipe(options.run / RECIPE_FILE, [])
    held_out = hold_out(recipe, options.data, _corpora(options), options.split, options.run)
    if others:
        print(comparison({name: held_out.score(as_served(Encoder(source))) for name, source in others.items()}))
    else:
        for split, rows in result_rows(evaluate(options.run, held_out, options.split, beside)).items():
            print(f"On the {split} splits:", markdown_table(rows), sep="\n\n", end="\n\n")


def _recipe(path: Path, overrides: list[str]) -> "Recipe":
    from training.crpt.recipe import Recipe
    from training.recipe import read_recipe

    return read_recipe(path, Recipe, overrides)


def _corpora(options: Namespace) -> Path:
    """Outside the run, so that sharing an encoder's folder never shares its notes."""
    return options.corpora or options.run.resolve().parent / "corpora"
