"""One rule for every file that a command writes: unless told to, it replaces no input, and no table but scores."""

import argparse
import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clinexplore.cli.console import say
from clinexplore.cli.model_files import named_files
from clinexplore.errors import InputError, quoted
from clinexplore.files import write_whole
from clinexplore.tables.reading import TABLE_SUFFIXES

_ADVICE = "Give the output another name, or add --overwrite."


def add_overwrite_option(command: argparse.ArgumentParser) -> None:
    command.add_argument("--overwrite", action="store_true", help="let an output replace a table or an ensemble file")


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[Path | None],
    ensembles: Iterable[str],
    overwrite: bool,
    header: bytes | None = None,
) -> None:
    """Call it before the work, which can take hours. Not even `overwrite` lets an output replace one of `inputs`.

    An output that is itself a table gives the `header` that it starts with, and may replace only one of its own kind.
    """
    taken, models = list(filter(None, inputs)), [path for name in ensembles for path in named_files(name)]
    for path in filter(None, outputs):
        if _is_among(path, taken):
            raise InputError(f"{quoted(path)} is named twice, so it would overwrite the input or another output.")
        _check_writable(path)
        taken.append(path)
        if overwrite or not (path.exists() and path.stat().st_size):
            continue
        if _is_among(path, models):
            raise InputError(f"{quoted(path)} is part of the ensemble that is being used. {_ADVICE}")
        if not _starts_as(path, header) if header else path.name.lower().endswith(TABLE_SUFFIXES):
            raise InputError(
                f"{quoted(path)} already holds {'something other than scores' if header else 'a table'}. {_ADVICE}"
            )


def write_output(path: Path, text: str) -> None:
    with _writing(path):
        write_whole(path, text)
    say(f"wrote {path}")


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """For an output that grows. The system lets go of the lock if the process is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{os.path.realpath(path)}.lock")
    with _writing(path):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another run is writing {quoted(path)}. Wait for it, or name another output.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release, and not before
            os.unlink(lock.lock_file)
        lock.release()


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    def identity(own: Path) -> object:
        return (own.stat().st_dev, own.stat().st_ino) if os.path.exists(own) else os.path.realpath(own)

    return identity(path) in map(identity, others)


def _starts_as(path: Path, header: bytes) -> bool:
    """A kill may have cut the header short, and a spreadsheet may have put a mark before it."""
    with _writing(path), path.open("rb") as file:
        return header.startswith(file.read(len(BOM_UTF8 + header)).removeprefix(BOM_UTF8)[: len(header)])


def _check_writable(path: Path) -> None:
    with _writing(path):
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {quoted(path)}: it must be an ordinary file, not a folder or a device.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {quoted(path)}: there is no folder {quoted(path.parent)}.")
        if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {quoted(path)}: Permission denied.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {quoted(path)}: {error.strerror}.") from None
