"""A note as a visitor has altered it: perhaps retyped, and with sentences or sections struck out."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from clinexplore.errors import InputError
from clinexplore.notes.changes import Change, Shift, rewritten
from clinexplore.notes.difference import changes_between
from clinexplore.notes.note import Note, read_note
from clinexplore.notes.sections import OTHER, Section
from clinexplore.notes.spans import Span, merge

_SPACES = re.compile(r"[ \t]*")
_EVERY_SECTION = range(10**9)


@dataclass(frozen=True, repr=False)
class Draft:
    original: Note
    policy: str
    typed: Note  # before anything is struck
    sentences: frozenset[int] = frozenset()  # those that are struck, as positions in `typed`
    sections: frozenset[int] = frozenset()
    joined: frozenset[Span] = frozenset()  # struck sentences that half-typed text has run into, in `typed`

    @cached_property
    def note(self) -> Note:
        """What the models are to read."""
        return rewritten(self.typed, self._strikes) if self._strikes else self.typed

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """From the original to `note`."""
        if self.typed.text == self.original.text:
            return self._strikes
        return changes_between(self.original.text, self.note.text)

    def striking(self, sentences: Iterable[int], sections: Iterable[int]) -> "Draft":
        struck = replace(self, sentences=frozenset(sentences), sections=frozenset(sections))
        for chosen, parts in ((struck.sentences, self.typed.sentences), (struck.sections, self.typed.sections)):
            if not all(0 <= position < len(parts) for position in chosen):
                raise InputError("The note has no such sentence or section.")
        return self if (struck.sentences, struck.sections) == (self.sentences, self.sections) else struck

    def retyped(self, text: str) -> "Draft":
        """What was struck stays so, unless it is a sentence that has itself been edited."""
        if text == self.typed.text:
            return self
        typed = _read_as(self.original, text, self.policy)
        if not (self.sentences or self.sections or self.joined):
            return Draft(self.original, self.policy, typed)
        shift = Shift(changes_between(self.typed.text, text))
        before = [*self.joined, *(self.typed.sentences[i] for i in self.sentences)]
        struck = {(shift(old.start), old.quote(self.typed.text)) for old in before}
        sentences = (i for i, span in enumerate(typed.sentences) if (span.start, span.quote(text)) in struck)
        sections = (new for new, old in _origins(self.typed, typed, shift).items() if old in self.sections)
        moved = ((old, Span(shift(old.start), shift(old.start) + old.end - old.start)) for old in before)
        intact = frozenset(new for old, new in moved if new.of(text) == old.of(self.typed.text))
        joined = intact.difference(typed.sentences)
        return Draft(self.original, self.policy, typed, frozenset(sentences), frozenset(sections), joined)

    @cached_property
    def _strikes(self) -> tuple[Change, ...]:
        return tuple(Change(span, "") for span in merge(self._struck()))

    def _struck(self) -> Iterator[Span]:
        yield from (self.typed.sections[i].span for i in self.sections if self.typed.left_out[i] is None)
        for start, end in (self.typed.sentences[i] for i in self.sentences):
            spaces = _SPACES.match(self.typed.text, end)
            yield Span(start, spaces.end() if spaces else end)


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
