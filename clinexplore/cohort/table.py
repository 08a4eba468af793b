"""Open whatever a user brings as a table of notes. Messages never quote a cell."""

import gzip
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from clinexplore.cohort.columns import header_names
from clinexplore.cohort.header import Names, column_places
from clinexplore.cohort.json_lines import is_json_lines, json_table
from clinexplore.cohort.note_files import files_in, notes_table
from clinexplore.cohort.rows import Row, Table
from clinexplore.cohort.separated import separated_header, separated_table
from clinexplore.cohort.typed_tables import parquet_file, parquet_table, reading, workbook_table
from clinexplore.errors import InputError, quoted
from clinexplore.limits import Limits

__all__ = ["Row", "Table", "open_table"]

_ZIP, _PARQUET, _GZIP, _OLD_OFFICE = b"PK\x03\x04", b"PAR1", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx", ".xls", ".parquet", ".gz")
_MB = 1_000_000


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
        if limits and sum(path.stat().st_size for path in paths) > limits.upload_mb * _MB:
            raise InputError(f"The upload is larger than the limit of {limits.upload_mb:,} MB.")
        if len(paths) == 1:
            if limits:
                _check_packed(paths[0], starts[0], limits)
            table = _one_file(paths[0], starts[0], header_names(picked), limits)
        elif any(path.name.lower().endswith(_TABLE_SUFFIXES) for path in paths):
            raise InputError("Choose one table at a time. Several files are read only if each is the text of a note.")
        else:
            table = notes_table("The set of files", {path: path.stem for path in paths})
    if limits:
        _check_rows(table, limits)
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
    if start == _ZIP:
        return workbook_table(path, names)
    if start == _PARQUET:
        return parquet_table(path)
    if start == _OLD_OFFICE:
        raise InputError(f"{quoted(path)} is an old Office file, or has a password. Save it as plain xlsx or CSV.")
    if is_json_lines(path):
        return json_table(path, limits.rows if limits else None)
    if path.suffix.lower() == ".txt":  # one note, or what Excel calls Unicode text
        header = separated_header(path, names)
        named = len(header.titles) > 1 and "text" in column_places(header.titles, names)
        if not (named or (header.source == "\t" and header.spans_the_rows and header.regular and header.index == 0)):
            return notes_table(quoted(path), {path: path.stem})
    return separated_table(path, names)


def _check_packed(path: Path, start: bytes, limits: Limits) -> None:
    """By what the file says of itself, so that the refusal is quick."""
    size, most = 0, limits.unpacked_mb * _MB
    if start == _ZIP:
        with reading(path, "an xlsx workbook"), zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    elif start == _PARQUET:
        with parquet_file(path) as file:
            size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
            if file.metadata.num_rows > limits.rows:
                raise _too_many_rows(limits)
    elif start.startswith(_GZIP):
        with reading(path, "a gzip file"), gzip.open(path) as unpacked:
            while size <= most and (block := unpacked.read(_MB)):
                size += len(block)
    if size > most:
        raise _too_large(limits)


def _check_rows(table: Table, limits: Limits) -> None:
    size = 0
    for count, record in enumerate(table.records(), 1):
        if count > limits.rows:
            raise _too_many_rows(limits)
        # A file can hold a cell once and use it in every row.
        if (size := size + sum(map(len, record.cells)) + len(table.titles)) > limits.unpacked_mb * _MB:
            raise _too_large(limits)


def _too_many_rows(limits: Limits) -> InputError:
    return InputError(
        f"The table has more than the limit of {limits.rows:,} rows. `clinexplore score` takes any number."
    )


def _too_large(limits: Limits) -> InputError:
    return InputError(f"Once unpacked, the table is larger than the limit of {limits.unpacked_mb:,} MB.")
