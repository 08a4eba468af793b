"""A lock that is granted in the order of asking."""

from collections import deque
from threading import Condition, get_ident
from time import monotonic

_LULL_SECONDS = 0.3  # longer than the gaps between the turns of one visitor's request


class FairLock:
    """A plain lock favours whoever has just let go of it, so a long job could keep the models to itself."""

    def __init__(self) -> None:
        self._line: deque[int] = deque()  # of threads; the first holds the turn
        self._moved = Condition()

    def __enter__(self) -> None:
        with self._moved:
            self._line.append(get_ident())
            self._moved.wait_for(lambda: self._line[0] == get_ident())

    def __exit__(self, *_: object) -> None:
        with self._moved:
            self._line.popleft()
            self._moved.notify_all()

    def is_awaited(self) -> bool:
        return len(self._line) > 1

    def wait_for_a_lull(self, most_seconds: float) -> None:
        deadline = monotonic() + most_seconds
        with self._moved:
            while monotonic() < deadline and (self._moved.wait(_LULL_SECONDS) or self._line):
                pass


class GivingWay:
    """A long job's turns. Whoever waited through one gets as long again, so a note's short turns run back to back."""

    def __init__(self, turn: FairLock) -> None:
        self._turn, self._began, self._owed = turn, 0.0, 0.0

    def __enter__(self) -> None:
        self._turn.wait_for_a_lull(self._owed)
        self._turn.__enter__()
        self._began = monotonic()

    def __exit__(self, *_: object) -> None:
        self._owed = monotonic() - self._began if self._turn.is_awaited() else 0
        self._turn.__exit__()
