"""Labelled notes, and the reader for the open sets' `cases.jsonl.gz`."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError
from clinexplore.notes.note import check_text
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY, Task, TaskDefinition

CASES_FILE = "cases.jsonl.gz"
REPORTS_FILE = "reports.jsonl.gz"  # beside the case reports' cases: each report whole


@dataclass(frozen=True)
class Case:
    id: str
    source: str
    patient: str
    split: str
    text: str
    targets: dict[Task, tuple[float, ...]]  # a share for each class; a task with no label is absent
    estimates: dict[Task, float] = field(default_factory=dict)  # a teacher's: see training.outcomes.distillation

    @property
    def tasks(self) -> set[Task]:
        """Those that can be learnt from it."""
        return {*self.targets, *self.estimates}

    def label(self, task: Task) -> int:
        target = self.targets[task]
        return target.index(max(target))


def certain(task: TaskDefinition, label: int) -> tuple[float, ...]:
    return tuple(float(label == k) for k in range(len(task.labels)))


def read_json_lines(path: Path, fields: set[str]) -> Iterator[dict[str, Any]]:
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    row = json.loads(line)
                    if missing := fields - set(row):
                        raise InputError(f"Line {number} of {path} lacks {', '.join(sorted(missing))}.")
                    yield row
    except json.JSONDecodeError:
        raise InputError(f"Line {number} of {path} is not JSON.") from None
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path} as gzipped UTF-8 text ({type(error).__name__}).") from None


def read_cases(data: Path, source: str) -> list[Case]:
    path = data / source / CASES_FILE
    cases = []
    for row in read_json_lines(path, {"id", "patient", "split", "text", "died", "los_class"}):
        labels: dict[Task, int | None] = {MORTALITY: row["died"], STAY: row["los_class"]}
        if row["split"] not in ("train", "val", "test"):
            raise InputError(f"Case {row['id']} of {path} has a split other than train, val or test.")
        targets = {}
        for task, label in labels.items():
            classes = range(len(BUILT_IN[task].labels))
            if label is None:
                continue
            if label not in classes:
                raise InputError(f"Case {row['id']} of {path} has a label for {task} outside 0 to {classes[-1]}.")
            targets[task] = certain(BUILT_IN[task], label)
        try:
            text = check_text(row["text"])
        except InputError as error:
            raise InputError(f"Case {row['id']} of {path}: {error}") from None
        cases.append(Case(str(row["id"]), source, str(row["patient"]), row["split"], text, targets))
    return cases
