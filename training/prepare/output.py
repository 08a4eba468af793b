"""Write a set of files into a folder, whole or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from clinexplore.errors import InputError, quoted


@contextmanager
def whole_files(folder: Path, names: Sequence[str]) -> Iterator[dict[str, Path]]:
    """Where to write each file. They take their names, in order, once all are written: old and new never mix."""
    partial = {name: folder / f"{name}.partial" for name in names}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            for name in reversed(names):
                (folder / name).unlink(missing_ok=True)
            for name in names:
                partial[name].replace(folder / name)
        finally:
            for path in partial.values():
                path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {quoted(folder)}: {error.strerror}.") from None
