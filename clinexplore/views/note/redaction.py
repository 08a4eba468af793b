"""A prediction with the note's words taken out. No view made from it can show them, whatever that view does."""

from dataclasses import replace

from clinexplore.notes.note import Note
from clinexplore.outcomes.prediction import Prediction
from clinexplore.views.wording import capitalised


def without_text(prediction: Prediction) -> Prediction:
    """Every offset still holds, in a text of spaces. A warning's message is fixed, and never quotes the note."""
    note = prediction.note
    sections = tuple(replace(s, title=capitalised(s.kind.replace("_", " "))) for s in note.sections)
    blank = Note(" " * len(note.text), sections, note.left_out)
    vars(blank)["bedside"] = replace(note.bedside, findings=(), paired=())  # the scores stay, and their values go
    tasks = {
        task: replace(result, explanation=result.explanation and replace(result.explanation, note=blank))
        for task, result in prediction.tasks.items()
    }
    return Prediction(prediction.ensemble, blank, prediction.warnings, tasks)
