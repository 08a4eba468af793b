"""How many notes and admissions each step dropped, and what is left beside the paper's counts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY, Task
from training.prepare.splits import SPLITS

PAPER: dict[Task, tuple[int, ...]] = {MORTALITY: (33_954, 4_908, 9_822), STAY: (30_421, 4_391, 8_797)}

NOTE_STEPS = {
    "other_category": "not a discharge summary",
    "no_admission": "no HADM_ID",
    "no_text": "no text",
    "unknown_admission": "HADM_ID not in the admissions table",
    "newborn": "of a newborn",
    "duplicate": "same text as a later note",
}
ADMISSION_STEPS = {
    "newborn": "newborn",
    "no_summary": "no discharge summary",
    "duplicate": "only copies of another admission's notes",
    "no_report": "addenda but no report",
    "no_history": "no complaint, illness or medical history",
    "unlisted": "patient on none of the lists",
}
TASK_STEPS: dict[Task, dict[str, str]] = {
    MORTALITY: {"no_label": "outcome not recorded", "death_stated": "the text states a death"},
    STAY: {"died": "died in hospital", "no_label": "outcome or times not recorded"},
}


@dataclass(frozen=True)
class Account:
    """Each counter has "read" and the steps' keys. `labels` counts what is written, by task, split and class."""

    notes: Counter[str] = field(default_factory=Counter)
    admissions: Counter[str] = field(default_factory=Counter)
    tasks: dict[Task, Counter[str]] = field(default_factory=lambda: {task: Counter() for task in TASK_STEPS})
    labels: Counter[tuple[Task, str, int]] = field(default_factory=Counter)

    def classes(self, task: Task, split: str) -> list[int]:
        return [self.labels[task, split, label] for label in range(len(BUILT_IN[task].labels))]

    def to_dict(self) -> dict[str, Any]:
        counts = {"notes": _steps(self.notes, NOTE_STEPS), "admissions": _steps(self.admissions, ADMISSION_STEPS)}
        for task, steps in TASK_STEPS.items():
            classes = {split: self.classes(task, split) for split in SPLITS}
            sizes = {split: sum(found) for split, found in classes.items()}
            counts[task] = {**_steps(self.tasks[task], steps), **sizes, "classes": classes}
        return counts

    def text(self) -> str:
        lines = [
            *_step_lines("Notes", self.notes, NOTE_STEPS),
            *_step_lines("Admissions", self.admissions, ADMISSION_STEPS),
        ]
        for task, steps in TASK_STEPS.items():
            lines += _step_lines(BUILT_IN[task].title, self.tasks[task], steps)
        lines.append(_line("Written", *SPLITS))
        for task, paper in PAPER.items():
            lines.append(_line(BUILT_IN[task].title, *(f"{sum(self.classes(task, split)):,}" for split in SPLITS)))
            lines.append(_line("  in the paper, on MIMIC-III", *(f"{count:,}" for count in paper)))
        return "\n".join(lines)


def _steps(counter: Counter[str], steps: Mapping[str, str]) -> dict[str, Any]:
    return {"read": counter["read"], "dropped": {step: counter[step] for step in steps}}


def _step_lines(title: str, counter: Counter[str], steps: Mapping[str, str]) -> Iterator[str]:
    left = counter["read"]
    yield _line(title, "", f"{left:,}")
    for step, reason in steps.items():
        left -= counter[step]
        yield _line(f"  {reason}", f"{-counter[step]:,}", f"{left:,}")
    yield ""


def _line(title: str, *cells: str) -> str:
    return f"{title:<44}" + "".join(f"{cell:>12}" for cell in cells)
