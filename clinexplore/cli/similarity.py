"""`clinexplore similarity`: how alike the sentences of a note are, or what a later note changes."""

import argparse
import json
from pathlib import Path

from clinexplore import load_encoder
from clinexplore.cli.console import Commands, add_note_options, print_result, say, say_format
from clinexplore.documents.reading import open_document
from clinexplore.errors import InputError
from clinexplore.similarity.changes import compare_notes
from clinexplore.similarity.similarity import document_sentences
from clinexplore.similarity.subject import naming, read_notes
from clinexplore.views.similarity.terminal import changes_text, similarity_text


def add_similarity(commands: Commands) -> None:
    purpose = "compare the sentences of a note, or list what a later note changes"
    command = commands.add_parser("similarity", help=purpose, allow_abbrev=False)
    add_note_options(command)
    later = command.add_argument("later", metavar="[LATER]", help="a later note, to compare with FILE line by line")
    later.required = False  # with nargs="?", older Pythons refuse an option between the two notes
    command.add_argument("--encoder", metavar="NAME|PATH", help="crpt (the default), a hub name, a run or a folder")
    command.set_defaults(run=lambda options: _similarity(options) if options.later is None else _changes(options))


def _similarity(options: argparse.Namespace) -> None:
    document = open_document(options.file)
    sentences = document_sentences(document)
    similarity = load_encoder(options.encoder).compare_sentences(sentences)
    say_format(document)
    print_result(json.dumps(similarity.to_dict()) if options.json else similarity_text(similarity))


def _changes(options: argparse.Namespace) -> None:
    paths = {"Earlier note": options.file, "Later note": None if options.later == "-" else Path(options.later)}
    if not any(paths.values()):
        raise InputError("Only one of the two notes can come from standard input.")
    documents = {}
    for name, path in paths.items():
        with naming(name):
            documents[name] = open_document(path)
    notes = read_notes(*documents.values())
    encoder = load_encoder(options.encoder)
    changes = compare_notes(*notes, encoder.name, encoder.embed)
    for name, document in documents.items():
        if document.remark:
            say(f"{name}: {document.remark}")
    print_result(json.dumps(changes.to_dict()) if options.json else changes_text(changes))
