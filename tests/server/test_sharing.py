"""Visitors share the models: long work gives way and ends when its client goes, and loading holds nobody up."""

import time
from threading import Event, Semaphore
from uuid import uuid4

import httpx
import numpy as np
import pytest
import torch

from clinexplore.loading import hub as hub_module
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.outcomes.inputs.chunking import Chunker
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.outcomes.work import finish
from clinexplore.server.model_pool import EncoderOffer, ModelPool
from clinexplore.similarity.embedding import BATCH_CHARACTERS, Embedding, EmbeddingMemory
from clinexplore.similarity.encoder import Encoder
from clinexplore.ui.page import running
from tests import mock_hub, tiny

LONG = f"HPI: {tiny.filler(2000)}"


@pytest.fixture(scope="module")
def pool(classifier, base):
    return ModelPool([find_ensemble(classifier)], [EncoderOffer(str(base), "base")])


@pytest.fixture(scope="module")
def app(pool):
    with running(pool) as blocks:
        yield blocks


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr("clinexplore.outcomes.ensemble._CPU_STEP_TOKENS", 1)
    monkeypatch.setattr("clinexplore.outcomes.work._SECONDS_BETWEEN_UPDATES", 0)
    monkeypatch.setattr("clinexplore.similarity.embedding.BATCH", 1)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def rationed(monkeypatch, owner, name):
    """Each call is listed, and then waits for a permit."""
    usual, permits, calls = getattr(owner, name), Semaphore(0), []
    monkeypatch.setattr(owner, name, lambda *a: calls.append(a) or (permits.acquire(timeout=60) and usual(*a)))
    return permits, calls


def asked(app, route, text):
    """The address that the answer comes from."""
    index, session = next(i for i, own in app.fns.items() if own.api_name == route), uuid4().hex
    body = {"fn_index": index, "session_hash": session, "data": [text]}
    httpx.post(f"{app.local_url}gradio_api/queue/join", json=body).raise_for_status()
    return f"{app.local_url}gradio_api/queue/data?session_hash={session}"


@pytest.mark.parametrize(
    ("route", "text", "owner", "step"),
    [
        ("predict", LONG, TransformerMember, "predict"),
        ("explain", LONG, TransformerMember, "attribute"),
        ("similarity", ["cough", "fever", "knee pain"], Encoder, "embed"),
    ],
    ids=["predict", "explain", "similarity"],
)
def test_a_call_ends_at_its_next_step_once_its_client_has_gone(app, monkeypatch, route, text, owner, step):
    permits, calls = rationed(monkeypatch, owner, step)
    with httpx.stream("GET", asked(app, route, text), timeout=60):
        eventually(lambda: calls)
        (event,) = app._queue.event_ids_to_events.values()
    eventually(lambda: not event.alive)
    permits.release(1000)
    eventually(lambda: not app._queue.event_ids_to_events)
    assert len(calls) == 1


def test_a_short_note_goes_between_the_batches_of_a_long_one(app, pool, monkeypatch):
    permits, calls = rationed(monkeypatch, TransformerMember, "predict")
    long = asked(app, "predict", LONG)
    eventually(lambda: calls)
    short = asked(app, "predict", "cough")
    eventually(pool.lock.is_awaited)
    permits.release(2)
    assert '"success":true' in httpx.get(short, timeout=60).text
    permits.release(1000)
    assert '"success":true' in httpx.get(long, timeout=60).text
    assert [chunks[0].tokens for _, chunks, *_ in calls].index(1) == 1 and len(calls) > 3


def test_no_note_is_tokenised_under_the_lock(app, pool, monkeypatch):
    usual, held = Chunker.note_chunks, []
    monkeypatch.setattr(Chunker, "note_chunks", lambda *a: held.append(bool(pool.lock._waiting)) or usual(*a))
    assert '"success":true' in httpx.get(asked(app, "explain", "HPI: mild cough"), timeout=60).text
    assert held and not any(held)


def test_work_gives_way_only_once_it_has_turned_out_to_be_long(monkeypatch):
    pool, pauses, clock = ModelPool([]), [], iter(np.arange(0, 99, 0.4))
    monkeypatch.setattr("clinexplore.server.fair_lock.monotonic", lambda: next(clock))
    monkeypatch.setattr(pool.lock, "is_awaited", lambda: True)
    monkeypatch.setattr(pool.lock, "wait_until_idle", pauses.append)
    finish(pool.stepwise((done, 4) for done in range(4)))
    assert pauses == pytest.approx([0, 0, 0, 0.4, 0.4])


def test_long_sentences_go_in_small_batches(monkeypatch):
    monkeypatch.setattr("clinexplore.similarity.embedding.BATCH", 32)
    texts, batches = ["a", "b", *(letter * (BATCH_CHARACTERS // 2) for letter in "cde"), "f" * 99_999], []

    def encode(batch):
        batches.append("".join(text[0] for text in batch))
        return Embedding(np.ones((len(batch), 1), np.float32), ())

    assert len(finish(EmbeddingMemory().embed(texts, encode)).vectors) == len(texts)
    assert batches == ["ab", "cd", "e", "f"]


@pytest.mark.parametrize("device", ["cpu", "mps"])
def test_a_load_holds_the_models_only_on_apples_gpu_and_a_download_holds_nothing(device, hub, base, monkeypatch):
    hub.models["owner/model"] = mock_hub.files_of(base)
    pool, held, downloading, go_on = ModelPool([]), [], Event(), Event()
    usual = hub_module._progress_bar
    monkeypatch.setattr("clinexplore.loading.devices.best_device", lambda: torch.device(device))
    monkeypatch.setattr(hub_module, "_progress_bar", lambda m: downloading.set() or (go_on.wait(60) and usual(m)))

    def load(model):
        held.append(bool(pool.lock._waiting))
        hub_module.fetch(model)
        held.append(bool(pool.lock._waiting))

    slow = pool._start("slow", lambda: load("owner/model"))
    assert downloading.wait(60) and not pool.lock._waiting
    pool._start("quick", lambda: load(str(base))).result(60)
    assert not slow.done()
    go_on.set()
    slow.result(60)
    assert held == [device == "mps"] * 4
