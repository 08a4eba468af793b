"""Texts kept on disk until they are needed, so that memory holds only their places."""

import os
from typing import IO, NamedTuple


class Place(NamedTuple):
    offset: int
    size: int


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def keep(self, text: str) -> Place:
        return Place(self._file.seek(0, os.SEEK_END), self._file.write(text.encode()))

    def text(self, place: Place) -> str:
        self._file.seek(place.offset)
        return self._file.read(place.size).decode()
