"""One note with a marker word and live markup goes through every tab of a server in a process of its own."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from gradio_client import Client
from playwright.sync_api import expect

from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.page import running
from tests import tiny
from tests.browser.acts import press, saved, upload
from tests.cohorts import labelled_rows, write_table
from tests.launch import ROOT

MARKER = "zqmarker"
MARKUP = "<img src=x onerror=window.ran=1> ${window.ran=2} {{7*191}} =1+1"
NOTE = f"HPI: 78M with {MARKER} and {tiny.PLANTED}. He has {MARKUP} today.\nExam: {tiny.filler(30)}."
KEPT_BY_THE_BROWSER = """async () => JSON.stringify([
    {...localStorage}, {...sessionStorage}, document.cookie, await indexedDB.databases(), await caches.keys()])"""


@contextmanager
def watched_server(run, base, home, log):
    """Gives its address, and a way to ask what it holds. It can write only below `home`, short of an absolute path."""
    places = dict.fromkeys(("HOME", "TMPDIR", "HF_HOME", "XDG_CACHE_HOME"), str(home))
    inherited = {name: value for name, value in os.environ.items() if name != "GRADIO_TEMP_DIR"}
    command = [sys.executable, "-m", "tests.server.watched_server", run, base]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log, "text": True}
    with subprocess.Popen(command, cwd=home, env=inherited | places | {"PYTHONPATH": str(ROOT)}, **pipes) as server:

        def search():
            print(MARKER[::-1], file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())  # anything else that it had printed would fail here

        try:
            yield json.loads(server.stdout.readline()), search
        finally:
            server.kill()


def stays_text(page, selector):
    expect(page.locator(selector)).to_contain_text(MARKUP)
    assert page.evaluate("window.ran ?? document.querySelector('img[src=x]')") is None


def use_the_note_tab(page, downloads):
    upload(page, "Open a file", {"name": f"{MARKER}.txt", "mimeType": "text/plain", "buffer": NOTE.encode()})
    stays_text(page, '#explained [data-complete="true"]')
    assert MARKER in saved(page, "Report with the note's text", downloads).read_text(encoding="utf-8")
    page.get_by_role("button", name="Methods and checks").click()
    press(page, "Without each sentence")
    stays_text(page, ".occlusion")
    page.get_by_role("button", name="What if").click()
    expect(page.locator("#whatif .sheet")).to_be_visible()
    press(page, "The other sex")
    expect(page.locator("#whatif ins").first).to_be_visible()
    page.get_by_label("Admission note").fill(f"{NOTE} fail on this")
    press(page, "Predict")
    expect(page.locator("#status")).to_contain_text("Something went wrong (RuntimeError)")
    page.get_by_label("Admission note").fill(NOTE)


def use_the_cohort_tab(page, downloads):
    page.get_by_role("tab", name="Cohort").click()
    rows = [row | {MARKUP: f"{MARKER} {MARKUP}"} for row in labelled_rows(40)]
    rows[0] |= {"text": NOTE, "id": f"{MARKER} {MARKUP}"}
    table = write_table(downloads / "table.csv", rows).read_bytes()
    upload(page, "Open a table", {"name": "<img src=x> ${window.ran=3}.csv", "mimeType": "text/csv", "buffer": table})
    expect(page.locator("#cohort-table h2")).to_contain_text("40 rows")
    press(page, "Score")
    page.get_by_label("Slice by").click()
    page.get_by_role("option", name="<img src=x").click()
    stays_text(page, "#cohort-slices")
    page.locator("#cohort-notes").get_by_role("button", name="Row").click()
    expect(page.locator("#cohort-notes .id").first).to_contain_text(f"{MARKER} <img src=x")
    assert MARKER in saved(page, "Scores as CSV", downloads).read_text(encoding="utf-8")
    saved(page, "Scores as xlsx", downloads)
    upload(page, "Open a table", {"name": "broken.xlsx", "mimeType": "text/csv", "buffer": b"PK\x03\x04" + table})
    expect(page.locator("#cohort-status")).to_contain_text("broken.xlsx")
    stays_text(page, "#cohort-slices")


def test_a_note_leaves_no_trace_and_reaches_no_other_host(browser, run, base, tmp_path):
    home, downloads, log, asked = tmp_path / "home", tmp_path / "downloads", tmp_path / "log", []
    home.mkdir()
    with log.open("w") as errors, watched_server(run, base, home, errors) as (url, search):
        with browser.new_context() as context:
            page = context.new_page()
            page.set_default_timeout(60_000)
            page.on("request", lambda request: asked.append(request.url))
            page.goto(url)
            use_the_note_tab(page, downloads)
            page.get_by_role("tab", name="Similarity").click()
            expect(page.locator("#explorer .hm image").first).to_be_visible()
            use_the_cohort_tab(page, downloads)
            page.get_by_role("tab", name="Models").click()
            assert search()["holders"], "the search must find the note while the page is open"
            assert MARKER not in page.evaluate(KEPT_BY_THE_BROWSER)

            stranger = browser.new_page()
            stranger.goto(url)
            stranger.get_by_role("tab", name="Cohort").click()
            expect(stranger.get_by_role("button", name="Open a table")).to_be_visible()
            assert MARKER not in stranger.content()
            stranger.close()

        with browser.new_context() as context:  # closed while the models are at work
            page = context.new_page()
            page.goto(url)
            page.get_by_label("Admission note").fill(f"HPI: {MARKER} {tiny.filler(8000)}")
            press(page, "Predict")
            expect(page.locator("#explained [data-complete]")).to_be_attached()

        script = Client(url, verbose=False, analytics_enabled=False)
        for route in ("/predict", "/explain", "/similarity"):
            assert script.predict(NOTE, api_name=route)["format"] == 1
        script.close()

        deadline = time.monotonic() + 60
        while (found := search())["holders"] and time.monotonic() < deadline:
            time.sleep(0.5)
        assert [holder[::-1] for holder in found["holders"]] == []
        assert found["hosts"] == []
        files = [path for path in home.rglob("*") if path.is_file()]
        assert [path for path in files if MARKER in str(path) or MARKER.encode() in path.read_bytes()] == []
    assert "RuntimeError" in log.read_text() and MARKER not in log.read_text()
    assert [address for address in asked if not address.startswith((url, "data:", "blob:")) or MARKER in address] == []


def test_markup_in_a_model_card_stays_text(browser, run, pool):
    file = find_ensemble(run)
    members = [
        member.model_copy(update={"name": MARKUP + member.title, "trained_on": MARKUP}) for member in file.members
    ]
    marked = file.model_copy(update={"name": MARKUP, "description": MARKUP, "limits": (MARKUP,), "members": members})
    with running(ModelPool([marked], pool.encoders)) as app, browser.new_context() as context:
        page = context.new_page()
        page.goto(app.local_url)
        page.get_by_role("button", name="Settings").click()
        stays_text(page, "#settings")
        press(page, "Appendicitis")
        stays_text(page, "#lanes")
        page.get_by_role("tab", name="Models").click()
        stays_text(page, "#models")
