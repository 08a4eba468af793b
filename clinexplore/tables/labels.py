"""Read outcomes as people write them. A message speaks of "its" row, for the caller to name, and quotes no cell."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal

from clinexplore.errors import InputError
from clinexplore.tables.columns import USUAL, DeathColumn, bare_header

StayUnit = Literal["days", "classes"]

STAY_CLASSES = ("<=3 days", "3-7 days", "7-14 days", ">14 days")
# As `plain_label` gives them
DEATH_WORDS = {"died", "dead", "death", "deceased", "expired", "mortality", "nonsurvivor"}
SURVIVAL_WORDS = {"survived", "alive", "survivor", "survival", "lived"}

_YES, _NO = {"1", "yes", "y", "true", "t"}, {"0", "no", "n", "false", "f"}
_UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?"}
_MISSING_CODES = {"99", "999"}
_STAY_NAMES = [label.removesuffix(" days") for label in STAY_CLASSES]


class AmbiguousDeath(InputError):
    """A column such as `label` holds 1 and 0. Picking it by hand, as the column of deaths, settles it."""


class AmbiguousStay(InputError):
    """The stays could be days or classes. Ask the user, and give the answer as `unit`."""


def plain_label(label: str) -> str:
    return re.sub(r"[\s_–-]|days?$", "", label.lower().replace("≤", "<="))


def is_unknown(typed: str) -> bool:
    return _plain(typed) in _UNKNOWN


def read_died(typed: str, means: DeathColumn = "died") -> int | None:
    """1 for a death, 0 for survival and None for an empty cell, NA or the like. `means` is `Columns.died_means`."""
    cell = _plain(typed)
    if cell in _UNKNOWN:
        return None
    if plain_label(cell) in DEATH_WORDS | SURVIVAL_WORDS:
        return int(plain_label(cell) in DEATH_WORDS)
    if cell not in _YES | _NO:
        hint = " If the column called outcome, label or status is not about death, rename it." * (means == "outcome")
        raise InputError(f"Its outcome is none of 1 or 0, yes or no, true or false, died or survived.{hint}")
    if means == "outcome":
        raise AmbiguousDeath("Neither its outcome nor that column's header says which value is death.")
    return int((cell in _YES) == (means == "died"))


def stay_reader(column: str, cells: Iterable[str], unit: StayUnit | None = None) -> Callable[[str], int | None]:
    """Gives a cell's class, once the whole column has settled its unit and what a comma means. See `stay_unit`.

    >>> stays = ["2", "3,5", "7-14 days", "NA"]
    >>> list(map(stay_reader("LOS", stays), stays))
    [0, 1, 2, None]
    """
    cells = list(cells)
    decimal_commas = any(re.fullmatch(r"(?!1,\d{3}$)\d+,\d+", cell.strip()) for cell in cells)  # 1,234 may be years
    return partial(_read_stay, unit=stay_unit(column, cells, unit), decimal_commas=decimal_commas)


def stay_unit(column: str, cells: Iterable[str], unit: StayUnit | None = None) -> StayUnit:
    """`unit` if the user gave it, or else what the column's name or its cells show. Raises `AmbiguousStay`."""
    title = bare_header(column)
    if unit == "days":
        return unit
    numbers = _numbers(cells)
    if unit or "class" in title or title in map(bare_header, USUAL["stay_class"]):
        if "4" in numbers and numbers <= set("1234"):
            raise InputError("The stay classes run from 1 to 4. Number them from 0 to 3, or give stays in days.")
        return "classes"
    if re.search("hour|hrs|minute|week", title):
        raise InputError("By its name, the stay column is not in days. Give stays in days, or in classes from 0 to 3.")
    if "day" in title:
        return "days"
    if numbers and (numbers <= set("0123") or numbers <= set("1234")):
        raise AmbiguousStay("The stays are all whole numbers up to 4, so they may be days or classes. Say which.")
    return "days"


def _numbers(cells: Iterable[str]) -> set[str]:
    """A stray word or a code for a missing value settles nothing."""
    return {
        cell for cell in map(_plain, cells) if cell[:1].isdecimal() and _spelt(cell) not in _STAY_NAMES
    } - _MISSING_CODES


def _read_stay(typed: str, unit: StayUnit, decimal_commas: bool) -> int | None:
    """The class from 0 to 3, or None if it is unknown. A class's name, such as "3-7 days", is read in either unit."""
    cell = _plain(typed)
    if cell in _UNKNOWN:
        return None
    if (spelt := _spelt(cell)) in _STAY_NAMES:
        return _STAY_NAMES.index(spelt)
    if unit == "classes":
        if cell not in set("0123"):
            raise InputError(f"Its stay class is none of 0 to 3 or {', '.join(STAY_CLASSES)}.")
        return int(cell)
    if not decimal_commas and re.fullmatch(r"1,\d{3}", spelt):
        raise InputError("Its stay is not a plain number of days: the comma could mark decimals or thousands.")
    if len(spelt) > 40 or not re.fullmatch(r"\d*\.?\d+(e[+-]?\d{1,2})?|\d+,\d+", spelt):
        raise InputError("Its stay is not a number of days from 0 up, such as 4 or 4.5.")
    return los_class(float(spelt.replace(",", ".")))


def los_class(days: float | None) -> int | None:
    return None if days is None else sum(days > limit for limit in (3, 7, 14))


def _plain(typed: str) -> str:
    """Spreadsheets and pandas write 1 as 1.0 in a column with gaps."""
    return re.sub(r"^(\d+)(?:\.0+|,0{1,2}|,0{4,})$", r"\1", typed.strip().casefold())


def _spelt(cell: str) -> str:
    return re.sub(r"\s|days?$", "", cell.replace("≤", "<=").replace("–", "-"))
