"""The app as a hospital runs it: behind a login, under a sub-path of a reverse proxy."""

from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import pytest
from gradio_client import Client
from playwright.sync_api import expect

from clinexplore.server.exposure import Exposure
from clinexplore.ui.page import running
from clinexplore.views.charts import PLOTLY_JS

PATH, LOGIN = "/apps/notes", ("ward", "made up")


class Proxy(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith(f"{PATH}/"):
            return self.send_error(404)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = HTTPConnection("127.0.0.1", self.server.upstream)
        upstream.request(self.command, self.path.removeprefix(PATH), body, dict(self.headers))
        with upstream.getresponse() as answer, suppress(OSError):
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            while part := answer.read1():
                self.wfile.write(part)
        return None

    do_POST = do_GET

    def log_message(self, *_):
        """Quiet."""


@pytest.fixture(scope="module")
def url(pool):
    with pytest.MonkeyPatch.context() as patch, ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        patch.setenv("CLINEXPLORE_USER", LOGIN[0])
        patch.setenv("CLINEXPLORE_PASSWORD", LOGIN[1])
        with running(pool, Exposure.of(None, PATH)) as app:
            proxy.upstream = app.server_port
            Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
            yield f"http://127.0.0.1:{proxy.server_port}{PATH}/"
            proxy.shutdown()


def test_all_but_the_health_route_is_behind_the_login(url):
    with httpx.Client(base_url=url, timeout=60) as stranger:
        assert stranger.get("health").text == "ok"
        assert stranger.post("login", data={"username": LOGIN[0], "password": "wrong"}).is_error
        gets = ["config", *(f"gradio_api/{route}" for route in ("info", "heartbeat/a", f"file={PLOTLY_JS.as_posix()}"))]
        posts = [f"gradio_api/{route}" for route in ("call/predict", "queue/join", "upload", "cancel")]
        answers = [*map(stranger.get, gets), *(stranger.post(route, json={"data": ["cough"]}) for route in posts)]
    assert {answer.status_code for answer in answers} == {401}
    script = Client(url, auth=LOGIN, verbose=False)
    assert script.predict("HPI: cough", api_name="/predict")["ensemble"] == "open"
    script.close()


def test_the_page_works_from_login_to_heatmap(browser, url):
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("request", lambda r: r.url.startswith((url, "data:", "blob:")) or faults.append(r.url))
        page.goto(url)
        page.get_by_label("username").fill(LOGIN[0])
        page.get_by_label("password").fill(LOGIN[1])
        page.get_by_role("button", name="Login").click()
        expect(page.locator("#note").get_by_text("goes to the server")).to_be_visible()
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Open a file").click()
        chooser.value.set_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"He has a cough. He eats well."})
        expect(page.locator(".figure b")).to_be_visible()
        page.get_by_role("tab", name="Similarity").click()
        expect(page.locator("#explorer .hm image").first).to_be_visible()
        page.get_by_role("link", name="Sign out").click()
        expect(page.get_by_label("password")).to_be_visible()
    assert faults == []
