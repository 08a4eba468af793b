"""What a model relies on in each group of notes. It feeds the page, the report, the terminal and the JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from clinexplore.cohort.reliance.explained import ExplainedNote
from clinexplore.cohort.reliance.items import LEAST_PATIENTS, Effect, Item
from clinexplore.cohort.reliance.phrases import strongest_phrases
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.stats.metrics import Labels

ALL, FALSE_POSITIVES, FALSE_NEGATIVES = "all", "false_positives", "false_negatives"
_LISTED = 10


@dataclass(frozen=True, repr=False)
class Group:
    notes: int
    rows: list[int]  # those that are explained: all of them, or a random sample
    phrases: list[Item] | None  # None where no text may be shown
    values: list[Item]
    sections: list[Item]
    kinds_of_section: list[Item]  # the same, with no heading quoted

    @classmethod
    def of(cls, notes: int, explained: Mapping[int, ExplainedNote], patients: Labels) -> "Group":
        if not explained:
            return cls(notes, [], [], [], [], [])
        values = defaultdict(list)
        for row, note in explained.items():
            for name, span, score in note.values:
                values[name].append(Effect(row, span, score))
        return cls(
            notes=notes,
            rows=sorted(explained),
            phrases=strongest_phrases(explained, patients, _LISTED),
            values=_strongest(Item.of(name, mentions, patients) for name, mentions in values.items()),
            sections=_sections(explained, patients, _shared_headings(explained, patients)),
            kinds_of_section=_sections(explained, patients, set()),
        )

    @property
    def items(self) -> list[Item]:
        return [*(self.phrases or ()), *self.values, *self.sections]

    def to_dict(self) -> dict[str, Any]:
        def described(item: Item) -> dict[str, Any]:
            figures = {"mean": item.mean, "total": item.total} | ({"share": item.share} if item.share else {})
            counts = {"name": item.name, "notes": len(item.effects), "patients": item.patients}
            return counts | {name: round(figure, 4) for name, figure in figures.items()}

        lists = {"phrases": self.phrases, "values": self.values, "sections": self.sections}
        listed = {name: None if items is None else list(map(described, items)) for name, items in lists.items()}
        return {"notes": self.notes, "explained": len(self.rows), **listed}


@dataclass(frozen=True, repr=False)
class Reliance:
    ensemble: str
    task: TaskDefinition
    label: int
    unit: str | None  # None if no note is explained
    threshold: float | None  # that parts a binary task's errors from the rest
    calibrated: bool
    by_patient: bool
    groups: dict[str, Group]  # the errors are there only if the task is judged

    def without_text(self) -> "Reliance":
        groups = {name: replace(own, phrases=None, sections=own.kinds_of_section) for name, own in self.groups.items()}
        return replace(self, groups=groups)

    def to_dict(self) -> dict[str, Any]:
        about = {"task": self.task.name, "label": self.task.labels[self.label], "unit": self.unit}
        return about | {"threshold": self.threshold} | {name: own.to_dict() for name, own in self.groups.items()}


def _strongest(items: Iterable[Item]) -> list[Item]:
    shared = (item for item in items if item.patients >= LEAST_PATIENTS)
    return sorted(shared, key=lambda item: -(item.share or abs(item.total)))[:_LISTED]


def _shared_headings(explained: Mapping[int, ExplainedNote], patients: Labels) -> set[str]:
    used = {(own.heading, patients[row]) for row, note in explained.items() for own in note.sections}
    counts = Counter(heading for heading, _ in used if heading)
    return {heading for heading, count in counts.items() if count >= LEAST_PATIENTS}


def _sections(explained: Mapping[int, ExplainedNote], patients: Labels, headings: set[str]) -> list[Item]:
    mentions, magnitudes = defaultdict(list), defaultdict[str, float](float)
    for row, note in explained.items():
        for (kind, span, score), heading, magnitude in note.sections:
            name = heading if heading in headings else kind
            mentions[name].append(Effect(row, span, score))
            magnitudes[name] += magnitude
    whole = sum(magnitudes.values())
    return _strongest(Item.of(name, own, patients, magnitudes[name] / whole) for name, own in mentions.items())
