"""From a note to the explanation of one outcome, for work that goes through many notes and keeps nothing else."""

from clinexplore.explain.explainer import Explainer
from clinexplore.notes.note import Note
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.explanation import Explanation, Target
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.work import Work


def explaining(ensemble: Ensemble, note: Note, target: Target) -> Work[Explanation]:
    memory = ChunkMemory().keeping()
    explainer = Explainer(ensemble, (yield from ensemble.predicting(note, memory=memory)), memory=memory)
    yield from explainer.work([target])
    return explainer.so_far(target)
