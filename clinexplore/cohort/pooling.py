"""Other ways to combine a note's chunks and members, from the scores that the chunks have already."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays
from clinexplore.cohort.task_evaluation import LEAST_PATIENTS, ComparedAuroc
from clinexplore.outcomes.prediction import ChunkPrediction, MemberPrediction, Probabilities, TaskPrediction
from clinexplore.stats.calibration import logits_of
from clinexplore.stats.intervals import Interval
from clinexplore.stats.metrics import aurocs, interval, resampled


@dataclass(frozen=True)
class PoolingComparison:
    """All before calibration, which was fitted to the ensemble's own way alone."""

    long_notes: int  # that have several chunks
    auroc: Interval  # the ensemble's own way
    ways: dict[str, ComparedAuroc]


def pool_otherwise(result: TaskPrediction) -> dict[str, Probabilities]:
    """Raw probabilities. The paper's `mean` gives members equal votes too, and the others keep their weights."""
    import torch

    from clinexplore.outcomes.aggregation import pool, shares

    def average(voters: Sequence[Probabilities], amounts: Sequence[float]) -> Probabilities:
        if len(voters) == 1:
            return voters[0]
        logits = torch.from_numpy(logits_of(np.array(voters)))
        return tuple(pool(logits, shares(amounts), result.average).softmax(-1).tolist())

    def chunks_by(amount: Callable[[ChunkPrediction], float], member: MemberPrediction) -> Probabilities:
        return average([chunk.probabilities for chunk in member.chunks], list(map(amount, member.chunks)))

    members, weights = result.members, [member.weight for member in result.members]
    ways = {
        "mean": average([chunks_by(lambda _: 1, member) for member in members], [1] * len(members)),
        "new_tokens": average([chunks_by(lambda chunk: chunk.new_tokens, member) for member in members], weights),
    }
    if result.definition.is_binary:
        highest = [max(member.chunks, key=lambda chunk: chunk.probabilities[1]) for member in members]
        ways["maximum"] = average([chunk.probabilities for chunk in highest], weights)
    return ways | {"first_window": result.first_window}


def compare_pooling(judged: EvaluationSet, predicted: PredictionArrays) -> PoolingComparison | None:
    """None if there are too few patients, or if every way gives the ensemble's own scores."""
    raw, ways = predicted.raw[judged.rows], {way: scores[judged.rows] for way, scores in predicted.pooled.items()}
    if judged.shortfall(LEAST_PATIENTS) or all(np.allclose(scores, raw, rtol=1e-9, atol=0) for scores in ways.values()):
        return None
    own, *others = resampled(judged.labels, judged.patients, [(aurocs, scores) for scores in (raw, *ways.values())])
    compared = (ComparedAuroc(interval(other), interval(other - own)) for other in others)
    long_notes = int(np.isin(judged.rows, predicted.long_notes).sum())
    return PoolingComparison(long_notes, interval(own), dict(zip(ways, compared, strict=True)))
