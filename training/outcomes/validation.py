"""Score the validation notes during training, each in one process only."""

from collections.abc import Mapping, Sequence
from statistics import mean

import numpy as np
import torch
from accelerate import Accelerator
from scipy.special import softmax

from clinexplore.outcomes.tasks import Task
from clinexplore.stats.metrics import Labels, Scores, auroc
from training.loop import each_once
from training.outcomes.examples import Example
from training.outcomes.learner import Learner

WATCHED = "auroc"

Validated = dict[Task, tuple[Labels, Scores]]  # the scores are logits


@torch.no_grad()
def validate(accelerator: Accelerator, learner: Learner, examples: Sequence[Example]) -> Validated:
    def score(own: Sequence[Example]) -> list[dict[Task, list[float]]]:
        rows = {task: logits.tolist() for task, logits in learner.logits(own).items()}
        return [{task: rows[task][i] for task in rows} for i in range(len(own))]

    was_training = learner.training
    learner.eval()
    found = each_once(accelerator, examples, score)
    learner.train(was_training)
    scored = {}
    for task in learner.tasks:
        known = [(item.case, logits) for item, logits in zip(examples, found, strict=True) if task in item.case.targets]
        scored[task] = np.array([case.label(task) for case, _ in known]), np.array([row[task] for _, row in known])
    return scored


def aurocs(scored: Mapping[Task, tuple[Labels, Scores]]) -> dict[str, float]:
    """Their mean, which early stopping watches, and each task's if there are several."""
    areas = {f"{WATCHED}_{task}": auroc(labels, softmax(logits, axis=1)) for task, (labels, logits) in scored.items()}
    return {WATCHED: mean(areas.values())} | (areas if len(areas) > 1 else {})
