"""Steps per second of the pretrainer, beside a plain loop that pads to 128 and computes logits at every position.

python -m benchmarks.pretraining RECIPE --data DATA. Both take the same triplets and masks, on a GPU if there is one.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch.nn import functional

from training.crpt import losses
from training.crpt.corpus.splitting import open_corpus
from training.crpt.corpus.triplets import Triplet
from training.crpt.learner import Learner
from training.crpt.masking import UNSCORED
from training.crpt.pretrain import stage_triplets
from training.crpt.recipe import Recipe
from training.loop import make_accelerator
from training.recipe import read_recipe


def plain_loss(learner: Learner, triplets: Sequence[Triplet]) -> torch.Tensor:
    """The paper's loss as it is usually written."""
    drawn = [(t.anchor, t.seed) for t in triplets] + [(t.positive, t.seed + 1) for t in triplets]
    drawn += [(t.negative, t.seed + 2) for t in triplets if t.negative]
    rows = learner.masker.mask([[sentence] for sentence, _ in drawn], [seed for _, seed in drawn])

    def padded(values: list[list[int]], filler: int) -> torch.Tensor:
        width = learner.masker.max_tokens
        return torch.tensor([row + [filler] * (width - len(row)) for row in values], device=learner.encoder.device)

    mask = padded([[1] * len(row.labels) for row in rows], 0)
    ids = padded([row.tokens.ids for row in rows], learner.tokenizer.pad_token_id)
    states = learner.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
    labels = padded([row.labels for row in rows], UNSCORED)
    mlm = functional.cross_entropy(learner.word_head(states).flatten(0, 1), labels.flatten())
    vectors = states[:, 0] if learner.pooling == "cls" else (states * mask[..., None]).sum(1) / mask.sum(1, True)
    anchors, positives, negatives = learner.sentence_head(vectors).float().split(len(triplets))
    settings = learner.settings
    return losses.total(
        mlm, losses.contrast(anchors, positives, negatives, settings.margin, settings.alpha), settings.mlm_weight
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path, help="one with the paper's loss, such as crpt-small")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--corpora", type=Path, default=Path("runs/corpora"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--steps", type=int, default=5)
    options = parser.parse_args()
    recipe = read_recipe(options.recipe, Recipe, options.set)
    corpus = open_corpus(recipe.sources, recipe.corpus, options.data, options.corpora)
    triplets = stage_triplets(recipe, corpus, "benchmark")
    accelerator = make_accelerator(recipe.optimisation.precision)
    learner = Learner(recipe).to(accelerator.device)
    optimizer = torch.optim.AdamW([p for p in learner.parameters() if p.requires_grad], 1e-6, fused=True)
    loops: dict[str, Callable[[Any], torch.Tensor]] = {
        "pretrainer": lambda batch: learner(batch)["loss"],
        "plain loop": lambda batch: plain_loss(learner, batch),
    }
    seconds: dict[str, list[float]] = {name: [] for name in loops}
    for step in range(options.steps + 1):
        for name, loss_of in loops.items():  # by turns, so that a busy machine slows both
            start = time.perf_counter()
            with accelerator.autocast():
                loss = loss_of(triplets.batch(step, recipe.optimisation.batch_size))
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            loss.item()  # waits for a GPU
            seconds[name].append(time.perf_counter() - start)
    rates = {name: 1 / median(times[1:]) for name, times in seconds.items()}
    print(f"{recipe.model.base}, batch {recipe.optimisation.batch_size}, on {accelerator.device}")
    print(*(f"{name}: {rate:.3f} steps a second" for name, rate in rates.items()), sep="\n")
    print(f"{rates['pretrainer'] / rates['plain loop']:.1f} times as fast")


if __name__ == "__main__":
    main()
