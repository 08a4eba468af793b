"""What every event handler shares: failures become one line on the page, and never a traceback in a log."""

import logging
from collections.abc import Callable, Generator, Iterator
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar

import gradio as gr

from clinexplore.errors import InputError, error_location, shortage

# For a box that holds a note: the browser must neither remember its text nor send it to a spelling service.
PRIVATE_TEXT = gr.InputHTMLAttributes(autocomplete="off", autocorrect="off", spellcheck=False)
# `ModelPool.lock` gives the models to one handler at a time; this bounds how many may wait for it.
EVENT: dict[str, Any] = {
    "concurrency_id": "models",
    "concurrency_limit": 16,
    "show_progress": "hidden",
    "api_visibility": "private",
}
# For a job of minutes. These have slots and places in the queue of their own, so they cannot crowd out single notes.
LONG_EVENT: dict[str, Any] = EVENT | {"concurrency_id": "long jobs", "concurrency_limit": 4}

Updates = dict[Any, Any]  # by component
Arguments = ParamSpec("Arguments")
Step = TypeVar("Step")
Loaded = TypeVar("Loaded")
Handler = Callable[Arguments, Iterator[Updates]]


class Counted(Protocol):
    latest: int  # counts the visitor's actions


def guarded(handler: Handler[Arguments], on_failure: Callable[[str], Updates]) -> Handler[Arguments]:
    @wraps(handler)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Iterator[Updates]:
        try:
            yield from handler(*arguments, **options)
        except Exception as error:
            yield on_failure(reported(error))

    return run


def reported(error: Exception) -> str:
    """The line that a visitor is told. If the fault is not in their input, its type and place are logged."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("clinexplore").error("A request failed: %s", error_location(error))
    if lacking := shortage(error):
        return f"This could not be done: {lacking} The app is still running."
    return f"Something went wrong ({type(error).__name__}). The app is still running."


def showing(
    loading: Generator[Step, None, Loaded], show: Callable[[Step], Updates]
) -> Generator[Updates, None, Loaded]:
    """Put each step of a load's progress on the page, then return what was loaded."""
    while True:
        try:
            yield show(next(loading))
        except StopIteration as finished:
            return finished.value


def until_superseded(state: Counted, steps: Iterator[Updates], nothing: Updates) -> Iterator[Updates]:
    """Pass the steps on until the visitor asks for something else. `nothing` is an update that changes nothing."""
    mine = state.latest = state.latest + 1
    for updates in steps:
        if state.latest == mine:
            yield updates
        if state.latest != mine:
            break
    yield nothing  # Gradio sends a handler's last updates once more as it ends, however stale they are
