"""A lock that is granted in the order of asking."""

from collections import deque
from threading import Condition, get_ident


class Turn:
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
