"""Attributions on the note's words, and their totals by phrase and by section."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from clinexplore.notes.note import Note
from clinexplore.notes.phrases import Phrase, Word
from clinexplore.notes.spans import Span
from clinexplore.outcomes.tasks import Task


class Target(NamedTuple):
    """What is explained. With no member it is the ensemble, and with no chunk the whole note."""

    task: Task
    label: int
    member: str | None = None
    chunk: int | None = None


@dataclass(frozen=True, repr=False)
class Explanation:
    target: Target
    label: str
    outcome: str  # the label in words
    method: str
    without_rules: tuple[str, ...]  # the members whose architecture relevance propagation does not know
    unit: str
    note: Note
    spans: tuple[Span, ...]  # the text that is explained
    words: Sequence[Word]
    phrases: Sequence[Phrase]
    scores: Sequence[float]  # one per word; a positive score raises the label
    change: float  # from the baseline to the note: what the scores should add up to
    movement: float  # the chunks' changes, in absolute value
    error: float  # by how much the chunks' scores miss their changes, in absolute value so that nothing cancels
    steps: tuple[int, ...]  # for each chunk that is done
    chunks: int

    @property
    def chunks_done(self) -> int:
        return len(self.steps)

    @property
    def relative_error(self) -> float:
        return self.error / self.movement if self.movement else 0.0

    @property
    def is_complete(self) -> bool:
        return self.chunks_done == self.chunks

    @property
    def total(self) -> float:
        return sum(self.scores)

    @property
    def formatting_total(self) -> float:
        return sum(score for word, score in zip(self.words, self.scores, strict=True) if word.is_formatting)

    def section_totals(self) -> list[float]:
        """One for each of the note's sections. With `formatting_total` they add up to `total`."""
        starts = [section.start for section in self.note.sections]
        totals = [0.0] * len(starts)
        for word, score in zip(self.words, self.scores, strict=True):
            if not word.is_formatting:
                totals[bisect_right(starts, word.span.start) - 1] += score
        return totals

    def top_phrases(self, count: int = 6) -> tuple[list[tuple[Phrase, float]], list[tuple[Phrase, float]]]:
        """Those that raise the label most, and those that lower it most.

        One with under a tenth of the strongest's effect is not named, or a note with nothing on one side would have
        noise presented as its reasons.
        """
        scored = [
            (phrase, sum(self.scores[i] for i in phrase.words if not self.words[i].is_formatting))
            for phrase in self.phrases
        ]
        scored.sort(key=lambda pair: -abs(pair[1]))
        least = abs(scored[0][1]) / 10 if scored else 0
        raising, lowering = ([pair for pair in scored if sign * pair[1] > least] for sign in (1, -1))
        return raising[:count], lowering[:count]

    def to_dict(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "method": self.method,
            "convergence_error": self.error,
            "words": [
                {"start": word.span.start, "end": word.span.end, "score": score}
                for word, score in zip(self.words, self.scores, strict=True)
            ],
        }
