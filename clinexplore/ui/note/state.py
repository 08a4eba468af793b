"""What the server holds for one open page. It lives in memory, and goes when the page closes."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from clinexplore.errors import InputError
from clinexplore.explain import RELEVANCE
from clinexplore.notes.note import Note, read_note
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.prediction import Prediction

if TYPE_CHECKING:
    from clinexplore.explain.explainer import Explainer
    from clinexplore.outcomes.ensemble import Ensemble

EXAMPLE_MEMORY = ChunkMemory()  # of the shipped examples alone


class Settings(NamedTuple):
    ensemble: int
    sections: str
    window: int | None
    overlap: int | None


@dataclass(frozen=True, repr=False)
class Request:
    text: str
    settings: Settings
    chosen: frozenset[int] | None = None  # the sections to read, once the visitor has ticked any by hand

    def note(self) -> Note:
        return read_note(self.text, self.settings.sections, self.chosen)


@dataclass(frozen=True, repr=False)
class NoteResult:
    request: Request
    explainer: "Explainer"
    target: Target

    @property
    def prediction(self) -> Prediction:
        return self.explainer.prediction

    def with_section_toggled(self, section: int) -> Request:
        read = frozenset(i for i, reason in enumerate(self.prediction.note.left_out) if reason is None)
        return Request(self.request.text, self.request.settings, read ^ {section})


@dataclass(repr=False)
class NoteState:
    shown: NoteResult | None = None
    latest: int = 0  # counts the visitor's actions; work for an earlier one ends at its next step
    memory: ChunkMemory = field(default_factory=lambda: ChunkMemory(EXAMPLE_MEMORY))
    method: str = RELEVANCE

    def result(self) -> NoteResult:
        if self.shown is None:
            raise InputError("This result is no longer on the server. Press Predict again.")
        return self.shown

    def explainer(self, ensemble: "Ensemble", prediction: Prediction) -> "Explainer":
        from clinexplore.explain.explainer import Explainer

        return Explainer(ensemble, prediction, self.method, self.memory)


def nearest_target(prediction: Prediction, wanted: Target | None) -> Target:
    """`wanted`, less any part that this prediction lacks. It may come from a browser, or from an earlier prediction."""
    if wanted is None or wanted.task not in prediction.tasks:
        result = next(iter(prediction.tasks.values()))
        return Target(result.task, result.headline)
    result = prediction.tasks[wanted.task]
    chunks = {member.name: member.chunks for member in result.members}
    member = wanted.member if wanted.member in chunks else None
    lane = chunks[member] if member else result.chunks
    exists = member == wanted.member and wanted.chunk in range(len(lane))
    return wanted._replace(member=member, chunk=wanted.chunk if exists else None)
