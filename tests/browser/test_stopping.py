from threading import Semaphore

from playwright.sync_api import expect

from clinexplore.outcomes.members.transformer import TransformerMember
from tests import tiny
from tests.browser.acts import press


def test_a_long_prediction_shows_its_progress_stops_and_carries_on(page, monkeypatch):
    usual, permits, chunks = TransformerMember.predict, Semaphore(1), []

    def rationed(member, batch, *kept):
        assert permits.acquire(timeout=60)
        chunks.extend((member.name, chunk.key) for chunk in batch)
        return usual(member, batch, *kept)

    monkeypatch.setattr(TransformerMember, "predict", rationed)
    monkeypatch.setattr("clinexplore.outcomes.work._SECONDS_BETWEEN_UPDATES", 0)
    monkeypatch.setattr("clinexplore.outcomes.ensemble._CPU_STEP_TOKENS", 1)
    stop = page.locator("#stop-predicting")
    page.get_by_label("Admission note").fill(f"HPI: {tiny.filler(200)}.")
    expect(stop).to_be_hidden()
    press(page, "Predict")
    expect(page.locator("#status")).to_contain_text("Reading the note: 1 of")
    stop.click()
    expect(page.locator("#status")).to_contain_text("Stopped")
    expect(stop).to_be_hidden()
    permits.release(1000)
    page.wait_for_timeout(300)
    assert len(chunks) == 2
    expect(page.locator("#results")).to_be_hidden()

    press(page, "Predict")
    expect(page.locator("#results .outcomes").first).to_be_visible()
    assert len(chunks) == len(set(chunks)) > 2
