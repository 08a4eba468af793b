"""Values that follow a label: "HR 128", "the lactate was 3.8 and is now 3.1", "BUN/Cr 62/2.5"."""

from collections.abc import Iterator, Sequence

from clinexplore.notes.measurements.labels import Label, Unit, find_labels
from clinexplore.notes.measurements.mentions import Mention, match_unit, read_number, read_value
from clinexplore.notes.measurements.patterns import pattern

_LONGEST_LIST, _LONGEST_TREND = 6, 8


def labelled_values(text: str) -> Iterator[Mention]:
    labels = list(find_labels(text))
    done = 0
    for i, label in enumerate(labels):
        if label.start < done:
            continue
        following = labels[i + 1].start if i + 1 < len(labels) else len(text)
        mentions = _listed(text, labels[i : i + _LONGEST_LIST]) or _single(text, label, following)
        if mentions:
            done = mentions[-1].end
            yield from (mention for mention in mentions if mention.key != "other")


def with_trend(text: str, first: list[Mention]) -> list[Mention]:
    """The value, and those that it goes on to: "31->24", "80/40, improved to 110/70"."""
    mentions, previous = list(first), first
    for _ in range(_LONGEST_TREND):
        step = pattern("link", "step").match(text, previous[-1].end)
        values = read_value(text, step.end(), first[0].key) if step else []
        if not values:
            break
        for earlier, later in zip(previous, values, strict=False):
            earlier.later = [later]
            later.anchor, later.weak = earlier.anchor, earlier.weak
        mentions += values
        previous = values
    return mentions


def _single(text: str, label: Label, next_label: int) -> list[Mention]:
    if label.key == "other":
        return []
    for position, adjoining, unit in _places(text, label, next_label):
        if values := read_value(text, position, label.key):
            if adjoining and label.role != "findings":
                values[0].start = label.start
            values[0].unit = values[0].unit or unit
            for value in values:
                value.anchor, value.weak = label.start, label.role == "weak" and not values[0].unit
            _close_bracket(text, values, position)
            return with_trend(text, values)
    return []


def _places(text: str, label: Label, next_label: int) -> Iterator[tuple[int, bool, Unit | None]]:
    """Where the number may start, whether only filler leads there, and any unit that is given on the way."""
    position, unit = label.end, None
    if aside := pattern("link", "aside").match(text, position):
        position = aside.end()
        if given := match_unit(text, aside.start("inside"), label.key):
            unit = given[0]
    if close := pattern("link", "close").match(text, position):
        yield close.end(), True, unit
    if label.role == "weak" and label.end - label.start < 3:
        return
    if plain := pattern("link", "plain").match(text, position):
        yield plain.end(), True, unit
        if change := pattern("link", "from_to").match(text, plain.end()):
            yield change.end(), False, unit
    if label.role == "labels" and label.end - label.start > 1:
        loose = pattern("link", "loose").match(text, position)
        if loose and loose.end() <= next_label:
            yield loose.end(), False, unit


def _close_bracket(text: str, values: list[Mention], position: int) -> None:
    """So that the span of "creatinine (2.1 mg/dL)" has both brackets."""
    if values[0].start < position and text[position - 1] in "([" and text.startswith((")", "]"), values[-1].end):
        values[-1].end += 1


def _listed(text: str, labels: Sequence[Label]) -> list[Mention]:
    """Several labels and then as many numbers: "AST and ALT were 410 and 520 U/L"."""
    comma, count, end = pattern("link", "list_comma"), 0, labels[0].start
    for label in labels:
        if label.start < end:  # the abbreviation in "aspartate aminotransferase (AST)"
            continue
        if count and not comma.fullmatch(text, end, label.start):
            break
        aside = pattern("link", "aside").match(text, label.end)
        labels = [*labels[:count], label]
        count, end = count + 1, aside.end() if aside else label.end
    link = pattern("link", "plain").match(text, end) if count > 1 else None
    if not link:
        return []
    mentions: list[Mention] = []
    position = link.end()
    for label in labels[:-1]:
        if not (mention := read_number(text, position, label.key)):
            return []
        if unit := match_unit(text, mention.end, label.key):
            mention.unit, mention.end = unit
        if not (separator := comma.match(text, mention.end)):
            return []
        mentions.append(mention)
        position = separator.end()
    last = read_value(text, position, labels[-1].key) or [m for m in [read_number(text, position, "other")] if m]
    if not last:
        return []
    for mention in (*mentions, *last):
        mention.anchor = labels[0].start
    return mentions + last
