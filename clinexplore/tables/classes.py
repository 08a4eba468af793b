"""Read an outcome of the user's own, whose classes are the values of a column. No message quotes a cell."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from clinexplore.errors import InputError
from clinexplore.tables.labels import DEATH_WORDS, NO, SURVIVAL_WORDS, YES, is_unknown, plain_cell

MOST_CLASSES = 20
_LONGEST = 60  # characters in a name or a label
_EVENTS = YES | DEATH_WORDS | {"positive", "pos", "present"}
_NON_EVENTS = NO | SURVIVAL_WORDS | {"negative", "neg", "absent", "none"}
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
RARE = 5  # rows. A rarer value may be a stray piece of a note, so no message quotes it


def is_short_text(text: str) -> bool:
    return bool(text.strip()) and len(text) <= _LONGEST and text.isprintable()


def check_labels(labels: Sequence[str], whose: str) -> None:
    if not 2 <= len(labels) <= MOST_CLASSES:
        raise InputError(f"{whose} needs from 2 to {MOST_CLASSES} different labels, and has {len(labels):,}.")
    if not all(map(is_short_text, labels)):
        raise InputError(f"{whose} has a label that is not one line of 1 to {_LONGEST} characters.")
    if len(set(map(_plain, labels))) < len(labels):
        raise InputError(f"{whose} has the same label twice.")


def column_labels(cells: Iterable[str]) -> tuple[str, ...]:
    """A column's values, sorted. Of two, the event is last: the yes, the larger number, or else the rarer.

    "None" is a class, as in none, mild and severe, unless the rest are all numbers or answers such as yes and no.

    >>> column_labels(["Yes", "no", "NA", "yes"]), column_labels(["ward", "ICU", "ward"]), column_labels(["10", "2.0"])
    (('no', 'Yes'), ('ward', 'ICU'), ('2', '10'))
    """
    counts, spellings = Counter[str](), dict[str, str]()
    for cell in cells:
        if (value := _plain(cell)) == "none" or not is_unknown(cell):
            counts[value] += 1
            spellings.setdefault(value, value if value.isdigit() else " ".join(cell.split()))
    others = counts.keys() - {"none"}
    if len(others) > 1 and all(value in _EVENTS | _NON_EVENTS or _NUMBER.fullmatch(value) for value in others):
        del counts["none"]
    if all(map(_NUMBER.fullmatch, counts)):
        values = sorted(counts, key=float)
    elif len(counts) == 2:
        values = sorted(counts, key=lambda value: ((value in _EVENTS) - (value in _NON_EVENTS), -counts[value], value))
    else:
        values = sorted(counts, key=lambda value: (value not in _NON_EVENTS, value))
    labels = tuple(spellings[value] for value in values)
    check_labels(labels, "The outcome's column")
    return labels


def class_reader(labels: Sequence[str]) -> Callable[[str], int | None]:
    """Gives a cell's place among `labels`, or None for NA and the like. Yes, true and 1 stand for one another.

    >>> list(map(class_reader(["no", "yes"]), ["YES", "0", "1.0", ""]))
    [1, 0, 1, None]
    """
    places = {_plain(label): place for place, label in enumerate(labels)}
    if len(labels) == 2 and len(places.keys() & YES) == len(places.keys() & NO) == 1:
        places = {word: place for label, place in places.items() for word in (YES if label in YES else NO)}

    def read(typed: str) -> int | None:
        if (place := places.get(_plain(typed))) is None and not is_unknown(typed):
            raise InputError(f"Its value is none of {', '.join(labels)}.")
        return place

    return read


def _plain(typed: str) -> str:
    return " ".join(plain_cell(typed).split())


def first_rare_row(cells: Mapping[int, str], labels: Sequence[str]) -> int | None:
    """The number of the first row whose label is in too few rows to be trusted as one."""
    classes = dict(zip(cells, map(class_reader(labels), cells.values()), strict=True))
    counts = Counter(classes.values())
    return next((row for row, own in classes.items() if own is not None and counts[own] < RARE), None)
