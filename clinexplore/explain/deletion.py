"""Check an explanation: if its ranking is right, deleting its highest words lowers the score more than chance does."""

from math import ceil

import numpy as np

from clinexplore.errors import InputError
from clinexplore.explain.checks import DELETED_SHARES, DeletionCurves, Work
from clinexplore.explain.explainer import Explainer
from clinexplore.explain.explanation import Target

_RANDOM_ORDERS = 3
_FEWEST_WORDS = 10


def deletion_curves(explainer: Explainer, target: Target) -> Work[DeletionCurves]:
    """Any chunk that is not explained yet is explained first."""
    votes, missing = explainer.votes, explainer.missing(target)
    keys = [vote.key for vote in votes.of(target)]
    bounds = np.array([word.span for word in explainer.so_far(target).words]).T.copy()
    owners = {key: votes.chunk(key).owners(*bounds) for key in keys}
    words = np.setdiff1d(np.concatenate(list(owners.values())), [-1])  # those that a model was given
    if len(words) < _FEWEST_WORDS:
        raise InputError(f"This text is too short to check: deletion curves need {_FEWEST_WORDS} words or more.")
    done, steps = 0, len(missing) + (2 + _RANDOM_ORDERS) * len(DELETED_SHARES) * len(keys)
    for done, _ in explainer.work([target]):
        yield done, steps

    explanation, random = explainer.so_far(target), np.random.default_rng(0)
    rising = words[np.argsort(np.array(explanation.scores)[words], kind="stable")]
    curves = []
    for order in [rising[::-1], rising, *(random.permutation(words) for _ in range(_RANDOM_ORDERS))]:
        curve = []
        for share in DELETED_SHARES:
            gone = np.zeros(len(explanation.words) + 1, dtype=bool)  # the last stands for no word
            gone[order[: ceil(share * len(order))]] = True
            changed = {}
            for key in keys:
                rest = votes.chunk(key).without(gone[owners[key]])
                changed[key] = votes.remainder(key, rest)
                yield (done := done + 1), steps
            if (probability := votes.recount(target, changed)) is None:
                raise InputError("This cannot be checked: the deletions leave one of the models nothing to read.")
            curve.append(probability)
        curves.append(tuple(curve))
    return DeletionCurves(
        label=explanation.label,
        method=explanation.method,
        calibrated=votes.is_calibrated(target),
        probability=votes.probability(target),
        highest_first=curves[0],
        lowest_first=curves[1],
        at_random=tuple(np.mean(curves[2:], axis=0).tolist()),
    )
