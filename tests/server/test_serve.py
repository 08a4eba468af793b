"""`clinexplore serve`: what it offers, how it signs out, and how it ends."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from clinexplore.cli import main
from clinexplore.cli.serve import offered_encoders, offered_ensembles
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.exposure import Exposure
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.page import running

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"

# Each batch stays inside torch for good, and says so.
_BUSY_SERVER = """
import sys, torch
from clinexplore.cli import main
from clinexplore.outcomes.members.transformer import TransformerMember

def predict(*_):
    print("predicting", flush=True)
    while True:
        torch.ones(200, 200) @ torch.ones(200, 200)

TransformerMember.predict = predict
sys.exit(main(sys.argv[1:]))
"""


def test_every_ensemble_is_offered_once_and_the_last_comes_first(classifier, tmp_path):
    one, two, three = (str(shutil.copytree(classifier, tmp_path / name)) for name in ("a/same", "other", "b/same"))
    offered = offered_ensembles(one, two, "clinical", f"{two}/", three)
    assert [file.name for file in offered] == ["same", "same (2)", "other", "clinical", "open", "open-1"]
    assert [file.members[0].model for file in offered[:3]] == [three, one, two]


def test_the_hosts_encoder_comes_first_and_its_path_is_never_shown(classifier, tmp_path):
    models = tmp_path / "zqprivate"
    own, base = (
        shutil.copytree(DATA / "encoder-1", models / "crpt"),
        shutil.copytree(DATA / "format-1/base", models / "b"),
    )
    said = json.loads((own / "encoder.json").read_bytes()) | {"base": str(base), "description": "Our own notes."}
    said["recipe"] = [{"part": "Base", "here": str(base), "paper": "BERT"}]
    (own / "encoder.json").write_text(json.dumps(said))
    offers = offered_encoders(str(own), str(base), str(own))
    assert [offer.shown_name for offer in offers[:3]] == ["crpt (2)", "b", "crpt"]
    assert offered_encoders("crpt") == offered_encoders()
    with (
        running(ModelPool([find_ensemble(classifier)], offers)) as app,
        httpx.Client(base_url=app.local_url) as visitor,
    ):
        event = visitor.post("gradio_api/call/similarity", json={"data": [["cough", "fever"]]}).json()["event_id"]
        answer = visitor.get(f"gradio_api/call/similarity/{event}", timeout=120).text
        page = "".join(visitor.get(route).text for route in ("", "config", "gradio_api/info"))
    assert '"crpt (2)"' in answer and "Our own notes." in page
    assert "zqprivate" not in answer + page


@pytest.mark.parametrize("option", ["--ensemble", "--encoder"])
def test_a_model_that_cannot_be_loaded_stops_the_start(option, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("clinexplore.ui.page.running", None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "empty").mkdir()
    assert main(["serve", option, str(tmp_path / "empty"), "--ensemble", "open"]) == 2
    assert "empty" in capsys.readouterr().err


def test_signing_out_ends_one_visitors_login_and_no_other(classifier, monkeypatch):
    monkeypatch.setenv("CLINEXPLORE_PASSWORD", "made up")
    with running(ModelPool([find_ensemble(classifier)]), Exposure.of(None)) as app:
        form = {"username": "clinexplore", "password": "made up"}
        leaving, staying = (httpx.post(f"{app.local_url}login", data=form).cookies for _ in range(2))
        assert httpx.get(f"{app.local_url}logout?all_session=true", cookies=leaving).is_redirect
        assert [httpx.get(f"{app.local_url}config", cookies=own).status_code for own in (leaving, staying)] == [
            401,
            200,
        ]


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_a_signal_during_a_prediction_ends_it_cleanly(stop, tmp_path):
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{_BUSY_SERVER}"
    command = [sys.executable, "-c", script, "serve", "--ensemble", DATA / "format-1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes) as server:
        try:
            assert server.stdout.readline() == "predicting\n"  # an example
            assert list(tmp_path.glob("clinexplore-*"))
            server.send_signal(stop)
            _, said = server.communicate(timeout=60)
        finally:
            server.kill()
    assert server.returncode == 0 and re.fullmatch(r"clinexplore is running at .*\n", said)
    assert not list(tmp_path.glob("clinexplore-*"))
