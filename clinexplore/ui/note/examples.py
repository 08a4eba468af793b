"""The shipped examples are no secret, so what the models make of them is worked out once, for every visitor."""

from contextlib import suppress

from clinexplore.notes.note import read_note
from clinexplore.outcomes.explanation import Target
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.note.form import examples
from clinexplore.ui.note.state import EXAMPLE_MEMORY


def precompute_examples(pool: ModelPool) -> None:
    """It holds the models for short steps, like a visitor, so call it in the background."""
    with suppress(Exception):  # the first visitor meets the same fault, and is told of it
        _precompute(pool)


def _precompute(pool: ModelPool) -> None:
    ensemble = pool.start_ensemble(0).result()
    from clinexplore.explain.explainer import Explainer

    for _, text in examples():
        with pool.lock:
            prediction = ensemble.predict_note(read_note(text), memory=EXAMPLE_MEMORY)
        first = next(iter(prediction.tasks.values()))
        explainer = Explainer(ensemble, prediction, memory=EXAMPLE_MEMORY)
        for _step in pool.stepwise(explainer.work([Target(first.task, first.headline)])):
            pass
