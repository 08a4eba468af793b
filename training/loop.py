"""The training loop of every trainer here, on Accelerate. A run that is killed resumes from its last saved state."""

import shutil
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import nn
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from training.curves import Curve

Precision = Literal["auto", "fp32", "bf16", "fp16"]


@dataclass(frozen=True)
class Plan:
    steps: int
    warmup_steps: int
    save_every: int
    validate_every: int
    clip: float  # the gradient's greatest norm
    items_a_pass: int | None = None  # a process accumulates gradients over passes of this many; one pass if absent


def make_accelerator(precision: Precision = "auto") -> Accelerator:
    """`auto` is bf16 on a GPU that has it, fp16 on an older one, and fp32 elsewhere."""
    if precision == "auto" and torch.cuda.is_available():
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return Accelerator(
        mixed_precision="no" if precision in ("auto", "fp32") else precision,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def fit(
    accelerator: Accelerator,
    learner: nn.Module,
    optimizer: torch.optim.Optimizer,
    plan: Plan,
    batch: Callable[[int], Sequence[Any]],
    work: Path,
    validate: Callable[[], Mapping[str, float]] = dict,
) -> None:
    """Train `learner`, which turns a list of items into named means over them, the one named "loss" being minimised.

    `batch(step)` gives the items of a step for all processes together, and always the same ones, so neither a resume
    nor the number of processes changes what is learnt from. Every process calls `validate`.
    """
    schedule = get_linear_schedule_with_warmup(optimizer, plan.warmup_steps, plan.steps)
    prepared, optimizer = accelerator.prepare(learner, optimizer)
    done = 0
    if saved := max(work.glob("step-*"), default=None):
        accelerator.load_state(str(saved))
        schedule.load_state_dict(torch.load(saved / "schedule.pt", weights_only=True))
        done = int(saved.name.removeprefix("step-"))

    hidden = not accelerator.is_main_process
    with (
        nullcontext() if hidden else Curve(work, done) as curve,
        tqdm(desc=work.name, total=plan.steps, initial=done, mininterval=10, disable=hidden) as progress,
    ):
        for step in range(done + 1, plan.steps + 1):
            figures = _backward(accelerator, prepared, batch(step - 1), plan.items_a_pass)
            accelerator.clip_grad_norm_(prepared.parameters(), plan.clip)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            progress.update()
            scores = validate() if step % plan.validate_every == 0 or step == plan.steps else {}
            if curve:
                curve.add(step, figures | dict(scores))
                if scores:
                    progress.write(f"{work.name}, step {step}: " + ", ".join(f"{k} {v:.4f}" for k, v in scores.items()))
            if step % plan.save_every == 0 or step == plan.steps:
                _save_state(accelerator, schedule, work, step)
    accelerator.free_memory()


def _backward(accelerator: Accelerator, learner: nn.Module, items: Sequence[Any], size: int | None) -> dict[str, float]:
    """Leave the gradient of the mean over all `items` in every process, and give the learner's means."""
    share = list(items[accelerator.process_index :: accelerator.num_processes])
    size = size or len(items)
    # A process that a short batch leaves idle must still take part in the exchange of gradients.
    passes = [(part, len(part) / len(items)) for at in range(0, len(share), size) if (part := share[at : at + size])]
    passes = passes or [(list(items[:1]), 0.0)]
    sums: Counter[str] = Counter()
    for number, (part, weight) in enumerate(passes, 1):
        with nullcontext() if number == len(passes) else accelerator.no_sync(learner):
            means = learner(part)
            accelerator.backward(means["loss"] * weight * accelerator.num_processes)  # processes are averaged
        sums.update({name: mean.detach().float() * weight for name, mean in means.items()})
    return {name: accelerator.reduce(total, "sum").item() for name, total in sums.items()}


def _save_state(accelerator: Accelerator, schedule: Any, work: Path, step: int) -> None:
    """The state gets its name only once it is whole, so a kill during a save leaves the one before."""
    accelerator.save_state(str(work / "saving"), safe_serialization=False)  # safetensors drops tied weights
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        torch.save(schedule.state_dict(), work / "saving" / "schedule.pt")
        earlier = list(work.glob("step-*"))
        (work / "saving").rename(work / f"step-{step:09d}")
        for folder in earlier:
            shutil.rmtree(folder)
    accelerator.wait_for_everyone()
