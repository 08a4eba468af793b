"""Keep listed patients or notes out of a corpus: their text states the outcomes that a later model is tested on."""

import re
from pathlib import Path

from clinexplore.errors import InputError
from clinexplore.files import text_lines
from clinexplore.similarity.description import Exclusion
from clinexplore.tables.columns import column_places
from training.crpt.recipe import Exclude
from training.data.documents import ID_COLUMNS, PATIENT_COLUMNS, Document
from training.data.tables import plain_number, read_rows


class ExclusionList:
    """From a table with a column of patients or ids, or from a .txt file with one on each line."""

    def __init__(self, exclude: Exclude, data: Path) -> None:
        self.exclude, self.path, self.dropped = exclude, data / exclude.file, 0
        self.named: set[bool] = set()  # whether the notes so far named a patient
        names = PATIENT_COLUMNS if exclude.by == "patient" else ID_COLUMNS
        splits = {split.casefold() for split in exclude.splits}
        if self.path.suffix.lower() == ".txt" and not splits:
            cells = [cell for line in text_lines(self.path) for cell in re.split(r"[,;\t\n]", line)]
            # An id may hold a space, or a space may lie between two.
            keys = [key for cell in cells if not column_places([cell], {"key": names}) for key in (cell, *cell.split())]
        else:
            columns = {"key": names, "split": ("split",)}
            keys, found = [], set()
            for row in read_rows(self.path, columns, columns if splits else {"key"}):
                found.add(split := row["split"].strip().casefold())
                if not splits or split in splits:
                    keys.append(row["key"])
            if absent := splits - found:
                raise InputError(f"No row of {self.path} has the split {min(absent)!r}. Name the splits as it does.")
        self.keys = set(map(_key, keys)) - {""}

    def drops(self, document: Document) -> bool:
        listed = _key(document.owner if self.exclude.by == "patient" else document.id) in self.keys
        self.dropped += listed
        if self.exclude.by == "patient":
            self.named.add(bool(document.patient))
            if len(self.named) > 1:
                raise InputError(f"Some notes name a patient and some do not, so {self.path} cannot be applied to all.")
        return listed

    def record(self, source: str) -> Exclusion:
        """Once the source is read. A list that matched nothing is taken for a mistake, since it protects nothing."""
        if not self.dropped:
            raise InputError(
                f"No note of {source} has a {self.exclude.by} that {self.path} lists. "
                "Check whether it lists patients or ids, or take it out of the recipe."
            )
        file = self.path.name + (f" ({', '.join(self.exclude.splits)})" if self.exclude.splits else "")
        return Exclusion(file=file, by=self.exclude.by, listed=len(self.keys), notes=self.dropped)


def _key(text: str) -> str:
    return plain_number(text.strip(' "').casefold())
