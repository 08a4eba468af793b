"""`clinexplore similarity`: how alike the sentences of a note are."""

import argparse
import json

from clinexplore import load_encoder
from clinexplore.cli.console import Commands, add_note_options, print_result
from clinexplore.files import read_text
from clinexplore.similarity.similarity import find_sentences
from clinexplore.views.similarity.terminal import similarity_text


def add_similarity(commands: Commands) -> None:
    command = commands.add_parser("similarity", help="compare the sentences of a note", allow_abbrev=False)
    add_note_options(command)
    command.add_argument("--encoder", metavar="NAME|PATH", help="crpt (the default), a hub name, a run or a folder")
    command.set_defaults(run=_similarity)


def _similarity(options: argparse.Namespace) -> None:
    sentences = find_sentences(read_text(options.file))
    similarity = load_encoder(options.encoder).compare_sentences(sentences)
    print_result(json.dumps(similarity.to_dict()) if options.json else similarity_text(similarity))
