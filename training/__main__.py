"""`python -m training`: train an ensemble from a recipe, and score it."""

import sys
from collections.abc import Sequence
from pathlib import Path

from clinexplore.cli import Parser
from clinexplore.errors import InputError
from clinexplore.privacy import switch_off_telemetry


def main(arguments: Sequence[str] | None = None) -> int:
    switch_off_telemetry()
    parser = Parser(prog="python -m training", description="Train an ensemble from a recipe, and score it.")
    commands = parser.add_subparsers(required=True, dest="command")
    train = commands.add_parser("train", help="train, or resume, a recipe's members and calibrate their ensemble")
    train.add_argument("recipe", type=Path)
    train.add_argument("--output", dest="run", type=Path, required=True, help="the run's folder")
    train.add_argument("--member", help="train this member only")
    evaluate = commands.add_parser("evaluate", help="score a finished run and rewrite its cards")
    evaluate.add_argument("run", type=Path)
    evaluate.add_argument("--split", choices=("val", "test"), default="val")
    for command in (train, evaluate):
        command.add_argument("--data", type=Path, required=True, help="the folder that holds one folder a source")
    try:
        options = parser.parse_args(arguments)
        from clinexplore.views.card_tables import result_rows
        from training.outcomes import cards, run
        from training.outcomes.evaluate import evaluate as evaluate_run

        if options.command == "train":
            if run.train(options.recipe, options.data, options.run, options.member):
                cards.write_cards(options.run)
        else:
            results = evaluate_run(options.run, options.data, options.split)
            cards.write_cards(options.run)
            print(*map(cards.markdown_table, result_rows(results).values()))
    except InputError as error:
        print(f"training: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
