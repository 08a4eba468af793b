"""Run a plan through an ensemble in short steps, and sum up as much of it as is done."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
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
from clinexplore.whatif.audit.checks import Expected, read_checklist
from clinexplore.whatif.audit.plan import Plan, Trial
from clinexplore.whatif.audit.results import Audit, CheckResult, Example, OutcomeAudit, shortfall

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble

_SMALLEST = 1e-300  # a probability that has underflowed still has log-odds


class Progress(NamedTuple):
    done: float  # rounds, with the part of the one in hand
    rounds: int
    seconds_left: float | None


class _Outcome(NamedTuple):
    """Some of a task's classes, against the rest."""

    task: Task
    classes: tuple[int, ...]
    title: str


class _Reading(NamedTuple):
    probability: float
    log_odds: float
    calibrated: bool


_Readings = dict[str, list[_Reading] | InputError]  # for each text, one for each outcome


class _Answer(NamedTuple):
    """A trial, with a reading for each outcome."""

    trial: Trial
    before: list[_Reading]
    after: list[_Reading]


class AuditJob:
    def __init__(self, ensemble: "Ensemble", plan: Plan, memory: ChunkMemory | None = None) -> None:
        """A chunk that `memory` holds is not run again."""
        self.ensemble, self.plan, self._memory = ensemble, plan, memory or ChunkMemory()
        if (named := plan.checklist.outcome) not in (None, *BUILT_IN, *ensemble.tasks):
            raise InputError(f"The checks are for the outcome {named!r}, which {ensemble.name} does not predict.")
        self._directed = named or ensemble.tasks[0]
        outcomes = (outcome for task in ensemble.definitions.values() for outcome in _outcomes(task))
        self._outcomes = sorted(outcomes, key=lambda outcome: outcome.task != self._directed)
        self._rounds: list[list[_Answer]] = []  # those that are finished
        self._refusals: list[str] = []

    @property
    def has_results(self) -> bool:
        return any(self._rounds)

    def run(self, lock: AbstractContextManager[object] | None = None) -> Iterator[Progress]:
        """`lock` is held for one batch at a time, and never across a yield."""
        began, rounds = monotonic(), self.plan.rounds

        def progress(chunks: tuple[int, int] = (0, 1)) -> Progress:
            done = len(self._rounds) + chunks[0] / chunks[1]
            return Progress(done, rounds, (monotonic() - began) * (rounds - done) / done if done >= 1 else None)

        for trials in self.plan.trials():
            yield progress()
            texts = dict.fromkeys(text for trial in trials for text in (trial.edit.before, trial.edit.after))
            readings = yield from showing(self._read(texts, lock), progress)
            self._rounds.append(list(self._answers(trials, readings)))
        if not self.has_results:
            raise InputError(" ".join(["No check could be made on these notes.", *self._refusals[:1]]))

    def result(self) -> Audit:
        """Of the rounds that are finished, of which one must have results."""
        plan, rounds, remarks = self.plan, list(self._rounds), list(self.plan.remarks)
        if len(rounds) < plan.rounds:
            remarks.append(f"Stopped early: these results are for {len(rounds):,} of {plan.rounds:,} notes.")
        if self._refusals:
            remarks.append(f"Edits left out: {len(self._refusals):,}. The first: {self._refusals[0]}")
        answers = [answer for own in rounds for answer in own]
        return Audit(
            ensemble=self.ensemble.name,
            sections=plan.sections,
            shipped_checks=plan.checklist == read_checklist(),
            notes=min(len(rounds), len(plan.notes)),
            rows=plan.rows,
            remarks=remarks,
            outcomes=[self._outcome_audit(at, answers) for at in range(len(self._outcomes))],
        )

    def _read(self, texts: Iterable[str], lock: AbstractContextManager[object] | None) -> Work[_Readings]:
        """Each text is parsed afresh, as it would be if it were pasted, so that What-if gives the same figures."""
        notes: dict[str, Note] = {}
        readings: _Readings = {}
        for text in texts:
            try:
                notes[text] = read_note(text, self.plan.sections)
            except InputError as refusal:
                readings[text] = refusal
        predictions = yield from stepwise(self.ensemble.predicting_notes(list(notes.values()), self._memory), lock)
        for text, own in zip(notes, predictions, strict=True):
            readings[text] = own if isinstance(own, InputError) else [_reading(own, one) for one in self._outcomes]
        return readings

    def _answers(self, trials: list[Trial], readings: _Readings) -> Iterator[_Answer]:
        for trial in trials:
            before, after = readings[trial.edit.before], readings[trial.edit.after]
            if isinstance(before, InputError) or isinstance(after, InputError):
                self._refusals.append(f"{trial.note}. {before if isinstance(before, InputError) else after}")
            else:
                yield _Answer(trial, before, after)

    def _outcome_audit(self, at: int, answers: list[_Answer]) -> OutcomeAudit:
        """Checks that share a group, a name and an expectation count as one, as a table's pairs may."""
        outcome, checks = self._outcomes[at], self.plan.checklist.checks
        has_direction = [own for own in self._outcomes if own.task == self._directed] == [outcome]
        keys = [(check.group, check.name, check.expected) for check in checks]
        examples = defaultdict(list)
        for (check, note, edit), before, after in answers:
            probabilities = before[at].probability, after[at].probability
            shift = round(after[at].log_odds - before[at].log_odds, 4)
            examples[keys[check]].append(Example(note=note, **edit._asdict(), probabilities=probabilities, shift=shift))
        results = [
            _summed_up(group, name, way if has_direction or way == "hold" else None, examples[group, name, way])
            for group, name, way in dict.fromkeys(keys)
        ]
        calibrated = answers[0].before[at].calibrated
        return OutcomeAudit(title=outcome.title, calibrated=calibrated, has_direction=has_direction, checks=results)


def _outcomes(task: TaskDefinition) -> list[_Outcome]:
    if task.name == STAY:
        return [_Outcome(STAY, (2, 3), "a stay of over 7 days")]
    return [_Outcome(task.name, (i,), task.outcomes[i]) for i in range(task.is_binary, len(task.labels))]


def _reading(prediction: Prediction, outcome: _Outcome) -> _Reading:
    result = prediction.tasks[outcome.task]
    event = sum(result.probabilities[i] for i in outcome.classes)
    rest = sum(value for i, value in enumerate(result.probabilities) if i not in outcome.classes)
    return _Reading(event, float(np.log(max(event, _SMALLEST) / max(rest, _SMALLEST))), bool(result.calibration))


def _summed_up(group: str, name: str, expected: Expected | None, examples: list[Example]) -> CheckResult:
    shifts, mean = [example.shift for example in examples], None
    if shifts:
        counts = resamples(np.arange(len(shifts)))
        mean = interval(counts @ shifts / counts.sum(1))
    worst = max(examples, key=lambda example: shortfall(expected, example.shift), default=None)
    return CheckResult(group=group, name=name, expected=expected, shifts=shifts, mean=mean, worst=worst)
