"""Score a finished run, or any other encoder, on a recipe's held-out notes."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, cast

from sentence_transformers import SentenceTransformer

from clinexplore.errors import InputError
from clinexplore.loading.devices import best_device
from clinexplore.loading.hub import fetch
from clinexplore.loading.pretrained import loading
from clinexplore.similarity.description import EncoderDescription, EncoderResult
from clinexplore.similarity.encoder import Encoder, assemble
from clinexplore.similarity.names import EncoderSource, find_encoder
from clinexplore.stats.metrics import interval
from clinexplore.views.models.encoder_tables import AS_TYPED
from training.blue.examples import read_split
from training.crpt.corpus.splitting import check_corpora, open_corpus
from training.crpt.export import write_description
from training.crpt.meaning import written_triplets
from training.crpt.probes import Embed, Pool, Vector, correlations, draw_pools, score_meanings, score_pools
from training.crpt.recipe import Recipe
from training.data.blue import Example, SplitName
from training.data.meanings import FRESH, Meaning, read_meanings
from training.markdown import markdown_table, plain

HeldOutSplit = Literal["val", "test"]
# Tuning sees BIOSSES without its 20 test pairs. They are too few alone, so the final figure is on all 100.
_BIOSSES_SPLITS: dict[HeldOutSplit, tuple[SplitName, ...]] = {"val": ("train", "dev"), "test": ("train", "dev", "test")}


class Probe(NamedTuple):
    data: str
    measure: str
    pairs: int


@dataclass(frozen=True, repr=False)
class HeldOut:
    pools: dict[str, list[Pool]]  # by source
    meanings: dict[str, list[Meaning]]  # by title
    biosses: list[Example]

    def score(self, embed: Embed) -> dict[Probe, Vector]:
        """Each figure, followed by its bootstrap resamples."""
        return dict(self._figures(embed))

    def _figures(self, embed: Embed) -> Iterator[tuple[Probe, Vector]]:
        for title, rows in self.meanings.items():
            for measure, outcomes in score_meanings(embed, rows).items():
                yield Probe(title, measure, len(rows)), outcomes.resampled()
        for title, pools in self.pools.items():
            for measure, outcomes in score_pools(embed, pools).items():
                yield Probe(title, measure, len(outcomes.hits)), outcomes.resampled()
        if self.biosses:
            firsts, seconds = ([example.texts[side] for example in self.biosses] for side in (0, 1))
            scores = [cast(float, example.target) for example in self.biosses]
            yield Probe("BIOSSES", "Pearson", len(scores)), correlations(embed, firsts, seconds, scores)


def hold_out(recipe: Recipe, data: Path, corpora: Path, split: HeldOutSplit, run: Path) -> HeldOut:
    corpus = open_corpus(recipe.sources, recipe.corpus, data, corpora)
    check_corpora(run, {"main": corpus})
    notes, probes = corpus.splits[split], recipe.probes
    pools = {}
    for number, source in enumerate(recipe.sources):
        if drawn := draw_pools(notes, number, probes.pool, probes.pools):
            pools[source.title] = drawn
        elif split == "test" or not source.test_only:
            print(f"{source.title} is not scored: its {split} split has under {probes.pool} pairs.", file=sys.stderr)
    names = _BIOSSES_SPLITS[split] if probes.biosses else ()
    biosses = [pair for name in names for pair in read_split(data / str(probes.biosses), "similarity", name)]
    meanings = {}
    if recipe.meaning and (rows := written_triplets(recipe.meaning, data, split)):
        meanings["Held-out triplets"] = rows
        if split == "test" and not recipe.meaning.triplets:
            meanings["Fresh triplets"] = read_meanings(FRESH)
    if not (pools or meanings or biosses):
        raise InputError(f"Nothing can be scored: no source has {probes.pool} {split} pairs. Lower probes.pool.")
    return HeldOut(pools, meanings, biosses)


def as_served(encoder: Encoder) -> Embed:
    return lambda texts: encoder.embed(texts).vectors


def _as_typed(model: SentenceTransformer) -> Embed:
    return lambda texts: cast(Vector, model.encode(texts, show_progress_bar=False))


def base_of(description: EncoderDescription) -> Embed:
    """As pretraining found it, with the same pooling and length."""
    folder = fetch(description.base, description.revision)
    with loading(description.base):
        return _as_typed(assemble(folder, description, {}).to(best_device()))


def evaluate(
    run: Path, held_out: HeldOut, split: HeldOutSplit, beside: Sequence[EncoderSource] = ()
) -> EncoderDescription:
    """Write the split's results into the run's description and card, replacing that split's earlier ones."""
    description, encoder = EncoderDescription.read(run), Encoder(find_encoder(run))
    own, base = held_out.score(as_served(encoder)), held_out.score(base_of(description))
    others = {source.name: held_out.score(as_served(Encoder(source))) for source in beside}
    if description.rewriting:
        others[AS_TYPED] = held_out.score(_as_typed(encoder.model))
    description.results = [score for score in description.results if score.split != split] + [
        EncoderResult(
            **probe._asdict(),
            split=split,
            encoder=interval(own[probe]),
            base=interval(base[probe]),
            gain=interval(own[probe] - base[probe]),
            others={title: interval(figures[probe]) for title, figures in others.items()},
        )
        for probe in own
    ]
    write_description(description, run)
    return description


def comparison(figures: Mapping[str, Mapping[Probe, Vector]]) -> str:
    """A table with a column for each encoder."""
    rows = [
        [
            plain(probe.data),
            probe.measure,
            f"{probe.pairs:,}",
            *(interval(own[probe]).bracketed() for own in figures.values()),
        ]
        for probe in next(iter(figures.values()))
    ]
    return markdown_table([["Data", "Measure", "Pairs", *map(plain, figures)], *rows])
