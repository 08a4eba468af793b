"""Describe a pretrained encoder from its recipe and corpus, and write its card."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from clinexplore.loading.hub import commit_of
from clinexplore.similarity.description import Choice, CorpusFacts, EncoderDescription
from clinexplore.views.models import encoder_tables
from clinexplore.views.wording import NOTICE
from training.crpt.corpus.splitting import Corpus
from training.crpt.meaning import Meanings
from training.crpt.recipe import Recipe
from training.markdown import plain, plain_table

_MASKS = {"token": "single tokens", "word": "whole words", "concept": "whole concepts and words"}
_POOLINGS = {"cls": "[CLS]", "mean": "mean of the tokens"}
_EQUATION_1 = "equation 1, margin {:g}, alpha {:g}"
_TANH = "a tanh layer"
_AS_TYPED = "read as typed"
_POSITIVES = "the next sentence, or one within two that shares a concept"


def describe(
    recipe: Recipe,
    base: str,
    pooling: Literal["cls", "mean"],
    corpora: Mapping[str, Corpus],
    negatives: str,
    meanings: Meanings | None,
) -> EncoderDescription:
    return EncoderDescription(
        **recipe.model_dump(include={"name", "description", "licence", "limits"}),
        **recipe.model.model_dump(include={"lowercase", "max_tokens", "rewriting"}),
        format=2 if recipe.model.rewriting else 1,
        base=base,
        revision=commit_of(base, recipe.model.revision),
        pooling=pooling,
        recipe=_choices(recipe, pooling, negatives, meanings),
        data=[
            CorpusFacts(
                **source.model_dump(include={"title", "licence", "credit", "max_notes"}),
                notes=tally.notes["train"],
                sentences=tally.sentences["train"],
                exclusions=tally.exclusions,
                restricted=source.format == "mimic",
            )
            for name, stage in recipe.stages.items()
            for source, tally in zip(stage.sources, corpora[name].tallies, strict=True)
        ],
    )


def _choices(recipe: Recipe, pooling: str, negatives: str, meanings: Meanings | None) -> list[Choice]:
    model, loss, settings = recipe.model, recipe.loss, recipe.optimisation
    contrastive = loss.objective == "contrastive"
    if not contrastive:
        objective = "next-sentence prediction"
    elif loss.in_batch:
        objective = f"a softmax over the batch's cosines, scale {loss.scale:g}"
        negatives = "every other sentence of the batch" + (f"; {negatives}" if negatives else "")
    else:
        objective = _EQUATION_1.format(loss.margin, loss.alpha)
    head = _TANH + (", started as the identity" if model.projection == "identity" else "")
    rewritten = max(source.shorthand for source in recipe.sources)
    rehearsed = ", ".join(source.title for source in recipe.sources if source.rehearsal)
    rows = [
        ("Base", model.base, "google-bert/bert-base-uncased"),
        ("Weights trained", f"a LoRA adapter of rank {model.adapter_rank}" if model.adapter_rank else "all", "all"),
        ("Pooling", _POOLINGS[pooling], "not stated"),
        ("Projection", head if contrastive else "none", _TANH),
        ("Positives", _POSITIVES if recipe.corpus.concepts else "the next sentence", _POSITIVES),
        ("Concepts", Path(recipe.corpus.concepts).name if recipe.corpus.concepts else "none", "UMLS"),
        ("Negatives", negatives, "another section, patient or type of note; the mix is not stated"),
        ("Sentence loss", objective, _EQUATION_1.format(2, 0.5)),
        ("Masks", _MASKS[loss.masking], _MASKS["word"]),
        ("Weight of the masked-word loss", f"{loss.mlm_weight:g}", "0.5"),
        ("Keeping the base's cosines", f"weight {loss.keep:g}" if loss.keep else "none", "none"),
        (
            "Notes rewritten in shorthand",
            f"up to {rewritten:.0%} of a source, by rule" if rewritten else "none",
            "none",
        ),
        (
            "Rehearsing the base's vectors",
            f"on {rehearsed}, weight {loss.rehearsal:g}" if rehearsed else "none",
            "none",
        ),
        ("Shorthand and values", "put in words before a sentence is read" if model.rewriting else _AS_TYPED, _AS_TYPED),
        ("Supervised triplets", _supervision(meanings) if meanings else "none", "none"),
        ("Dropout", "the base's" if model.dropout else "off", "not stated"),
        ("Steps", " then ".join(f"{stage.steps:,}" for stage in recipe.stages.values()), "200,000"),
        ("Batch", str(settings.batch_size), "128"),
        ("Learning rate", f"{settings.rate:g}", "5e-05"),
    ]
    return [Choice(part=part, here=here, paper=paper) for part, here, paper in rows]


def _supervision(meanings: Meanings) -> str:
    settings = meanings.settings
    written = (
        f"{len(meanings.triplets):,} {'from ' + Path(settings.triplets).name if settings.triplets else 'model-written'}"
    )
    synonyms = f", and {settings.synonyms} of {len(meanings.synonyms):,} pairs of synonyms" if settings.synonyms else ""
    return f"in each step, {settings.batch_size} of {written}{synonyms}; weight {settings.weight:g}"


def write_card(description: EncoderDescription, folder: Path) -> None:
    blocks = [
        f"# {plain(description.name)}",
        f"{plain(description.description)} {NOTICE} This card is generated by `python -m training`.",
        "\n".join(f"- **{name}:** {plain(fact)}" for name, fact in encoder_tables.facts(description)),
    ]
    for split, rows in encoder_tables.result_rows(description).items():
        blocks += [f"## Results on the {split} splits", plain_table(rows)]
    blocks += [encoder_tables.results_method(description) if description.results else "No split has been scored."]
    blocks += ["## Recipe, beside the paper's", plain_table(encoder_tables.recipe_rows(description))]
    blocks += ["## Data", plain_table(encoder_tables.data_rows(description))]
    if description.limits:
        blocks += ["## Limits", "\n".join(f"- {plain(limit)}" for limit in description.limits)]
    (folder / "README.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
