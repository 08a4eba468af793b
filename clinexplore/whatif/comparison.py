"""Two predictions, before and after a change to the note, and how far they can be compared."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from clinexplore.notes.edits import Change, Shift
from clinexplore.notes.note import Note
from clinexplore.notes.warnings import NoteWarning
from clinexplore.outcomes.prediction import ChunkPrediction, MemberPrediction, Prediction
from clinexplore.outcomes.tasks import Task


@dataclass(frozen=True)
class Stretch:
    """One chunk that is cut in the same places before and after, or all those between two such chunks."""

    first: int  # the position of its first chunk
    before: tuple[ChunkPrediction, ...]
    after: tuple[ChunkPrediction, ...]
    corresponds: bool


@dataclass(frozen=True)
class MemberChange:
    before: MemberPrediction
    after: MemberPrediction
    stretches: tuple[Stretch, ...]

    @property
    def recut(self) -> bool:
        return not all(stretch.corresponds for stretch in self.stretches)


@dataclass(frozen=True, repr=False)
class Comparison:
    before: Prediction
    after: Prediction
    changes: tuple[Change, ...]

    @cached_property
    def members(self) -> dict[Task, tuple[MemberChange, ...]]:
        shift = Shift(self.changes)
        return {
            task: tuple(
                MemberChange(before, after, _stretches(before.chunks, after.chunks, shift))
                for before, after in zip(result.members, self.after.tasks[task].members, strict=True)
            )
            for task, result in self.before.tasks.items()
        }

    @property
    def recut(self) -> list[str]:
        """The members whose chunk boundaries moved."""
        return list(dict.fromkeys(m.before.name for members in self.members.values() for m in members if m.recut))

    @property
    def reworded(self) -> list[Change]:
        """The changes to more than white space."""
        return [
            change for change in self.changes if change.span.of(self.before.note.text).split() != change.new.split()
        ]

    @property
    def touches_only_unread(self) -> bool:
        return bool(self.reworded) and _words_read(self.before.note) == _words_read(self.after.note)

    @property
    def new_warnings(self) -> list[NoteWarning]:
        return _only_in(self.after, self.before)

    @property
    def lifted_warnings(self) -> list[NoteWarning]:
        return _only_in(self.before, self.after)

    def difference(self, task: Task, label: int) -> float:
        return self.after.tasks[task].probabilities[label] - self.before.tasks[task].probabilities[label]


def _stretches(
    before: tuple[ChunkPrediction, ...], after: tuple[ChunkPrediction, ...], shift: Shift
) -> tuple[Stretch, ...]:
    def same_cuts(i: int) -> bool:
        if i >= min(len(before), len(after)):
            return False
        old, new = before[i].spans, after[i].spans
        both_last = len(before) == len(after) == i + 1
        return (i == 0 or shift.keeps(old[0].start, new[0].start)) and (
            both_last or shift.keeps(old[-1].end, new[-1].end)
        )

    stretches = []
    for corresponds, group in groupby(range(max(len(before), len(after))), same_cuts):
        run = list(group)
        for start, stop in [(i, i + 1) for i in run] if corresponds else [(run[0], run[-1] + 1)]:
            stretches.append(Stretch(start, before[start:stop], after[start:stop], corresponds))
    return tuple(stretches)


def _words_read(note: Note) -> list[str]:
    return [word for span in note.read for word in span.of(note.text).split()]


def _only_in(one: Prediction, other: Prediction) -> list[NoteWarning]:
    """The first of each kind. A warning that is still raised, if by other words, has not changed."""
    shared = {warning.message for warning in other.warnings}
    return list({w.message: w for w in reversed(one.warnings) if w.message not in shared}.values())[::-1]
