"""Open whatever a user brings as a table of notes. Messages never quote a cell."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from clinexplore.documents.formats import SUFFIXES
from clinexplore.documents.reading import open_document
from clinexplore.errors import InputError, quoted
from clinexplore.files import GZIP
from clinexplore.limits import Limits
from clinexplore.tables.binary_formats import parquet_table
from clinexplore.tables.columns import Names, header_names
from clinexplore.tables.delimited import delimited_table, is_one_note
from clinexplore.tables.fhir import fhir_table, is_fhir
from clinexplore.tables.json_lines import is_json_lines, json_objects, json_table
from clinexplore.tables.limits import check_gzip, check_parquet, check_upload, check_workbook, few_enough, small_enough
from clinexplore.tables.table import FOUND, Layout, Row, RowStream, Table
from clinexplore.tables.workbook import workbook_table

_BINARY = _ZIP, _PARQUET, _OLD_OFFICE = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_SIZE_CHECKS = {_ZIP: check_workbook, _PARQUET: check_parquet, GZIP: check_gzip}
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx", ".xls", ".parquet", ".gz")


def open_table(source: Path | Sequence[Path], picked: Iterable[str | None] = (), layout: Layout = FOUND) -> Table:
    """A CSV, TSV, JSON Lines (each gzipped or not), xlsx or Parquet file; or notes' files, or a folder of them.

    `picked` are column names that the user typed, the text's first; they help to find a header below a title.
    The rows are streamed, so the files must stay while the table is used. Raises `AmbiguousSheet`.
    """
    return _laid_out(_open([source] if isinstance(source, Path) else source, picked, layout), layout)


def _open(paths: Sequence[Path], picked: Iterable[str | None], layout: Layout, hold: bool = False) -> Table:
    if not paths:
        raise InputError("Choose a table, or some text files.")
    if len(paths) == 1 and paths[0].is_dir():
        return _folder_table(paths[0])
    starts, names = [_start(path) for path in paths], header_names(picked)
    if len(paths) > 1:
        if any(path.name.lower().endswith(TABLE_SUFFIXES) and not _is_document(path) for path in paths):
            raise InputError("Choose one table at a time. Several files are read only if each is the text of a note.")
        return _notes_table("The set of files", _note_ids({path: Path(path.name) for path in paths}))
    if is_json_lines(paths[0]) and is_fhir(paths[0]):
        return fhir_table(paths[0])
    if _is_document(paths[0]) or (
        starts[0] not in _BINARY and layout.header_row is None and is_one_note(paths[0], names)
    ):
        return _notes_table(quoted(paths[0]), {paths[0]: paths[0].stem})
    return file_table(paths[0], names, layout=layout, hold=hold)


def _laid_out(table: Table, layout: Layout) -> Table:
    if layout.sheet is not None and table.layout.sheet is None:
        raise InputError(f"{table.name} is not a workbook, so it has no sheet to pick.")
    if layout.header_row is not None and table.layout.header_row is None:
        raise InputError(f"{table.name} is not CSV, TSV or xlsx, so it has no header row to pick.")
    return table


def load_table(
    source: Path | Sequence[Path],
    picked: Iterable[str | None] = (),
    limits: Limits | None = None,
    layout: Layout = FOUND,
) -> Table:
    """As `open_table`, but parsed once and held in memory. One with no rows, or past any of `limits`, is refused.

    With `limits`, the file's bytes are held too, so that it can be reread in another layout once it is gone.
    """
    paths = [source] if isinstance(source, Path) else source
    starts = [_start(path) for path in paths if not path.is_dir()]
    if limits:
        check_upload(paths, limits)
        for start, check in _SIZE_CHECKS.items():
            if len(starts) == 1 and starts[0].startswith(start):
                check(paths[0], limits)
    if (
        len(paths) == len(starts) == 1
        and starts[0] not in _BINARY
        and is_json_lines(paths[0])
        and not is_fhir(paths[0])
    ):
        table = json_table(paths[0], list(few_enough(json_objects(paths[0]), limits)))
    else:
        table = _open(paths, picked, layout, hold=limits is not None)
    return loaded(_laid_out(table, layout), limits)


def loaded(table: Table, limits: Limits | None) -> Table:
    kept = list(small_enough(table, limits) if limits else table.rows())
    if not kept:
        raise InputError(f"{table.name} has no rows below its header.")
    return replace(table, rows=lambda: (row for row in kept))


def file_table(path: Path, names: Names, progress: bool = False, layout: Layout = FOUND, hold: bool = False) -> Table:
    """One file that is known to be a table. Its header is the row with the most of `names`."""
    start = _start(path)
    if start == _ZIP:
        return workbook_table(path, names, layout)
    if start == _PARQUET:
        return parquet_table(path)
    if start == _OLD_OFFICE:
        raise InputError(f"{quoted(path)} is an old Office file, or has a password. Save it as plain xlsx or CSV.")
    if is_json_lines(path):
        return json_table(path)
    return delimited_table(path, names, layout, progress, path.read_bytes() if hold else None)


def _start(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():  # a table is opened more than once
            raise InputError(f"{quoted(path)} is not an ordinary file. Name one table, one folder, or text files.")
        with open(path, "rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path)}: {error.strerror}.") from None


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and (not is_json_lines(path) or is_fhir(path))


def _note_ids(names: Mapping[Path, Path]) -> dict[Path, str]:
    """A file's name without its suffix. A document keeps that where it would share its id with another file."""
    counts = Counter(name.with_suffix("") for name in names.values())
    shared = {name for name in names.values() if counts[name.with_suffix("")] > 1 and name.suffix.lower() in SUFFIXES}
    return {path: (name if name in shared else name.with_suffix("")).as_posix() for path, name in names.items()}


def _folder_table(folder: Path) -> Table:
    """The .txt files and documents at any depth, sorted. Hidden files and Word's locks are not even counted."""
    names = {file: file.relative_to(folder) for file in sorted(folder.rglob("*")) if not file.is_dir()}
    files = {file: name for file, name in names.items() if not any(p.startswith((".", "~$")) for p in name.parts)}
    ids = _note_ids({file: name for file, name in files.items() if file.suffix.lower() in (".txt", *SUFFIXES)})
    if not ids:
        raise InputError(f"The folder {quoted(folder)} has no .txt file or document. For a table, name the file.")
    remark = f"Files that are neither .txt nor documents, passed over: {len(files) - len(ids):,}."
    return _notes_table(quoted(folder), ids, (remark,) * (len(files) > len(ids)))


def _notes_table(name: str, ids: Mapping[Path, str], remarks: tuple[str, ...] = ()) -> Table:
    def rows() -> RowStream:
        for number, (path, key) in enumerate(ids.items(), 1):
            try:
                document = open_document(path)
                yield Row(number, (key, document.text), format=document.format)
            except InputError as error:
                yield Row(number, (key,), f"comes from a file that cannot be used. {error}")

    return Table(name, ("id", "text"), rows, remarks)
