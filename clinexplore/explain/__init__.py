"""Attributions and their checks. Here is what a caller needs before torch is loaded."""

from clinexplore.errors import InputError
from clinexplore.outcomes.work import Work as Work
from clinexplore.outcomes.work import finish as finish

RELEVANCE, INTEGRATED_GRADIENTS = METHODS = ("relevance_propagation", "integrated_gradients")
TOLERANCE = 0.05  # integrated gradients add steps until a chunk's error is this share of its change


def check_method(name: object) -> str:
    if name is not None and name not in METHODS:
        raise InputError(f"The method must be one of {', '.join(METHODS)}.")
    return str(name or RELEVANCE)
