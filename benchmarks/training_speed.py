"""Notes per second and peak memory of a recipe's training step, beside a plain fp32 loop padded to the full window.

python -m benchmarks.training_speed [paper] [--data PREPARED] [--set KEY=VALUE] [--precision bf16] [--tokens-per-pass N]

Both train the same members on the same chunks of the same notes, with the same batch. The plain loop takes them as
they come, 18 notes per pass over all members, and pads each chunk to the window. Without --data they are synthetic.
"""

import argparse
import gc
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from torch import nn

from clinexplore.errors import InputError
from clinexplore.outcomes.ensemble_file import TaskEntry
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY
from training.data.cases import Case, certain
from training.data.sources import LabelledNotes, Origin, read_source
from training.grid.estimate import step_seconds
from training.markdown import markdown_table
from training.outcomes.commands import add_hardware_options, make_hardware
from training.outcomes.examples import Example
from training.outcomes.experiment import open_experiment
from training.outcomes.learner import Learner
from training.outcomes.recipe import Recipe
from training.recipe import read_recipe

PLAIN_NOTES_PER_PASS = 18  # over all members, as in the paper
WORDS = "the patient has had a cough and fever for two days with pain in the left knee".split()


def synthetic(count: int = 1000) -> LabelledNotes:
    """Log-normal lengths, with a median of 600 words that are one token each."""
    random = Random(0)
    texts = (" ".join(random.choices(WORDS, k=1 + int(600 * random.lognormvariate(0, 0.5)))) for _ in range(count))
    cases = [
        Case(str(i), ".", str(i), "train", text, {MORTALITY: certain(BUILT_IN[MORTALITY], i % 2)})
        for i, text in enumerate(texts)
    ]
    return LabelledNotes(cases, Origin(source="other", splits="given"))


def plain_step_seconds(learner: Learner, device: torch.device, batches: Sequence[Sequence[Example]]) -> list[float]:
    optimizer = torch.optim.AdamW(learner.to(device).train().parameters(), lr=1e-5)
    size, seconds = max(PLAIN_NOTES_PER_PASS // len(learner.trainees), 1), []
    for batch in batches:
        start = time.perf_counter()
        for at in range(0, len(batch), size):
            loss = plain_loss(learner, device, batch[at : at + size]) / len(batch)
            loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()  # waits for a GPU
        seconds.append(time.perf_counter() - start)
    return seconds


def plain_loss(learner: Learner, device: torch.device, notes: Sequence[Example]) -> torch.Tensor:
    votes = []
    for i, trainee in enumerate(learner.trainees):
        ids, mask = trainee.chunker.pad([chunk for item in notes for chunk in item.chunks[i]])
        more = (0, trainee.member.window + trainee.chunker.special_tokens - ids.shape[1])
        ids, mask = nn.functional.pad(ids, more, value=trainee.chunker.pad_id), nn.functional.pad(mask, more)
        logits = trainee.model(ids.to(device), mask.to(device))[MORTALITY]
        votes.append(torch.stack([own.mean(0) for own in logits.split([len(item.chunks[i]) for item in notes])]))
    labels = torch.tensor([item.case.label(MORTALITY) for item in notes], device=device)
    return nn.functional.cross_entropy(torch.stack(votes).mean(0), labels, reduction="sum")


def measure(options: argparse.Namespace) -> str:
    recipe = read_recipe(options.recipe, Recipe, options.overrides)
    recipe = recipe.model_copy(update={"tasks": {MORTALITY: TaskEntry()}})
    experiment = open_experiment(
        recipe, options.data or Path(), read_source if options.data else lambda *_: synthetic()
    )
    experiment.check_classes("train")
    hardware, recipe, stage = make_hardware(options), experiment.recipe, experiment.recipe.stages[0]
    device, size, random = hardware.accelerator.device, recipe.batch_size(stage), Random(0)
    drawn = [random.choices(experiment.first.split("train", MORTALITY), k=size) for _ in range(1 + options.steps)]
    on_gpu = device.type == "cuda"
    precision = hardware.accelerator.mixed_precision.replace("no", "fp32")
    rows, speeds = [["Loop", "Notes a second", "Peak GPU memory"]], []
    for title, is_plain in ((f"This trainer, {precision}", False), ("Plain fp32, padded to the window", True)):
        learner = Learner(recipe, stage, hardware.tokens_per_pass)
        batches = [[learner.example(case) for case in cases] for cases in drawn]
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()
        try:
            if is_plain:
                seconds = plain_step_seconds(learner, device, batches)
            else:
                seconds = step_seconds(hardware, learner, recipe.optimisation, batches)
            speeds.append(size * options.steps / sum(seconds[1:]))
            peak = f"{torch.cuda.max_memory_allocated() / 1e9:.1f} GB" if on_gpu else "no GPU"
            rows.append([title, f"{speeds[-1]:.1f}", peak])
        except torch.OutOfMemoryError:
            rows.append([title, "", "out of memory"])
        del learner
        gc.collect()
        torch.cuda.empty_cache()
    name = torch.cuda.get_device_name() if on_gpu else device.type
    ratio = f" This trainer is {speeds[0] / speeds[1]:.1f} times as fast." if len(speeds) == 2 else ""
    return f"{markdown_table(rows)}\n\nOn {name}: {options.steps} steps of {size} notes, after one to warm up.{ratio}"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recipe", type=Path, nargs="?", default=Path("paper"))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--set", dest="overrides", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--steps", type=int, default=10, choices=range(1, 1001), metavar="N")
    add_hardware_options(parser)
    try:
        print(measure(parser.parse_args(arguments)))
    except InputError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
