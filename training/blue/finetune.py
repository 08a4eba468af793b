"""Fine-tune encoders on each task and seed. A finished seed is kept, so a killed run carries on."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import lru_cache
from math import ceil
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from pydantic import BaseModel

from clinexplore.errors import InputError
from clinexplore.files import write_whole
from clinexplore.loading.adapters import ADAPTER_FILE
from clinexplore.loading.hub import fetch
from clinexplore.loading.pretrained import loading
from clinexplore.outcomes.members.checkpoint import load_base
from clinexplore.similarity.description import DESCRIPTION_FILE
from clinexplore.similarity.encoder import load_model
from clinexplore.similarity.names import EncoderSource
from training.blue.examples import Examples, read_examples
from training.blue.learner import Item, Learner
from training.blue.recipe import Recipe
from training.blue.scoring import Mistake, score, worst_mistakes
from training.data.blue import TaskKind
from training.digests import digest_of
from training.encoders import own_pooling
from training.loop import Plan, drop_states, fit, make_accelerator
from training.runs import WORK, check_run, start_run

_SAVE_EVERY = 1000  # steps


class Result(BaseModel):
    """Of one encoder, task and seed."""

    score: float
    trained: int  # rows
    scored: int
    truncated: int  # of both
    lowercased: bool
    mistakes: list[Mistake]


Results = dict[str, dict[TaskKind, list[Result]]]  # by encoder, task and seed


def finetune(
    recipe: Recipe, encoders: Mapping[str, EncoderSource], kinds: Sequence[TaskKind], data: Path, run: Path
) -> Results | None:
    """Only the main process gets the results."""
    check_run(run, recipe)
    examples = {kind: read_examples(kind, recipe.tasks[kind], data, recipe.split) for kind in kinds}
    folders = {name: run / "results" / _key(source) for name, source in encoders.items()}
    accelerator = make_accelerator(recipe.precision)
    start_run(accelerator, run, recipe)
    load = lru_cache(maxsize=1)(_load)
    names = {
        kind: [f"{kind}-{found.digest}-{seed}.json" for seed in range(recipe.tasks[kind].seeds)]
        for kind, found in examples.items()
    }
    files = {name: {kind: [folder / n for n in names[kind]] for kind in kinds} for name, folder in folders.items()}
    for name, source in encoders.items():
        for kind in kinds:
            for seed, file in enumerate(files[name][kind]):
                if file.exists():
                    continue
                work = run / WORK / f"{file.parent.name}-{file.stem}"
                encoder, tokenizer, pooling = load(source, recipe.max_tokens, recipe.lowercase)
                set_seed(seed)
                learner = Learner(deepcopy(encoder), tokenizer, pooling, examples[kind], recipe.max_tokens)
                if result := _fit_and_score(accelerator, learner, recipe, examples[kind], seed, work):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    write_whole(file, result.model_dump_json(indent=1) + "\n")
                    drop_states(work)
                accelerator.wait_for_everyone()
    if not accelerator.is_main_process:
        return None
    return {
        name: {kind: [Result.model_validate_json(file.read_bytes()) for file in seeds] for kind, seeds in tasks.items()}
        for name, tasks in files.items()
    }


def _key(source: EncoderSource) -> str:
    """Follows the weights, so that an encoder retrained under the same name is fine-tuned anew."""
    folder, name = fetch(source.model, source.revision), re.sub(r"[^\w.-]", "-", source.name.rpartition("/")[2])
    return f"{name}-{digest_of(sorted([*folder.glob('*.safetensors'), *folder.glob('*.bin')]))}"


def _load(source: EncoderSource, max_tokens: int, lowercase: bool | None) -> tuple[Any, Any, str]:
    """The transformer alone: as with BERT's own pretraining heads, a projection is left behind."""
    folder = fetch(source.model, source.revision)
    if (folder / ADAPTER_FILE).exists():
        model: Any = load_model(source).cpu()
        encoder, tokenizer = model[0].auto_model.requires_grad_(True), model.tokenizer
    else:
        with loading(source.name):  # a pretraining run keeps the casing that it was trained with
            encoder, tokenizer = load_base(
                str(folder), None, None if (folder / DESCRIPTION_FILE).exists() else lowercase
            )
    if max_tokens > (most := encoder.config.max_position_embeddings):
        raise InputError(f"{source.name} reads {most} tokens at most, and the recipe's max_tokens is {max_tokens}.")
    tokenizer.split_special_tokens = True
    return encoder, tokenizer, own_pooling(folder)


def _fit_and_score(
    accelerator: Accelerator, learner: Learner, recipe: Recipe, examples: Examples, seed: int, work: Path
) -> Result | None:
    """The last epoch is scored: the development sets are too small to choose one by."""
    task = recipe.tasks[examples.kind]
    train, scored = ([learner.item(example) for example in part] for part in (examples.train, examples.scored))
    steps_per_epoch = ceil(len(train) / task.batch_size)
    steps = task.epochs * steps_per_epoch

    @lru_cache(maxsize=1)
    def order(epoch: int) -> list[Item]:
        return Random(f"{seed} {epoch}").sample(train, len(train))

    def batch(step: int) -> list[Item]:
        epoch, at = divmod(step, steps_per_epoch)
        return order(epoch)[at * task.batch_size : (at + 1) * task.batch_size]

    learner.to(accelerator.device).train(recipe.dropout)
    optimizer = torch.optim.AdamW(learner.parameters(), task.rate, weight_decay=0.01, fused=True)
    plan = Plan(steps, round(recipe.warmup * steps), _SAVE_EVERY, validate_every=steps, clip=1.0)
    fit(accelerator, learner, optimizer, plan, batch, work)
    if not accelerator.is_main_process:
        return None
    predictions = learner.predict(scored)
    return Result(
        score=score(examples.kind, [e.target for e in examples.scored], [predicted for predicted, _ in predictions]),
        trained=len(train),
        scored=len(scored),
        truncated=sum(item.truncated for item in (*train, *scored)),
        lowercased=learner.tokenizer.tokenize("A") == learner.tokenizer.tokenize("a"),
        mistakes=worst_mistakes(examples.scored, predictions),
    )
