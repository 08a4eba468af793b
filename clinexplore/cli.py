"""The `clinexplore` command. Results go to standard output; bad input exits with 2 and one line."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from clinexplore import __version__, load_encoder, load_ensemble
from clinexplore.errors import InputError, whereabouts
from clinexplore.files import read_text
from clinexplore.notes.note import POLICIES, read_note
from clinexplore.privacy import switch_off_telemetry
from clinexplore.views.terminal import prediction_text, printable, similarity_text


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
        _say(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        _say(f"unexpected {whereabouts(error)}")
        return 1
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="clinexplore", description="Explained outcome predictions from admission notes. Not for patient care."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="{serve,predict,similarity}")
    serve = commands.add_parser("serve", help="open the app", allow_abbrev=False)
    predict = commands.add_parser("predict", help="predict mortality and stay from a note", allow_abbrev=False)
    similarity = commands.add_parser("similarity", help="compare the sentences of a note", allow_abbrev=False)
    for command in (serve, predict):
        command.add_argument(
            "--ensemble", default="open", metavar="NAME|PATH",
            help="open (the default), clinical, a hub name, an ensemble file, a run or a checkpoint",
        )  # fmt: skip
    for command in (predict, similarity):
        command.add_argument("file", metavar="FILE", help="a text file, or - for standard input")
        command.add_argument("--json", action="store_true", help="print the whole result as JSON")
    serve.add_argument("--host", metavar="H", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", metavar="P", type=int, help="default: the first free one from 7860")
    predict.add_argument("--sections", choices=POLICIES, default="admission", help="what to read (default: admission)")
    predict.add_argument("--explain", action="store_true", help="add the words that drove each prediction")
    similarity.add_argument("--encoder", metavar="NAME|PATH", help="crpt (the default), a hub name, a run or a folder")
    serve.set_defaults(run=_serve)
    predict.set_defaults(run=_predict)
    similarity.set_defaults(run=_similarity)
    return parser


def _serve(options: argparse.Namespace) -> None:
    from clinexplore.ui.server import serve

    serve(options.ensemble, options.host, options.port)


def _predict(options: argparse.Namespace) -> None:
    note = read_note(_read(options.file), options.sections)
    ensemble = load_ensemble(options.ensemble)
    prediction = ensemble.predict_note(note)
    if options.explain:
        from clinexplore.explain.explainer import Explainer

        prediction = Explainer(ensemble, prediction).explained(progress=True)
    _print(json.dumps(prediction.to_dict()) if options.json else prediction_text(prediction))


def _similarity(options: argparse.Namespace) -> None:
    from clinexplore.similarity.similarity import find_sentences

    sentences = find_sentences(_read(options.file))
    similarity = load_encoder(options.encoder).compare_sentences(sentences)
    _print(json.dumps(similarity.to_dict()) if options.json else similarity_text(similarity))


def _read(file: str) -> str:
    return read_text(None if file == "-" else Path(file))


def _print(result: str) -> None:
    encoding = sys.stdout.encoding  # a Windows pipe cannot carry every character of a note
    print(result.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _say(message: str) -> None:
    print(f"clinexplore: {printable(message)}", file=sys.stderr)
