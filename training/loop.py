"""The training loop of every trainer here, on Accelerate. A run that is killed resumes from its last saved state."""

import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from math import inf, isfinite
from pathlib import Path
from typing import Any, Literal, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.utils import SCALER_NAME, gather_object, parse_flag_from_env
from torch import nn
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from clinexplore.errors import InputError
from clinexplore.loading.devices import best_device, device_name, has_bf16
from training.curves import LearningCurve

History = Mapping[int, float]  # the watched figure at each step that was validated, in order
Precision = Literal["auto", "fp32", "bf16", "fp16"]
Passes = Callable[[list[Any]], list[list[Any]]]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_SCHEDULE_FILE = "schedule.pt"
_HISTORY_FILE = "history.json"
_LONGEST_WAIT = timedelta(hours=2)  # the other processes wait while the first fits a baseline or writes a report


@dataclass(frozen=True)
class Stopping:
    watch: str  # the validation figure to raise
    patience: int  # validations without a gain
    least_gain: float = 0.0

    def is_over(self, history: History) -> bool:
        mark, stale = -inf, 0
        for score in history.values():
            mark, stale = (score, 0) if score > mark and score - mark >= self.least_gain else (mark, stale + 1)
        return stale >= self.patience


def best_step(history: History) -> int | None:
    return max(history, key=history.__getitem__, default=None)


@dataclass(frozen=True)
class Plan:
    steps: int
    warmup_steps: int
    save_every: int
    validate_every: int
    clip: float  # the gradient's greatest norm
    items_per_pass: int | None = None  # a process accumulates gradients over passes of this many; one pass if absent
    passes: Passes | None = None  # or over the passes that this cuts its items into
    stopping: Stopping | None = None  # stop early, and end with the weights that validated best

    def cut(self, items: list[Any]) -> list[list[Any]]:
        if self.passes:
            return self.passes(items)
        size = self.items_per_pass or len(items) or 1
        return [items[at : at + size] for at in range(0, len(items), size)]


def make_accelerator(precision: Precision = "auto") -> Accelerator:
    """`auto` is bf16 on a GPU that has it, fp16 on an older one, and fp32 elsewhere."""
    rank = os.environ.get("LOCAL_RANK")
    if rank and torch.cuda.is_available():  # or each of torchrun's processes would try out the first GPU
        torch.cuda.set_device(int(rank) % torch.cuda.device_count())
    device = torch.device("cpu") if parse_flag_from_env("ACCELERATE_USE_CPU") else best_device()
    on_gpu = device.type == "cuda"
    if precision == "auto" and on_gpu:
        precision = "bf16" if has_bf16(device) else "fp16"
    if precision == "fp16" and not on_gpu:
        raise InputError("fp16 needs a CUDA GPU, and none was found.")
    return Accelerator(
        cpu=not on_gpu if rank else device.type == "cpu",  # on MPS, each process would take itself to be alone
        mixed_precision="no" if precision in ("auto", "fp32") else precision,
        kwargs_handlers=[
            DistributedDataParallelKwargs(find_unused_parameters=True),
            InitProcessGroupKwargs(backend=None, timeout=_LONGEST_WAIT),
        ],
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
    nor the number of processes changes what is learnt from. Every process calls `validate`, and must get the same.
    """
    schedule = get_linear_schedule_with_warmup(optimizer, plan.warmup_steps, plan.steps)
    prepared, optimizer = accelerator.prepare(learner, optimizer)
    done, history = _resume(accelerator, schedule, work)

    hidden = not accelerator.is_main_process
    precision = "fp32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision
    accelerator.print(f"{work.name}: training in {precision} on {device_name(accelerator.device)}", file=sys.stderr)
    with (
        nullcontext() if hidden else LearningCurve(work, done) as curve,
        tqdm(desc=work.name, total=plan.steps, initial=done, mininterval=10, disable=hidden) as progress,
    ):
        for step in range(done + 1, plan.steps + 1):
            if plan.stopping and plan.stopping.is_over(history):
                break
            figures = take_step(accelerator, prepared, optimizer, plan, batch(step - 1))
            if not isfinite(figures["loss"]) and not accelerator.scaler:  # fp16 skips such a step by itself
                raise InputError(f"The loss of {work.name} is not a number at step {step}. Try a lower learning rate.")
            schedule.step()
            progress.update()
            scores = validate() if step % plan.validate_every == 0 or step == plan.steps else {}
            if scores and plan.stopping:
                history[step] = scores[plan.stopping.watch]
            if curve:
                curve.add(step, figures | dict(scores))
                if scores:
                    listed = ", ".join(f"{name} {score:.4f}" for name, score in scores.items())
                    progress.write(f"{work.name}, step {step}: {listed}", file=sys.stderr)
            if step % plan.save_every == 0 or step == plan.steps or step in history:
                _save_state(accelerator, schedule, work, step, history)
    if best := best_step(history):
        _load_state(accelerator, _state(work, best))
    accelerator.free_memory()


def take_step(
    accelerator: Accelerator, learner: nn.Module, optimizer: torch.optim.Optimizer, plan: Plan, items: Sequence[Any]
) -> dict[str, float]:
    """One update by the gradient of the mean over all `items`, in every process. Gives the learner's means."""
    share = list(items[accelerator.process_index :: accelerator.num_processes])
    # A process that a short batch leaves idle must still take part in the exchange of gradients.
    passes = [(part, len(part) / len(items)) for part in plan.cut(share)] or [(list(items[:1]), 0.0)]
    sums: Counter[str] = Counter()
    for number, (part, weight) in enumerate(passes, 1):
        with nullcontext() if number == len(passes) else accelerator.no_sync(learner):
            means = learner(part)
            accelerator.backward(means["loss"] * weight * accelerator.num_processes)  # processes are averaged
        sums.update({name: mean.detach().float() * weight for name, mean in means.items()})
    accelerator.clip_grad_norm_(learner.parameters(), plan.clip)
    optimizer.step()
    optimizer.zero_grad()
    return {name: accelerator.reduce(total, "sum").item() for name, total in sums.items()}


def each_once(
    accelerator: Accelerator, items: Sequence[Item], work: Callable[[Sequence[Item]], list[Outcome]]
) -> list[Outcome]:
    """Share `items` among the processes, with no padding. Every process gets one outcome for each item, in order."""
    count = accelerator.num_processes
    own = items[accelerator.process_index :: count]
    shares = gather_object([work(own) if own else []])
    return [shares[i % count][i // count] for i in range(len(items))]


def has_state(work: Path) -> bool:
    return any(work.glob("step-*"))


def drop_states(work: Path) -> None:
    """Free the disk once the trained model is saved. The curves stay."""
    for folder in sorted(work.rglob("step-*")):
        shutil.rmtree(folder)


def _state(work: Path, step: int) -> Path:
    return work / f"step-{step:09d}"


def _resume(accelerator: Accelerator, schedule: Any, work: Path) -> tuple[int, dict[int, float]]:
    saved = max(work.glob("step-*"), default=None)
    if saved is None:
        return 0, {}
    if not (saved / _SCHEDULE_FILE).exists():
        raise InputError(f"{saved} is from an earlier version and cannot be resumed. Delete {work} to train it anew.")
    _load_state(accelerator, saved)
    schedule.load_state_dict(torch.load(saved / _SCHEDULE_FILE, weights_only=True))
    history = json.loads((saved / _HISTORY_FILE).read_bytes()) if (saved / _HISTORY_FILE).exists() else []
    return int(saved.name.removeprefix("step-")), dict(history)


def _load_state(accelerator: Accelerator, saved: Path) -> None:
    """Only fp16 scales its loss. After a state from another precision, the scale starts afresh."""
    scaler = accelerator.scaler
    accelerator.scaler = scaler if (saved / SCALER_NAME).exists() else None
    accelerator.load_state(str(saved))
    accelerator.scaler = scaler


def _save_state(accelerator: Accelerator, schedule: Any, work: Path, step: int, history: History) -> None:
    """The state gets its name only once it is whole, so a kill during a save leaves the one before, and the best."""
    saving = work / "saving"
    accelerator.save_state(str(saving), safe_serialization=False)  # safetensors drops tied weights
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        torch.save(schedule.state_dict(), saving / _SCHEDULE_FILE)
        if history:
            (saving / _HISTORY_FILE).write_text(json.dumps(list(history.items())), encoding="utf-8")
        spent = set(work.glob("step-*")) - {_state(work, best_step(history) or step)}
        saving.rename(_state(work, step))
        for folder in spent:
            shutil.rmtree(folder)
    accelerator.wait_for_everyone()
