"""Whether a model's predictions say anything at all, in the words that stand on its card and beside its number."""

import numpy as np

from clinexplore.stats.metrics import Labels, Patients, Scores, interval, resampled_aurocs

_LEAST_SPREAD = 0.25  # in log-odds, from the 5th percentile to the 95th: at a base rate of 14%, about 3 points


def doubts(labels: Labels, probabilities: Scores, patients: Patients) -> list[str]:
    """From predictions for patients whom the model was not trained on. Every class must be present."""
    found, area = [], interval(resampled_aurocs(labels, probabilities, patients))
    if area.low <= 0.5:
        found.append(f"This model is no better than chance: its AUROC is {area.bracketed(places=2)}.")
    ends = np.quantile(probabilities, [0.05, 0.95], axis=0).clip(1e-9, 1 - 1e-9)
    if np.diff(np.log(ends / (1 - ends)), axis=0).max() < _LEAST_SPREAD:
        found.append("It gives nearly the same number for every note.")
    return found
