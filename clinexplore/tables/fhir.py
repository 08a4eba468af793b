"""FHIR's bulk export (NDJSON), or a Bundle, as a table with a row for each note."""

import json
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import chain, count
from pathlib import Path
from typing import Any

from clinexplore.documents.fhir import Resource, find_notes
from clinexplore.documents.reading import read_document
from clinexplore.errors import InputError, quoted
from clinexplore.files import text_lines
from clinexplore.limits import limits
from clinexplore.tables.columns import names_notes
from clinexplore.tables.table import Row, RowStream, Table

_TITLES = ("id", "patient", "text")
_DAMAGE = (AttributeError, LookupError, TypeError, RecursionError)  # what JSON of another shape raises


def is_fhir(path: Path) -> bool:
    """A table flattened from FHIR may keep the type as a column, but it has a column of notes, or nests nothing."""
    with closing(_values(path)) as values:
        first = next(values, None)
    first = first[0] if isinstance(first, list) and first else first
    if not (isinstance(first, dict) and "resourceType" in first):
        return False
    flat = any(isinstance(own, str) and names_notes(title) for title, own in first.items())
    return not flat and any(isinstance(own, dict | list) for own in first.values())


def fhir_table(path: Path) -> Table:
    def rows() -> RowStream:
        numbers = count(1)
        with closing(_values(path)) as values:
            for value in values:
                try:
                    notes = list(find_notes(value))
                    ids = [_ids(note) for note in notes]
                except _DAMAGE:
                    yield Row(next(numbers), (), "is not a FHIR resource on one line.")
                    continue
                if not notes:
                    yield Row(next(numbers), (), "is a FHIR resource that holds no note.")
                for note, cells in zip(notes, ids, strict=True):
                    yield _row(next(numbers), cells, note)

    return Table(quoted(path), _TITLES, rows)


def _ids(note: Resource) -> tuple[str, str]:
    subject = note.get("subject") or {}
    subject = subject[0] if isinstance(subject, list) else subject
    patient = subject.get("reference") or subject.get("identifier", {}).get("value", "")
    return str(note.get("id", "")), str(patient).removeprefix("Patient/")


def _row(number: int, ids: tuple[str, str], note: Resource) -> Row:
    try:
        document = read_document(json.dumps(note))
    except InputError as error:
        return Row(number, ids, f"cannot be used. {error}")
    return Row(number, (*ids, document.text), format=document.format)


def _values(path: Path) -> Generator[Any, None, None]:
    """Each line's JSON, or None if it has none. If the first line only opens one value, the whole file is that."""
    with closing(text_lines(path)) as lines:
        first = next(filter(str.strip, lines), "")
        if first.strip() in ("{", "["):
            yield _parsed(first + _rest(lines, path))
        else:
            yield from map(_parsed, filter(str.strip, chain([first], lines)))


def _rest(lines: Iterable[str], path: Path) -> str:
    kept, size, most = [], 0, limits().upload_mb
    for line in lines:
        if (size := size + len(line)) > most * 1_000_000:
            raise InputError(f"{quoted(path)} is one JSON value, larger than the limit of {most:,} MB. Use NDJSON.")
        kept.append(line)
    return "".join(kept)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
