"""Read the BLUE tasks from their converted files, and MedNLI from its original ones too."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, groupby
from math import isfinite
from pathlib import Path
from typing import Literal

from clinexplore.errors import InputError
from clinexplore.files import text_lines
from clinexplore.tables.columns import Names, column_places
from training.data.tables import numbered_rows

TaskKind = Literal["inference", "similarity", "entities", "relations"]
SplitName = Literal["train", "dev", "test"]

_STEMS = {
    "train": ("train", "training", "mli_train_v1"),
    "dev": ("dev", "devel", "development", "mli_dev_v1"),
    "test": ("test", "mli_test_v1"),
}
_INFERENCES = ("entailment", "contradiction", "neutral")
_PAIR: dict[str, tuple[str, ...]] = {
    "first": ("sentence1", "sent1", "premise"),
    "second": ("sentence2", "sent2", "hypothesis"),
}
_LABEL: dict[str, tuple[str, ...]] = {"label": ("gold_label", "label")}
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_TAG = re.compile(r"O|[BI](?:-\S+)?", re.I)


@dataclass(frozen=True, repr=False)
class Example:
    texts: tuple[str, ...]  # a sentence or a pair; for entities, the words of a sentence
    target: str | float | tuple[str, ...]  # a label, a score, or a tag for each word


def find_file(folder: Path, split: SplitName) -> Path | None:
    names = [f"{stem}{ending}" for ending in (".tsv", ".tsv.gz", ".jsonl", ".jsonl.gz") for stem in _STEMS[split]]
    files = {path.name.lower(): path for path in folder.iterdir()}
    return next((files[name] for name in names if name in files), None)


def read_file(path: Path, kind: TaskKind) -> list[Example]:
    return list(_READERS[kind](path))


def _inference(path: Path) -> Iterator[Example]:
    """With no known header: BLUE's converter puts the label last, and BlueBERT's reader wants it first."""
    if ".jsonl" in path.name.lower():
        rows = [(number, list(row.values())) for number, row in numbered_rows(path, _PAIR | _LABEL, _PAIR | _LABEL)]
    else:
        rows = _rows(path, _PAIR | _LABEL, lambda cells: _is_inference(cells[0]) or _is_inference(cells[-1]))
    label_first = sum(_is_inference(cells[0]) - _is_inference(cells[-1]) for _, cells in rows) > 0
    for number, cells in rows:
        premise, hypothesis, label = (*cells[-2:], cells[0]) if label_first else cells[-3:]
        if not _is_inference(label):
            raise InputError(f"Line {number} of {path} has a label other than {', '.join(_INFERENCES)}.")
        yield Example((premise, hypothesis), label.strip().lower())


def _similarity(path: Path) -> Iterator[Example]:
    for number, cells in _rows(path, _PAIR | {"score": ("score",)}, lambda cells: _score(cells[-1]) is not None):
        if (score := _score(cells[-1])) is None:
            raise InputError(f"Line {number} of {path} has no score.")
        yield Example((cells[-3], cells[-2]), score)


def _relations(path: Path) -> Iterator[Example]:
    for number, cells in _rows(path, {"sentence": ("sentence",)} | _LABEL, lambda cells: "@" in cells[-2]):
        if "@" not in cells[-2]:
            raise InputError(f"Line {number} of {path} has no sentence that marks its pair, as in @problem$.")
        yield Example((cells[-2],), cells[-1].lower())  # a spreadsheet saves `false` as FALSE


def _entities(path: Path) -> Iterator[Example]:
    lines = ((number, _cells(line)) for number, line in enumerate(text_lines(path), 1) if not line.startswith("###"))
    for is_sentence, group in groupby(lines, lambda line: any(line[1])):
        if is_sentence:
            numbers, rows = zip(*group, strict=True)
            for number, cells in zip(numbers, rows, strict=True):
                if len(cells) < 2 or not _TAG.fullmatch(cells[-1]):
                    raise InputError(f"Line {number} of {path} is not a word, a tab and a tag (B, I or O).")
            yield Example(tuple(cells[0] for cells in rows), tuple(cells[-1].upper() for cells in rows))


def _rows(path: Path, columns: Names, is_data: Callable[[list[str]], bool]) -> list[tuple[int, list[str]]]:
    """The numbered lines below any title and header: the cells of `columns` if the header names them, or else all."""
    lines = [(number, line) for number, line in enumerate(text_lines(path), 1) if any(_cells(line, True))]
    table = list(dropwhile(lambda row: sum(map(bool, _cells(row[1], True))) < len(columns), lines))
    if not table:
        if lines:
            raise InputError(f"{path} has no line of {len(columns)} or more cells. BLUE's files are separated by tabs.")
        return []
    all_quoted = table[0][1].rstrip().endswith('"') and table[0][1].startswith('"')  # as R writes it
    rows = [(number, _cells(line, all_quoted)) for number, line in table]
    first = rows[0][1]
    named = column_places(first, columns)
    places = [found[0] for found in named.values()] if len(named) == len(columns) else range(len(first))
    for number, cells in rows:
        if len(cells) != len(first):
            raise InputError(f"Line {number} of {path} has {len(cells)} cells, and the first has {len(first)}.")
        if not all(cells[place] for place in places[-len(columns) :]):
            raise InputError(f"Line {number} of {path} has an empty cell.")
    has_header = len(named) == len(columns) or not is_data(first)
    return [(number, [cells[place] for place in places]) for number, cells in rows[has_header:]]


def _cells(line: str, all_quoted: bool = False) -> list[str]:
    """BLUE's converters quote only a cell that holds a quote. Other quotes are part of the text."""
    cells = [cell.strip() for cell in line.split("\t")]
    return [
        cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) and (all_quoted or '""' in cell[1:-1]) else cell
        for cell in cells
    ]


def _is_inference(cell: str) -> bool:
    return cell.strip().lower() in _INFERENCES


def _score(cell: str) -> float | None:
    try:
        return score if isfinite(score := float(cell.replace(",", "."))) else None
    except ValueError:
        return None


_READERS = {"inference": _inference, "similarity": _similarity, "entities": _entities, "relations": _relations}
