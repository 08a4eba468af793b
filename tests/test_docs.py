"""The examples of the docs and of the public docstrings run, with tiny models in place of the downloads."""

import doctest
import json
import re
from pathlib import Path

import pytest

import clinexplore
from clinexplore.explain.explainer import ExplainableEnsemble
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.outcomes.prediction import Prediction
from clinexplore.similarity.encoder import Encoder
from clinexplore.similarity.similarity import Similarity

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)[1]


@pytest.fixture
def tiny_models(run, base, monkeypatch):
    ensemble, encoder = clinexplore.load_ensemble(run), clinexplore.load_encoder(base)
    monkeypatch.setattr(clinexplore, "load_ensemble", lambda name: ensemble)
    monkeypatch.setattr(clinexplore, "load_encoder", lambda name: encoder)


@pytest.mark.parametrize(
    "public",
    [
        clinexplore.load_ensemble,
        clinexplore.load_encoder,
        clinexplore.score,
        clinexplore.evaluate,
        ExplainableEnsemble.predict,
        Encoder.compare,
        Prediction.to_dict,
        Similarity.to_dict,
    ],
    ids=lambda public: public.__qualname__,
)
def test_a_public_docstring_has_an_example_that_runs(public, tiny_models):
    (examples,) = doctest.DocTestFinder().find(public)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


def test_the_python_example(tiny_models):
    names = {}
    exec(example("reference.md", "python"), names)
    assert 0 < names["died"] < 1
    assert len(names["matrix"]) == 3


def test_the_notebook_runs_and_is_stored_without_output(tiny_models, monkeypatch):
    monkeypatch.chdir(DOCS)
    cells = json.loads((DOCS / "example.ipynb").read_bytes())["cells"]
    names, code = {}, [cell for cell in cells if cell["cell_type"] == "code"]
    with pytest.warns(UserWarning):
        for cell in code:
            exec("".join(cell["source"]), names)
    assert not any(cell["outputs"] for cell in code)
    assert names["scores"]["p_died"].between(0, 1).all()
    assert "gain" in set(names["figures"]["metric"])


def test_the_ensemble_example(tmp_path):
    (tmp_path / "models" / "ours").mkdir(parents=True)
    (tmp_path / "mine.toml").write_text(example("ensembles.md", "toml"))
    assert [member.weight for member in find_ensemble(tmp_path / "mine.toml").members] == [1, 2]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_every_link_and_picture_is_there(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
