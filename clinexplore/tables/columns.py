"""Find a table's header, and which column holds what: by its usual names in any letter case, or as picked by hand.

Messages give only our own names and the user's, never a title: in a file with no header, that may be a note.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Literal

from clinexplore.errors import InputError, quoted
from clinexplore.tables.table import Table

Names = Mapping[str, Sequence[str]]  # each field's usual titles, the preferred first
Role = Literal["text", "id", "patient", "died", "stay"]
DeathColumn = Literal["died", "survived", "outcome"]  # what a 1 or a yes in it means; an "outcome" does not say

HEADER_WITHIN = 20  # rows
USUAL = {
    "text": "text note note_text notes admission_note clinical_note".split(),
    "id": "id note_id hadm_id admission_id encounter_id case_id record_id".split(),
    "patient": "patient patient_id subject_id mrn".split(),
    # Beside a column of deaths in hospital, a plain `death` is one at any time.
    "died": "hospital_expire_flag in_hospital_mortality in_hospital_death hospital_mortality hospital_death "
    "died_in_hospital hospdead died death dead mortality expired deceased".split(),
    "survived": "survived alive".split(),
    "outcome": "outcome label status".split(),
    "stay_class": "los_class los_label stay_class".split(),
    "stay_days": "los_days stay_days length_of_stay length_of_stay_days los stay".split(),
}
_NAMES: dict[Role, list[str]] = {
    "text": USUAL["text"],
    "id": USUAL["id"] + USUAL["patient"],
    "patient": USUAL["patient"],
    "died": USUAL["died"] + USUAL["survived"] + USUAL["outcome"],
    "stay": USUAL["stay_class"] + USUAL["stay_days"],
}
_OF_SURVIVAL = re.compile(r"(?!.*(died|dead|death|(non|not?)(surviv|alive))).*(surviv|alive)")
_A_VALUE = re.compile(r"[\d.,\s]+|\s*(?:\S+\s+){5}\S.*", re.S)  # a number or a sentence


class ColumnError(InputError):
    """No column fits a role, or several do. Picking one settles it."""

    def __init__(self, role: Role, message: str) -> None:
        super().__init__(message)
        self.role = role


@dataclass(frozen=True, repr=False)
class Columns:
    """Each is one of `Table.columns`."""

    text: str
    id: str | None = None
    patient: str | None = None
    died: str | None = None
    stay: str | None = None
    died_means: DeathColumn = "died"  # for `labels.read_died`


def find_columns(
    table: Table,
    text: str | None = None,
    id: str | None = None,
    patient: str | None = None,
    died: str | None = None,
    stay: str | None = None,
    outcomes: bool = True,
) -> Columns:
    """For each role, None finds the column, a name picks it, and "" says that there is none. Only text is needed.

    Without `outcomes`, only the text and the id are sought. Raises `ColumnError`.
    """
    notes = find_column(table, "text", text)
    if notes is None:
        raise ColumnError(
            "text",
            f"{table.name} has no column named {', '.join(USUAL['text'][:3])} or the like, or it has no header. "
            "Pick the text column by its name.",
        )
    ids = find_column(table, "id", id)
    if ids == notes:
        if id:
            raise ColumnError("id", "The id and the text must be different columns.")
        ids = None
    if not outcomes:
        return Columns(notes, ids)
    deaths = find_column(table, "died", died)
    means: DeathColumn = "died"
    if deaths and _OF_SURVIVAL.match(bare_header(deaths)):
        means = "survived"
    elif deaths and not died and column_places([deaths], {"outcome": USUAL["outcome"]}):
        means = "outcome"
    return Columns(notes, ids, find_column(table, "patient", patient), deaths, find_column(table, "stay", stay), means)


def find_column(table: Table, role: Role, picked: str | None = None) -> str | None:
    """One role's column, as in `find_columns`. Of several usual names the most exact wins, except for the text."""
    if picked == "":
        return None
    if picked is not None:
        return picked if picked in table.columns else _picked(table, role, picked)
    if role == "text":
        places = [place for name in _NAMES[role] for place in column_places(table.titles, {role: [name]}).get(role, [])]
    else:
        places = column_places(table.titles, {role: _NAMES[role]}).get(role, [])
    if len(places) > 1:
        raise _several(table, role, places)
    return table.columns[places[0]] if places else None


def _picked(table: Table, role: Role, picked: str) -> str:
    places = column_places(table.titles, {role: [picked]}).get(role, [])
    if not places:
        raise ColumnError(role, f"{table.name} has no column named {quoted(picked)}.")
    if len(places) > 1:
        raise _several(table, role, places)
    return table.columns[places[0]]


def _several(table: Table, role: Role, places: list[int]) -> ColumnError:
    numbers = " and ".join(str(place + 1) for place in sorted(places)[:5])
    same = len({bare_header(table.titles[place]) for place in places}) == 1
    advice = "Rename or remove one." if same else "Pick one by its name."
    return ColumnError(role, f"{table.name} has more than one column for {role}: columns {numbers}. {advice}")


def names_ids(title: str) -> bool:
    return bool(column_places([title], {"id": _NAMES["id"]}) or re.search(r"(?i)[\W_]id$", title[-3:]))


def header_names(picked: Iterable[str | None] = ()) -> Names:
    """What marks a row as the header. The outcomes' names are not among them, since "died" is also a value."""
    text, *others = list(picked) or [None]
    names = {"text": [text] if text else USUAL["text"], "id": USUAL["id"], "patient": USUAL["patient"]}
    return names | {f"picked {name}": [name] for name in others if name}


@dataclass(frozen=True, repr=False)
class Header:
    source: str  # which reading of the file it comes from: a separator, or a sheet
    index: int  # of its row
    titles: list[str]  # up to the last that is filled
    known: int  # the fields that it names
    spans_the_rows: bool  # it has several cells, and no fewer than most rows below
    regular: bool  # there are rows below, and each has just as many cells
    like_data: bool
    wide_above: int  # the rows above it that are at least as wide

    @property
    def remarks(self) -> tuple[str, ...]:
        """A title above the header needs none."""
        passed = self.wide_above and len(self.titles) > 1
        return (f"Row {self.index + 1} is taken for the header, and those above it are not read.",) if passed else ()


def find_header(readings: Mapping[str, Sequence[Sequence[str]]], names: Names) -> Header | None:
    """The first row with the most known names in any reading of a file's top, or else the first that spans the rest."""
    headers = [
        _as_header(source, rows, index, names)
        for source, rows in readings.items()
        for index, cells in enumerate(rows[:HEADER_WITHIN])
        if width(cells)
    ]
    headers = [h for h in headers if not (h.like_data and h.wide_above)]
    headers.sort(key=lambda h: (-h.known, not h.spans_the_rows, h.index, -len(h.titles)))
    if not headers:
        return None
    first = min(headers, key=lambda h: h.index)
    if headers[0].known and len(headers[0].titles) > 1:
        return headers[0]
    if not headers[0].known:
        return headers[0] if headers[0].spans_the_rows else first
    # A lone "Notes" is a header, unless a table follows. In prose, unlike a header, a space follows each comma.
    tables = (h for h in headers if h.spans_the_rows and h.regular and not h.like_data and h.index > headers[0].index)
    return next((h for h in tables if all(title == title.lstrip() for title in h.titles)), headers[0])


def _as_header(source: str, rows: Sequence[Sequence[str]], index: int, names: Names) -> Header:
    titles = list(rows[index][: width(rows[index])])
    below = [cells for cells in rows[index + 1 :] if width(cells)]
    spans = len(titles) >= max(2, median_low(map(width, below)) if below else 0)
    regular = {len(cells) for cells in below} == {len(rows[index])}
    like_data = any(title.strip() and _A_VALUE.fullmatch(title) for title in titles)
    wide_above = sum(width(cells) >= len(titles) for cells in rows[:index])
    return Header(source, index, titles, len(column_places(titles, names)), spans, regular, like_data, wide_above)


def width(cells: Sequence[str]) -> int:
    """The place of the last cell that is filled, counted from 1."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)


def column_places(header: Iterable[str], names: Names) -> dict[str, list[int]]:
    """For each field that the header has, every place of its most preferred name."""
    titles = list(map(bare_header, header))
    places = {}
    for field, usual in names.items():
        if found := next((name for name in map(bare_header, usual) if name in titles), None):
            places[field] = [place for place, title in enumerate(titles) if title == found]
    return places


def bare_header(title: str) -> str:
    """The same for `Patient ID`, `patient_id` and `PatientId`."""
    return re.sub(r"[\W_]", "", title.casefold()) if len(title) < 500 else ""
