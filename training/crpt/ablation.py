"""Pretrain the paper's variants of one recipe, and compare them: its 2 x 2 ablation, or its margin sweep."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import PartialState
from matplotlib.figure import Figure
from pydantic import ValidationError

from clinexplore.errors import InputError, invalid_fields
from clinexplore.files import write_whole
from clinexplore.similarity.description import EncoderDescription
from clinexplore.similarity.encoder import Encoder
from clinexplore.similarity.names import EncoderSource, find_encoder
from training.blue.examples import read_examples
from training.blue.finetune import finetune
from training.blue.recipe import Recipe as BlueRecipe
from training.blue.report import write_report
from training.crpt.evaluate import HeldOutSplit, as_served, base_of, comparison, hold_out
from training.crpt.pretrain import pretrain
from training.crpt.recipe import Recipe
from training.curves import read_curve
from training.recipe import read_recipe
from training.runs import WORK

_PLAIN = {"in_batch": False, "keep": 0.0}
_TWO_BY_TWO: dict[str, dict[str, Any]] = {
    "Random masks, next sentence": {"masking": "token", "objective": "next_sentence", **_PLAIN},
    "Whole words, next sentence": {"masking": "word", "objective": "next_sentence", **_PLAIN},
    "Random masks, contrastive": {"masking": "token", "objective": "contrastive"},
    "Whole words, contrastive": {"masking": "word", "objective": "contrastive"},
}
_MARGINS: dict[str, dict[str, Any]] = {
    f"Margin {margin}": {"margin": margin, "objective": "contrastive", "in_batch": False}
    for margin in (1.0, 1.5, 2.0, 2.5)
}
_BASE = "The base"
_PANELS = {"mlm": "Masked-word loss", "next_sentence": "Next-sentence loss", "contrast": "Contrastive loss"}
_STYLES = [("#0072b2", "--"), ("#56b4e9", "-"), ("#d55e00", ":"), ("#e69f00", "-.")]  # Okabe and Ito's colours
_POINTS = 40


def ablate(recipe: Recipe, margins: bool, blue: Path | None, data: Path, folder: Path, corpora: Path) -> str | None:
    """Finished variants are skipped. Only the main process gets the report.

    A sweep chooses a setting, so it is scored on the validation splits; the ablation is scored on the test splits.
    """
    split: HeldOutSplit = "val" if margins else "test"
    variants = {name: _variant(recipe, name, loss) for name, loss in (_MARGINS if margins else _TWO_BY_TWO).items()}
    runs = {name: folder / name.lower().replace(",", "").replace(" ", "-") for name in variants}
    fine_tuning = read_recipe(blue, BlueRecipe, ["split=dev"] if margins else []) if blue else None
    if fine_tuning:
        shared = {"precision": recipe.optimisation.precision, "lowercase": recipe.model.lowercase}
        fine_tuning = fine_tuning.model_copy(update=shared)
        for kind, task in fine_tuning.tasks.items():  # a missing file is better found now than after the pretraining
            read_examples(kind, task, data, fine_tuning.split)
    held_out = hold_out(recipe, data, corpora, split, next(iter(runs.values())))
    for name, variant in variants.items():
        pretrain(variant, data, runs[name], corpora)

    base = EncoderDescription.read(next(iter(runs.values())))
    sources = {name: find_encoder(run) for name, run in runs.items()}
    blocks = []
    if fine_tuning:
        encoders = {_BASE: EncoderSource("base", base.base, base.revision)} | sources
        blue_run = folder / f"blue-{fine_tuning.split}"
        if results := finetune(fine_tuning, encoders, list(fine_tuning.tasks), data, blue_run):
            blocks.append(write_report(fine_tuning, results, blue_run, "ablation"))
    if not PartialState().is_main_process:
        return None
    figures = {_BASE: held_out.score(base_of(base))} | {
        n: held_out.score(as_served(Encoder(s))) for n, s in sources.items()
    }
    stem = "margins" if margins else "ablation"
    draw_curves(runs, folder / f"{stem}.png")
    title = f"## With no fine-tuning, {'validation' if margins else 'test'} splits"
    report = "\n\n".join([title, comparison(figures), f"![Loss curves]({stem}.png)", *blocks]).rstrip() + "\n"
    write_whole(folder / f"{stem}.md", report)
    return report


def _variant(recipe: Recipe, name: str, loss: dict[str, Any]) -> Recipe:
    settings = recipe.model_dump()
    try:
        return Recipe.model_validate(settings | {"name": f"{recipe.name}: {name}", "loss": settings["loss"] | loss})
    except ValidationError as error:
        raise InputError(f"The recipe does not allow the variant {name!r}: {invalid_fields(error)}") from None


def draw_curves(runs: Mapping[str, Path], path: Path) -> None:
    """A panel for each term, since their scales cannot be compared. A point is the mean over a stretch of steps."""
    curves = {name: read_curve(run / WORK / "main") for name, run in runs.items()}
    terms = [term for term in _PANELS if any(term in curve[0] for curve in curves.values())]
    figure = Figure(figsize=(3.4 * len(terms), 3.4), layout="constrained")
    panels = figure.subplots(1, len(terms), squeeze=False)[0]
    for panel, term in zip(panels, terms, strict=True):
        for (name, curve), (colour, dashes) in zip(curves.items(), _STYLES, strict=True):
            if term in curve[0]:
                points = np.array([(record["step"], record[term]) for record in curve])
                means = [stretch.mean(0) for stretch in np.array_split(points, min(_POINTS, len(points)))]
                panel.plot(*np.transpose(means), color=colour, linestyle=dashes, label=name)
        panel.set(title=_PANELS[term], xlabel="Step")
        panel.spines[["top", "right"]].set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=120)
