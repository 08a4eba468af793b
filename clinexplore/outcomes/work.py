"""Model work in short steps, so that it can show its progress, be stopped, and take turns with other work."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from time import monotonic
from typing import TypeVar

Returned = TypeVar("Returned")
Step = TypeVar("Step")
Shown = TypeVar("Shown")
Work = Generator[tuple[int, int], None, Returned]  # yields the steps done and the steps in all, after each short one

_SECONDS_BETWEEN_UPDATES = 0.2


def finish(work: Generator[object, None, Returned]) -> Returned:
    while True:
        try:
            next(work)
        except StopIteration as finished:
            return finished.value


def showing(work: Generator[Step, None, Returned], show: Callable[[Step], Shown]) -> Generator[Shown, None, Returned]:
    """Yield what `show` makes of each step's progress, then return what the work returns."""
    while True:
        try:
            yield show(next(work))
        except StopIteration as finished:
            return finished.value


def stepwise(
    work: Work[Returned], lock: AbstractContextManager[object] | None, report_first: bool = False
) -> Work[Returned]:
    """Hold the lock for one step at a time, and pass the progress on a few times a second."""
    due = 0.0 if report_first else monotonic() + _SECONDS_BETWEEN_UPDATES
    while True:
        try:
            with lock or nullcontext():
                progress = next(work)
        except StopIteration as finished:
            return finished.value
        if monotonic() >= due:
            yield progress
            due = monotonic() + _SECONDS_BETWEEN_UPDATES
