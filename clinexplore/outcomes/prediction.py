"""The result of reading one note. It feeds the page, the terminal, the JSON and the tests alike."""

from dataclasses import dataclass, replace
from typing import Any

from clinexplore.documents.reading import Document
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span
from clinexplore.notes.warnings import NoteWarning
from clinexplore.outcomes.ensemble_file import Average, Calibration
from clinexplore.outcomes.explanation import Explanation
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.tasks import Task, TaskDefinition

Probabilities = tuple[float, ...]


@dataclass(frozen=True)
class ChunkPrediction:
    spans: tuple[Span, ...]
    tokens: int
    weight: float
    probabilities: Probabilities
    new_tokens: int  # those that the chunk before does not hold

    def to_dict(self) -> dict[str, Any]:
        return {
            "spans": [list(span) for span in self.spans],
            "tokens": self.tokens,
            "weight": self.weight,
            "probabilities": list(self.probabilities),
        }


@dataclass(frozen=True)
class MemberPrediction:
    name: str
    weight: float
    trained_on: str | None
    windows: Windows | None  # None if it reads the note whole
    probabilities: Probabilities
    chunks: tuple[ChunkPrediction, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "weight": self.weight,
            "probabilities": list(self.probabilities),
            "chunks": [chunk.to_dict() for chunk in self.chunks],
        }


@dataclass(frozen=True)
class TaskPrediction:
    definition: TaskDefinition
    probabilities: Probabilities
    raw_probabilities: Probabilities
    first_window: Probabilities  # raw, had each member stopped after its first chunk
    average: Average
    calibration: Calibration | None
    calibration_lapsed: bool  # the ensemble has one, but for other weights or windows
    population: str | None
    caveat: str | None
    members: tuple[MemberPrediction, ...]
    chunks: tuple[ChunkPrediction, ...]  # the ensemble's own, where its members' chunks coincide
    explanation: Explanation | None = None

    @property
    def task(self) -> Task:
        return self.definition.name

    @property
    def labels(self) -> tuple[str, ...]:
        return self.definition.labels

    @property
    def headline(self) -> int:
        """The class that a summary speaks of: the event, or the likeliest of several."""
        return 1 if self.definition.is_binary else self.probabilities.index(max(self.probabilities))

    def member_range(self, label: int) -> tuple[float, float]:
        values = [member.probabilities[label] for member in self.members]
        return min(values), max(values)

    def chunk_range(self, label: int) -> tuple[float, float]:
        values = [chunk.probabilities[label] for member in self.members for chunk in member.chunks]
        return min(values), max(values)

    @property
    def has_several_chunks(self) -> bool:
        return any(len(member.chunks) > 1 for member in self.members)

    def to_dict(self) -> dict[str, Any]:
        shown = {"population", "base_rates", "sections"}
        fields = {
            "labels": list(self.labels),
            "probabilities": list(self.probabilities),
            "raw_probabilities": list(self.raw_probabilities),
            "average": self.average,
            "calibration": self.calibration and self.calibration.model_dump(include=shown, exclude_none=True),
            "members": [member.to_dict() for member in self.members],
        }
        return fields | ({"explanation": self.explanation.to_dict()} if self.explanation else {})


@dataclass(frozen=True, repr=False)
class Prediction:
    ensemble: str
    note: Note
    warnings: tuple[NoteWarning, ...]
    tasks: dict[Task, TaskPrediction]
    is_extracted: bool = False  # the note's text was taken from a document, so the caller does not have it

    def taken_from(self, document: Document) -> "Prediction":
        return replace(self, is_extracted=bool(document.formats))

    def __repr__(self) -> str:
        """Holds nothing of the note, since a repr ends up in logs."""
        values = (f"{task}={[round(p, 3) for p in result.probabilities]}" for task, result in self.tasks.items())
        return f"Prediction({self.ensemble}, {', '.join(values)})"

    def _repr_html_(self) -> str:
        from clinexplore.views.notebook import show_prediction

        return str(show_prediction(self))

    def to_dict(self) -> dict[str, Any]:
        """What `clinexplore predict --json` prints.

        >>> import clinexplore
        >>> result = clinexplore.load_ensemble("open").predict("HPI: 79M with fever, lactate 6.1.").to_dict()
        >>> [(found["name"], found["value"]) for found in result["measurements"]]
        [('age', 79.0), ('lactate', 6.1)]
        >>> mortality = result["tasks"]["mortality"]
        >>> mortality["labels"], round(sum(mortality["probabilities"]), 6)
        (['survived', 'died'], 1.0)
        """
        return {
            "format": 1,
            "ensemble": self.ensemble,
            "sections": [
                {"kind": s.kind, "title": s.title, "start": s.start, "end": s.end, "used": reason is None}
                for s, reason in zip(self.note.sections, self.note.left_out, strict=True)
            ],
            "measurements": [measurement.to_dict() for measurement in self.note.measurements.found],
            "scores": [score.to_dict() for score in self.note.bedside],
            "warnings": [
                {"code": w.code, "message": w.message, "start": w.span and w.span.start, "end": w.span and w.span.end}
                for w in self.warnings
            ],
            "tasks": {task: result.to_dict() for task, result in self.tasks.items()},
        } | ({"text": self.note.text} if self.is_extracted else {})
