"""A table from what Python code has at hand: a pandas frame, or notes in a list or a series."""

from collections.abc import Iterable, Mapping

import pandas as pd

from clinexplore.errors import InputError
from clinexplore.tables.binary_formats import as_text
from clinexplore.tables.table import Row, RowStream, Table


def as_frame(notes: object) -> pd.DataFrame:
    if isinstance(notes, pd.DataFrame):
        return notes
    if isinstance(notes, pd.Series):
        return notes.to_frame("text")
    if isinstance(notes, bytes | Mapping) or not isinstance(notes, Iterable):
        raise InputError(f"Notes must be a pandas frame, a list of texts or a path, not {type(notes).__name__}.")
    return pd.Series(list(notes), dtype=object).to_frame("text")


def frame_table(frame: pd.DataFrame) -> Table:
    """Rows are numbered from 1, and an empty one is kept, so that results line up with the frame."""

    def rows() -> RowStream:
        for number, values in enumerate(frame.itertuples(index=False, name=None), 1):
            nested = [place for place, value in enumerate(values) if not pd.api.types.is_scalar(value)]
            cells = ["" if place in nested or pd.isna(value) else as_text(value) for place, value in enumerate(values)]
            yield Row(number, cells, None, nested)

    if frame.empty:
        raise InputError("There are no notes: the frame or the list is empty.")
    return Table("The frame", list(map(str, frame.columns)), rows)
