"""Checks as their author wrote them: the shipped file, a user's own, or a table of pairs of notes."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, ValidationError, field_validator, model_validator

from clinexplore.assets import asset
from clinexplore.errors import InputError, invalid_fields, quoted
from clinexplore.files import read_text
from clinexplore.notes.measurements import QUANTITIES
from clinexplore.notes.measurements.labels import units_of
from clinexplore.notes.note import check_text
from clinexplore.outcomes.ensemble_file import TomlTable
from clinexplore.tables.columns import named_column
from clinexplore.tables.reading import load_table
from clinexplore.tables.table import padded

SHIPPED_CHECKS = asset("audit", "checks.toml")

Expected = Literal["rise", "fall", "hold"]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
AdultAge = Annotated[int, Field(ge=20, le=99)]

_EDITS = ("set", "add", "swap", "units", "ages", "rewrite", "after")
_PAIR_COLUMNS = ("before", "after", "expected", "name", "group")


class Check(TomlTable):
    """The shipped file's opening comment explains each key."""

    name: Words
    group: Words = "yours"
    expected: Expected | None = None
    set: dict[str, float] = Field(default_factory=dict)
    add: tuple[Words, ...] = ()
    instead_of: Words | None = None
    where: Literal["start", "history", "end"] = "history"
    swap: tuple[tuple[Words, Words], ...] = ()
    units: dict[str, tuple[str, str]] = Field(default_factory=dict)
    ages: tuple[AdultAge, AdultAge] | None = None
    rewrite: Literal["section order", "line wraps", "capitals", "man to woman"] | None = None
    before: str | None = None
    after: str | None = None

    @field_validator("expected", "where", "rewrite", mode="before")
    @classmethod
    def _in_any_case(cls, typed: object) -> object:
        return typed.strip().lower() if isinstance(typed, str) else typed

    @field_validator("add", mode="before")
    @classmethod
    def _one_sentence(cls, typed: object) -> object:
        return [typed] if isinstance(typed, str) else typed

    @field_validator("swap", mode="before")
    @classmethod
    def _one_pair(cls, typed: object) -> object:
        return [typed] if isinstance(typed, list) and typed and isinstance(typed[0], str) else typed

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.before is None) != (self.after is None):
            raise ValueError("`before` and `after` go together")
        for text in (self.before, self.after) if self.before is not None else ():
            check_text(text)
        if sum(bool(getattr(self, edit)) for edit in _EDITS) != 1:
            raise ValueError(f"a check needs just one of {', '.join(_EDITS[:-1])}, or before and after")
        if not self.add and self.model_fields_set & {"instead_of", "where"}:
            raise ValueError("`instead_of` and `where` go with `add`")
        if unknown := [name for name in (*self.set, *self.units) if name not in QUANTITIES or name == "age"]:
            raise ValueError(f"{quoted(unknown[0])} is none of {', '.join(list(QUANTITIES)[1:])}")
        for name, value in self.set.items():
            if not (plausible := QUANTITIES[name].plausible).holds(value):
                raise ValueError(f"{name} must be from {plausible.low:g} to {plausible.high:g}")
        for name, pair in self.units.items():
            known = dict.fromkeys(unit.name for unit in units_of(name) if unit.name)
            if not all(unit in known for unit in pair):
                raise ValueError(f"the units of {name} are {', '.join(known) or 'none'}")
        return self


class Checklist(TomlTable):
    outcome: str | None = None  # the task that "rise" and "fall" speak of; None is the ensemble's first
    checks: list[Check] = Field(min_length=1)

    @property
    def needs_notes(self) -> bool:
        return any(check.before is None for check in self.checks)


def read_checklist(path: Path = SHIPPED_CHECKS) -> Checklist:
    """A file named .toml, or else a table with a row for each pair."""
    if path.suffix.lower() != ".toml":
        return Checklist(checks=_pairs(path))
    try:
        return Checklist.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The file of checks {quoted(path)} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"The file of checks {quoted(path)} is not valid: {invalid_fields(error)}") from None


def _pairs(path: Path) -> list[Check]:
    table = load_table(path, _PAIR_COLUMNS)
    places = {key: table.columns.index(found) for key in _PAIR_COLUMNS if (found := named_column(table, key))}
    if not {"before", "after"} <= places.keys():
        raise InputError(f"{table.name} needs columns named before and after. A file of checks must end in .toml.")
    checks, spellings = [], dict[tuple[str, str], str]()
    for row in table.rows():
        if row.problem:
            raise InputError(f"Row {row.number:,} of {table.name} {row.problem}")
        cells = padded(row.cells, len(table.columns))
        given = {key: cells[place].strip() for key, place in places.items() if cells[place].strip()}
        for key in given.keys() & {"name", "group"}:  # "Shock" and "shock" are one check
            given[key] = spellings.setdefault((key, given[key].casefold()), given[key])
        try:
            checks.append(Check.model_validate({"name": f"Row {row.number}", "before": "", "after": ""} | given))
        except ValidationError as error:
            raise InputError(f"Row {row.number:,} of {table.name} is not valid: {invalid_fields(error)}") from None
    return checks
