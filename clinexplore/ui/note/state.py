"""What the server holds of the Note tab for one visitor, and of the shipped examples for all."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from clinexplore.assets import asset
from clinexplore.documents.reading import Document
from clinexplore.errors import InputError
from clinexplore.explain import RELEVANCE
from clinexplore.files import read_text
from clinexplore.notes.note import Note, read_note
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.work import Work, finish
from clinexplore.server.model_pool import ModelPool
from clinexplore.ui.events import TabState
from clinexplore.views import wording

if TYPE_CHECKING:
    from clinexplore.explain.explainer import Explainer
    from clinexplore.outcomes.ensemble import Ensemble

_EXAMPLE_MEMORY = ChunkMemory()


class Settings(NamedTuple):
    ensemble: int = 0
    sections: str = "admission"
    window: int | None = None
    overlap: int | None = None


@dataclass(frozen=True, repr=False)
class Request:
    text: str
    settings: Settings
    chosen: frozenset[int] | None = None  # the sections to read, once the visitor has ticked any by hand

    @cached_property
    def note(self) -> Note:
        return read_note(self.text, self.settings.sections, self.chosen)

    def with_section(self, section: int, read: bool) -> "Request":
        chosen = frozenset(i for i, reason in enumerate(self.note.left_out) if reason is None)
        return replace(self, chosen=chosen | {section} if read else chosen - {section})


@dataclass(frozen=True, repr=False)
class NoteResult:
    request: Request
    explainer: "Explainer"

    @property
    def prediction(self) -> Prediction:
        return self.explainer.prediction

    @property
    def outcomes(self) -> dict[str, Target]:
        """What can be explained, by name: a binary task's event, and each class of the others."""
        return {
            wording.short_outcome(result.definition, label): Target(task, label)
            for task, result in self.prediction.tasks.items()
            for label in ([1] if result.definition.is_binary else range(len(result.labels)))
        }


class NoteState(TabState[NoteResult]):
    GONE = "This result is no longer on the server. Press Predict again."

    pending: Request | None = None  # asked for and not yet shown: whatever action comes next builds on it
    document: Document | None = None  # the last that was opened or pasted
    target: Target | None = None
    method: str = RELEVANCE
    trained: tuple[int, "Ensemble"] | None = None  # the visitor's own latest model, at a position past the pool's
    has_asked: bool = False  # for a prediction; from then on, a change of the settings predicts again

    @cached_property
    def memory(self) -> ChunkMemory:
        return ChunkMemory(_EXAMPLE_MEMORY)

    def _commit(self, result: NoteResult | None) -> None:
        self.result, self.pending = result, None

    def predict(self, pool: ModelPool, request: Request) -> Work[NoteResult]:
        ensemble, settings = self._ensemble(pool, request.settings.ensemble), request.settings
        from clinexplore.explain.explainer import Explainer

        memory = self.memory.keeping()
        work = ensemble.predicting(request.note, settings.window, settings.overlap, memory)
        prediction = yield from pool.stepwise(work, report_first=False)
        return NoteResult(request, Explainer(ensemble, prediction, self.method, memory))

    def _ensemble(self, pool: ModelPool, position: int) -> "Ensemble":
        if position < len(pool.ensembles):
            return pool.start_ensemble(position).result()
        if self.trained and self.trained[0] == position:
            return self.trained[1]
        raise InputError("That model is no longer on the server. Choose one under Settings, and press Predict.")

    def target_in(self, result: NoteResult) -> Target:
        """`target`, less any part that the result lacks. It may come from a browser, or from an earlier result."""
        wanted, tasks = self.target, result.prediction.tasks
        if wanted is None or wanted._replace(member=None, chunk=None) not in result.outcomes.values():
            first = next(iter(tasks.values()))
            return Target(first.task, first.headline)
        chunks = {member.name: member.chunks for member in tasks[wanted.task].members}
        member = wanted.member if wanted.member in chunks else None
        lane = chunks[member] if member else tasks[wanted.task].chunks
        exists = member == wanted.member and wanted.chunk in range(len(lane))
        return wanted._replace(member=member, chunk=wanted.chunk if exists else None)


def examples() -> list[tuple[str, str]]:
    """A file named 1-septic-shock.synthetic.txt is offered as "Septic shock"."""
    paths = sorted(asset("examples").glob("*.synthetic.txt"))
    return [(wording.capitalised(" ".join(p.name.split(".")[0].split("-")[1:])), read_text(p)) for p in paths]


def precompute_examples(pool: ModelPool) -> None:
    """They are no secret, so they are explained once for every visitor. Call it in the background."""
    state = NoteState()
    state.memory = _EXAMPLE_MEMORY
    with suppress(Exception):  # the first visitor meets the same fault, and is told of it
        for _, text in examples():
            result = finish(state.predict(pool, Request(text, Settings())))
            finish(pool.stepwise(result.explainer.work([state.target_in(result)])))
