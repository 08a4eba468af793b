"""Downloads, against a mock hub on loopback."""

import errno

import pytest

from clinexplore import InputError
from clinexplore.loading import hub
from tests.mock_hub import TOKEN, mock_hub

FILES = {
    "config.json": b"{}",
    "vocab.txt": b"a",
    "pytorch_model.bin": b"w" * 5000,
    "modeling.py": b"",
    "tf_model.h5": b"t",
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    with mock_hub(monkeypatch, tmp_path) as mock:
        mock.models["owner/model"] = FILES
        yield mock


def test_a_download_reports_progress_takes_no_code_and_is_not_repeated(server):
    reports = []
    with hub.reporting_downloads(lambda *report: reports.append(report)):
        folder = hub.fetch("owner/model")
    assert {path.name for path in folder.iterdir()} == {"config.json", "vocab.txt", "pytorch_model.bin"}
    assert reports[-1] == ("owner/model", 5000)
    requests = server.requests
    assert hub.fetch("owner/model") == folder
    assert server.requests == requests


def test_a_private_model_needs_the_hosts_token(server, monkeypatch):
    server.is_private = True
    with pytest.raises(InputError, match=r"owner/model could not be downloaded.*HTTP 401.*HF_TOKEN"):
        hub.fetch("owner/model")
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert (hub.fetch("owner/model") / "pytorch_model.bin").exists()


def test_a_download_that_is_cut_short_says_so_and_is_never_taken_for_whole(server):
    server.models["owner/model"] = {"heads.safetensors": b"h", "model.safetensors": b"w" * 5000}
    server.cut_short.add("model.safetensors")
    for _ in range(2):
        with pytest.raises(InputError, match="only a part of a file arrived"):
            hub.fetch("owner/model")
    server.cut_short.clear()
    assert (hub.fetch("owner/model") / "model.safetensors").stat().st_size == 5000


def test_a_full_disk_is_named(server, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("huggingface_hub.file_download.http_get", full)
    with pytest.raises(InputError, match="could not be downloaded: the disk is full"):
        hub.fetch("owner/model")
