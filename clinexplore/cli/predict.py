"""`clinexplore predict`: mortality and length of stay from one note."""

import argparse
import json

from clinexplore import load_ensemble
from clinexplore.cli.console import Commands, add_ensemble_option, add_note_options, print_result, say_format
from clinexplore.documents.reading import open_document
from clinexplore.explain import METHODS
from clinexplore.notes.note import POLICIES, read_note
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.views.note.terminal import prediction_text


def add_predict(commands: Commands) -> None:
    command = commands.add_parser("predict", help="predict mortality and stay from a note", allow_abbrev=False)
    add_ensemble_option(command)
    add_note_options(command)
    command.add_argument("--sections", choices=POLICIES, default="admission", help="what to read (default: admission)")
    command.add_argument("--explain", action="store_true", help="add the words that drove each prediction")
    command.add_argument("--method", choices=METHODS, help=f"explain in this way (default: {METHODS[0]})")
    command.set_defaults(run=_predict)


def _predict(options: argparse.Namespace) -> None:
    document = open_document(options.file)
    note = read_note(document.text, options.sections)
    ensemble = load_ensemble(options.ensemble)
    memory = ChunkMemory().keeping() if options.explain or options.method else None
    prediction = ensemble.predict_note(note, memory=memory).taken_from(document)
    if memory:
        from clinexplore.explain.explainer import Explainer

        prediction = Explainer(ensemble, prediction, options.method, memory).explained(progress=True)
    say_format(document)
    print_result(json.dumps(prediction.to_dict()) if options.json else prediction_text(prediction))
