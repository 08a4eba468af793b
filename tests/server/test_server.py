"""The server's guards, as a script meets them."""

import errno
import gc
import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from threading import Thread
from uuid import uuid4

import gradio as gr
import httpx
import pytest
import torch

from clinexplore import InputError
from clinexplore.cli import main
from clinexplore.explain import finish
from clinexplore.limits import limits
from clinexplore.notes.note import read_note
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.server.exposure import Exposure
from clinexplore.server.fair_lock import FairLock, LowPriorityLock
from clinexplore.server.gradio_internals import ForgetfulBlocks
from clinexplore.server.model_pool import EncoderOffer, ModelPool
from clinexplore.ui.note.state import NoteState, Request, Settings, examples, precompute_examples
from clinexplore.ui.page import running


@pytest.fixture(scope="module")
def pool(run, base):
    return ModelPool([find_ensemble(run)], [EncoderOffer(str(base), "base")])


@pytest.fixture(scope="module")
def app(pool):
    with running(pool) as blocks:
        yield blocks


@pytest.fixture
def client(app):
    with httpx.Client(base_url=f"{app.local_url}gradio_api", timeout=60) as client:
        yield client


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def call(client, route, *data):
    event = client.post(f"/call/{route}", json={"data": data}).json()["event_id"]
    return client.get(f"/call/{route}/{event}").text


def upload(client, content=b"HPI: cough"):
    return client.post("/upload", files={"files": ("note.txt", content)})


def open_file(client, app, path, session):
    """What the Note tab sends once its upload has arrived."""
    index = next(i for i, handler in app.fns.items() if handler.name == "open_file")
    file = {"path": path, "meta": {"_type": "gradio.FileData"}}
    data = [file if block.get_block_name() == "uploadbutton" else None for block in app.fns[index].inputs]
    return client.post("/queue/join", json={"fn_index": index, "session_hash": session, "data": data})


def uploaded():
    try:
        return [p for p in Path(os.environ["GRADIO_TEMP_DIR"]).rglob("*") if p.is_file() and p.stat().st_size]
    except FileNotFoundError:  # the server removed something meanwhile
        return uploaded()


@contextmanager
def no_free_slot(app, client):
    call(client, "predict", "cough")
    lane = app._queue.event_queue_per_concurrency_id["models"]
    eventually(lambda: not lane.current_concurrency)
    lane.current_concurrency = lane.concurrency_limit
    try:
        yield
    finally:
        lane.current_concurrency = 0
        eventually(lambda: not app._queue.event_ids_to_events)


def test_an_upload_is_only_for_the_page_that_uses_it(app, client):
    (mine,), (theirs,) = upload(client).json(), upload(client).json()
    assert mine != theirs
    assert {client.get(f"/{route}{mine}").status_code for route in ("file=", "file/")} == {404}
    with no_free_slot(app, client):
        assert open_file(client, app, mine, "me").status_code == 200
        assert open_file(client, app, mine, "another").status_code == 400
        assert Path(mine).exists()
        assert open_file(client, app, theirs, "another").status_code == 200
    eventually(lambda: not uploaded())


def test_no_url_or_server_path_is_fetched_or_taken_for_a_file(app, client, hub):
    own = Path(os.environ["GRADIO_TEMP_DIR"], "own.txt")
    own.touch()
    for target in (f"{hub.url}/note.txt", str(own), __file__):
        assert "Upload it again" in open_file(client, app, target, "me").json()["detail"]
        assert {client.get(f"/{route}{target}").status_code for route in ("file=", "file/", "proxy=")} == {404}
    assert hub.requests == 0


def test_an_upload_that_is_broken_off_or_never_used_is_removed(app, client, monkeypatch):
    head = "POST /gradio_api/upload HTTP/1.1\r\nHost: a\r\nContent-Type: multipart/form-data; boundary=b\r\n"
    part = '--b\r\nContent-Disposition: form-data; name="files"; filename="note.txt"\r\n\r\n'
    with socket.create_connection(("127.0.0.1", app.server_port)) as connection:
        connection.sendall(f"{head}Content-Length: 900000\r\n\r\n{part}{'a' * 100_000}".encode())
        eventually(uploaded)
    eventually(lambda: not uploaded())
    assert upload(client).status_code == 200
    assert uploaded()
    monkeypatch.setattr("clinexplore.server.uploads.UNUSED_SECONDS", 0)
    eventually(lambda: not uploaded())


@pytest.mark.parametrize(("route", "limit"), [("upload", "100 MB"), ("call/predict", "200,000 characters")])
def test_an_oversized_request_is_refused_before_its_body_is_sent(app, route, limit):
    with socket.create_connection(("127.0.0.1", app.server_port), timeout=60) as connection:
        head = f"POST /gradio_api/{route} HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: {10**9}\r\n\r\n"
        connection.sendall(head.encode())
        answer = connection.makefile().read()
    assert (answer.split()[1], limit in answer) == ("413", True)


def test_the_hosts_limits_hold_for_the_api(app, client, monkeypatch):
    assert app.max_file_size == 100_000_000
    for name, most in (("CHARACTERS", "100"), ("SENTENCES", "2"), ("UPLOAD_MB", "1")):
        monkeypatch.setenv(f"CLINEXPLORE_MAX_{name}", most)
    assert "event: complete" in call(client, "predict", "a" * 100)
    assert "the limit is 100" in call(client, "predict", "a" * 101)
    assert "limit for comparing is 2" in call(client, "similarity", ["a", "b", "c"])
    assert (
        client.post("/call/predict", content=(b" " * 50_000 for _ in range(9))).status_code == 413
    )  # of no stated length
    assert {upload(client, bytes(size)).status_code for size in (1_000_001, 2_000_000)} == {413}
    assert not uploaded()


def test_a_full_queue_says_so_and_keeps_no_upload(app, client, monkeypatch):
    monkeypatch.setattr(app._queue, "max_size", 2)
    with no_free_slot(app, client):
        answers = [client.post("/call/predict", json={"data": ["cough"]}) for _ in range(3)]
        assert [answer.status_code for answer in answers] == [200, 200, 503]
        assert "Queue is full" in answers[-1].text
        assert open_file(client, app, upload(client).json()[0], "me").status_code == 503
        eventually(lambda: not uploaded())
    monkeypatch.setattr(
        "clinexplore.server.gradio_internals.UNATTENDED", timedelta(0)
    )  # nobody fetches those two results
    eventually(lambda: not app._queue.pending_messages_per_session and not app.state_holder.session_data)


def test_a_full_disk_and_a_lack_of_memory_are_named_and_the_app_goes_on(client, monkeypatch):
    async def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("starlette.datastructures.UploadFile.write", full)
        patch.setattr("clinexplore.outcomes.ensemble.find_warnings", lambda _: torch.empty(2**60, dtype=torch.uint8))
        assert "the disk is full" in upload(client).text
        assert "ran out of memory" in call(client, "predict", "cough")
    assert not uploaded()
    assert "event: complete" in call(client, "predict", "cough")


def test_a_malformed_request_puts_no_note_in_the_log(app, client, capfd, caplog):
    index = next(i for i, handler in app.fns.items() if handler.name == "predict" and len(handler.inputs) > 4)
    for data in (["zqmarker"], ["zqmarker"] * 20):  # too few values, and one that is not among the choices
        session = uuid4().hex
        client.post("/queue/join", json={"fn_index": index, "session_hash": session, "data": data})
        assert '"success":false' in client.get("/queue/data", params={"session_hash": session}).text
    assert client.post("/call/v2/predict", json={"zqmarker": 1}).is_error
    assert client.post("/call/predict", content="zqmarker").status_code == 400
    assert "zqmarker" not in "".join(capfd.readouterr()) + caplog.text


def test_visitors_at_once_each_get_their_own_result(client, pool):
    notes = [f"HPI: {'cough ' * count}" for count in range(1, 9)]
    with ThreadPoolExecutor(len(notes)) as visitors:
        answers = list(visitors.map(lambda note: call(client, "predict", note), notes))
    results = [json.loads(answer.rpartition("data: ")[2])[0] for answer in answers]
    assert [result["sections"][-1]["end"] for result in results] == [len(note) for note in notes]


def test_precomputed_examples_need_no_model_and_a_visitors_note_is_not_shared(pool, monkeypatch):
    precompute_examples(pool)
    ensemble, (_, example), calls, usual = pool.start_ensemble(0).result(), examples()[0], [], TransformerMember.predict
    monkeypatch.setattr(TransformerMember, "predict", lambda *arguments: calls.append(1) or usual(*arguments))
    monkeypatch.setattr("clinexplore.explain.relevance.Relevance.attribute", None)
    state = NoteState()
    result = finish(state.predict(pool, Request(example, Settings())))
    finish(result.explainer.work([state.target_in(result)]))
    assert not calls
    for visitors in (1, 2):
        ensemble.predict_note(read_note("HPI: my own cough"), memory=NoteState().memory)
        assert len(calls) == visitors * len(ensemble.members)


@pytest.mark.parametrize("fault", ["a new store", "a renamed store"])
def test_it_refuses_to_serve_if_gradio_would_keep_a_visitors_text(pool, monkeypatch, fault):
    kept, usual = [], gr.Textbox.preprocess
    monkeypatch.setattr("clinexplore.server.launch._CHECK_SECONDS", 1)
    if fault == "a new store":
        monkeypatch.setattr(gr.Textbox, "preprocess", lambda box, text: kept.append(text) or usual(box, text))
    else:
        monkeypatch.setattr(ForgetfulBlocks, "sweep", lambda page: page.state_holder.sessions)
    with pytest.raises(InputError, match=r"cannot forget a test visitor's text.*will not serve"), running(pool):
        pytest.fail("it served")


def test_the_lock_is_granted_in_the_order_of_asking():
    lock, order = FairLock(), []

    def take(name):
        with lock:
            order.append(name)

    with lock:
        for name in range(5):
            Thread(target=take, args=(name,)).start()
            eventually(lambda name=name: len(lock._waiting) == name + 2)
    take("the job that has just had one")
    assert order == [0, 1, 2, 3, 4, "the job that has just had one"]


def test_a_long_job_gives_way_only_when_someone_has_waited(monkeypatch):
    lock, pauses = FairLock(), []
    monkeypatch.setattr(lock, "wait_until_idle", pauses.append)
    job = LowPriorityLock(lock)

    def wait():
        with lock:
            pass

    with job:
        pass
    with job:
        Thread(target=wait).start()
        eventually(lock.is_awaited)
    with job:
        pass
    assert [pause > 0 for pause in pauses] == [False, False, True]


@pytest.mark.parametrize(
    ("options", "environment", "warned"),
    [
        ([], {}, False),
        (["--host", "[::1]"], {}, False),
        (["--host", "0.0.0.0"], {}, True),
        (["--host", "0.0.0.0"], {"CLINEXPLORE_PASSWORD": "made up"}, False),
    ],
)
def test_listening_beyond_loopback_with_no_login_is_warned_of(monkeypatch, capsys, options, environment, warned):
    monkeypatch.setattr("clinexplore.cli.serve._serve", lambda *_, **__: None)  # so that no port opens
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert main(["serve", *options]) == 0
    assert ("there is no login" in capsys.readouterr().err) == warned


@pytest.mark.parametrize(("name", "value"), [("CLINEXPLORE_PASSWORD", ""), ("CLINEXPLORE_MAX_ROWS", "1e3")])
def test_a_mistyped_setting_stops_the_start(monkeypatch, capsys, name, value):
    monkeypatch.setattr("clinexplore.cli.serve._serve", None)
    monkeypatch.setenv(name, value)
    assert main(["serve"]) == 2
    assert name in capsys.readouterr().err


def test_visitors_are_told_where_their_text_goes(monkeypatch):
    assert "stays on this computer" in Exposure.of(None).privacy_notice
    assert all("goes to the server" in Exposure.of(*way).privacy_notice for way in (("0.0.0.0", ""), (None, "/")))
    usual = limits()
    monkeypatch.setenv("SPACE_ID", "owner/demo")
    assert "public demo: do not paste real patient data" in Exposure.of(None).privacy_notice
    assert limits().characters < usual.characters


def test_a_text_that_lies_in_a_cycle_is_forgotten_though_python_does_not_collect(pool, monkeypatch):
    def preprocess(box, text, usual=gr.Textbox.preprocess):
        cycle = [text]
        cycle.append(cycle)
        return usual(box, text)

    monkeypatch.setattr(gr.Textbox, "preprocess", preprocess)
    gc.disable()
    try:
        with running(pool) as app:
            assert app.local_url
    finally:
        gc.enable()
