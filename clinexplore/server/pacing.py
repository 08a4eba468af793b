"""Run long work so that other visitors get their turns, and the page is not flooded with progress."""

from time import monotonic

from clinexplore.explain import Returned, Work
from clinexplore.server.model_pool import ModelPool

_SECONDS_BETWEEN_UPDATES = 0.2


def in_turns(pool: ModelPool, work: Work[Returned]) -> Work[Returned]:
    """Each step holds the models. The first step's progress is passed on, and then a few a second."""
    due = 0.0
    while True:
        try:
            with pool.lock:
                progress = next(work)
        except StopIteration as finished:
            return finished.value
        if monotonic() >= due:
            yield progress
            due = monotonic() + _SECONDS_BETWEEN_UPDATES
