"""A hub on loopback: enough of it to download a model and to upload a Space."""

import base64
import hashlib
import json
import socket
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from huggingface_hub import constants

COMMIT = "a" * 40
TOKEN = "hf_made_up"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub, path = self.server, self.path.split("?")[0]
        hub.requests += 1
        self.sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        refused = hub.is_private and "/blob/" not in path and self.headers.get("Authorization") != f"Bearer {TOKEN}"
        try:
            status, answer = (401, {}) if refused else (200, self.answer(path))
        except PermissionError as refusal:
            status, answer = 402, {"error": str(refusal)}
        except KeyError:
            status, answer = 404, {}
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        is_cut = path.rpartition("/")[2] in hub.cut_short and self.command == "GET"
        self.send_response(status)
        if not is_cut:
            self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "application/octet-stream" if answer is body else "application/json")
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", path.split("/")[4] if "/resolve/" in path else COMMIT)
        self.end_headers()
        return body[: len(body) // 2] if is_cut else body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    do_POST = do_PUT = do_GET

    def answer(self, path):
        hub = self.server
        match path.strip("/").split("/"):
            case ["api", "models", owner, name, "tree", *_]:
                files = hub.models[f"{owner}/{name}"].items()
                return [{"type": "file", "path": name, "size": len(data), "oid": name} for name, data in files]
            case ["api", "models", owner, name, *_]:
                return hub.models[f"{owner}/{name}"] and {"id": f"{owner}/{name}", "sha": COMMIT}
            case [owner, name, "resolve", _, *file]:
                return hub.models[f"{owner}/{name}"]["/".join(file)]
            case ["api", "repos", "create"]:
                if hub.is_free and json.loads(self.sent).get("hardware") != "zero-a10g":
                    raise PermissionError("Subscribe to host this.")
                hub.created = hub.created or json.loads(self.sent)
                return {"url": f"{hub.url}/spaces/owner/demo"}
            case ["api", "spaces", owner, name] if hub.created:
                files = [{"rfilename": name} for name in hub.space]
                return {"id": f"{owner}/{name}", "private": hub.created["visibility"] == "private", "siblings": files}
            case ["api", "validate-yaml"]:
                return {}
            case ["api", "spaces", _, _, "preupload", _]:
                names = [file["path"] for file in json.loads(self.sent)["files"]]
                modes = {name: "lfs" if name.endswith(".safetensors") else "regular" for name in names}
                return {"files": [{"path": n, "uploadMode": mode, "shouldIgnore": False} for n, mode in modes.items()]}
            case [*_, "lfs", "objects", "batch"]:
                blobs = json.loads(self.sent)["objects"]
                return {"objects": [b | {"actions": {"upload": {"href": f"{hub.url}/blob/{b['oid']}"}}} for b in blobs]}
            case ["blob", oid]:
                hub.blobs[oid] = self.sent
                return {}
            case ["api", "spaces", _, _, "commit", _]:
                self.commit()
                return {"commitUrl": f"{hub.url}/spaces/owner/demo/commit/{COMMIT}", "commitOid": COMMIT}
        raise KeyError(path)

    def commit(self):
        hub = self.server
        for line in map(json.loads, self.sent.splitlines()):
            kind, file = line["key"], line["value"]
            if kind == "deletedFile":
                del hub.space[file["path"]]
            elif kind != "header":
                hub.space[file["path"]] = (
                    base64.b64decode(file["content"]) if kind == "file" else hub.blobs[file["oid"]]
                )

    def log_message(self, *_):
        """Quiet."""


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def mock_hub(monkeypatch, cache):
    """Meanwhile it is the library's only hub, the library's only token is what a test sets, and no name resolves."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *others, **options):
        assert host == "127.0.0.1", f"a test asked for {host}"
        return resolve(host, *others, **options)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.url, hub.requests, hub.is_private = f"http://127.0.0.1:{hub.server_port}", 0, False
        hub.models, hub.cut_short, hub.created, hub.space, hub.blobs = {}, set(), None, {}, {}
        hub.is_free = False
        settings = {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(cache),
            "HF_TOKEN_PATH": str(cache / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "CLINEXPLORE_MODELS"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
        Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        yield hub
        hub.shutdown()
