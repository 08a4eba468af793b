"""Refuse a table that is past the page's limits, by what the file says of itself wherever that is quicker."""

import gzip
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TypeVar

from clinexplore.errors import InputError
from clinexplore.limits import Limits
from clinexplore.tables.binary_formats import XLSX, parquet_file, refusing_damage
from clinexplore.tables.columns import HEADER_WITHIN
from clinexplore.tables.table import Row, Table

_Row = TypeVar("_Row")
_MB = 1_000_000
_BEST_PACKING = 1032  # times, for gzip


def check_upload(paths: Sequence[Path], limits: Limits) -> None:
    _check_count(len(paths), limits)
    if sum(path.stat().st_size for path in paths) > limits.upload_mb * _MB:
        raise InputError(f"The upload is larger than the limit of {limits.upload_mb:,} MB.")


def check_workbook(path: Path, limits: Limits) -> None:
    with refusing_damage(path, XLSX), zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), limits)
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        counts = [_filled_rows(archive.open(name), limits.rows + HEADER_WITHIN) for name in sheets]
    _check_count(min(filter(None, counts), default=0) - HEADER_WITHIN, limits)  # whichever sheet has the notes


def check_parquet(path: Path, limits: Limits) -> None:
    with parquet_file(path) as file:
        _check_count(file.metadata.num_rows, limits)
        _check_size(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)), limits)


def check_gzip(path: Path, limits: Limits) -> None:
    with open(path, "rb") as file:
        file.seek(max(path.stat().st_size - 4, 0))
        stated = int.from_bytes(file.read(), "little")
    if limits.unpacked_mb * _MB < stated <= _BEST_PACKING * path.stat().st_size:
        raise InputError(f"The gzip file unpacks to more than the limit of {limits.unpacked_mb:,} MB, or is cut short.")
    size = 0  # what is stated wraps at 4 GB, and speaks only for the last of several parts
    with refusing_damage(path, "a gzip file"), gzip.open(path) as unpacked:
        while block := unpacked.read(_MB):
            size += len(block)
            _check_size(size, limits)


def few_enough(rows: Iterable[_Row], limits: Limits | None) -> Iterator[_Row]:
    for count, row in enumerate(rows, 1):
        if limits:
            _check_count(count, limits)
        yield row


def small_enough(table: Table, limits: Limits) -> Iterator[Row]:
    """The rows, measured as they come, since a file can hold a cell once and use it in every row."""
    size = 0
    for row in few_enough(table.rows(), limits):
        size += sum(map(len, row.cells)) + len(table.titles)
        _check_size(size, limits)
        yield row


def _filled_rows(sheet: IO[bytes], most: int) -> int:
    """Never too many, and far quicker than parsing the XML."""
    count = 0
    with sheet:
        while count <= most and (block := sheet.read(_MB)):
            count += sum(b"</v>" in row or b"</is>" in row for row in block.split(b"</row>")[:-1])
    return count


def _check_count(rows: int, limits: Limits) -> None:
    if rows > limits.rows:
        raise InputError(
            f"There are more rows than the limit of {limits.rows:,}. `clinexplore score` takes any number."
        )


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.unpacked_mb * _MB:
        raise InputError(f"Once unpacked, the table is larger than the limit of {limits.unpacked_mb:,} MB.")
