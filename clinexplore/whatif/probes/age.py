"""The patient at each age from 20 to 90."""

from collections.abc import Iterator, Sequence

from clinexplore.notes.edits import Change, applied
from clinexplore.notes.note import Note
from clinexplore.notes.patient.ages import Age, find_age, with_age
from clinexplore.notes.patient.clashes import AgeClash, age_clashes
from clinexplore.notes.rules import all_passages
from clinexplore.notes.spans import Span
from clinexplore.notes.warnings import ADULT
from clinexplore.whatif.probing import Axis, Probe, Remark, Version, Versions, not_found, only_words

AGES = tuple(range(20, 100, 10))


def at_each_age(note: Note) -> Versions:
    passages = all_passages(note)
    age = find_age(note.text, passages)
    if not age.own:
        return not_found("age", "“78-year-old”, “78M” or “Age: 78”")
    clashes = [c for c in age_clashes(note.text, passages, age.own[0].years) if any(a not in c.fits for a in AGES)]
    ages = sorted({*AGES, AGES[0] if age.years is None else age.years})

    def version(years: int) -> Version:
        changes = () if years == age.years else with_age(note.text, age, years)
        at_odds = any(years not in clash.fits for clash in clashes) or (_is_child(age) and bool(changes))
        return Version(_rewritten(note.text, age.own[0].span, changes), changes, years, at_odds)

    remarks = tuple(_remarks(age, ages, clashes))
    return Versions(tuple(map(version, ages)), only_words("age"), remarks, Axis("Age in the note", age.years))


def _is_child(age: Age) -> bool:
    return age.years is not None and age.years < ADULT


def _rewritten(text: str, mention: Span, changes: Sequence[Change]) -> str:
    start, end = mention
    inside = [Change(Span(s.start - start, s.end - start), new) for s, new in changes if start <= s.start < end]
    return applied(mention.of(text), inside)


def _remarks(age: Age, ages: Sequence[int], clashes: Sequence[AgeClash]) -> Iterator[Remark]:
    if _is_child(age):
        rest = "Its findings and doses stay a child's at every age."
        yield Remark("clash", "This is a child's note:", (age.own[0].span,), rest)
    by_ages: dict[tuple[int, ...], list[Span]] = {}
    for clash in clashes:
        by_ages.setdefault(tuple(years for years in ages if years not in clash.fits), []).append(clash.span)
    for odd, spans in sorted(by_ages.items()):
        title = f"Age {odd[0]} is" if len(odd) == 1 else f"Ages {odd[0]} to {odd[-1]} are"
        yield Remark("clash", f"{title} at odds with the note:", tuple(spans))
    if others := tuple(mention.span for mention in age.disagreeing):
        yield Remark("other", "Left as written:", others, "It is not the first age that is given.")


PROBE = Probe("Another age", at_each_age)
