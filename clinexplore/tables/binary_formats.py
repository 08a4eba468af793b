"""What xlsx and Parquet share, whose cells have types, and the reading of Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError, quoted
from clinexplore.tables.columns import width
from clinexplore.tables.table import Row, RowStream, Table

XLSX = "an xlsx workbook"
_PARQUET_ROWS = 64  # decoded at a time


@contextmanager
def refusing_damage(path: Path, kind: str) -> Iterator[None]:
    """The libraries raise all sorts of errors for a damaged file, and may quote a cell in them."""
    try:
        yield
    except InputError:
        raise
    except Exception:
        raise InputError(f"{quoted(path)} is damaged, or is not {kind}. Save it again, as xlsx or CSV.") from None


def parquet_table(path: Path) -> Table:
    def rows() -> RowStream:
        with parquet_file(path) as file:
            batches = file.iter_batches(_PARQUET_ROWS, use_threads=False)
            typed = (row for batch in batches for row in zip(*(c.to_pylist() for c in batch.columns), strict=True))
            for number, values in enumerate(typed, 1):
                nested = [place for place, value in enumerate(values) if isinstance(value, list | dict)]
                cells = ["" if place in nested else as_text(value) for place, value in enumerate(values)]
                if nested or width(cells):
                    yield Row(number, cells, None, nested)

    with parquet_file(path) as file:
        return Table(quoted(path), file.schema_arrow.names, rows)


@contextmanager
def parquet_file(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with refusing_damage(path, "a Parquet file"), ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        yield file


def as_text(value: Any) -> str:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if (isinstance(value, float) and value.is_integer()) or (isinstance(value, Decimal) and value == int(value)):
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
