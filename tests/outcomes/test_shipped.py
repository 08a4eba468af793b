"""The shipped files agree with each other and with the docs. Running them takes a download: see .ci/run."""

from hashlib import sha256
from pathlib import Path

import pytest

from clinexplore.assets import asset
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble
from training.outcomes.recipe import Recipe
from training.recipe import read_recipe

ROOT = Path(__file__).parents[2]


def test_open_is_small_pinned_and_scored_on_every_source_that_has_outcomes():
    card = read_card(find_ensemble("open"))
    assert sum(path.stat().st_size for path in asset().rglob("*")) < 60_000_000
    *transformers, _ = (member.description for member in card.members)
    assert len({member.base for member in transformers}) == 2
    assert all(len(member.revision) == 40 for member in transformers)
    sources = read_recipe(ROOT / "training" / "recipes" / "open.toml", Recipe).sources
    titles = [source.title for source in sources if "outcomes" in source.labels]
    tested = {(result.source, result.task) for result in card.results if result.split == "test"}
    assert tested == {(title, task) for title in titles for task in ("mortality", "length_of_stay")}


def test_the_members_of_open_1_keep_their_weights():
    """Stored ensemble files pin them."""
    files = [path for member in find_ensemble("open-1").members for path in sorted(Path(member.model).glob("*.safe*"))]
    assert [sha256(path.read_bytes()).hexdigest()[:12] for path in files] == [
        "9902bc4935b9",
        "76ae873f1a36",
        "92167c02ef76",
        "4947ff2e118a",
    ]


def test_clinical_predicts_stay_exactly_as_open_does():
    clinical, shipped = find_ensemble("clinical"), find_ensemble("open")
    assert clinical.tasks["length_of_stay"] == shipped.tasks["length_of_stay"]
    assert [m.model for m in clinical.members if m.tasks == ["length_of_stay"]] == [m.model for m in shipped.members]


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_the_docs_quote_the_measured_figures(page):
    rows = (ROOT / page).read_text(encoding="utf-8").splitlines()
    deaths = [r for r in read_card(find_ensemble("open")).results if (r.split, r.task) == ("test", "mortality")]
    assert len(deaths) == 6
    for result in deaths:
        figure = f"{result.auroc.value:.2f} ({result.auroc.low:.2f} to {result.auroc.high:.2f})"
        assert any(row.startswith(f"{result.source} |") and figure in row for row in rows)
