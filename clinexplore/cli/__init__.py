"""The `clinexplore` command. Results go to standard output; bad input exits with 2 and one line."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from clinexplore import __version__, load_encoder, load_ensemble
from clinexplore.cli.console import add_ensemble_option, print_result, say
from clinexplore.cli.evaluate import add_evaluate
from clinexplore.cli.hosting import add_hosting
from clinexplore.cli.score import add_score
from clinexplore.errors import InputError, error_location
from clinexplore.explain import METHODS
from clinexplore.files import read_text
from clinexplore.notes.note import POLICIES, read_note
from clinexplore.privacy import switch_off_telemetry
from clinexplore.views.note.terminal import prediction_text
from clinexplore.views.similarity.terminal import similarity_text


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):  # they may be the words of a note
            flags = [word for word in message.split() if word.startswith("--")]
            message = f"unknown option {flags[0]}" if flags else "too many arguments; a note goes in a file"
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    switch_off_telemetry()
    try:
        options = _parser().parse_args(arguments)
        options.run(options)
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
    predict = commands.add_parser("predict", help="predict mortality and stay from a note", allow_abbrev=False)
    similarity = commands.add_parser("similarity", help="compare the sentences of a note", allow_abbrev=False)
    add_ensemble_option(predict)
    for command in (predict, similarity):
        command.add_argument("file", metavar="FILE", help="a text file, or - for standard input")
        command.add_argument("--json", action="store_true", help="print the whole result as JSON")
    predict.add_argument("--sections", choices=POLICIES, default="admission", help="what to read (default: admission)")
    predict.add_argument("--explain", action="store_true", help="add the words that drove each prediction")
    predict.add_argument("--method", choices=METHODS, help=f"explain in this way (default: {METHODS[0]})")
    similarity.add_argument("--encoder", metavar="NAME|PATH", help="crpt (the default), a hub name, a run or a folder")
    predict.set_defaults(run=_predict)
    similarity.set_defaults(run=_similarity)
    add_score(commands)
    add_evaluate(commands)
    add_hosting(commands)
    return parser


def _predict(options: argparse.Namespace) -> None:
    note = read_note(_read(options.file), options.sections)
    ensemble = load_ensemble(options.ensemble)
    prediction = ensemble.predict_note(note)
    if options.explain or options.method:
        from clinexplore.explain.explainer import Explainer

        prediction = Explainer(ensemble, prediction, options.method).explained(progress=True)
    print_result(json.dumps(prediction.to_dict()) if options.json else prediction_text(prediction))


def _similarity(options: argparse.Namespace) -> None:
    from clinexplore.similarity.similarity import find_sentences

    sentences = find_sentences(_read(options.file))
    similarity = load_encoder(options.encoder).compare_sentences(sentences)
    print_result(json.dumps(similarity.to_dict()) if options.json else similarity_text(similarity))


def _read(file: str) -> str:
    return read_text(None if file == "-" else Path(file))
