"""Learning from estimates: a teacher's log-odds of death and log days of stay, by squared error.

Deaths are rare and an outcome is one bit, while an estimate says how ill each patient is. Estimates share one scale
across sources. Real outcomes are learnt beside them, each source with an offset of its own.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from clinexplore.outcomes.tasks import MORTALITY, STAY, Task
from training.data.cases import Case

# Log days are taken to be normal about the estimate, which makes each class's logit linear in it.
_LOG_DAYS = torch.tensor([2.0, 5.0, 10.0, 22.0]).log()
_VARIANCE = 0.65**2
_LINES: dict[Task, tuple[Tensor, Tensor]] = {
    MORTALITY: (torch.tensor([-0.5, 0.5]), torch.zeros(2)),
    STAY: ((_LOG_DAYS - _LOG_DAYS.mean()) / _VARIANCE, -(_LOG_DAYS**2 - (_LOG_DAYS**2).mean()) / (2 * _VARIANCE)),
}
# Beside half the squared error. Most real stays count from surgery or from the ICU, so they get little weight.
OUTCOME_WEIGHTS: dict[Task, float] = {MORTALITY: 1.5, STAY: 0.2}


def as_logits(task: Task, estimates: Tensor) -> Tensor:
    """(notes,) -> (notes, classes)"""
    slopes, intercepts = (part.to(estimates) for part in _LINES[task])
    return estimates[:, None] * slopes + intercepts


def estimates_of(cases: Sequence[Case], task: Task) -> Tensor:
    """NaN where a case has none."""
    return torch.tensor([case.estimates.get(task, torch.nan) for case in cases])


def targets_of(cases: Sequence[Case], task: Task, classes: int) -> Tensor:
    """(notes, classes), with zeros where a case has no outcome."""
    return torch.tensor([case.targets.get(task, (0.0,) * classes) for case in cases])


def estimate_loss(task: Task, logits: Tensor, estimates: Tensor) -> Tensor:
    """Half the squared error per note, in the estimates' own unit."""
    estimates = estimates.to(logits)
    gaps = (logits - as_logits(task, estimates.nan_to_num())) * ~estimates.isnan()[:, None]
    return (gaps.var(1) / _LINES[task][0].var()).mean() / 2
