"""Keep listed patients or notes out of a corpus: their text states the outcomes that a later model is tested on."""

import re
from pathlib import Path

from clinexplore.errors import InputError
from clinexplore.similarity.description import Exclusion
from training.crpt.recipe import Exclude
from training.data.documents import ID_COLUMNS, PATIENT_COLUMNS, Document
from training.data.tables import read_rows
from training.data.text_files import text_lines


class ExclusionList:
    """From a table with a column of patients or ids, or from a .txt file with one on each line."""

    def __init__(self, exclude: Exclude, data: Path) -> None:
        self.exclude, self.path, self.dropped = exclude, data / exclude.file, 0
        names = PATIENT_COLUMNS if exclude.by == "patient" else ID_COLUMNS
        splits = {split.casefold() for split in exclude.splits}
        if self.path.suffix.lower() == ".txt" and not splits:
            keys = [
                key for line in text_lines(self.path) for key in re.split(r"[,;\t\n]", line) if _key(key) not in names
            ]
        else:
            columns = {"key": names, "split": ("split",)}
            rows = read_rows(self.path, columns, columns if splits else {"key"})
            keys = [row["key"] for row in rows if not splits or row["split"].strip().casefold() in splits]
        self.keys = set(map(_key, keys)) - {""}

    def drops(self, document: Document) -> bool:
        listed = _key(document.owner if self.exclude.by == "patient" else document.id) in self.keys
        self.dropped += listed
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
    """Spreadsheets and pandas turn 007 into 7 and 7 into 7.0. Leaving out one note too many does no harm."""
    return re.sub(r"^0*(\d+)(?:\.0+)?$", r"\1", text.strip(' "').casefold())
