"""`clinexplore similarity`: how alike the sentences of a note are."""

import argparse
import json

from clinexplore import load_encoder
from clinexplore.cli.console import Commands, add_note_options, print_result, say_format
from clinexplore.documents.reading import open_document
from clinexplore.similarity.similarity import document_sentences
from clinexplore.views.similarity.terminal import similarity_text


def add_similarity(commands: Commands) -> None:
    command = commands.add_parser("similarity", help="compare the sentences of a note", allow_abbrev=False)
    add_note_options(command)
    command.add_argument("--encoder", metavar="NAME|PATH", help="crpt (the default), a hub name, a run or a folder")
    command.set_defaults(run=_similarity)


def _similarity(options: argparse.Namespace) -> None:
    document = open_document(options.file)
    sentences = document_sentences(document)
    similarity = load_encoder(options.encoder).compare_sentences(sentences)
    say_format(document)
    print_result(json.dumps(similarity.to_dict()) if options.json else similarity_text(similarity))
