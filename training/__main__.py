"""`python -m training`. Each part registers its own commands, and imports torch only once one of them runs."""

import sys
from collections.abc import Sequence

from clinexplore.cli import Parser
from clinexplore.errors import InputError
from clinexplore.privacy import switch_off_telemetry
from training.blue import commands as blue
from training.crpt import commands as crpt
from training.outcomes import commands as outcomes
from training.prepare import commands as prepare


def main(arguments: Sequence[str] | None = None) -> int:
    switch_off_telemetry()
    parser = Parser(prog="python -m training", description="Train and score the models of the two papers.")
    commands = parser.add_subparsers(required=True, dest="command")
    for part in (prepare, outcomes, crpt, blue):
        part.register(commands)
    try:
        options = parser.parse_args(arguments)
        options.work(options)
    except InputError as error:
        print(f"training: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
