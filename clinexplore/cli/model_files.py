"""The files that an ensemble is made of: its own, its members', and those of the bases that they name."""

import os
from collections.abc import Iterator
from pathlib import Path

from clinexplore.loading.sources import locate
from clinexplore.outcomes.description import DESCRIPTION_FILE, read_description
from clinexplore.outcomes.ensemble_file import ENSEMBLE_FILE, EnsembleFile, find_ensemble
from clinexplore.similarity import description as encoder

ModelRevision = tuple[str, str | None]  # a folder or a hub name, and its revision

_SUFFIXES = (".safetensors", ".bin", ".json", ".txt", ".model")


def bases(folder: Path) -> Iterator[ModelRevision]:
    if (folder / DESCRIPTION_FILE).is_file() and (base := read_description(folder).needed_base):
        yield locate(base.model, folder), base.revision
    if (folder / encoder.DESCRIPTION_FILE).is_file():
        adapter = encoder.EncoderDescription.read(folder)
        yield locate(adapter.base, folder), adapter.revision


def member_files(file: EnsembleFile) -> Iterator[Path]:
    """Of an ensemble that has loaded, so that those from the hub are here."""
    from clinexplore.loading.hub import fetch

    for member in file.members:
        folder = fetch(member.model, member.revision)
        for own in (folder, *(fetch(*base) for base in bases(folder))):
            yield from _files_in(own)


def named_files(name_or_path: str) -> Iterator[Path]:
    """The ensemble's file, its results and its local members' files. Nothing is fetched or loaded."""
    file = find_ensemble(name_or_path)
    yield file.run / ENSEMBLE_FILE if file.run else Path(os.path.expanduser(name_or_path))
    if isinstance(file.results, str):
        yield Path(file.results)
    for folder in filter(None, (file.run, *(Path(member.model) for member in file.members))):
        yield from _files_in(folder)


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in _SUFFIXES and path.is_file())
