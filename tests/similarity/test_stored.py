"""The shipped encoder agrees with its recipe and the docs, and stored encoders keep opening."""

import json
from pathlib import Path

import numpy as np
import pytest

from clinexplore import load_encoder
from clinexplore.similarity.description import EncoderDescription
from clinexplore.similarity.names import CRPT_BASE, find_encoder
from clinexplore.views.models.cards import encoder_card
from training.crpt.recipe import Recipe
from training.recipe import RECIPES, read_recipe

ROOT = Path(__file__).parents[2]
STORED = [ROOT / "tests" / "data" / f"encoder-{number}" for number in (1, 2, "with-sha256")]  # never regenerate them


@pytest.fixture(scope="module")
def crpt():
    return EncoderDescription.read(Path(find_encoder("crpt").model))


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_encoder_gives_the_numbers_that_it_gave_when_saved(folder):
    saved = json.loads((folder / "expected.json").read_bytes())
    assert np.allclose(load_encoder(folder).compare(saved["sentences"]).matrix, saved["matrix"], atol=1e-4)
    assert EncoderDescription.read(folder).results


def test_crpt_is_a_small_adapter_over_the_base_that_the_page_sets_beside_it(crpt):
    assert sum(path.stat().st_size for path in Path(find_encoder("crpt").model).iterdir()) < 10_000_000
    assert (crpt.base, crpt.revision) == find_encoder(CRPT_BASE)[1:]
    recipe = read_recipe(RECIPES / "crpt.toml", Recipe)
    assert (crpt.revision, crpt.limits) == (recipe.model.revision, list(recipe.limits))


@pytest.mark.parametrize("data", ["MTSamples", "TREC admission notes", "BIOSSES"])
def test_the_readme_and_the_models_tab_quote_the_measured_figures(crpt, data):
    score = next(s for s in crpt.results if (s.data, s.split) == (data, "test") and s.measure in ("R@10", "Pearson"))
    assert f"| {score.encoder.value:.2f} | {score.base.value:.2f} |" in (ROOT / "README.md").read_text(encoding="utf-8")
    assert f"{score.encoder.value:.3f}" in encoder_card("crpt") and f"{score.base.value:.3f}" in encoder_card("crpt")
