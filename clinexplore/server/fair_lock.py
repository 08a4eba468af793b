"""A lock that is granted in the order of asking."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, get_ident
from time import monotonic

_IDLE_SECONDS = 0.3  # longer than the gaps between the steps of one visitor's request


class FairLock:
    """A plain lock favours whoever has just let go of it, so a long job could keep the models to itself."""

    def __init__(self) -> None:
        self._waiting: deque[int] = deque()  # of threads; the first holds the lock
        self._moved = Condition()

    def __enter__(self) -> None:
        with self._moved:
            self._waiting.append(get_ident())
            self._moved.wait_for(lambda: self._waiting[0] == get_ident())

    def __exit__(self, *_: object) -> None:
        with self._moved:
            self._waiting.popleft()
            self._moved.notify_all()

    @contextmanager
    def released(self) -> Iterator[None]:
        """If this thread holds the lock, others may have it until the block ends."""
        with self._moved:
            is_held = get_ident() in self._waiting
        if is_held:
            self.__exit__()
        try:
            yield
        finally:
            if is_held:
                self.__enter__()

    def is_awaited(self) -> bool:
        return len(self._waiting) > 1

    def wait_until_idle(self, most_seconds: float) -> None:
        deadline = monotonic() + most_seconds
        with self._moved:
            while monotonic() < deadline and (self._moved.wait(_IDLE_SECONDS) or self._waiting):
                pass


class LowPriorityLock:
    """For a long job. If others waited through a step, it pauses for as long, so that their steps run back to back."""

    def __init__(self, lock: FairLock, after_seconds: float = 0) -> None:
        """A job is taken for a long one once it has held the lock for `after_seconds` in all."""
        self._lock, self._allowed, self._began, self._owed = lock, after_seconds, 0.0, 0.0

    def __enter__(self) -> None:
        self._lock.wait_until_idle(self._owed)
        self._lock.__enter__()
        self._began = monotonic()

    def __exit__(self, *_: object) -> None:
        held = monotonic() - self._began
        self._allowed -= held
        self._owed = held if self._allowed < 0 and self._lock.is_awaited() else 0
        self._lock.__exit__()
