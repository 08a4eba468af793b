"""Which column holds what: found by its usual names in any letter case, or picked by hand.

Messages give only our own names and the user's, never a title: in a file with no header, that may be a note.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from clinexplore.errors import InputError, quoted
from clinexplore.tables.header import Names, bare_header, column_places
from clinexplore.tables.table import Table

Role = Literal["text", "id", "patient", "died", "stay"]
DeathColumn = Literal["died", "survived", "outcome"]  # what a 1 or a yes in it means; an "outcome" does not say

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
