"""What the commands share: results go to standard output, and messages to standard error."""

import argparse
import sys
from pathlib import Path
from typing import Any

from clinexplore.documents.reading import Document
from clinexplore.views.wording import printable

Commands = Any  # what `ArgumentParser.add_subparsers` returns
ENSEMBLES = "open (the default), clinical, open-1, a hub name, an ensemble file, a run or a checkpoint"


def add_ensemble_option(command: argparse.ArgumentParser) -> None:
    command.add_argument("--ensemble", action=_LastEnsemble, default="open", metavar="NAME|PATH", help=ENSEMBLES)


class _LastEnsemble(argparse.Action):
    def __call__(self, _: object, options: argparse.Namespace, name: Any, option_string: object = None) -> None:
        options.ensemble, options.ensembles_given = name, {*getattr(options, "ensembles_given", ()), name}


def say_last_ensemble(options: argparse.Namespace) -> None:
    """Call it once nothing more can be refused, so that a refusal stays the only line."""
    if len(getattr(options, "ensembles_given", ())) > 1:
        say(f"This command takes one --ensemble, so only the last was used: {options.ensemble}")


def add_note_options(command: argparse.ArgumentParser) -> None:
    kinds = "a text, Word, PDF, RTF, HTML, C-CDA, FHIR or HL7 v2 file, or - for standard input"
    command.add_argument("file", metavar="FILE", type=_path_or_stdin, help=kinds)
    command.add_argument("--json", action="store_true", help="print the whole result as JSON")


def _path_or_stdin(argument: str) -> Path | None:
    return None if argument == "-" else Path(argument)


def print_result(result: str) -> None:
    encoding = sys.stdout.encoding  # a Windows pipe cannot carry every character of a note
    print(result.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say_format(document: Document) -> None:
    """Call it once nothing more can be refused, so that a refusal stays the only line."""
    if document.remark:
        say(document.remark)


def say(message: str) -> None:
    print(f"clinexplore: {printable(message)}", file=sys.stderr)
