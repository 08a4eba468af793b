"""The `clinexplore` command. Results go to standard output; bad input exits with 2 and one line."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from clinexplore import __version__
from clinexplore.cli.audit import add_audit
from clinexplore.cli.console import say, say_last_ensemble
from clinexplore.cli.download import add_download
from clinexplore.cli.evaluate import add_evaluate
from clinexplore.cli.predict import add_predict
from clinexplore.cli.score import add_score
from clinexplore.cli.serve import add_serve
from clinexplore.cli.similarity import add_similarity
from clinexplore.cli.space import add_space
from clinexplore.cli.train import add_train
from clinexplore.errors import InputError, error_location
from clinexplore.privacy import switch_off_telemetry


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):  # they may be the words of a note
            flags = [word for word in message.split() if word.startswith("--")]
            message = f"unknown option {flags[0]}" if flags else "too many arguments; a note goes in a file"
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    switch_off_telemetry()
    # The libraries make half a million lasting objects. Searching those for garbage takes a quarter of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        options = _parser().parse_args(arguments)
        options.run(options)
        say_last_ensemble(options)
    except InputError as error:
        say(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        say(f"unexpected {error_location(error)}")
        return 1
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="clinexplore", description="Explained outcome predictions from admission notes. Not for patient care."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    add_predict(commands)
    add_similarity(commands)
    add_score(commands)
    add_evaluate(commands)
    add_train(commands)
    add_audit(commands)
    add_serve(commands)
    add_download(commands)
    add_space(commands)
    return parser
