"""The shipped files agree with each other and with the docs. Running them takes a download: see .ci/run."""

from pathlib import Path

from clinexplore.assets import asset
from clinexplore.outcomes.card import read_card
from clinexplore.outcomes.ensemble_file import find_ensemble
from training.outcomes.recipe import Recipe
from training.recipe import read_recipe

ROOT = Path(__file__).parents[2]


def test_open_is_small_pinned_and_scored_on_every_source():
    card = read_card(find_ensemble("open"))
    assert max(path.stat().st_size for path in asset().rglob("*")) < 10_000_000
    assert len({member.description.base for member in card.members}) == len(card.members) > 1
    assert all(len(member.description.revision) == 40 for member in card.members)
    sources = read_recipe(ROOT / "training" / "recipes" / "open.toml", Recipe).sources
    tested = {(result.source, result.task) for result in card.results if result.split == "test"}
    assert tested == {(source.title, task) for source in sources for task in ("mortality", "length_of_stay")}


def test_clinical_predicts_stay_exactly_as_open_does():
    clinical, shipped = find_ensemble("clinical"), find_ensemble("open")
    assert clinical.tasks["length_of_stay"] == shipped.tasks["length_of_stay"]
    assert [m.model for m in clinical.members if m.tasks == ["length_of_stay"]] == [m.model for m in shipped.members]


def test_the_readme_quotes_the_measured_figures():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    results = read_card(find_ensemble("open")).results
    headline = [r for r in results if r.split == "test" and r.source.startswith("Case reports")]
    assert [f"{r.auroc.value:.2f} ({r.auroc.low:.2f} to {r.auroc.high:.2f})" in readme for r in headline] == [
        True,
        True,
    ]
