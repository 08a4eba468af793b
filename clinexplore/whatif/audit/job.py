"""Run a plan through an ensemble in short steps, and sum up as much of it as is done."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clinexplore.errors import InputError
from clinexplore.notes.note import Note, read_note
from clinexplore.outcomes.memory import ChunkMemory
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.tasks import BUILT_IN, STAY, Task, TaskDefinition
from clinexplore.outcomes.work import Work, showing, stepwise
from clinexplore.stats.metrics import interval, resamples
from clinexplore.whatif.audit.checks import Check, Expected, read_checklist
from clinexplore.whatif.audit.plan import Plan, Trial
from clinexplore.whatif.audit.results import Audit, CheckResult, Example, OutcomeAudit, shortfall

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble

_SMALLEST = 1e-300  # a probability that has underflowed still has log-odds


class Progress(NamedTuple):
    done: float  # rounds, with the part of the one in hand
    rounds: int
    seconds_left: float | None


@dataclass(repr=False)
class _Tally:
    """One check's shifts so far, for one outcome. Only the worst edit's text is kept."""

    group: str
    name: str
    expected: Expected | None
    shifts: list[float] = field(default_factory=list)
    worst: Example | None = None

    def add(self, example: Example) -> None:
        self.shifts.append(example.shift)
        self.worst = max(self.worst or example, example, key=lambda own: shortfall(self.expected, own.shift))

    def result(self) -> CheckResult:
        mean = None
        if self.shifts:
            counts = resamples(np.arange(len(self.shifts)))
            mean = interval(counts @ self.shifts / counts.sum(1))
        return CheckResult(**vars(self), mean=mean)


class _Outcome:
    """Some of a task's classes, against the rest."""

    def __init__(self, task: Task, classes: tuple[int, ...], title: str, has_direction: bool) -> None:
        self.task, self.classes, self.title, self.has_direction = task, classes, title, has_direction
        self.calibrated, self._tallies = False, dict[tuple[str, str, Expected | None], _Tally]()

    def tally(self, check: Check) -> _Tally:
        """Checks that share a group, a name and an expectation count as one, as a table's pairs may."""
        judged = check.expected if self.has_direction or check.expected == "hold" else None
        return self._tallies.setdefault(
            (check.group, check.name, check.expected), _Tally(check.group, check.name, judged)
        )

    def add(self, check: Check, trial: Trial, before: Prediction, after: Prediction) -> None:
        (was, old), (now, new) = self._read(before), self._read(after)
        example = Example(note=trial.note, **trial.edit._asdict(), probabilities=(was, now), shift=round(new - old, 4))
        self.tally(check).add(example)
        self.calibrated = before.tasks[self.task].calibration is not None

    def result(self) -> OutcomeAudit:
        checks = [tally.result() for tally in self._tallies.values()]
        return OutcomeAudit(
            title=self.title, calibrated=self.calibrated, has_direction=self.has_direction, checks=checks
        )

    def _read(self, prediction: Prediction) -> tuple[float, float]:
        """The probability that the page would show, and its log-odds."""
        probabilities = prediction.tasks[self.task].probabilities
        event = sum(probabilities[i] for i in self.classes)
        rest = sum(value for i, value in enumerate(probabilities) if i not in self.classes)
        return event, float(np.log(max(event, _SMALLEST) / max(rest, _SMALLEST)))


class AuditJob:
    def __init__(self, ensemble: "Ensemble", plan: Plan, memory: ChunkMemory | None = None) -> None:
        """A chunk that `memory` holds is not run again."""
        self.ensemble, self.plan, self._memory = ensemble, plan, memory or ChunkMemory()
        directed = plan.checklist.outcome or ensemble.tasks[0]
        if directed not in (*BUILT_IN, *ensemble.tasks):
            raise InputError(f"The checks are for the outcome {directed!r}, which {ensemble.name} does not predict.")
        tasks = sorted(ensemble.definitions.values(), key=lambda task: task.name != directed)
        self._outcomes = [outcome for task in tasks for outcome in _outcomes(task, task.name == directed)]
        for outcome in self._outcomes:
            for check in plan.checklist.checks:
                outcome.tally(check)  # so that one that fits no note is listed too
        self.has_results, self._rounds, self._refusals = False, 0, list[str]()
        self._recording = Lock()  # a Stop asks for the result from another thread

    def run(self, lock: AbstractContextManager[object] | None = None) -> Iterator[Progress]:
        """`lock` is held for one batch at a time, and never across a yield."""
        began, rounds = monotonic(), self.plan.rounds

        def progress(chunks: tuple[int, int] = (0, 1)) -> Progress:
            done = self._rounds + chunks[0] / chunks[1]
            return Progress(done, rounds, (monotonic() - began) * (rounds - done) / done if done >= 1 else None)

        for trials in self.plan.trials():
            yield progress()
            texts = dict.fromkeys(text for trial in trials for text in (trial.edit.before, trial.edit.after))
            self._record(trials, (yield from showing(self._predict(texts, lock), progress)))
        if not self.has_results:
            raise InputError(" ".join(["No check could be made on these notes.", *self._refusals[:1]]))

    def result(self) -> Audit:
        """Of the rounds that are finished."""
        plan, remarks = self.plan, list(self.plan.remarks)
        with self._recording:
            if self._rounds < plan.rounds:
                remarks.append(f"Stopped early: these results are for {self._rounds:,} of {plan.rounds:,} notes.")
            if self._refusals:
                remarks.append(f"Edits left out: {len(self._refusals):,}. The first: {self._refusals[0]}")
            return Audit(
                ensemble=self.ensemble.name,
                sections=plan.sections,
                shipped_checks=plan.checklist == read_checklist(),
                notes=min(self._rounds, len(plan.notes)),
                rows=plan.rows,
                remarks=remarks,
                outcomes=[outcome.result() for outcome in self._outcomes],
            )

    def _predict(
        self, texts: Iterable[str], lock: AbstractContextManager[object] | None
    ) -> Work[dict[str, Prediction | InputError]]:
        """Each text is parsed afresh, as it would be if it were pasted, so that What-if gives the same figures."""
        notes: dict[str, Note] = {}
        refused: dict[str, Prediction | InputError] = {}
        for text in texts:
            try:
                notes[text] = read_note(text, self.plan.sections)
            except InputError as refusal:
                refused[text] = refusal
        predictions = yield from stepwise(self.ensemble.predicting_notes(list(notes.values()), self._memory), lock)
        return refused | dict(zip(notes, predictions, strict=True))

    def _record(self, trials: list[Trial], predictions: dict[str, Prediction | InputError]) -> None:
        with self._recording:
            for trial in trials:
                before, after = predictions[trial.edit.before], predictions[trial.edit.after]
                if isinstance(before, InputError) or isinstance(after, InputError):
                    self._refusals.append(f"{trial.note}. {before if isinstance(before, InputError) else after}")
                    continue
                if _text_read(before.note) == _text_read(after.note):  # it would hold, whatever the model is like
                    self._refusals.append(f"{trial.note}. The edit changes nothing in the sections that are read.")
                    continue
                for outcome in self._outcomes:
                    outcome.add(self.plan.checklist.checks[trial.check], trial, before, after)
                self.has_results = True
            self._rounds += 1


def _text_read(note: Note) -> list[str]:
    return [span.of(note.text).strip() for span in note.read]


def _outcomes(task: TaskDefinition, is_directed: bool) -> list[_Outcome]:
    """Of several unordered classes, none is the one that "rise" speaks of."""
    if task.name == STAY:
        return [_Outcome(STAY, (2, 3), "a stay of over 7 days", is_directed)]
    return [_Outcome(task.name, (i,), task.outcomes[i], is_directed and task.is_binary) for i in task.shown_labels]
