"""Downloads, against a mock hub on loopback."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from huggingface_hub import constants

from clinexplore import InputError, hub

COMMIT = "a" * 40
FILES = {
    "config.json": b"{}",
    "vocab.txt": b"a",
    "pytorch_model.bin": b"w" * 5000,
    "modeling.py": b"",
    "tf_model.h5": b"t",
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests += 1
        path = self.path.split("?")[0]
        if "/tree/" in path:
            listing = [{"type": "file", "path": name, "size": len(data), "oid": name} for name, data in FILES.items()]
            body = json.dumps(listing).encode()
        elif path.startswith("/api/"):
            body = json.dumps({"id": "owner/model", "sha": COMMIT}).encode()
        else:
            body = FILES[path.rsplit("/", 1)[1]]
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        """Quiet."""


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as mock:
        mock.requests, mock.status = 0, 200
        Thread(target=mock.serve_forever, daemon=True).start()
        download, options = (
            hub.snapshot_download,
            {"endpoint": f"http://127.0.0.1:{mock.server_port}", "cache_dir": tmp_path},
        )
        monkeypatch.setattr(
            hub, "snapshot_download", lambda *args, **more: download(*args, **more, **options, token=False)
        )
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield mock
        mock.shutdown()


def test_a_download_reports_progress_takes_no_code_and_is_not_repeated(server):
    reports = []
    with hub.reporting_downloads(lambda *report: reports.append(report)):
        folder = hub.fetch("owner/model")
    assert {path.name for path in folder.iterdir()} == {"config.json", "vocab.txt", "pytorch_model.bin"}
    assert reports[-1] == ("owner/model", 5000)
    requests = server.requests
    assert hub.fetch("owner/model") == folder
    assert server.requests == requests


def test_a_failed_download_gives_its_reason_and_can_be_tried_again(server):
    server.status = 403
    with pytest.raises(InputError, match=r"owner/model could not be downloaded.*HTTP 403"):
        hub.fetch("owner/model")
    server.status = 200
    assert (hub.fetch("owner/model") / "pytorch_model.bin").exists()
