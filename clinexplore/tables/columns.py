"""Find a table's header, and which column holds what: by its usual names in any letter case, or as picked by hand.

Messages give a title only through `Columns.title`: in a file with no header, it may be a note.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Literal, get_args

from clinexplore.errors import InputError, quoted
from clinexplore.tables.table import Table

Names = Mapping[str, Sequence[str]]  # each field's usual titles, the preferred first
Role = Literal["text", "id", "line", "patient", "died", "stay"]
DeathColumn = Literal["died", "survived", "outcome"]  # what a 1 or a yes in it means; an "outcome" does not say
Grid = Sequence[Sequence[str]]

ROLES: tuple[Role, ...] = get_args(Role)
HEADER_WITHIN = 20  # rows
# After the plain names come those of OMOP, Epic Clarity, i2b2 and REDCap, in that order.
USUAL = {
    "text": "text note note_text notes admission_note clinical_note observation_blob".split(),
    "id": "id note_id hadm_id admission_id encounter_id case_id record_id "
    "visit_occurrence_id note_csn_id pat_enc_csn_id csn encounter_num".split(),
    "patient": "patient patient_id subject_id mrn person_id pat_id pat_mrn_id patient_num record_id study_id".split(),
    # Beside a column of deaths in hospital, a plain `death` is one at any time.
    "died": "hospital_expire_flag in_hospital_mortality in_hospital_death hospital_mortality hospital_death "
    "died_in_hospital hospdead died death dead mortality expired deceased".split(),
    "survived": "survived alive".split(),
    "outcome": "outcome label status".split(),
    "stay_class": "los_class los_label stay_class".split(),
    "stay_days": "los_days stay_days length_of_stay length_of_stay_days los stay".split(),
}
_DISPOSITION = "discharge_disposition disposition discharged_to_source_value disch_disp disch_disp_name".split()
_NAMES: dict[Role, list[str]] = {
    "text": [*USUAL["text"], "hpi", "history_of_present_illness"],
    "id": USUAL["id"] + USUAL["patient"],
    "line": "line line_number line_num line_no note_line".split(),
    "patient": USUAL["patient"],
    "died": USUAL["died"] + USUAL["survived"] + USUAL["outcome"] + _DISPOSITION,
    "stay": USUAL["stay_class"] + USUAL["stay_days"] + "los_hours stay_hours length_of_stay_hours".split(),
}
_DEATH = re.compile(r"died|dead|death|deceas|expir|mortal|(non|not?)(surviv|alive)")
# What a title adds about its cells, unlike "(ICU)" or "(1 year)", which make it another column
_KEY_OR_UNIT = re.compile(r"(?i)\((?:[^()]*=[^()]*|(?:in )?(?:d|days?|h|hrs?|hours?)|[01yn]\w{0,2}/\w{1,3})\)")
_A_VALUE = re.compile(r"[\d.,\s]+|\s*(?:\S+\s+){5}\S.*", re.S)  # a number or a sentence
_LONGEST_TITLE, _MOST_TITLE_WORDS = 60, 4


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
    line: str | None = None  # numbers the rows that make up one note

    @property
    def of_the_note(self) -> tuple[str | None, ...]:
        """Those on which a note's text depends. The id matters only where lines are joined."""
        return self.text, self.line, self.line and self.id

    @property
    def have_titles(self) -> bool:
        """False if the row that was taken for the header looks like a note."""
        return len(self.text) <= _LONGEST_TITLE and len(self.text.split()) <= _MOST_TITLE_WORDS

    @property
    def have_dispositions(self) -> bool:
        """By its name, the column of deaths says where each patient went."""
        return bool(column_places([_KEY_OR_UNIT.sub("", (self.died or "")[:500])], {"died": _DISPOSITION}))

    def title(self, table: Table, column: str) -> str:
        """Fit for a message or a result that holds no note and no id."""
        named = self.have_titles and column.isprintable() and len(column) <= _LONGEST_TITLE
        return column if named else f"column {table.columns.index(column) + 1}"

    def roles(self, table: Table) -> dict[str, str]:
        return {role: self.title(table, column) for role in ROLES if (column := getattr(self, role))}


def find_columns(
    table: Table,
    text: str | None = None,
    id: str | None = None,
    patient: str | None = None,
    died: str | None = None,
    stay: str | None = None,
    line: str | None = None,
    outcomes: bool = True,
) -> Columns:
    """For each role, None finds the column, a name picks it, and "" says that there is none. Only text is needed.

    Without `outcomes`, only the text, the id and the line are sought. Raises `ColumnError`.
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
    lines = find_column(table, "line", line)
    if lines in (notes, ids):
        if line:
            raise ColumnError("line", "The line number must have a column of its own.")
        lines = None
    if not outcomes:
        return Columns(notes, ids, line=lines)
    patients, deaths = find_column(table, "patient", patient), find_column(table, "died", died)
    means = death_column(deaths or "", picked=bool(died))
    return Columns(notes, ids, patients, deaths, find_column(table, "stay", stay), means, lines)


def death_column(title: str, picked: bool = False) -> DeathColumn:
    """To have `picked` a column such as `label` as that of deaths is to say that its 1 is a death."""
    rest, deaths = _DEATH.subn("", bare_header(title))
    if re.search("surviv|alive", rest):
        return "outcome" if deaths else "survived"
    vague = column_places([_KEY_OR_UNIT.sub("", title[:500])], {"outcome": USUAL["outcome"] + _DISPOSITION})
    return "outcome" if vague and not picked else "died"


def find_column(table: Table, role: Role, picked: str | None = None) -> str | None:
    """One role's column, as in `find_columns`. Of several usual names the most exact wins, except for the text."""
    if picked == "":
        return None
    if picked is not None:
        return picked if picked in table.columns else _picked(table, role, picked)
    names = USUAL["text"] if role == "text" else []
    places = [place for name in names for place in column_places(table.titles, {role: [name]}).get(role, [])]
    places = places or _usual_places(table.titles).get(role, [])
    if len(places) > 1:
        raise _several(table, role, places)
    return table.columns[places[0]] if places else None


def named_column(table: Table, name: str) -> str | None:
    """The column of just that name, or else the only one that has it in another case or spacing."""
    if name in table.columns:
        return name
    places = column_places(table.titles, {name: [name]}).get(name, [])
    return table.columns[places[0]] if len(places) == 1 else None


def _usual_places(titles: Sequence[str]) -> dict[str, list[int]]:
    """A usual name alone comes before one that is followed by its key or unit, such as "LOS (h)"."""
    names: Names = {role: _NAMES[role] for role in ROLES}
    return column_places((_KEY_OR_UNIT.sub("", title[:500]) for title in titles), names) | column_places(titles, names)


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


def names_notes(title: str) -> bool:
    return "text" in _usual_places([title])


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
    spans_the_rows: bool  # it has several cells, mostly filled, and no fewer than most rows below
    fits: bool  # most rows below have just as many cells
    regular: bool  # there are rows below, and each has just as many cells
    like_data: bool
    wide_above: int  # the rows above it that are at least as wide, and mostly filled

    @property
    def remarks(self) -> tuple[str, ...]:
        """A title above the header needs none."""
        passed = self.wide_above and len(self.titles) > 1
        return (f"Row {self.index + 1} is taken for the header, and those above it are not read.",) if passed else ()


def find_header(readings: Mapping[str, Grid], names: Names, row: int | None = None) -> Header | None:
    """The row with the most known names in any reading of a file's top, or else the fullest that spans the rest.

    Where the user has given the `row`, only the reading is sought. Row 0 is a header of empty titles.
    """
    if row == 0:
        first = find_header(readings, {})
        return first and replace(first, index=-1, titles=[""] * max(map(width, readings[first.source])), wide_above=0)
    headers = [
        _as_header(source, rows, index, names)
        for source, rows in readings.items()
        for index, cells in enumerate(rows[:HEADER_WITHIN] if row is None else rows)
        if width(cells) and row in (None, index + 1)
    ]
    headers = [h for h in headers if row or not (h.like_data and h.wide_above)]
    headers.sort(
        key=lambda h: (-h.known, not h.spans_the_rows, not h.fits, like_prose(h.titles), -_filled(h.titles), h.index)
    )
    if not headers:
        return None
    if row or (headers[0].known and len(headers[0].titles) > 1):
        return headers[0]
    if not headers[0].known:
        return headers[0] if headers[0].spans_the_rows else min(headers, key=lambda h: h.index)
    # A lone "Notes" is a header, unless a table follows.
    tables = (h for h in headers if h.spans_the_rows and h.regular and not h.like_data and h.index > headers[0].index)
    return next((h for h in tables if not like_prose(h.titles)), headers[0])


def no_header(name: str, row: int | None) -> InputError:
    if row:
        return InputError(f"Row {row:,} of {name} cannot be the header: it is empty, or too far down.")
    return InputError(f"{name} is empty, or has no header in its first {HEADER_WITHIN} rows.")


def likeliest_sheets(headers: Sequence[Header], tops: Mapping[str, Grid], names: Names) -> list[Header]:
    """One, unless there is doubt. A codebook has a column of `Notes` too, but no other role and less prose."""

    def prose(header: Header) -> int:
        return sum(len(cell) for row in tops[header.source][header.index + 1 :] for cell in row if cell.count(" ") > 4)

    picked = [header for header in headers if "text" in column_places(header.titles, names)]
    usual = [header for header in headers if "text" in _usual_places(header.titles)]
    named = usual if names.get("text") == USUAL["text"] else picked
    tables = sorted((header for header in headers if len(header.titles) > 1), key=prose, reverse=True)
    possible = [header for header in tables if header in named or (header is tables[0] and prose(header))]
    with_others = [header for header in named if header.known > 1 or _usual_places(header.titles).keys() - {"text"}]
    return with_others or (possible if any(h in named for h in tables) else named or possible) or list(headers)


def _as_header(source: str, rows: Grid, index: int, names: Names) -> Header:
    titles = list(rows[index][: width(rows[index])])
    below = [cells for cells in rows[index + 1 :] if width(cells)]
    alike = sum(len(cells) == len(rows[index]) for cells in below)
    return Header(
        source,
        index,
        titles,
        known=len({places[0] for places in column_places(titles, names).values()}),
        spans_the_rows=len(titles) >= max(2, median_low(map(width, below)) if below else 0) and _is_full(titles),
        fits=2 * alike >= len(below),
        regular=0 < alike == len(below),
        like_data=any(title.strip() and _A_VALUE.fullmatch(title) for title in titles),
        wide_above=sum(width(cells) >= len(titles) and _is_full(cells) for cells in rows[:index]),
    )


def like_prose(cells: Sequence[str]) -> bool:
    """A title or a line of a note can have the right number of commas by chance, but spaces follow them."""
    return any(cell.startswith(" ") for cell in cells[1:])


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_full(cells: Sequence[str]) -> bool:
    return 2 * _filled(cells) >= width(cells)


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
