"""Values that follow a label: "HR 128", "the lactate was 3.8 and is now 3.1", "BUN/Cr 62/2.5"."""

from collections.abc import Iterator, Sequence

from clinexplore.notes.measurements.labels import Label, Unit, find_labels, parts_of
from clinexplore.notes.measurements.mentions import Mention, match_unit, read_value
from clinexplore.notes.measurements.patterns import pattern

_LONGEST_LIST, _LONGEST_SERIES = 10, 8
_LONGEST_LEAD = 45  # characters
_SMALL = 25  # after a finding, a bare whole number below this more likely counts something


def labelled_values(text: str) -> Iterator[Mention]:
    labels = list(find_labels(text))
    previous: list[Mention] = []
    for i, label in enumerate(labels):
        if previous and label.start < previous[-1].end:
            continue
        following = labels[i + 1].start if i + 1 < len(labels) else len(text)
        mentions = _listed(text, labels[i : i + _LONGEST_LIST]) or _single(text, label, following)
        if not mentions or text.startswith(",", label.end):
            mentions = _leading(text, label, previous[-1].end if previous else 0) or mentions
        if mentions:
            step = pattern("link", "step").match(text, previous[-1].end) if previous else None
            if step and step.end() == label.start:  # "lactate 4.2, repeat lactate 3.5"
                _supersede(previous, mentions)
            previous = mentions
            yield from (mention for mention in mentions if mention.key != "other")


def with_series(text: str, first: list[Mention]) -> list[Mention]:
    """The value, and those that it goes on to: "31->24", "80/40, improved to 110/70", "Min 76 Max 88"."""
    mentions, previous = list(first), first
    for _ in range(_LONGEST_SERIES):
        step = pattern("link", "step").match(text, previous[-1].end)
        link = step or pattern("link", "sibling").match(text, previous[-1].end)
        if not link or not (values := read_value(text, link.end(), first[0].key)):
            break
        if step:
            _supersede(previous, values)
        for value in values:
            value.anchor, value.weak, value.continues = first[0].anchor, first[0].weak, bool(step)
        mentions += values
        previous = values
    return mentions


def _supersede(earlier: Sequence[Mention], later: Sequence[Mention]) -> None:
    for mention in earlier:
        mention.later += [value for value in later if value.key == mention.key]


def _single(text: str, label: Label, next_label: int) -> list[Mention]:
    if label.key == "other" or parts_of(label.key):
        return []
    for position, adjoining, unit in _places(text, label, next_label):
        values = read_value(text, position, label.key)
        if not values or _is_something_else(text, label, values):
            continue
        if adjoining and label.role != "findings":
            values[0].start = label.start
            if text[position - 1] in "([" and text.startswith((")", "]"), values[-1].end):
                values[-1].end += 1
        values[0].unit = values[0].unit or unit
        mentions = _row(text, label, values) or with_series(text, values)
        for mention in mentions:
            mention.anchor, mention.weak = label.start, label.role == "weak" and not (values[0].unit or values[1:])
        return mentions
    return []


def _leading(text: str, label: Label, free_from: int) -> list[Mention]:
    """A value with its unit just before the label: "569 mg/dL glucose"."""
    if label.role != "labels" or label.key == "other" or parts_of(label.key):
        return []
    lead = pattern("link", "leading").search(text, max(label.start - _LONGEST_LEAD, free_from), label.start)
    values = read_value(text, lead.start("value"), label.key) if lead else []
    if not lead or not values or not values[-1].unit or values[-1].end != lead.end("value"):
        return []
    values[-1].end = label.end
    return values


def _places(text: str, label: Label, next_label: int) -> Iterator[tuple[int, bool, Unit | None]]:
    """Where the number may start, whether only filler leads there, and any unit that is given on the way."""
    position, unit = label.end, None
    if aside := pattern("link", "aside").match(text, position):
        position = aside.end()
        if given := match_unit(text, aside.start("inside"), label.key):
            unit = given[0]
    for name in ("skipped", "close"):
        if link := pattern("link", name).match(text, position):
            yield link.end(), True, unit
    if label.end - label.start == 1 and label.role == "weak":
        return
    if plain := pattern("link", "plain").match(text, position):
        if (amount := pattern("link", "amount").match(text, plain.end())) and pattern("link", "direction").search(
            plain[0]
        ):
            yield amount.end(), False, unit
        yield plain.end(), True, unit
        if change := pattern("link", "from_to").match(text, plain.end()):
            yield change.end(), False, unit
    if label.role == "labels" and label.end - label.start > 1:
        loose = pattern("link", "loose").match(text, position)
        if loose and loose.end() <= next_label:
            yield loose.end(), False, unit


def _is_something_else(text: str, label: Label, values: Sequence[Mention]) -> bool:
    """The number of a list's next item, a count, a pressure that is not the blood's, or another label's number."""
    value = values[0]
    link = text[label.end : value.start]
    if "\n" in link and not link.strip(" :\n") and pattern("link", "item_number").match(text, value.start):
        return True
    if value.typed == 0 and not value.unit and (label.role != "labels" or len(value.numbers) > 1):  # "G1 P0"
        return label.key in ("heart_rate", "respiratory_rate")
    if label.role == "findings" and not value.unit and value.typed < _SMALL and value.typed % 1 == 0:
        return not any(character.isalpha() for character in link)
    if label.role == "weak" and label.key == "blood_pressure":
        return len(values) == 1
    listed = text.endswith("and ", 0, label.start)
    return listed and bool(pattern("link", "respectively").match(text, values[-1].end))


def _row(text: str, label: Label, first: list[Mention]) -> list[Mention]:
    """All the columns, where a line holds only this label and its values."""
    mentions = list(first)
    if text[max(label.start - 4, 0) : label.start].rpartition("\n")[2].strip(" \t|"):
        return []
    while len(mentions) < 2 * _LONGEST_SERIES and (gap := pattern("link", "column").match(text, mentions[-1].end)):
        if not (values := read_value(text, gap.end(), label.key)):
            return []
        mentions += values
    return mentions if len(mentions) > len(first) and pattern("link", "row_end").match(text, mentions[-1].end) else []


def _listed(text: str, labels: Sequence[Label]) -> list[Mention]:
    """Several labels, or a panel's, and then as many numbers: "AST and ALT were 410 and 520 U/L", "H/H 8.1/24"."""
    keys, end = _list_of_labels(text, labels)
    if len(keys) < 2:
        return []
    link = pattern("link", "plain").match(text, end)
    mentions: list[Mention] = []
    for key in keys:
        values = read_value(text, link.end(), key, listed=True) if link else []
        if not values or (key == "blood_pressure" and len(values) == 1):
            return []
        mentions += values
        link = pattern("link", "list_comma").match(text, values[-1].end)
    for mention in mentions:
        mention.anchor = labels[0].start
    return mentions


def _list_of_labels(text: str, labels: Sequence[Label]) -> tuple[list[str], int]:
    keys: list[str] = []
    end = labels[0].start
    for label in labels:
        if label.start < end:  # the abbreviation in "aspartate aminotransferase (AST)"
            continue
        if label.role == "findings" or (keys and not pattern("link", "list_comma").fullmatch(text, end, label.start)):
            break
        keys += parts_of(label.key) or [label.key]
        ending = pattern("link", "label_end").match(text, label.end)
        end = ending.end() if ending else label.end
    return keys, end
