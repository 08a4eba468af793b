"""The members of one stage, averaged as the product averages them, with one loss on the result and its validation."""

from collections.abc import Mapping, Sequence
from statistics import mean

import numpy as np
import torch
from accelerate import Accelerator
from scipy.special import softmax
from torch import nn

from clinexplore.outcomes.aggregation import pool, shares
from clinexplore.outcomes.tasks import Task
from clinexplore.stats.metrics import Labels, Scores, auroc
from training.data.cases import Case
from training.loop import each_once
from training.outcomes.distillation import OUTCOME_WEIGHTS, estimate_loss, estimates_of, targets_of
from training.outcomes.examples import Example, in_passes
from training.outcomes.recipe import Optimisation, Recipe, Stage
from training.outcomes.trainee import Trainee

WATCHED = "auroc"

Validated = dict[Task, tuple[Labels, Scores]]  # the scores are logits


class Learner(nn.Module):
    def __init__(self, recipe: Recipe, stage: Stage, tokens_per_pass: int) -> None:
        super().__init__()
        self.distils = recipe.distils
        self.average, self.tasks, self.tokens_per_pass = recipe.average, stage.tasks, tokens_per_pass
        self.trainees = [Trainee(recipe, member, stage.tasks, tokens_per_pass) for member in stage.members]
        self.registered = nn.ModuleList(self.trainees)
        self.eval()

    def example(self, case: Case, text: str | None = None) -> Example:
        return Example(case, tuple(trainee.chunks(case, text or case.text) for trainee in self.trainees))

    def passes(self, examples: Sequence[Example]) -> list[list[Example]]:
        return in_passes(examples, self.tokens_per_pass)

    def start_from(self, examples: Sequence[Example]) -> None:
        for i, trainee in enumerate(self.trainees):
            trainee.start_from([item.case for item in examples], [item.chunks[i] for item in examples])

    def logits(self, examples: Sequence[Example]) -> dict[Task, torch.Tensor]:
        """Each task's logits for whole notes, (notes, classes)."""
        cases = [item.case for item in examples]
        recompute = torch.is_grad_enabled() and sum(item.tokens for item in examples) > self.tokens_per_pass
        votes = [
            trainee.logits(cases, [item.chunks[i] for item in examples], recompute)
            for i, trainee in enumerate(self.trainees)
        ]
        weights = shares([1] * len(votes))
        return {task: pool(torch.stack([vote[task] for vote in votes]), weights, self.average) for task in self.tasks}

    def forward(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        """Cross-entropy and the error against the estimates, per note, summed over the tasks that it has."""
        losses, cases = [], [item.case for item in examples]
        for task, logits in self.logits(examples).items():
            loss = nn.functional.cross_entropy(logits, targets_of(cases, task, logits.shape[1]).to(logits))
            if self.distils:
                offsets = torch.stack([trainee.offsets_of(cases, task) for trainee in self.trainees]).mean(0)
                loss = OUTCOME_WEIGHTS[task] * loss + estimate_loss(task, logits - offsets, estimates_of(cases, task))
            losses.append(loss)
        return {"loss": torch.stack(losses).sum()}

    def optimizer(self, settings: Optimisation) -> torch.optim.Optimizer:
        groups = []
        for trainee in self.trainees:
            encoder_rate = settings.encoder_rate if trainee.member.fine_tune else settings.adapter_rate
            for part, rate, decay in (
                (trainee.model.heads, settings.head_rate, settings.weight_decay),
                (trainee.model.scorer or nn.Identity(), settings.attention_rate, 0.0),
                (trainee.offsets, settings.offset_rate, 0.0),
                (trainee.model.encoder, encoder_rate, settings.weight_decay),
            ):
                if trained := [parameter for parameter in part.parameters() if parameter.requires_grad]:
                    groups.append({"params": trained, "lr": rate, "weight_decay": decay})
        return torch.optim.AdamW(groups, fused=True)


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
