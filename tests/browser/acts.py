"""What a visitor does, by the names on the page."""

from contextlib import contextmanager
from threading import Event


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def upload(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def saved(page, button, folder):
    with page.expect_download() as download:
        press(page, button)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


@contextmanager
def held(monkeypatch, owner, name):
    """The server's calls of a method wait until the block ends. Gives the list of those that have begun."""
    usual, released, calls = getattr(owner, name), Event(), []
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or (released.wait(60) and usual(*args)))
    try:
        yield calls
    finally:
        released.set()


def wait_until(page, condition):
    for _ in range(1200):
        if condition():
            return
        page.wait_for_timeout(50)
    raise TimeoutError


def pick(page, label, option):
    """A menu's list fades out, and until it has gone the next pick could find its options."""
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
    page.locator("li[role=option]").first.wait_for(state="detached", timeout=10_000)


def train(page, column):
    pick(page, "Outcome to learn", column)
    press(page, "Train")
