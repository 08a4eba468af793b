"""Train one member, on Accelerate. A run that is killed resumes from its last saved state."""

import json
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch import nn
from torch.utils.data import DataLoader
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from clinexplore.outcomes.checkpoint import load_base, save_checkpoint
from clinexplore.outcomes.chunking import Chunker
from clinexplore.outcomes.description import DataSource, Description
from clinexplore.outcomes.model import OutcomeModel
from clinexplore.outcomes.shorthand import Shorthand
from clinexplore.outcomes.tasks import LABELS, Task
from clinexplore.outcomes.windows import Windows
from clinexplore.pretrained import loading
from clinexplore.sources import locate
from training.data.cases import Case
from training.outcomes.examples import Example, epoch_examples, example
from training.outcomes.learner import Learner, add_adapter
from training.outcomes.metrics import Labels, Scores, auroc, fit_calibration
from training.outcomes.recipe import MemberRecipe, Optimisation, Recipe

SHORTHAND_TABLE = Path(__file__).parents[1] / "data" / "shorthand.toml"


def train_member(
    accelerator: Accelerator,
    recipe: Recipe,
    member: MemberRecipe,
    cases: Mapping[str, Sequence[Case]],
    validation: Sequence[Case],
    run: Path,
) -> None:
    settings, windows = recipe.optimisation, Windows(member.window, member.overlap)
    work = run / "work" / member.name
    work.mkdir(parents=True, exist_ok=True)
    set_seed(recipe.seed)
    learner = _learner(recipe, member).to(accelerator.device)
    held_out = [example(case, case.text, learner.chunker, windows) for case in validation]

    def examples(epoch: int) -> list[Example]:
        return epoch_examples(cases, recipe, learner.chunker, windows, Random(f"{recipe.seed} {member.name} {epoch}"))

    used = {source.name: len(cases[source.name][: source.sample]) for source in recipe.sources}
    steps_an_epoch = ceil(sum(used.values()) / settings.batch_size)
    steps = steps_an_epoch * settings.epochs
    saved = max(work.glob("step-*"), default=None)
    if saved is None:
        learner.start_from(examples(0))
    optimizer = _optimizer(learner, settings)
    schedule = get_linear_schedule_with_warmup(optimizer, round(settings.warmup * steps), steps)
    prepared, optimizer, schedule = accelerator.prepare(learner, optimizer, schedule)
    step = 0
    if saved:
        accelerator.load_state(str(saved))
        step = int(saved.name.removeprefix("step-"))

    progress = tqdm(
        desc=member.name, total=steps, initial=step, mininterval=10, disable=not accelerator.is_main_process
    )
    for epoch in range(step // steps_an_epoch, settings.epochs):
        remaining: Any = examples(epoch)[step % steps_an_epoch * settings.batch_size :]
        loader = DataLoader(remaining, batch_size=settings.batch_size, collate_fn=list)
        for batch in accelerator.prepare(loader):
            loss = prepared(batch)
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(prepared.parameters(), 5.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            step += 1
            progress.update()
            record = {"step": step, "loss": round(loss.item(), 4)}
            if accelerator.is_main_process:
                if step % settings.validate_every == 0 or step == steps:
                    for task, (labels, logits) in _validate(learner, held_out).items():
                        record[task] = round(auroc(labels, torch.tensor(logits).softmax(1).numpy()), 4)
                    progress.write(f"{member.name}: validation AUROC {record}")
                with (work / "curve.jsonl").open("a", encoding="utf-8") as curve:
                    print(json.dumps(record), file=curve)
            if step % settings.save_every == 0 or step == steps:
                _save_state(accelerator, work, step)
    progress.close()

    if accelerator.is_main_process:
        scored = _validate(learner, held_out)
        model = learner.finish()
        _calibrate_heads(model, scored)
        save_checkpoint(run / member.name, model, learner.chunker.shorthand, _description(recipe, member, used))
    accelerator.wait_for_everyone()
    accelerator.free_memory()


def _learner(recipe: Recipe, member: MemberRecipe) -> Learner:
    with loading(member.name):
        encoder, tokenizer = load_base(locate(member.base, Path.cwd()), member.revision, member.lowercase)
    encoder.requires_grad_(False)
    if member.adapted_layers:
        encoder = add_adapter(encoder, member.adapted_layers, recipe.optimisation.adapter_rank)
    shorthand = Shorthand(**tomllib.loads(SHORTHAND_TABLE.read_text(encoding="utf-8"))) if recipe.shorthand else None
    # Dropout stays off: on a CPU it adds half to a step's time, and a single pass over the data cannot overfit it.
    return Learner(OutcomeModel(encoder, recipe.tasks), Chunker(tokenizer, shorthand), recipe).eval()


def _optimizer(learner: Learner, settings: Optimisation) -> torch.optim.Optimizer:
    adapter = [parameter for parameter in learner.model.encoder.parameters() if parameter.requires_grad]
    groups = [
        {"params": list(learner.model.heads.parameters()), "lr": settings.head_rate},
        {"params": list(learner.offsets.parameters()), "lr": settings.offset_rate, "weight_decay": 0.0},
        {"params": adapter, "lr": settings.adapter_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay)


@torch.no_grad()
def _validate(learner: Learner, examples: Sequence[Example]) -> dict[Task, tuple[Labels, Scores]]:
    scored = {}
    for task, logits in learner.logits(examples).items():
        known = [i for i, item in enumerate(examples) if task in item.case.targets]
        scored[task] = np.array([examples[i].case.label(task) for i in known]), logits[known].cpu().double().numpy()
    return scored


@torch.no_grad()
def _calibrate_heads(model: OutcomeModel, scored: Mapping[Task, tuple[Labels, Scores]]) -> None:
    """Undo the sampling's and the teacher's inflated death rate, so that members' scores share the ensemble's scale."""
    for task, (labels, logits) in scored.items():
        scale, offsets = fit_calibration(labels, logits)
        head = model.heads[task]
        assert isinstance(head, nn.Linear)
        head.weight *= scale
        head.bias.copy_(scale * head.bias + head.bias.new_tensor(offsets))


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


def _description(recipe: Recipe, member: MemberRecipe, used: Mapping[str, int]) -> Description:
    return Description(
        base=locate(member.base, Path.cwd()),
        revision=member.revision,
        tasks={task: list(LABELS[task]) for task in recipe.tasks},
        lowercase=member.lowercase,
        window=member.window,
        overlap=member.overlap,
        adapter=member.adapted_layers > 0,
        shorthand=recipe.shorthand,
        trained_on=recipe.trained_on,
        licence=recipe.licence,
        data=[DataSource(**source.model_dump(), notes_used=used[source.name]) for source in recipe.sources],
    )
