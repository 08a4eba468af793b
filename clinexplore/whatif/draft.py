"""A note as a visitor has altered it: perhaps retyped, and with parts struck out or values corrected."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from clinexplore.errors import InputError
from clinexplore.notes.edits import Change, Shift, changes_between, rewritten
from clinexplore.notes.measurements import Measurement, with_value
from clinexplore.notes.note import Note, read_note
from clinexplore.notes.sections import OTHER, Section
from clinexplore.notes.spans import Span, clip, merge

_SPACES = re.compile(r"[ \t]*")
_NUMBER = re.compile(r"-?(\d+[.,]?|\d*\.\d+|\d+,\d\d?)", re.ASCII)  # "1,200" could be either of two
_EVERY_SECTION = range(10**9)


@dataclass(frozen=True, repr=False)
class Draft:
    original: Note
    policy: str
    typed: Note  # before anything is struck
    sentences: frozenset[int] = frozenset()  # those that are struck, as positions in `typed`
    sections: frozenset[int] = frozenset()
    joined: frozenset[Span] = frozenset()  # struck sentences that half-typed text has run into, in `typed`
    corrections: frozenset[tuple[int, str]] = frozenset()  # a position among `typed`'s values, and what is typed for it

    @cached_property
    def note(self) -> Note:
        """What the models are to read."""
        return rewritten(self.typed, self._alterations) if self._alterations else self.typed

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """From the original to `note`."""
        if self.typed.text == self.original.text:
            return self._alterations
        return changes_between(self.original.text, self.note.text)

    def striking(self, sentences: Iterable[int], sections: Iterable[int]) -> "Draft":
        struck = replace(self, sentences=frozenset(sentences), sections=frozenset(sections))
        for chosen, parts in ((struck.sentences, self.typed.sentences), (struck.sections, self.typed.sections)):
            if not all(0 <= position < len(parts) for position in chosen):
                raise InputError("The note has no such sentence or section.")
        return self if (struck.sentences, struck.sections) == (self.sentences, self.sections) else struck

    def correcting(self, typed: Mapping[int, str]) -> "Draft":
        """What is no fit number is kept too, to be shown again in its field. `note` and `changes` refuse it."""
        corrections = frozenset((position, entry.strip()) for position, entry in typed.items() if entry.strip())
        if not all(0 <= position < len(self.typed.measurements.found) for position, _ in corrections):
            raise InputError("The note has no such value.")
        return self if corrections == self.corrections else replace(self, corrections=corrections)

    def retyped(self, text: str) -> "Draft":
        """What was struck or corrected stays so, unless it is a sentence or value that has itself been edited."""
        return self if text == self.typed.text else self.rebased(self.original, self.policy, text)

    def rebased(self, original: Note, policy: str, text: str) -> "Draft":
        """As `retyped`, for the same original with other sections read."""
        typed = _read_as(original, text, policy)
        if not (self.sentences or self.sections or self.joined or self.corrections):
            return Draft(original, policy, typed)
        shift = Shift(changes_between(self.typed.text, text))
        before = [*self.joined, *(self.typed.sentences[i] for i in self.sentences)]
        struck = {(shift(old.start), old.quote(self.typed.text)) for old in before}
        sentences = (i for i, span in enumerate(typed.sentences) if (span.start, span.quote(text)) in struck)
        sections = (new for new, old in _origins(self.typed, typed, shift).items() if old in self.sections)
        moved = ((old, Span(shift(old.start), shift(old.start) + old.end - old.start)) for old in before)
        intact = frozenset(new for old, new in moved if new.of(text) == old.of(self.typed.text))
        joined = intact.difference(typed.sentences)
        corrections = frozenset(self._corrections_in(typed, shift))
        return Draft(original, policy, typed, frozenset(sentences), frozenset(sections), joined, corrections)

    def _corrections_in(self, retyped: Note, shift: Shift) -> Iterator[tuple[int, str]]:
        for position, entry in self.corrections:
            old = self.typed.measurements.found[position]
            same = old.name, old.value, shift(old.number.start)
            found = enumerate(retyped.measurements.found)
            yield from ((i, entry) for i, new in found if (new.name, new.value, new.number.start) == same)

    @cached_property
    def _alterations(self) -> tuple[Change, ...]:
        """From `typed` to `note`. A value that is struck out needs no correcting."""
        struck = merge(self._struck())
        changes = [Change(span, "") for span in struck]
        for position, entry in sorted(self.corrections):
            measurement = self.typed.measurements.found[position]
            value = _number(entry, measurement)
            change = with_value(self.typed.text, measurement, value)
            if value != measurement.value and not clip(struck, *change.span):
                changes.append(change)
        return tuple(sorted(changes))

    def _struck(self) -> Iterator[Span]:
        yield from (self.typed.sections[i].span for i in self.sections if self.typed.left_out[i] is None)
        for start, end in (self.typed.sentences[i] for i in self.sentences):
            spaces = _SPACES.match(self.typed.text, end)
            yield Span(start, spaces.end() if spaces else end)


def _number(entry: str, measurement: Measurement) -> float:
    if not _NUMBER.fullmatch(entry):
        unit = f", in {measurement.unit}" if measurement.unit else ""
        raise InputError(f"{measurement.title} must be a plain number{unit}.")
    return float(entry.replace(",", "."))


def _read_as(original: Note, text: str, policy: str) -> Note:
    """Parse edited text. A section that was ticked in or out by hand stays so, wherever it now stands."""
    usual = _read_by_policy(original.text, policy)
    by_hand = {i: reason is None for i, reason in enumerate(original.left_out) if (reason is None) != (i in usual)}
    if not by_hand:
        return read_note(text, policy)
    whole, chosen = read_note(text, policy, _EVERY_SECTION), _read_by_policy(text, policy)
    for new, old in _origins(original, whole, Shift(changes_between(original.text, text))).items():
        if old in by_hand:
            (chosen.add if by_hand[old] else chosen.discard)(new)
    return read_note(text, policy, chosen)


def _read_by_policy(text: str, policy: str) -> set[int]:
    try:
        return {i for i, reason in enumerate(read_note(text, policy).left_out) if reason is None}
    except InputError:  # only what was ticked by hand is read
        return set()


def _origins(before: Note, after: Note, shift: Shift) -> dict[int, int]:
    """For each section that was there before, its position then: in its place, moved, or under a new heading."""

    def title(section: Section) -> str:
        return section.title.lower()

    def renamed(old: Section, new: Section) -> bool:
        same_words = before.text[old.body : old.end].split() == after.text[new.body : new.end].split()
        return old.kind == new.kind != OTHER or same_words

    starts = [section.start for section in after.sections]
    places = [bisect_right(starts, shift(section.start)) - 1 for section in before.sections]
    origins = {new: old for old, new in enumerate(places) if title(before.sections[old]) == title(after.sections[new])}
    free: dict[str, list[int]] = {}
    for new in reversed(range(len(starts))):
        if new not in origins:
            free.setdefault(title(after.sections[new]), []).append(new)
    lost = sorted(set(range(len(places))) - set(origins.values()))
    for old in lost:
        if namesakes := free.get(title(before.sections[old])):
            origins[namesakes.pop()] = old
    for new, old in {places[old]: old for old in sorted(set(lost) - set(origins.values()), reverse=True)}.items():
        if new not in origins and renamed(before.sections[old], after.sections[new]):
            origins[new] = old
    return origins
