import json
import re
import time
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

from clinexplore import load_encoder, load_ensemble
from clinexplore.outcomes.ensemble import Ensemble
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.handlers import EVENT
from clinexplore.server.model_pool import EncoderOffer, ModelPool
from clinexplore.ui.page import running
from tests import tiny

NOTE = f"zqword {tiny.PLANTED}. Mild cough.\nHPI: {tiny.filler(60)}.\n\nDischarge zqheading: knee pain"


@pytest.fixture(scope="module")
def pool(run, base, classifier):
    ensembles = [find_ensemble(run).model_copy(update={"name": "open"}), find_ensemble(classifier)]
    return ModelPool(ensembles, [EncoderOffer(str(base), "base"), EncoderOffer(str(classifier), "first")])


@pytest.fixture(scope="module")
def app(pool):
    with running(pool) as page:
        yield page


@pytest.fixture(scope="module")
def client(app):
    client = Client(app.local_url, verbose=False, analytics_enabled=False)
    yield client
    client.close()


def over_http(app, route, *arguments):
    """As curl would: one request to ask, and one to fetch the answer."""
    address, body = f"{app.local_url}gradio_api/call/{route}", json.dumps({"data": arguments}).encode()
    with urlopen(Request(address, body, {"Content-Type": "application/json"})) as asked:
        event = json.load(asked)["event_id"]
    with urlopen(f"{address}/{event}") as answer:
        return json.loads(answer.read().decode().rpartition("data: ")[2])


def test_three_routes_are_offered_in_the_pages_queue(app, client):
    routes = client.view_api(print_info=False, return_format="dict")["named_endpoints"]
    assert {name: [p["parameter_name"] for p in route["parameters"]] for name, route in routes.items()} == {
        "/predict": ["text", "ensemble", "sections"],
        "/explain": ["text", "ensemble", "sections", "method"],
        "/similarity": ["text", "encoder"],
    }
    assert {fn.concurrency_id for fn in app.fns.values() if fn.api_visibility == "public"} == {EVENT["concurrency_id"]}


def test_the_answers_are_what_json_prints(client, run, classifier, base):
    expected = load_ensemble(run).predict(NOTE, "all", explain=True).to_dict() | {"ensemble": "open"}
    assert client.predict(NOTE, sections="all", api_name="/explain") == expected
    other = client.predict("mild cough", method="integrated_gradients", api_name="/explain")
    assert other["tasks"]["mortality"]["explanation"]["method"] == "integrated_gradients"
    assert client.predict(NOTE, "first", api_name="/predict") == load_ensemble(classifier).predict(NOTE).to_dict()
    for source in (NOTE, ["mild cough", "knee pain", "mild cough"]):
        answer, expected = client.predict(source, api_name="/similarity"), load_encoder(base).compare(source).to_dict()
        assert np.allclose(answer.pop("matrix"), expected.pop("matrix"), atol=1e-5)
        assert answer == expected


def test_optional_arguments_can_be_left_out_over_plain_http(app, client):
    assert over_http(app, "predict", NOTE) == [client.predict(NOTE, api_name="/predict")]
    assert "at most 3 arguments" in over_http(app, "predict", NOTE, "open", "all", 1)["error"]
    assert "must be text" in over_http(app, "predict")["error"]


@pytest.mark.parametrize(
    ("route", "arguments", "cause"),
    [
        ("/predict", [" "], "empty"),
        ("/predict", [{"zq": 1}], "must be text, not dict"),
        ("/explain", ["zq " * 70_000], "the limit is 200,000"),
        ("/predict", [NOTE, "open", ["zq"]], "admission, benchmark, all"),
        ("/explain", ["open", NOTE], "offers: open, first."),
        ("/explain", [NOTE, "open", "all", "zq"], "method must be one of"),
        ("/predict", [NOTE, 0], "offers: open, first."),
        ("/similarity", [["zq", 3]], "Item 2"),
        ("/similarity", [["zq"] * 1001], "the limit for comparing is 1,000"),
        ("/similarity", [NOTE, "nobody/zq"], "offers: base, first."),
    ],
    ids=range(10),
)
def test_bad_input_is_told_why_and_neither_quoted_nor_logged(client, capfd, caplog, route, arguments, cause):
    with pytest.raises(AppError, match=cause) as refusal:
        client.predict(*arguments, api_name=route)
    assert "zq" not in f"{refusal.value}{capfd.readouterr()}{caplog.text}".lower()


def test_not_even_the_path_of_a_model_on_offer_is_taken(client, run, base):
    for route, path in (("/predict", run), ("/similarity", base)):
        with pytest.raises(AppError, match="must be one that this server offers"):
            client.predict(NOTE, str(path), api_name=route)


def test_the_hosts_limit_holds(client, monkeypatch):
    monkeypatch.setenv("CLINEXPLORE_MAX_SENTENCES", "2")
    with pytest.raises(AppError, match="the limit for comparing is 2"):
        client.predict(NOTE, api_name="/similarity")


def test_an_unforeseen_failure_does_not_quote_the_note(client, monkeypatch, capfd, caplog):
    monkeypatch.setattr(Ensemble, "predicting", lambda _, note, memory: {}[note.text])
    with pytest.raises(AppError, match="KeyError") as failure:
        client.predict(NOTE, api_name="/predict")
    assert "zq" not in f"{failure.value}{capfd.readouterr()}{caplog.text}".lower()


def test_an_explanation_gives_up_the_models_between_chunks(client, pool, monkeypatch):
    acquired, enter = [], type(pool.lock).__enter__
    monkeypatch.setattr(type(pool.lock), "__enter__", lambda lock: acquired.append(enter(lock)))
    members = client.predict(NOTE, api_name="/explain")["tasks"]["mortality"]["members"]
    assert len(acquired) > sum(len(member["chunks"]) for member in members) > 1


def test_nothing_of_a_call_stays_while_its_client_is_still_connected(app, client):
    def held():
        queue, sessions = app._queue, list(app.state_holder.session_data.values())
        events = [event.data for event in list(queue.event_ids_to_events.values())]
        messages = [vars(waiting) for waiting in list(queue.pending_messages_per_session.values())]
        return repr([[(s.config_values, s.state_data) for s in sessions], events, messages, app.pending_diff_streams])

    for route in ("predict", "explain", "similarity"):
        client.predict(NOTE, api_name=f"/{route}")
        over_http(app, route, NOTE)
    deadline = time.monotonic() + 20  # an event is dropped just after its answer is sent
    while "zq" in held().lower() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert "zq" not in held().lower()


def test_the_documented_example(app):
    page = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    example = re.findall(r"```python\n(.*?)```", page, re.S)[1]
    exec(example.replace("http://127.0.0.1:7860", app.local_url), names := {})
    names["client"].close()
    assert 0 < names["died"] < 1 and len(names["matrix"]) == 2 and names["words"]


def test_markup_is_read_as_a_document_whose_text_is_returned(app, run):
    markup = f"<pre>{NOTE}</pre>"
    (predicted,), (compared,) = (over_http(app, route, markup) for route in ("predict", "similarity"))
    assert predicted["text"] == compared["text"] == load_ensemble(run).predict(markup).to_dict()["text"] == NOTE
    assert predicted["sections"][-1]["end"] == len(NOTE)
