"""Say where the data or the recipes of a grid's runs are not the paper's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from training.data.sources import LabelledNotes
from training.grid.grid_file import Grid
from training.outcomes.recipe import Recipe
from training.prepare.account import PAPER
from training.recipe import RECIPES, read_recipe

_METHOD = {"average", "chunk_weights", "shorthand", "grades", "joint", "separate_tasks", "additive", "start_from"}


def data_departures(source: LabelledNotes) -> Iterator[str]:
    origin = source.origin
    if origin.source != "mimic3":
        yield "The data is not the paper's, which is the MIMIC-III admission-note benchmark."
    elif origin.sections != "benchmark":
        yield "The notes are not the paper's: their sections were found by the product's parser."
    if origin.splits == "seeded":
        yield "The splits are not the paper's: they were drawn here with a seed."
    elif origin.source == "mimic3" and any(source.counts(task) != PAPER[task] for task in source.tasks):
        yield "The splits are not the paper's: their numbers of notes differ from those that it gives."
    if origin.is_mimic and origin.splits == "seeded":
        yield "CORe was pretrained on the patients of the published training list, so its rows may be optimistic here."
    if not source.has_patients:
        yield "The notes name no patient, so the intervals take each note to be of a different one."


def recipe_departures(recipes: Mapping[str, Recipe]) -> Iterator[str]:
    """A row is set beside the paper's row of its name, or else beside the paper's best."""
    paper = read_recipe(RECIPES / "paper-grid.toml", Grid)
    rows_by_key = defaultdict(list)
    for row, recipe in recipes.items():
        in_the_paper = row in paper.rows and paper.rows[row].paper
        ours, theirs = _settings(recipe), _settings(paper.recipe(row if in_the_paper else paper.headline))
        for key in ours:
            if ours[key] != theirs[key]:
                rows_by_key[key].append(row)
    keys_by_rows = defaultdict(list)
    for key, rows in rows_by_key.items():
        others = [row for row in recipes if row not in rows]
        if len(others) < len(rows):
            keys_by_rows[f"every row but {', '.join(others)}" if others else "every row"].append(key)
        else:
            keys_by_rows[", ".join(rows)].append(key)
    if rows_by_key and not all(row in paper.rows for row in recipes):  # a grid of its own, whose rows differ by design
        yield f"The recipe is not the paper's. Beside its best row, these differ in {', '.join(rows_by_key)}."
    elif rows_by_key:
        parts = (f"{', '.join(keys)} ({rows})" for rows, keys in keys_by_rows.items())
        yield f"The recipe is not the paper's. It differs in {'; '.join(parts)}."


def _settings(recipe: Recipe) -> dict[str, Any]:
    """Those that bear on the result."""
    members = [member.model_dump(exclude={"name", "revision"}) for member in recipe.members]
    return {
        **{key: {member[key] for member in members} for key in members[0]},
        **recipe.model_dump(include=_METHOD),
        **recipe.optimisation.model_dump(exclude={"save_every"}),
        "sources": len(recipe.sources) > 1 or recipe.distils or any(s.sample or s.hindsight for s in recipe.sources),
    }
