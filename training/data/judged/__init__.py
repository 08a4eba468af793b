"""Model-labelled estimates of risk and stay, and the synthetic text that goes with them. See SOURCE.md."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from math import log
from pathlib import Path
from typing import Any

from clinexplore.files import read_text
from clinexplore.outcomes.tasks import MORTALITY, STAY, Task
from training.data.cases import Case, read_json_lines
from training.data.open_sets.open_cases import split_of

FOLDER = Path(__file__).parent
_NOTES = "notes.synthetic.jsonl.gz"


def estimates(risk: float, stay: float) -> dict[Task, float]:
    """From a percentage and days, to log-odds and log days. A visit counts as a day, since both are in one class."""
    return {MORTALITY: log(risk / (100 - risk)), STAY: log(max(stay, 1))}


def with_judgements(cases: Iterable[Case]) -> list[Case]:
    return [replace(case, estimates=_judgements().get(case.id, {})) for case in cases]


def synthetic_notes(folder: Path) -> Iterator[dict[str, Any]]:
    for row in read_json_lines(folder / _NOTES, {"id", "text", "split"}):
        yield _without_outcome(row, row["split"])


def mtsamples(path: Path) -> Iterator[dict[str, Any]]:
    for row in read_json_lines(path, {"id", "text"}):
        if row["id"] in _judgements():
            yield _without_outcome(row, split_of(row["id"]))


def trec_topics(path: Path) -> Iterator[dict[str, Any]]:
    """They are few, and the nearest to real admission notes, so all are held out."""
    rows = (row for row in map(json.loads, read_text(path).splitlines()) if row["id"] in _judgements())
    for number, row in enumerate(rows):
        yield _without_outcome(row, "test" if number % 2 else "val")


def _without_outcome(row: dict[str, Any], split: str) -> dict[str, Any]:
    return {"id": row["id"], "patient": row["id"], "split": split, "text": row["text"], "died": None, "los_class": None}


@cache
def _judgements() -> dict[str, dict[Task, float]]:
    rows = (row for name in ("labels.jsonl.gz", _NOTES) for row in read_json_lines(FOLDER / name, {"risk", "stay"}))
    return {row["id"]: estimates(row["risk"], row["stay"]) for row in rows}
