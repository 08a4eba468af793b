"""The same note with its patient at other ages, or of the other sex. They show what a model reads into these words."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from clinexplore.notes.edits import Change, rewritten
from clinexplore.notes.note import Note
from clinexplore.notes.patient.ages import Age, find_age, with_age
from clinexplore.notes.patient.clashes import AgeClash, age_clashes, sex_clashes
from clinexplore.notes.patient.sexes import Swap, find_swap
from clinexplore.notes.rules import all_passages
from clinexplore.notes.spans import Span
from clinexplore.notes.warnings import ADULT
from clinexplore.outcomes.prediction import Prediction, TaskPrediction
from clinexplore.outcomes.tasks import Task
from clinexplore.outcomes.work import Work, showing
from clinexplore.whatif.comparison import Comparison

AGES = tuple(range(20, 100, 10))

Predict = Callable[[Note], Work[Prediction]]


@dataclass(frozen=True, repr=False)
class AgePoint:
    years: int
    changes: tuple[Change, ...]  # none at the age that the note gives
    tasks: dict[Task, TaskPrediction]
    at_odds: bool  # with other words of the note
    recut: bool  # the rewriting moved chunk boundaries


@dataclass(frozen=True, repr=False)
class AgeCurve:
    written: Prediction
    age: Age
    clashes: tuple[AgeClash, ...]
    ages: tuple[int, ...]
    points: tuple[AgePoint, ...] = ()  # those done so far

    @property
    def is_complete(self) -> bool:
        return len(self.points) == len(self.ages)

    @property
    def is_for_child(self) -> bool:
        return self.age.years is not None and self.age.years < ADULT

    @property
    def farthest(self) -> AgePoint:
        """From the age that the note gives."""
        own = self.age.own[0].years
        return max(self.points, key=lambda point: abs(point.years - (own[0] if own else 0)))


@dataclass(frozen=True, repr=False)
class SexPair:
    swap: Swap
    comparison: Comparison
    clashes: tuple[Span, ...]


def age_curve(written: Prediction, predict: Predict) -> Iterator[AgeCurve | None]:
    """The curve as it grows, and None between a slow prediction's steps. Nothing where the note gives no age."""
    note, passages = written.note, all_passages(written.note)
    age = find_age(note.text, passages)
    if not age.own:
        return
    clashes = tuple(c for c in age_clashes(note.text, passages, age.own[0].years) if any(a not in c.fits for a in AGES))
    curve = AgeCurve(written, age, clashes, tuple(sorted({*AGES, AGES[0] if age.years is None else age.years})))
    yield curve
    for years in curve.ages:
        changes = () if years == age.years else with_age(note.text, age, years)
        prediction = (yield from showing(predict(rewritten(note, changes)), lambda _: None)) if changes else written
        at_odds = any(years not in clash.fits for clash in clashes) or (curve.is_for_child and bool(changes))
        point = AgePoint(
            years, changes, prediction.tasks, at_odds, bool(Comparison(written, prediction, changes).recut)
        )
        curve = replace(curve, points=(*curve.points, point))
        yield curve


def sex_pair(written: Prediction, predict: Predict) -> Work[SexPair | None]:
    """None where the note does not give the patient's sex."""
    note, passages = written.note, all_passages(written.note)
    swap = find_swap(note.text, passages, find_age(note.text, passages))
    if swap is None:
        return None
    comparison = Comparison(written, (yield from predict(rewritten(note, swap.changes))), swap.changes)
    return SexPair(swap, comparison, sex_clashes(note.text, passages, swap.sex))
