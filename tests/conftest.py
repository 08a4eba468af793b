import os

os.environ["HF_HUB_OFFLINE"] = "1"  # read once, at import: no test may reach the hub
os.environ["ACCELERATE_USE_CPU"] = "true"  # the tests compare runs in fp32; one that wants a GPU starts its own process
os.environ["OMP_NUM_THREADS"] = "1"  # as in the processes that tests start: another count of threads rounds otherwise

import pytest
from hypothesis import settings
from transformers import BertModel

from tests import tiny
from tests.cohorts import write_table
from tests.shortcut import shortcut  # noqa: F401
from training.__main__ import main as training

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    return tiny.bert(tmp_path_factory.mktemp("models") / "first")


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    return tiny.bert(tmp_path_factory.mktemp("models") / "base", BertModel)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    tiny.write_cases(folder / "ward")
    return folder


@pytest.fixture(scope="session")
def run(tmp_path_factory, base, data):
    """A tiny ensemble, really trained by `python -m training`."""
    folder = tmp_path_factory.mktemp("training")
    recipe = tiny.write_recipe(folder / "recipe.toml", base)
    assert training(["train", str(recipe), "--data", str(data), "--output", str(folder / "run")]) == 0
    assert training(["evaluate", str(folder / "run"), "--data", str(data), "--split", "test"]) == 0
    return folder / "run"


@pytest.fixture(scope="session")
def own_run(tmp_path_factory, base):
    """A tiny ensemble for two outcomes of a user's own, of three classes and of two."""
    folder = tmp_path_factory.mktemp("own")
    recipe = tiny.write_own_recipe(folder / "recipe.toml", base)
    data = ["--data", str(write_table(folder / "transfers.csv", tiny.transfers()))]
    assert training(["train", str(recipe), *data, "--output", str(folder / "run")]) == 0
    assert training(["evaluate", str(folder / "run"), *data, "--split", "test"]) == 0
    return folder / "run"


@pytest.fixture(scope="session")
def distilled(tmp_path_factory):
    """A tiny ensemble of the same kind as `open`, over a base of two layers."""
    folder = tmp_path_factory.mktemp("distilling")
    tiny.write_admissions(folder / "data" / "admissions")
    recipe = tiny.write_distilled_recipe(
        folder / "recipe.toml", tiny.bert(folder / "base", BertModel, num_hidden_layers=2)
    )
    assert training(["train", str(recipe), "--data", str(folder / "data"), "--output", str(folder / "run")]) == 0
    assert training(["evaluate", str(folder / "run"), "--data", str(folder / "data"), "--split", "val"]) == 0
    return folder / "run"
