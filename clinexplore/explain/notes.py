"""From a note to the explanation of one outcome, for work that goes through many notes and keeps nothing else."""

from contextlib import AbstractContextManager

from clinexplore.explain.explainer import Explainer
from clinexplore.notes.note import Note
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.explanation import Explanation, Target
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.work import Work, stepwise


def explaining(
    ensemble: Ensemble, note: Note, target: Target, lock: AbstractContextManager[object] | None = None
) -> Work[Explanation]:
    """`lock` is held for one step of the models at a time, and not while the note is cut."""
    memory = ChunkMemory().keeping()
    prediction = yield from stepwise(ensemble.predicting(note, memory=memory), lock)
    explainer = Explainer(ensemble, prediction, memory=memory)
    explainer.missing(target)  # cuts the note
    yield from stepwise(explainer.work([target]), lock)
    return explainer.so_far(target)
