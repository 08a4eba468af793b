"""Train one member, stage by stage, and save it as a checkpoint."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch import nn

from clinexplore.outcomes.checkpoint import load_base, save_checkpoint
from clinexplore.outcomes.chunking import Chunker
from clinexplore.outcomes.description import DataSource, Description
from clinexplore.outcomes.model import OutcomeModel
from clinexplore.outcomes.shorthand import Shorthand
from clinexplore.outcomes.tasks import LABELS, Task
from clinexplore.outcomes.windows import Windows
from clinexplore.pretrained import loading
from clinexplore.sources import locate
from training.adapters import add_adapter
from training.data.cases import Case
from training.outcomes.examples import Example, epoch_examples, example, in_batches
from training.outcomes.learner import Learner
from training.outcomes.loop import aurocs, fit, validate
from training.outcomes.metrics import Labels, Scores, fit_calibration
from training.outcomes.recipe import MemberRecipe, Recipe
from training.outcomes.steadying import steadying_examples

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
    set_seed(recipe.seed)
    learner = _learner(recipe, member).to(accelerator.device)
    held_out = [example(case, case.text, learner.chunker, windows) for case in validation]
    used = {source.name: len(cases[source.name][: source.sample]) for source in recipe.sources}

    @lru_cache(maxsize=1)  # the first epoch is wanted twice
    def examples(epoch: int) -> list[Example]:
        return epoch_examples(cases, recipe, learner.chunker, windows, Random(f"{recipe.seed} {member.name} {epoch}"))

    if not any(work.glob("step-*")):
        learner.start_from(examples(0))
    fit(accelerator, learner, settings, examples, sum(used.values()), held_out, work)

    if settings.steadying_notes and member.adapted_layers:
        random = Random(f"{recipe.seed} {member.name} steadying")
        pool = [case for source in recipe.sources for case in cases[source.name][: source.sample]]
        twins = steadying_examples(learner, pool, settings.steadying_notes, windows, random)
        twins = in_batches(twins, settings.batch_size, random)
        # Only the adapter moves: the heads and offsets were fitted to real outcomes.
        gentle = settings.model_copy(update={"epochs": 1, "head_rate": 0.0, "offset_rate": 0.0})
        fit(accelerator, learner, gentle, lambda _: twins, len(twins), held_out, work / "steadying")

    if accelerator.is_main_process:
        scored = validate(learner, held_out)
        for task, area in aurocs(scored).items():
            print(f"{member.name}: final validation AUROC for {task} {area}")
        model = learner.finish()
        _calibrate_heads(model, scored)
        save_checkpoint(run / member.name, model, learner.chunker.shorthand, _description(recipe, member, used))
    accelerator.wait_for_everyone()


def _learner(recipe: Recipe, member: MemberRecipe) -> Learner:
    with loading(member.name):
        encoder, tokenizer = load_base(locate(member.base, Path.cwd()), member.revision, member.lowercase)
    encoder.requires_grad_(False)
    if member.adapted_layers:
        encoder = add_adapter(encoder, member.adapted_layers, recipe.optimisation.adapter_rank)
    shorthand = Shorthand(**tomllib.loads(SHORTHAND_TABLE.read_text(encoding="utf-8"))) if recipe.shorthand else None
    # Dropout stays off: on a CPU it adds half to a step's time, and a single pass over the data cannot overfit it.
    return Learner(OutcomeModel(encoder, recipe.tasks), Chunker(tokenizer, shorthand), recipe).eval()


@torch.no_grad()
def _calibrate_heads(model: OutcomeModel, scored: Mapping[Task, tuple[Labels, Scores]]) -> None:
    """Undo the sampling's and the teacher's inflated death rate, so that members' scores share the ensemble's scale."""
    for task, (labels, logits) in scored.items():
        scale, offsets = fit_calibration(labels, logits)
        head = model.heads[task]
        assert isinstance(head, nn.Linear)
        head.weight *= scale
        head.bias.copy_(scale * head.bias + head.bias.new_tensor(offsets))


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
