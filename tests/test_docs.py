"""The docs' examples run, with tiny models in place of the downloads."""

import re
from pathlib import Path

import clinexplore
from clinexplore.outcomes.ensemble_file import find_ensemble

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)[1]


def test_the_python_example(run, base, monkeypatch):
    ensemble, encoder = clinexplore.load_ensemble(run), clinexplore.load_encoder(base)
    monkeypatch.setattr(clinexplore, "load_ensemble", lambda name: ensemble)
    monkeypatch.setattr(clinexplore, "load_encoder", lambda name: encoder)
    names = {}
    exec(example("reference.md", "python"), names)
    assert 0 < names["died"] < 1
    assert len(names["matrix"]) == 3


def test_the_ensemble_example(tmp_path):
    (tmp_path / "models" / "ours").mkdir(parents=True)
    (tmp_path / "mine.toml").write_text(example("ensembles.md", "toml"))
    assert [member.weight for member in find_ensemble(tmp_path / "mine.toml").members] == [1, 2]
