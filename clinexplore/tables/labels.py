"""Read outcomes as people write them. A message speaks of "its" row, for the caller to name, and quotes no cell."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from statistics import median
from typing import Literal
from unicodedata import normalize

from clinexplore.errors import InputError
from clinexplore.tables.columns import USUAL, DeathColumn, bare_header

StayUnit = Literal["hours", "days", "classes"]

STAY_CLASSES = ("<=3 days", "3-7 days", "7-14 days", ">14 days")
# As `plain_label` gives them
DEATH_WORDS = {"died", "dead", "death", "deceased", "expired", "mortality", "nonsurvivor"}
SURVIVAL_WORDS = {"survived", "alive", "survivor", "survival", "lived"}

YES, NO = {"1", "yes", "y", "true", "t"}, {"0", "no", "n", "false", "f"}
_UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?"}
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]{3,8}[?!]")
_MISSING_CODE = re.compile(r"(99|9{2,5}[6-9]|8{3,6}|7{3,6})(\.9+)?")
_DURATION = re.compile(r"((?:\d*\.)?\d+(?:e[+-]?\d{1,2})?|\d+,\d+)(?:(hours?|hrs?|h)|(days?|d))?")
_LONGEST_USUAL_STAY = 40  # days; a median above it suggests hours
_STAY_NAMES = [label.removesuffix(" days") for label in STAY_CLASSES]


class AmbiguousDeath(InputError):
    """Neither a column's values nor its title say who died. Ask the user."""


class AmbiguousStay(InputError):
    """The stays could be in either of two units. Ask the user, and give the answer as `unit`."""


def plain_label(label: str) -> str:
    return re.sub(r"[\s_–-]|days?$", "", label.lower().replace("≤", "<="))


def is_unknown(typed: str) -> bool:
    """Empty, NA or the like, or a spreadsheet's error."""
    return plain_cell(typed) in _UNKNOWN or bool(_SPREADSHEET_ERROR.fullmatch(typed))


def read_died(typed: str, means: DeathColumn = "died") -> int | None:
    """1 for a death, 0 for survival and None for an empty cell, NA or the like. `means` is `Columns.died_means`."""
    cell = plain_cell(typed)
    if cell in _UNKNOWN:
        return None
    if plain_label(cell) in DEATH_WORDS | SURVIVAL_WORDS:
        return int(plain_label(cell) in DEATH_WORDS)
    if cell not in YES | NO:
        hint = " If the column called outcome, label or status is not about death, rename it." * (means == "outcome")
        raise InputError(f"Its outcome is none of 1 or 0, yes or no, true or false, died or survived.{hint}")
    if means == "outcome":
        raise AmbiguousDeath("Neither its outcome nor that column's header says which value is death.")
    return int((cell in YES) == (means == "died"))


def stay_reader(column: str, cells: Iterable[str], unit: StayUnit | None = None) -> Callable[[str], int | None]:
    """Gives a cell's class, once the whole column has settled its unit and its decimal mark. See `stay_unit`.

    >>> stays = ["2", "3,5", "7-14 days", "NA"]
    >>> list(map(stay_reader("LOS", stays), stays))
    [0, 1, 2, None]
    """
    cells = list(cells)
    unit = stay_unit(column, cells, unit)
    codes = set(missing_codes(cells, unit))
    return partial(_read_stay, unit=unit, doubtful=_maybe_thousands(list(map(plain_cell, cells)), unit), codes=codes)


def _maybe_thousands(cells: list[str], unit: StayUnit) -> set[str]:
    """Those such as 1,234 or 1.234, unless another cell shows the mark to be decimal, as a point in days is."""
    grouped = {cell for cell in cells if re.fullmatch(r"[1-9][.,]\d{3}" if unit == "hours" else r"1[.,]\d{3}", cell)}
    decimal = {found[1] for cell in cells if cell not in grouped and (found := re.match(r"\d+([.,])\d", cell))}
    if unit == "days" and not decimal:
        decimal = {"."}
    return {cell for cell in grouped if cell[1] not in decimal}


def stay_unit(column: str, cells: Iterable[str], unit: StayUnit | None = None) -> StayUnit:
    """`unit` if the user gave it, or else what the column's name or its cells show. Raises `AmbiguousStay`."""
    title, unit = bare_header(column), unit or _unit_of_title(column)
    numbers = [number for number in _numbers(cells) if not _MISSING_CODE.fullmatch(number)]
    if unit == "classes" and "4" in numbers and set(numbers) <= set("1234"):
        raise InputError("The stay classes run from 1 to 4. Number them from 0 to 3, or give stays in days.")
    if unit:
        return unit
    if re.search("minute|mins|week", title):
        raise InputError("By its name, the stay column is not in days. Give stays in hours, days or classes 0 to 3.")
    if numbers and (set(numbers) <= set("0123") or set(numbers) <= set("1234")):
        raise AmbiguousStay("The stays are all whole numbers up to 4, so they may be days or classes. Say which.")
    if numbers and median(map(float, numbers)) > _LONGEST_USUAL_STAY:
        raise AmbiguousStay(f"Most stays are over {_LONGEST_USUAL_STAY}, so they may be hours or days. Say which.")
    return "days"


def _unit_of_title(column: str) -> StayUnit | None:
    title, words = bare_header(column), re.findall("[a-z]+", column.casefold())
    if "class" in title or title in map(bare_header, USUAL["stay_class"]):
        return "classes"
    if re.search("hour|hrs", title) or {"h", "hr"} & set(words[1:]):
        return "hours"
    return "days" if "day" in title or "d" in words[1:] else None


def missing_codes(cells: Iterable[str], unit: StayUnit) -> list[str]:
    """The cells such as 99, 999 or 888 that would be stays of over a year, or longer than all others and 14 days."""
    cells, day = list(map(plain_cell, cells)), 24 if unit == "hours" else 1
    others = (float(number) for number in _numbers(cells) if not _MISSING_CODE.fullmatch(number))
    longest = min(max(14 * day, max(others, default=0)), 365 * day)
    return [cell for cell in cells if _MISSING_CODE.fullmatch(cell) and float(cell) > longest]


def _numbers(cells: Iterable[str]) -> list[str]:
    """Those without a unit. A stray word settles nothing."""
    found = (_DURATION.fullmatch(plain_cell(cell)[:41]) for cell in cells)
    return [number[1].replace(",", ".") for number in found if number and number.lastindex == 1]


def _read_stay(typed: str, unit: StayUnit, doubtful: set[str], codes: set[str]) -> int | None:
    """The class from 0 to 3, or None if it is unknown. A cell's own unit, as in "3-7 days" or "48 h", comes first."""
    cell = plain_cell(typed)
    if cell in _UNKNOWN or cell in codes:
        return None
    spelt = re.sub(r"\s", "", cell.replace("≤", "<=").replace("–", "-"))
    if (name := re.sub("days?$", "", spelt)) in _STAY_NAMES:
        return _STAY_NAMES.index(name)
    if unit == "classes":
        if cell not in set("0123"):
            raise InputError(f"Its stay class is none of 0 to 3 or {', '.join(STAY_CLASSES)}.")
        return int(cell)
    if len(spelt) > 40 or not (found := _DURATION.fullmatch(spelt)):
        raise InputError(f"Its stay is not a number of {unit} from 0 up, such as 4 or 4.5.")
    number, in_hours, in_days = found.groups()
    if cell in doubtful:
        raise InputError(f"Its stay is not a plain number of {unit}: its comma or point may mark thousands.")
    return los_class(float(number.replace(",", ".")) / (24 if in_hours or (unit == "hours" and not in_days) else 1))


def los_class(days: float | None) -> int | None:
    return None if days is None else sum(days > limit for limit in (3, 7, 14))


def plain_cell(typed: str) -> str:
    """Spreadsheets and pandas write 1 as 1.0 in a column with gaps, and SAS writes a gap as a full stop."""
    cell = normalize("NFKC", typed) if len(typed) < 100 else typed
    return re.sub(r"^(\d+)(?:\.0+|,0{1,2}|,0{4,})$", r"\1", cell.strip().casefold().removesuffix("."))
