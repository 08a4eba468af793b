"""Uploaded files. Each has a private folder, and belongs to the first page that uses it."""

import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from shutil import rmtree

from clinexplore.errors import InputError

UNUSED_SECONDS = 30  # a page uses its upload as soon as it has arrived


@dataclass(repr=False)
class _Upload:
    folder: Path
    arrived: float
    session: str | None = None


class Uploads:
    """Gradio would give two visitors' equal files one path, keep half-sent ones, and remember every name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._by_path: dict[str, _Upload] = {}

    async def receive(self, save: Callable[[Path], Awaitable[list[str]]]) -> list[str]:
        """`save` writes a request's files into a folder, and returns their paths."""
        folder, paths = self.folder / token_hex(16), []
        try:
            paths = await save(folder)
        finally:
            if not paths:
                rmtree(folder, ignore_errors=True)
        self._by_path |= dict.fromkeys(paths, _Upload(folder, time.monotonic()))
        return paths

    def claim(self, paths: Collection[str], session: str) -> None:
        """Gradio would fetch a URL that is given as a file, and read any path in its folder."""
        for path in paths:
            upload = self._by_path.get(path)
            if upload is None or upload.session not in (None, session):
                raise InputError("Only a file that this page has uploaded can be opened. Upload it again.")
            upload.session = session

    def discard(self, paths: Collection[str]) -> None:
        for path in paths:
            if upload := self._by_path.pop(path, None):
                rmtree(upload.folder, ignore_errors=True)

    def sweep(self, sessions: Collection[str]) -> None:
        """Keep only what belongs to one of these, or has only just arrived."""
        stale = time.monotonic() - UNUSED_SECONDS
        self.discard(
            [
                path
                for path, upload in self._by_path.items()
                if (upload.arrived < stale if upload.session is None else upload.session not in sessions)
            ]
        )
        for empty in self.folder.glob("tmp*"):  # Gradio leaves one whenever it hands a file to a handler
            with suppress(OSError):
                empty.unlink()
