"""A CSV file of scores that grows a row at a time, and can be carried on after a kill.

While it is unfinished, a small file beside it says which run it belongs to. That file holds digests and settings only.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from clinexplore.cohort.export import csv_line
from clinexplore.cohort.scoring import OK
from clinexplore.errors import InputError, quoted


class ResumableOutput:
    def __init__(self, path: Path, run: Mapping[str, object], header: bytes, ids: Iterator[str]) -> None:
        """Finds how many of the rows with these `ids` are already done, and changes no file."""
        self.rows = self.unscored = 0
        self._path, self._run, self._header = path, run, header
        self._size = 0  # the bytes that are kept
        with self._reporting():
            if path.exists() and not path.is_file():
                raise InputError(f"The output {quoted(path)} must be an ordinary file, not a folder or a device.")
            if not path.parent.is_dir():
                raise InputError(f"There is no folder {quoted(path.parent)} for the output.")
            if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
                raise InputError(f"Cannot write {quoted(path)}: Permission denied.")
            self._mark = path.with_name(f"{path.name}.unfinished")
            if path.exists() and path.stat().st_size > len(header) and self._mark.exists():
                self._check_run()
                self._count_rows(ids)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The file is finished only if the block ends without an error."""
        with self._reporting(), open(self._path, "r+b" if self._size else "wb") as self._file:
            if self._size:
                self._file.seek(self._file.truncate(self._size))
            else:  # the old rows are gone before the mark claims the file, and the mark is whole before any new row
                self._mark.write_text(json.dumps(self._run), encoding="utf-8")
                self._file.write(self._header)
            yield
        self._mark.unlink(missing_ok=True)

    def add(self, line: bytes, scored: bool) -> None:
        self._file.write(line)
        self._file.flush()
        self.rows += 1
        self.unscored += not scored

    def _check_run(self) -> None:
        try:
            earlier = dict(json.loads(self._mark.read_bytes()))
        except (ValueError, TypeError):
            earlier = {}
        if other := next((name for name, value in self._run.items() if earlier.get(name) != value), None):
            raise self._refusal(f"holds an unfinished run with another {other}")

    def _count_rows(self, ids: Iterator[str]) -> None:
        with open(self._path, "rb") as file:
            if file.readline() != self._header:
                raise self._refusal("was changed after its run stopped")
            self._size = file.tell()
            for line in _whole_rows(file):
                start = csv_line([next(ids, None), OK]).removesuffix(f"{OK}\n".encode())
                if not line.startswith(start):
                    raise self._refusal("was changed after its run stopped")
                self._size += len(line)
                self.rows += 1
                self.unscored += not line.startswith(f"{OK},".encode(), len(start))

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{quoted(self._path)} {cause}. Delete it to start again, or name another output.")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InputError(f"Cannot write {quoted(self._path)}: {error.strerror}.") from None


def _whole_rows(file: BinaryIO) -> Iterator[bytes]:
    """A row ends at a line end outside quotes. What a kill left after the last is passed over."""
    lines, quotes = [], 0
    for line in file:
        lines.append(line)
        quotes += line.count(b'"')
        if quotes % 2 == 0 and line.endswith(b"\n"):
            yield b"".join(lines)
            lines = []
