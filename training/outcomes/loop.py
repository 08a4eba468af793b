"""The training loop, on Accelerate. A run that is killed resumes from its last saved state."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from scipy.special import softmax
from torch.utils.data import DataLoader
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from clinexplore.outcomes.tasks import Task
from training.outcomes.examples import Example
from training.outcomes.learner import Learner
from training.outcomes.metrics import Labels, Scores, auroc
from training.outcomes.recipe import Optimisation


def fit(
    accelerator: Accelerator,
    learner: Learner,
    settings: Optimisation,
    examples: Callable[[int], list[Example]],
    notes: int,
    held_out: Sequence[Example],
    work: Path,
) -> None:
    """`examples(epoch)` gives `notes` examples in training order. `work` keeps the state and the curve."""
    work.mkdir(parents=True, exist_ok=True)
    steps_an_epoch = ceil(notes / settings.batch_size)
    steps = steps_an_epoch * settings.epochs
    optimizer = _optimizer(learner, settings)
    schedule = get_linear_schedule_with_warmup(optimizer, round(settings.warmup * steps), steps)
    prepared, optimizer, schedule = accelerator.prepare(learner, optimizer, schedule)
    step = 0
    if saved := max(work.glob("step-*"), default=None):
        accelerator.load_state(str(saved))
        step = int(saved.name.removeprefix("step-"))

    progress = tqdm(desc=work.name, total=steps, initial=step, mininterval=10, disable=not accelerator.is_main_process)
    for epoch in range(step // steps_an_epoch, settings.epochs):
        remaining: Any = examples(epoch)[step % steps_an_epoch * settings.batch_size :]
        for batch in accelerator.prepare(DataLoader(remaining, batch_size=settings.batch_size, collate_fn=list)):
            loss = prepared(batch)
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(prepared.parameters(), 5.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            step += 1
            progress.update()
            if accelerator.is_main_process:
                record = {"step": step, "loss": round(loss.item(), 4)}
                if step % settings.validate_every == 0:
                    record |= aurocs(validate(learner, held_out))
                    progress.write(f"{work.name}: validation AUROC {record}")
                with (work / "curve.jsonl").open("a", encoding="utf-8") as curve:
                    print(json.dumps(record), file=curve)
            if step % settings.save_every == 0 or step == steps:
                _save_state(accelerator, work, step)
    progress.close()
    accelerator.free_memory()


@torch.no_grad()
def validate(learner: Learner, examples: Sequence[Example]) -> dict[Task, tuple[Labels, Scores]]:
    scored = {}
    for task, logits in learner.logits(examples).items():
        known = [i for i, item in enumerate(examples) if task in item.case.targets]
        scored[task] = np.array([examples[i].case.label(task) for i in known]), logits[known].cpu().double().numpy()
    return scored


def aurocs(scored: Mapping[Task, tuple[Labels, Scores]]) -> dict[str, float]:
    return {task: round(auroc(labels, softmax(logits, axis=1)), 4) for task, (labels, logits) in scored.items()}


def _optimizer(learner: Learner, settings: Optimisation) -> torch.optim.Optimizer:
    adapter = [parameter for parameter in learner.model.encoder.parameters() if parameter.requires_grad]
    groups = [
        {"params": list(learner.model.heads.parameters()), "lr": settings.head_rate},
        {"params": list(learner.offsets.parameters()), "lr": settings.offset_rate, "weight_decay": 0.0},
        {"params": adapter, "lr": settings.adapter_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay)


def _save_state(accelerator: Accelerator, work: Path, step: int) -> None:
    """The state gets its name only once it is whole, so a kill during a save leaves the one before."""
    accelerator.save_state(str(work / "saving"))
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        earlier = list(work.glob("step-*"))
        (work / "saving").rename(work / f"step-{step:09d}")
        for folder in earlier:
            shutil.rmtree(folder)
    accelerator.wait_for_everyone()
