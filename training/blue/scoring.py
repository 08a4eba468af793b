"""BLUE's measure for each kind of task, and the rows that a model got most wrong."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from seqeval.metrics.sequence_labeling import f1_score as span_f1
from seqeval.metrics.sequence_labeling import get_entities
from sklearn.metrics import accuracy_score, f1_score

from training.data.blue import Example, TaskKind

MEASURES: dict[TaskKind, str] = {"inference": "accuracy", "similarity": "Pearson", "entities": "F1", "relations": "F1"}
_WORST = 10


class Mistake(NamedTuple):
    text: str
    expected: str
    predicted: str


def score(kind: TaskKind, targets: Sequence[Any], predicted: Sequence[Any]) -> float:
    if kind == "similarity":  # a model that says the same of every pair has no correlation
        return float(np.corrcoef(targets, predicted)[0, 1]) if np.ptp(predicted) and np.ptp(targets) else 0.0
    if kind == "entities":  # on exact spans; an I after an O starts a span
        return float(span_f1(list(map(list, targets)), list(map(list, predicted)), zero_division=0))
    if kind == "relations":
        related = sorted({label for label in (*targets, *predicted) if not label.endswith("false")})
        return float(f1_score(targets, predicted, labels=related, average="micro", zero_division=0))
    return float(accuracy_score(targets, predicted))


def worst_mistakes(examples: Sequence[Example], predictions: Sequence[tuple[Any, float]]) -> list[Mistake]:
    """The furthest scores, the surest wrong labels, or the sentences with the most wrong spans."""
    found = []
    for example, (predicted, sureness) in zip(examples, predictions, strict=True):
        target = example.target
        if isinstance(target, float):
            size, mistake = abs(target - predicted), (" / ".join(example.texts), f"{target:g}", f"{predicted:.2f}")
        elif isinstance(target, str):
            size, mistake = sureness * (target != predicted), (" / ".join(example.texts), target, predicted)
        else:
            spans = [get_entities(list(tags)) for tags in (target, predicted)]
            listed = ["; ".join(" ".join(example.texts[a : b + 1]) for _, a, b in side) or "none" for side in spans]
            size, mistake = len(set(spans[0]) ^ set(spans[1])), (" ".join(example.texts), listed[0], listed[1])
        found.append((size, Mistake(*mistake)))
    return [mistake for size, mistake in sorted(found, key=lambda pair: -pair[0])[:_WORST] if size]
