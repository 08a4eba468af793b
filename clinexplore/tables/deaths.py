"""What each value in a column of outcomes is taken to mean, for the user to see and to correct."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from clinexplore.errors import InputError
from clinexplore.tables.classes import RARE
from clinexplore.tables.columns import DeathColumn
from clinexplore.tables.labels import is_unknown, plain_cell, read_died

Meaning = Literal["died", "survived", "unknown"]

MEANINGS: tuple[Meaning, ...] = get_args(Meaning)
_BY_LABEL: dict[int | None, Meaning] = {1: "died", 0: "survived", None: "unknown"}
_CODE = r"-?\d{1,4}|y|n|yes|no|t|f|true|false"
_MISSING_CODE = re.compile(r"-?9+")
_KEY = re.compile(  # 0=alive, alive=0 or alive (0)
    rf"\b(?P<code>{_CODE})\s*[=:]\s*(?P<word>(?:not? )?[a-z-]+)"
    rf"|(?P<word2>(?:not? )?[a-z-]+)\s*(?:=\s*(?P<code2>{_CODE})\b|\((?P<code3>\d)\))"
)
_LONGEST_NAME, _MOST_WORDS = 40, 3


@dataclass(repr=False)
class OutcomeValue:
    typed: str  # as its first row has it
    first_row: int
    rows: int = 0
    meaning: Meaning | None = None  # None where nothing says

    @property
    def name(self) -> str:
        """Fit for a message. A value that is rare, or unlike a label, is withheld, as it may be a name or a note."""
        common = self.rows >= RARE and _like_a_label(self.typed)
        if common or _is_code(plain_cell(self.typed)) or own_meaning(self.typed, "outcome"):
            return self.typed or "(empty)"
        return f"(as in row {self.first_row:,})"


def outcome_values(
    title: str, cells: Mapping[int, str], means: DeathColumn, given: Mapping[str, Meaning], rest: Meaning | None = None
) -> dict[str, OutcomeValue]:
    """By `plain_cell`, the commonest first. `cells` are by row number; `rest` is for values that nothing explains.

    What the user has `given` comes first, then a key in the title, then the value's own word or the title's.

    >>> found = outcome_values("Status (1=alive)", {2: "1", 3: "2", 4: "1.0"}, "outcome", {})
    >>> [(value.name, value.meaning, value.rows) for value in found.values()]
    [('1', 'survived', 2), ('2', 'died', 1)]
    """
    values: dict[str, OutcomeValue] = {}
    for number, cell in cells.items():
        values.setdefault(plain_cell(cell), OutcomeValue(cell.strip(), number)).rows += 1
    stated = {plain_cell(value): meaning for value, meaning in given.items()}
    if not any(map(_is_code, stated)):
        stated = _key(title, means) | stated
    # Once one code is explained, the usual reading of 1 and 0 is no guide to the others.
    sides = {meaning for key, meaning in stated.items() if _is_code(key)} - {"unknown"}
    for key, value in values.items():
        value.meaning = stated.get(key) or own_meaning(value.typed, "outcome" if sides else means)
    open_codes = [value for key, value in values.items() if _is_code(key) and not value.meaning]
    if len(sides) == len(open_codes) == 1:
        open_codes[0].meaning = "survived" if "died" in sides else "died"
    for value in values.values():
        value.meaning = value.meaning or rest
    return dict(sorted(values.items(), key=lambda item: -item[1].rows))


def in_doubt(values: Sequence[OutcomeValue]) -> bool:
    """Beside both deaths and survivors, an unexplained value only costs its rows. Otherwise it may be one of them."""
    meanings = {value.meaning for value in values}
    return None in meanings and not {"died", "survived"} <= meanings


def could_be_deaths(values: Sequence[OutcomeValue]) -> bool:
    """A `status` may as well be "signed" or "draft"."""
    return any(value.meaning in ("died", "survived") or _is_code(plain_cell(value.typed)) for value in values)


def _key(title: str, means: DeathColumn) -> dict[str, Meaning]:
    """As in "Mortality (0=alive)", "Survived (0) / Expired (1)" or "Died (1=yes, 2=no)"."""
    found = _KEY.finditer(title[:500].casefold())
    pairs = ((one["code"] or one["code2"] or one["code3"], one["word"] or one["word2"]) for one in found)
    return {code: meaning for code, word in pairs if (meaning := own_meaning(word, means))}


def own_meaning(value: str, means: DeathColumn) -> Meaning | None:
    if is_unknown(value) or _MISSING_CODE.fullmatch(plain_cell(value)):
        return "unknown"
    try:
        return _BY_LABEL[read_died(value, means)]
    except InputError:
        return None


def _like_a_label(value: str) -> bool:
    """A few words, with no number that could be a year or an id."""
    short = len(value) <= _LONGEST_NAME and len(re.findall(r"[^\W_]+", value)) <= _MOST_WORDS
    return short and value.isprintable() and not re.search(r"\d{3}|\d\W\d", value)


def _is_code(value: str) -> bool:
    return bool(re.fullmatch(_CODE, value))
