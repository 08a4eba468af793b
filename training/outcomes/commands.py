"""The commands that train an ensemble and score it."""

from argparse import Namespace
from pathlib import Path
from typing import Any


def register(commands: Any) -> None:
    train = commands.add_parser("train", help="train, or resume, a recipe's members and calibrate their ensemble")
    train.add_argument("recipe", type=Path)
    train.add_argument("--output", dest="run", type=Path, required=True, help="the run's folder")
    train.add_argument("--member", help="train this member only")
    train.set_defaults(work=_train)
    evaluate = commands.add_parser("evaluate", help="score a finished run and rewrite its cards")
    evaluate.add_argument("run", type=Path)
    evaluate.add_argument("--split", choices=("val", "test"), default="val")
    evaluate.set_defaults(work=_evaluate)
    for command in (train, evaluate):
        command.add_argument("--data", type=Path, required=True, help="the folder that holds one folder a source")


def _train(options: Namespace) -> None:
    from training.outcomes import cards, run

    if run.train(options.recipe, options.data, options.run, options.member):
        cards.write_cards(options.run)


def _evaluate(options: Namespace) -> None:
    from clinexplore.views.card_tables import result_rows
    from training.markdown import markdown_table
    from training.outcomes import cards
    from training.outcomes.evaluate import evaluate

    results = evaluate(options.run, options.data, options.split)
    cards.write_cards(options.run)
    print(*map(markdown_table, result_rows(results).values()))
