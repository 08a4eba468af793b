"""A pretraining run: split the corpora, train each stage that is not yet done, and save the encoder."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from clinexplore.errors import InputError
from clinexplore.similarity.description import DESCRIPTION_FILE
from training.crpt.card import describe
from training.crpt.corpus.splitting import Corpus, check_corpora, open_corpus, record_corpora
from training.crpt.corpus.triplets import Triplet, Triplets
from training.crpt.export import export
from training.crpt.learner import Learner, WordLearner
from training.crpt.meaning import Meanings, written_triplets
from training.crpt.probes import Vector, draw_pools, score_meanings, score_pools
from training.crpt.recipe import Recipe, Stage
from training.data.meanings import Meaning
from training.loop import Plan, drop_states, fit, make_accelerator
from training.runs import WORK, check_run, start_run

_CLIP = 1.0  # BERT's
_NEW_HEAD_RATE = 3e-3
_SAMPLE = 2000  # triplets drawn to check the mix of negatives
_KINDS = {"section": "another section", "patient": "another patient", "type": "another type of note"}


def pretrain(recipe: Recipe, data: Path, run: Path, corpora: Path) -> None:
    check_run(run, recipe)
    found = {name: open_corpus(stage.sources, recipe.corpus, data, corpora) for name, stage in recipe.stages.items()}
    check_corpora(run, found)
    if (run / DESCRIPTION_FILE).exists():
        return
    triplets = {
        name: stage_triplets(stage, found[name], f"{recipe.seed} {name}") for name, stage in recipe.stages.items()
    }
    mixes = {name: _drawn_mix(triplets[name]) for name in triplets}
    meanings = Meanings(recipe.meaning, data, found["main"].splits["train"], recipe.seed) if recipe.meaning else None
    held_out = written_triplets(recipe.meaning, data, "val") if recipe.meaning else []

    settings = recipe.optimisation
    accelerator = make_accelerator(settings.precision)
    set_seed(recipe.seed)
    learner = Learner(recipe).to(accelerator.device)
    if not learner.knows_words and recipe.loss.mlm_weight and not settings.head_steps:
        raise InputError(f"{recipe.model.base} has no trained masked-word head. Set optimisation.head_steps.")
    set_seed(recipe.seed, device_specific=True)  # for dropout
    start_run(accelerator, run, recipe)
    if accelerator.is_main_process:
        record_corpora(run, found)
        for name, stage in recipe.stages.items():
            print(*_account(stage, found[name]), f"Negatives: {mixes[name]}.", sep="\n", file=sys.stderr)

    if settings.head_steps:
        _warm_word_head(accelerator, learner, recipe, next(iter(triplets.values())), run / WORK / "word-head")
    for name, stage in recipe.stages.items():
        plan = Plan(
            stage.steps,
            round(settings.warmup * stage.steps),
            settings.save_every,
            settings.validate_every,
            _CLIP,
            settings.anchors_per_pass,
        )
        batch = partial(_batch, triplets[name], settings.batch_size, meanings if name == "main" else None)
        validate = _validation(learner, found[name], recipe.probes.pool, held_out)
        fit(accelerator, learner, _optimizer(learner, recipe), plan, batch, run / WORK / name, validate)
    if accelerator.is_main_process:
        export(learner, describe(recipe, learner.base, learner.pooling, found, mixes["main"], meanings), run)
        drop_states(run / WORK)
    accelerator.wait_for_everyone()


def stage_triplets(stage: Stage, corpus: Corpus, seed: str) -> Triplets:
    train = corpus.splits["train"]
    shares = []
    for source, anchors in zip(stage.sources, train.anchors, strict=True):
        if not (source.test_only or len(anchors)):
            types = f" in a note of the type {' or '.join(source.anchor_types)}" if source.anchor_types else ""
            raise InputError(f"{source.title} has no two consecutive sentences to train on{types}.")
        shares.append(source.share or len(anchors) if source.gives_anchors else 0.0)
    return Triplets(train, shares, stage.negatives, seed, [source.rehearsal for source in stage.sources])


def _batch(triplets: Triplets, size: int, meanings: Meanings | None, step: int) -> list[Triplet]:
    drawn = triplets.batch(step, size)
    return meanings.added_to(drawn, step) if meanings else drawn


def _drawn_mix(triplets: Triplets) -> str:
    """The mix that the corpus really gives. A kind that it cannot give at all is refused."""
    drawn = Counter(triplet.kind for triplet in triplets.batch(0, _SAMPLE))
    for kind, share in triplets.mix.items():
        if share * _SAMPLE >= 10 and not drawn[kind]:
            raise InputError(f"The corpus has no negatives from {_KINDS[kind]}. Change the recipe's negatives.")
    return ", ".join(f"{drawn[kind] / _SAMPLE:.0%} of anchors get one from {_KINDS[kind]}" for kind in triplets.mix)


def _account(stage: Stage, corpus: Corpus) -> list[str]:
    return [
        f"{source.title}: {tally.notes['train']:,} notes to train on, {tally.notes['val']:,} to validate and "
        f"{tally.notes['test']:,} to test; {sum(e.notes for e in tally.exclusions):,} excluded; "
        f"{tally.unusable:,} unusable (no sentence, flagged, binary or too long)."
        + (f" {tally.no_patient:,} name no patient, and count as one each." if tally.no_patient else "")
        for source, tally in zip(stage.sources, corpus.tallies, strict=True)
    ]


def _warm_word_head(accelerator: Accelerator, learner: Learner, recipe: Recipe, triplets: Triplets, work: Path) -> None:
    settings = recipe.optimisation
    optimizer = torch.optim.AdamW(_own_parameters(learner.word_head, learner), _NEW_HEAD_RATE)
    plan = Plan(settings.head_steps, 0, settings.save_every, settings.head_steps, _CLIP, settings.anchors_per_pass)
    # The head shares the encoder's embeddings, whose gradients no step here would clear.
    embeddings = learner.encoder.get_input_embeddings().weight
    trained = embeddings.requires_grad
    embeddings.requires_grad_(False)
    fit(accelerator, WordLearner(learner), optimizer, plan, partial(triplets.batch, size=settings.batch_size), work)
    embeddings.requires_grad_(trained)


def _optimizer(learner: Learner, recipe: Recipe) -> torch.optim.Optimizer:
    """As in BERT, biases and normalisation scales do not decay."""
    settings = recipe.optimisation
    heads = _own_parameters(learner.word_head, learner) + list(learner.sentence_head.parameters())
    encoder = [parameter for parameter in learner.encoder.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in parameters if (p.ndim > 1) == decays], "lr": rate, "weight_decay": decays * decay}
        for parameters, rate in ((encoder, settings.rate), (heads, settings.head_rate or settings.rate))
        for decays, decay in ((True, settings.weight_decay), (False, 0.0))
    ]
    return torch.optim.AdamW(groups, fused=True)


def _own_parameters(head: torch.nn.Module, learner: Learner) -> list[torch.nn.Parameter]:
    """All but the embeddings that it shares with the encoder."""
    return [p for p in head.parameters() if p is not learner.encoder.get_input_embeddings().weight]


def _validation(
    learner: Learner, corpus: Corpus, size: int, meanings: Sequence[Meaning]
) -> Callable[[], dict[str, float]]:
    """R@10 on one pool of each of the first two sources that have enough validation sentences for one, and the
    triplets' two measures."""
    split = corpus.splits["val"]
    pools = [pool for source in range(len(split.anchors)) for pool in draw_pools(split, source, size, 1, ())][:2]

    def embed(texts: list[str]) -> Vector:
        return learner.embed(texts).cpu().numpy()

    def validate() -> dict[str, float]:
        outcomes = score_pools(embed, pools) | (score_meanings(embed, meanings) if meanings else {})
        return {measure: fmean(own.hits) for measure, own in outcomes.items()}

    return validate
