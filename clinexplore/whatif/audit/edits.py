"""What a check does to one note."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import isclose
from typing import NamedTuple

from clinexplore.notes.edits import Change, applied, rewritten
from clinexplore.notes.measurements import with_value
from clinexplore.notes.measurements.labels import units_of
from clinexplore.notes.note import Note
from clinexplore.notes.patient.ages import find_age, with_age
from clinexplore.notes.patient.sexes import find_swap
from clinexplore.notes.rules import all_passages
from clinexplore.notes.spans import Span
from clinexplore.whatif.audit.checks import Check

_LINE_LENGTH = 40
_ROUNDING = 0.05  # how far a value may move, as a share of itself, when it is written in another unit
_MOST_QUOTED = 3  # changes, in the words for an edit


class Edit(NamedTuple):
    before: str
    after: str
    words: str = ""  # what changed, where the check's name does not say it all. They may quote the note


def edit_note(check: Check, note: Note, turn: int) -> Edit | None:
    """None if the check does not fit the note. `turn` is the note's position, which picks the sentence to add."""
    if check.add:
        edit = _added(note, check.add[turn % len(check.add)], check)
    elif check.set:
        edit = _changed(note, _values(note, check.set))
    elif check.units:
        edit = _changed(note, _same_values(note, list(_units(note, check.units))))
    elif check.swap:
        edit = _changed(note, _wordings(note, check.swap))
    elif check.ages:
        age = find_age(note.text, all_passages(note))
        younger, older = (applied(note.text, with_age(note.text, age, years)) for years in check.ages)
        edit = Edit(younger, older)
    elif check.rewrite == "man to woman":
        edit = _man_to_woman(note)
    else:
        rewrite = {"section order": _reversed_sections, "line wraps": _wrapped, "capitals": _capitals}
        edit = Edit(note.text, applied(note.text, list(rewrite[str(check.rewrite)](note))))
    return None if edit.before == edit.after else edit


def _changed(note: Note, changes: Iterable[Change]) -> Edit:
    ordered = sorted(changes)
    quoted = [f"{span.quote(note.text)} → {new.strip()}" for span, new in ordered[:_MOST_QUOTED]]
    return Edit(note.text, applied(note.text, ordered), "; ".join(quoted + ["…"] * (len(ordered) > _MOST_QUOTED)))


def _added(note: Note, sentence: str, check: Check) -> Edit:
    def with_sentence(words: str) -> str:
        if check.where == "start":
            at, new = note.read[0].start, f"{words}\n"
        elif check.where == "end":
            at, new = _trimmed(note, note.read[-1]).end, f"\n{words}"
        else:
            at = _end_of_history(note)
            new = f" {words}" if note.text[at - 1] in ".!?:" else f". {words}"
        return applied(note.text, [Change(Span(at, at), new)])

    if check.instead_of:
        return Edit(with_sentence(check.instead_of), with_sentence(sentence), f"“{check.instead_of}” → “{sentence}”")
    return Edit(note.text, with_sentence(sentence), f"Added “{sentence}”")


def _end_of_history(note: Note) -> int:
    """Or of the first sentence, in a note that has no such section."""
    histories = (section.span for section in note.read_sections if section.kind == "present_illness")
    return _trimmed(note, next(histories, None) or (note.sentences or note.read)[0]).end


def _trimmed(note: Note, span: Span) -> Span:
    return Span(span.start, span.start + len(span.of(note.text).rstrip()))


def _values(note: Note, values: Mapping[str, float]) -> Iterator[Change]:
    """Every mention, as in a sweep. The systolic and diastolic that count may be of two different readings."""
    if (first := note.measurements.used.get(next(iter(values)))) and not first.abnormal:
        yield from (
            with_value(note.text, one, values[one.name]) for one in note.measurements.found if one.name in values
        )


def _same_values(note: Note, changes: list[Change]) -> list[Change]:
    """None, unless every value reads as it did. A new unit can change what a bare number beside it means."""
    old, new = note.measurements.found, rewritten(note, changes).measurements.found if changes else ()
    are_same = (
        a.name == b.name and isclose(a.value, b.value, rel_tol=_ROUNDING) for a, b in zip(old, new, strict=True)
    )
    return changes if len(old) == len(new) and all(are_same) else []


def _units(note: Note, pairs: Mapping[str, Sequence[str]]) -> Iterator[Change]:
    for found in (found for found in note.measurements.found if found.name in pairs):
        units = {unit.conversion: unit.name for unit in units_of(found.name) if unit.name in pairs[found.name]}
        if (typed := found.notation) and units.pop(typed.conversion, None):
            for conversion, name in units.items():
                with_its_unit = Span(typed.span.start, max(typed.span.end, found.span.end))
                notation = typed._replace(span=with_its_unit, conversion=conversion, suffix=f" {name}", key=None)
                yield with_value(note.text, replace(found, notation=notation), found.value)


def _wordings(note: Note, pairs: Sequence[tuple[str, str]]) -> Iterator[Change]:
    """A wording in capitals is sought as it is typed, so that "MI" is not found in "5 mi"."""
    sides = sorted([*pairs, *((second, first) for first, second in pairs)], key=lambda side: -len(side[0]))
    either = "|".join(f"({re.escape(old)})" if old.isupper() else f"((?i:{re.escape(old)}))" for old, _ in sides)
    pattern = re.compile(rf"(?<!\w)(?:{either})(?!\w)")
    for match in (match for span in note.read for match in pattern.finditer(note.text, *span)):
        yield Change(Span(*match.span()), sides[(match.lastindex or 1) - 1][1])


def _man_to_woman(note: Note) -> Edit:
    """A woman's note is rewritten for a man, and that comes first."""
    passages = all_passages(note)
    swap = find_swap(note.text, passages, find_age(note.text, passages))
    other = applied(note.text, swap.changes if swap else ())
    return Edit(other, note.text) if swap and swap.sex == "female" else Edit(note.text, other)


def _reversed_sections(note: Note) -> Iterator[Change]:
    """Text with no heading stays where it is: moved, it would become part of another section."""
    headed = [_trimmed(note, section.span) for section in note.read_sections if section.body > section.start]
    return (Change(place, moved.of(note.text)) for place, moved in zip(headed, reversed(headed), strict=True))


def _wrapped(note: Note) -> Iterator[Change]:
    for line in (line for span in note.read for line in re.compile(r"[^\r\n]+").finditer(note.text, *span)):
        if len(line[0].strip()) > _LINE_LENGTH:
            lines = textwrap.wrap(line[0], _LINE_LENGTH, break_long_words=False, break_on_hyphens=False)
            yield Change(_trimmed(note, Span(*line.span())), "\n".join(lines))


def _capitals(note: Note) -> Iterator[Change]:
    """Of ASCII alone: the capital of the µ in µmol is a Greek letter."""
    return (Change(span, span.of(note.text).encode().upper().decode()) for span in note.read)
