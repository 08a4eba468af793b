"""Read one value as it is typed: its number or range, its unit, and the flags and reference range that follow."""

import re
from dataclasses import dataclass, field

from clinexplore.notes.measurements.labels import Unit, beyond_the_analyser, units_of
from clinexplore.notes.measurements.patterns import pattern
from clinexplore.notes.measurements.quantities import QUANTITIES
from clinexplore.notes.spans import Span

_WITHIN_TENS = {"low": 2, "mid": 5, "hig": 8, "upp": 8}  # "low 80s" is 82
_THOUSANDS = re.compile(r"[,\s]+(?=\d{3})")
_LONGEST_TAIL = 4  # flags, echoes and ranges


@dataclass
class Mention:
    """A value before its unit is settled."""

    key: str  # its table in labels.toml
    start: int
    end: int
    numbers: list[tuple[float, Span]]  # both ends of a range
    written: Span  # what a correction replaces: all of "low 80s", and a flag that would no longer be true
    unit: Unit | None = None
    unit_text: str = ""  # as much of it as lies within `written`
    anchor: int = -1  # where its label starts, or else the value itself
    weak: bool = False  # whether it counts only beside another value
    pair_end: int = 0  # of the whole blood pressure, if this is a part of one
    continues: bool = False  # whether it is a later value of a trend
    later: "list[Mention]" = field(default_factory=list)  # the next value of its trend

    @property
    def typed(self) -> float:
        return self.numbers[0][0]

    @property
    def whole_end(self) -> int:
        return max(self.end, self.pair_end)

    @classmethod
    def of_number(cls, key: str, match: re.Match[str], group: str | int) -> "Mention":
        span = Span(*match.span(group))
        return cls(key, span.start, span.end, [(float(match[group]), span)], span, anchor=span.start)


def read_value(text: str, start: int, key: str, *, listed: bool = False) -> list[Mention]:
    """What is typed at `start`: nothing, one value, or the two or three of a blood pressure.

    A value that is `listed` may have another after a slash.
    """
    match = pattern("value", "expression").match(text, start)
    if not match:
        return []
    mentions = [_mention(key, match)]
    if match["limit"] and not beyond_the_analyser(key, mentions[0].typed):
        return []
    if key == "blood_pressure" or (key == "systolic_bp" and not listed):
        mentions += _rest_of_pressure(text, mentions[0])
    last = mentions[-1]
    number_end = last.end
    if unit := match_unit(text, last.end, key):
        last.unit, last.end = unit
    elif pattern("value", "foreign").match(text, last.end) and not (listed and "/" in text[last.end : last.end + 2]):
        return []
    _read_tail(text, last, number_end)
    for mention in mentions[:-1]:
        mention.pair_end = last.end
    return mentions


def match_unit(text: str, position: int, key: str) -> tuple[Unit, int] | None:
    """The unit that follows, and where it ends."""
    space = pattern("value", "before_unit").match(text, position)
    for start in dict.fromkeys((position, space.end() if space else position)):
        for unit in units_of(key):
            if match := unit.pattern.match(text, start):
                return unit, match.end()
    return None


def _mention(key: str, match: re.Match[str]) -> Mention:
    numbers = []
    for group, tens in (("first", "tens"), ("second", "second_tens")):
        if match[group]:
            value = float(_THOUSANDS.sub("", match[group]).replace(",", "."))
            if match[tens] and value % 10 == 0:
                value += _WITHIN_TENS[(match["part"] or "mid")[:3]]
            numbers.append((value, Span(*match.span(group))))
    if len(numbers) == 2 and " to " in f" {' '.join(match[0].split())} " and numbers[1][0] < numbers[0][0]:
        del numbers[0]  # "31 to 24" is a fall, not a range
    return Mention(key, match.start(), match.end(), numbers, Span(*match.span()), anchor=match.start())


def _rest_of_pressure(text: str, systolic: Mention) -> list[Mention]:
    if unit := match_unit(text, systolic.end, systolic.key):  # "120 mmHg/80 mmHg"
        over = pattern("value", "over").match(text, unit[1])
    else:
        over = pattern("value", "over").match(text, systolic.end)
    if not over or not (match := pattern("value", "expression").match(text, over.end())):
        return []
    if match["second"] and text.startswith("/", match.end()):  # "92/54-104/60" is two pressures
        match = pattern("value", "expression").match(text, over.end(), match.end("first")) or match
    diastolic = _mention("diastolic_bp", match)
    if not QUANTITIES["diastolic_bp"].plausible.holds(diastolic.typed):
        return []
    if not (bracket := pattern("value", "mean").match(text, diastolic.end)):
        return [diastolic]
    mean = Mention.of_number("mean_arterial_pressure", bracket, "mean")
    mean.start, mean.end = text.index("(", diastolic.end), bracket.end()
    return [diastolic, mean]


def _read_tail(text: str, mention: Mention, number_end: int) -> None:
    unit_text = text[number_end : mention.end]
    for _ in range(_LONGEST_TAIL):
        if end := _end_of_restatement(text, mention):
            mention.end = end
            if mention.written.end >= number_end:
                mention.written, mention.unit_text = Span(mention.written.start, end), unit_text
        elif reference := pattern("tail", "reference").match(text, mention.end):
            mention.end = reference.end()
        elif not mention.unit and (unit := match_unit(text, mention.end, mention.key)):
            mention.unit, end = unit
            unit_text, mention.end = text[mention.end : end], end
        else:
            return


def _end_of_restatement(text: str, mention: Mention) -> int | None:
    """Of a flag, the same value in a second unit, or the parts of a coma score."""
    if match := pattern("tail", "coma_parts" if mention.key == "gcs" else "flag").match(text, mention.end):
        return match.end()
    if opening := pattern("tail", "echo_start").match(text, mention.end):
        unit = match_unit(text, opening.end(), mention.key)
        if unit and unit[0] is not mention.unit and (closing := pattern("tail", "echo_end").match(text, unit[1])):
            return closing.end()
    if mention.unit and (slash := pattern("tail", "echo_slash").match(text, mention.end)):
        unit = match_unit(text, slash.end(), mention.key)
        if unit and unit[0] is not mention.unit and mention.key == "temperature":
            return unit[1]
    return None
