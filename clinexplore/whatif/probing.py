"""Versions of a note that differ in one thing, and the prediction for each. Probes and sweeps both make these."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from clinexplore.notes.edits import Change, rewritten
from clinexplore.notes.measurements import Range
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.work import Work, showing
from clinexplore.whatif.comparison import Comparison

Predict = Callable[[Note], Work[Prediction]]


class Version(NamedTuple):
    name: str
    changes: tuple[Change, ...] = ()  # none for the note as it is written
    position: float = 0  # on the axis, if there is one
    at_odds: bool = False  # with other words of the note


class Axis(NamedTuple):
    title: str
    own: float | None  # the patient's, where the note gives it exactly
    normal: Range | None = None
    logarithmic: bool = False


class Remark(NamedTuple):
    """Reads as the title, the quoted words of the note, and the rest. The code "clash" is shown as a warning."""

    code: str
    title: str
    spans: tuple[Span, ...] = ()
    rest: str = ""


@dataclass(frozen=True, repr=False)
class Versions:
    """They are shown as curves if they have an axis, as a pair if they are two, and otherwise as a table."""

    items: tuple[Version, ...] = ()  # none where the note gives nothing to change; a remark then says so
    caveat: str = ""
    remarks: tuple[Remark, ...] = ()
    axis: Axis | None = None
    doubtful: tuple[Span, ...] = ()  # words that were left as written, since they may not be about the patient now


class Probe(NamedTuple):
    title: str  # of its button
    versions: Callable[[Note], Versions]


class Point(NamedTuple):
    version: Version
    comparison: Comparison  # with the note as it is written


@dataclass(frozen=True, repr=False)
class Probed:
    written: Prediction
    versions: Versions
    points: tuple[Point, ...] = ()  # those done so far

    @property
    def is_complete(self) -> bool:
        return len(self.points) == len(self.versions.items)


def probing(written: Prediction, versions: Versions, predict: Predict) -> Iterator[Probed]:
    """The result as it grows. Between the steps of a slow prediction, the same one comes again."""
    probed = Probed(written, versions)
    yield probed
    for version in versions.items:
        prediction = written
        if version.changes:
            work = predict(rewritten(written.note, version.changes))
            prediction = yield from showing(work, lambda _: probed)  # noqa: B023
        point = Point(version, Comparison(written, prediction, version.changes))
        probed = replace(probed, points=(*probed.points, point))
        yield probed


def not_found(what: str, examples: str) -> Versions:
    advice = f"Nothing like {examples} was found for the patient in the text that is read. Add it under Edit."
    return Versions(remarks=(Remark("absent", f"The patient's {what} was not found.", rest=advice),))


def only_words(what: str) -> str:
    return (
        f"Only the words for the patient's {what} were changed. "
        f"This shows what the models read into them, not what {what} does."
    )


def alternatives(written: str, changes: dict[str, tuple[Change, ...]]) -> tuple[Version, ...]:
    """The note as it is, under the name `written`, then each alternative that is not just that."""
    others = (Version(name, own) for name, own in changes.items() if own and name.lower() != written.lower())
    return Version(written[0].upper() + written[1:]), *others


def new_sentence(note: Note, after: Span, sentence: str) -> Change:
    stop = "" if note.text[after.end - 1] in ".!?" else "."
    return Change(Span(after.end, after.end), f"{stop} {sentence}")


def own_sentences(note: Note) -> list[Span]:
    """Those after which a fact about the patient can stand."""
    family = [section.span for section in note.sections if section.kind == "family_history"]
    own = [one for one in note.sentences if not any(start <= one.start < end for start, end in family)]
    return own or list(note.sentences) or [note.read[-1]]
