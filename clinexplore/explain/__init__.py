"""Attributions and their checks. Here is what a caller needs before torch is loaded."""

from collections.abc import Generator
from typing import TypeVar

from clinexplore.errors import InputError

RELEVANCE, INTEGRATED_GRADIENTS = METHODS = ("relevance_propagation", "integrated_gradients")
TOLERANCE = 0.05  # integrated gradients add steps until a chunk's error is this share of its change

Returned = TypeVar("Returned")
Work = Generator[tuple[int, int], None, Returned]  # yields the steps done and the steps in all, after each short one


def check_method(name: object) -> str:
    if name is not None and name not in METHODS:
        raise InputError(f"The method must be one of {', '.join(METHODS)}.")
    return str(name or RELEVANCE)


def finish(work: Work[Returned]) -> Returned:
    while True:
        try:
            next(work)
        except StopIteration as finished:
            return finished.value
