"""A set of text files as a table, with a note in each and its id in the file's name."""

from collections.abc import Mapping
from pathlib import Path

from clinexplore.errors import InputError, quoted
from clinexplore.files import read_text
from clinexplore.tables.rows import Record, Records, Table


def files_in(folder: Path) -> tuple[list[Path], int]:
    """The .txt files at any depth, sorted, and how many others there are. Hidden ones are neither."""
    seen = (file for file in folder.rglob("*") if not any(p.startswith(".") for p in file.relative_to(folder).parts))
    files = sorted(file for file in seen if not file.is_dir())
    notes = [file for file in files if file.suffix.lower() == ".txt"]
    if not notes:
        raise InputError(f"The folder {quoted(folder)} has no .txt file. To read a table, name the file itself.")
    return notes, len(files) - len(notes)


def notes_table(name: str, ids: Mapping[Path, str], passed_over: int = 0) -> Table:
    def records() -> Records:
        for number, (path, key) in enumerate(ids.items(), 1):
            try:
                yield Record(number, (key, read_text(path)))
            except InputError as error:
                yield Record(number, (key,), f"comes from a file that cannot be used. {error}")

    remarks = (f"Files that are not .txt, passed over: {passed_over:,}.",) if passed_over else ()
    return Table(name, ("id", "text"), records, remarks)
