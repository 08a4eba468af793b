"""The patient's age as a measurement."""

from clinexplore.notes.measurements.results import Measurement, Notation
from clinexplore.notes.note import Note
from clinexplore.notes.patient.ages import AgeMention, find_age
from clinexplore.notes.rules import all_passages
from clinexplore.notes.spans import Span


def age_values(note: Note) -> list[Measurement]:
    """The first exact age counts. A decade is read as its middle, and "over 90" as 90."""
    mentions = [(m, m.years) for m in find_age(note.text, all_passages(note)).own if m.years]
    counting = min(mentions, key=lambda pair: len(pair[1]))[0] if mentions else None
    found: list[Measurement] = []
    for mention, years in mentions:
        span = _without_sex(note.text, mention)
        if not found or found[-1].span.end <= span.start:
            value = float(years[5 if len(years) == 10 else 0])
            notation = _notation(mention)
            found.append(Measurement("age", value, "years", span, mention.number, mention is counting, notation))
    return found


def _without_sex(text: str, mention: AgeMention) -> Span:
    """The "78" of "78M"."""
    start, end = mention.span
    if end > mention.number.end and text[end - 1] in "MFmf":
        return Span(start, start + len(text[start : end - 1].rstrip(" /")))
    return mention.span


def _notation(mention: AgeMention) -> Notation:
    if mention.form == "decade":
        return Notation(mention.span, prefix="aged ")
    if mention.form == "elder" or mention.unit:
        return Notation(mention.span, suffix="-year-old")
    return Notation(mention.number)
