import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from transformers import BertModel

from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.model_pool import ENCODERS, EncoderOffer, ModelPool
from clinexplore.ui.page import running
from tests import tiny

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE = 60_000  # ms


@pytest.fixture(scope="package")
def browser():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the browser tests did not run: install Chromium, or set CHROMIUM to its path")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="package")
def other(tmp_path_factory):
    return tiny.bert(tmp_path_factory.mktemp("models") / "other", BertModel, seed=1, max_position_embeddings=64)


@pytest.fixture(scope="package")
def pool(run, base, other):
    ensembles = [find_ensemble(run).model_copy(update={"name": "open"}), find_ensemble("clinical")]
    absent = ENCODERS[-1]._replace(name="nobody/not-downloaded")
    return ModelPool(ensembles, [EncoderOffer(str(base), "base"), EncoderOffer(str(other), "other"), absent])


@pytest.fixture(scope="package")
def app(browser, pool):
    with running(pool) as blocks:
        yield blocks


@pytest.fixture
def page(browser, app):
    """Every test also checks that the page raised no error and asked no other host."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith((app.local_url, "data:", "blob:")) or faults.append(r.url))
        page.goto(app.local_url)
        yield page
        assert faults == []
