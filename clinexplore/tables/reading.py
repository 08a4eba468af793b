"""Open whatever a user brings as a table of notes. Messages never quote a cell."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from clinexplore.errors import InputError, quoted
from clinexplore.files import read_text
from clinexplore.limits import Limits
from clinexplore.tables.binary_formats import parquet_table, workbook_table
from clinexplore.tables.columns import header_names
from clinexplore.tables.delimited import delimited_header, delimited_table
from clinexplore.tables.header import Header, Names, column_places
from clinexplore.tables.json_lines import is_json_lines, json_table
from clinexplore.tables.limits import check_gzip, check_parquet, check_rows, check_upload, check_workbook
from clinexplore.tables.table import RawRow, RawRows, Table

_ZIP, _PARQUET, _GZIP, _OLD_OFFICE = b"PK\x03\x04", b"PAR1", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_PACKED = {_ZIP: check_workbook, _PARQUET: check_parquet, _GZIP: check_gzip}
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx", ".xls", ".parquet", ".gz")


def open_table(source: Path | Sequence[Path], picked: Iterable[str | None] = (), limits: Limits | None = None) -> Table:
    """A CSV, TSV, JSON Lines (each gzipped or not), xlsx or Parquet file; or text files, or a folder of them.

    `picked` are column names that the user typed, the text's first; they help to find a header below a title.
    The page passes `limits()`, and a table past any of them is refused. The files must stay while the table is used.
    """
    paths = [source] if isinstance(source, Path) else list(source)
    if not paths:
        raise InputError("Choose a table, or some text files.")
    if len(paths) == 1 and paths[0].is_dir():
        files, others = files_in(paths[0])
        ids = {file: file.relative_to(paths[0]).with_suffix("").as_posix() for file in files}
        table = notes_table(quoted(paths[0]), ids, others)
    else:
        starts = [_start(path) for path in paths]
        if limits:
            check_upload(paths, limits)
        if len(paths) == 1:
            table = _one_file(paths[0], starts[0], header_names(picked), limits)
        elif any(path.name.lower().endswith(_TABLE_SUFFIXES) for path in paths):
            raise InputError("Choose one table at a time. Several files are read only if each is the text of a note.")
        else:
            table = notes_table("The set of files", {path: path.stem for path in paths})
    if limits:
        check_rows(table, limits)
    return table


def _start(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():  # a table is read more than once
            raise InputError(f"{quoted(path)} is not an ordinary file. Name one table, one folder, or text files.")
        with open(path, "rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path)}: {error.strerror}.") from None


def _one_file(path: Path, start: bytes, names: Names, limits: Limits | None) -> Table:
    if limits and (check := _PACKED.get(start) or _PACKED.get(start[:2])):
        check(path, limits)
    if start == _ZIP:
        return workbook_table(path, names)
    if start == _PARQUET:
        return parquet_table(path)
    if start == _OLD_OFFICE:
        raise InputError(f"{quoted(path)} is an old Office file, or has a password. Save it as plain xlsx or CSV.")
    if is_json_lines(path):
        return json_table(path, limits.rows if limits else None)
    if path.suffix.lower() == ".txt" and not _is_a_table(delimited_header(path, names), names):
        return notes_table(quoted(path), {path: path.stem})
    return delimited_table(path, names)


def _is_a_table(header: Header, names: Names) -> bool:
    """A .txt file is one note or what Excel calls Unicode text, and a note can have a line such as "Note, he fell"."""
    if any(title.rstrip().endswith(":") for title in header.titles):
        return False
    if header.source == "\t" and header.index == 0 and header.spans_the_rows and header.regular:
        return True
    named = len(header.titles) > 1 and "text" in column_places(header.titles, names)
    return named and (header.known > 1 or (header.regular and not header.titles[1].startswith(" ")))


def files_in(folder: Path) -> tuple[list[Path], int]:
    """The .txt files at any depth, sorted, and how many others there are. Hidden ones are neither."""
    seen = (file for file in folder.rglob("*") if not any(p.startswith(".") for p in file.relative_to(folder).parts))
    files = sorted(file for file in seen if not file.is_dir())
    notes = [file for file in files if file.suffix.lower() == ".txt"]
    if not notes:
        raise InputError(f"The folder {quoted(folder)} has no .txt file. To read a table, name the file itself.")
    return notes, len(files) - len(notes)


def notes_table(name: str, ids: Mapping[Path, str], passed_over: int = 0) -> Table:
    def records() -> RawRows:
        for number, (path, key) in enumerate(ids.items(), 1):
            try:
                yield RawRow(number, (key, read_text(path)))
            except InputError as error:
                yield RawRow(number, (key,), f"comes from a file that cannot be used. {error}")

    remarks = (f"Files that are not .txt, passed over: {passed_over:,}.",) if passed_over else ()
    return Table(name, ("id", "text"), records, remarks)
