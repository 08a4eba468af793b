"""A logistic regression for each member, averaged and calibrated, with nested cross-validation to judge the whole.

The inner folds of each outer fold are the other outer folds. Each set of folds is then fitted only once.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from scipy.special import log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from clinexplore.cohort.recalibration import FOLDS
from clinexplore.stats.calibration import fit_calibration
from clinexplore.stats.metrics import Labels, Scores, Values

Folds = frozenset[int]
ALL: Folds = frozenset(range(FOLDS))
GRID = (0.01, 0.1, 1.0, 10.0, 100.0)  # scikit-learn's C, for features whose variances add up to 1


class Linear(NamedTuple):
    weight: Scores  # (classes, features)
    bias: Values

    def logits(self, features: Any) -> Scores:
        return features @ self.weight.T + self.bias


class Regressions:
    """One matrix of features, fitted at each C of a grid on each set of folds that nested cross-validation needs."""

    def __init__(self, features: Any, labels: Labels, fold: Labels, grid: Sequence[float] = GRID) -> None:
        self.features, self.labels, self.fold, self.grid = features, labels, fold, grid
        self._fits: dict[Folds, list[Linear]] = {}

    def fit(self) -> Iterator[None]:
        """Yields after each of the `TRAINING_SETS`."""
        for folds in TRAINING_SETS:
            self._fits[folds] = self.path(folds, self.grid)
            yield

    def path(self, folds: Folds, grid: Sequence[float]) -> list[Linear]:
        rows = np.isin(self.fold, list(folds))
        features, centre, scale = self.features[rows], np.zeros(self.features.shape[1]), 1.0
        if not issparse(features):  # one scale for all, so that a value that is seldom abnormal is not blown up
            centre, scale = features.mean(0), float(np.sqrt(features.var(0).sum())) or 1.0
            features = (features - centre) / scale
        regression, fits = LogisticRegression(warm_start=True, max_iter=300), []
        for c in grid:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is judged as it stands
                regression.set_params(C=c).fit(features, self.labels[rows])
            weight, bias = regression.coef_.astype(float) / scale, regression.intercept_.astype(float)
            if len(weight) == 1:
                weight, bias = np.vstack([0 * weight, weight]), np.append(0, bias)
            fits.append(Linear(weight, bias - weight @ centre))
        return fits

    def tuned(self, folds: Folds) -> tuple[float, Linear, Scores]:
        """The C of least log loss within these folds, its fit to them all, and their rows' out-of-fold logits."""
        rows = np.isin(self.fold, list(folds))
        logits = np.zeros((len(self.grid), len(self.labels), self.labels.max() + 1))
        for held_out in folds:
            features = self.features[self.fold == held_out]
            logits[:, self.fold == held_out] = [fit.logits(features) for fit in self._fits[folds - {held_out}]]
        best = int(log_softmax(logits, axis=2)[:, rows, self.labels[rows]].sum(1).argmax())
        return self.grid[best], self._fits[folds][best], logits[best, rows]


TRAINING_SETS = [frozenset(folds) for size in (FOLDS - 2, FOLDS - 1, FOLDS) for folds in combinations(ALL, size)]


@dataclass(frozen=True, repr=False)
class Model:
    """The members' logits are averaged, then calibrated."""

    cs: Sequence[float]
    heads: Sequence[Linear]
    scale: float
    offsets: list[float]

    @classmethod
    def of(cls, members: Sequence[Regressions], folds: Folds = ALL) -> "Model":
        """Nothing in it depends on the labels of any other fold."""
        cs, heads, logits = zip(*(member.tuned(folds) for member in members), strict=True)
        labels = members[0].labels[np.isin(members[0].fold, list(folds))]
        return cls(cs, heads, *fit_calibration(labels, np.mean(logits, axis=0)))

    def probabilities(self, features: Sequence[Any]) -> Scores:
        logits = np.mean([head.logits(own) for head, own in zip(self.heads, features, strict=True)], axis=0)
        return softmax(self.scale * logits + self.offsets, axis=1)


def out_of_fold(members: Sequence[Regressions], training_folds: int = FOLDS - 1) -> Scores:
    """Each row's probabilities, by a model that never saw its patient. Fewer folds give a learning curve's points."""
    fold, labels = members[0].fold, members[0].labels
    scores = np.empty((len(fold), labels.max() + 1))
    for held_out in ALL:
        model = Model.of(members, ALL - {held_out})
        if training_folds < FOLDS - 1:
            fewer = frozenset((held_out + 1 + i) % FOLDS for i in range(training_folds))
            heads = [member.path(fewer, [c])[0] for member, c in zip(members, model.cs, strict=True)]
            model = Model(model.cs, heads, model.scale, model.offsets)
        scores[fold == held_out] = model.probabilities([member.features[fold == held_out] for member in members])
    return scores
