"""How a table is understood, before it is scored: its first rows, and what its outcomes are taken to mean."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from clinexplore.tables.columns import Role
from clinexplore.tables.deaths import MEANINGS, OutcomeValue
from clinexplore.tables.labels import StayUnit
from clinexplore.tables.table import Table, padded
from clinexplore.views import markup, wording
from clinexplore.views.cohort.plain_text import shortened
from clinexplore.views.markup import Content, Html, action, join, tag

ROLE_TITLES: dict[Role, str] = {
    "text": "Note text",
    "id": "Note id",
    "line": "Line number",
    "patient": "Patient id",
    "died": "Died in hospital",
    "stay": "Length of stay",
}
UNITS: dict[StayUnit, str] = {"hours": "hours", "days": "days", "classes": "classes, 0 to 3"}
_ROWS, _OTHER_COLUMNS, _MOST_VALUES = 4, 20, 24
_OF_A_NOTE, _OF_A_CELL = 60, 24  # characters


def heading(name: str, table: Table) -> Html:
    """The style sheet shows the pickers of the sheet and the header row by its marks."""
    marks = {"data_sheets": "" if len(table.sheets) > 1 else None, "data_header_row": table.layout.header_row}
    return tag("h2", shortened(name), tag("span", f" {wording.count(table.count, 'row')}"), **marks)


def first_rows(table: Table, roles: Mapping[Role, str], outcomes: Collection[str] = ()) -> Html:
    """The columns that are used come first, so that none is out of sight in a wide table."""
    used = list(dict.fromkeys([*roles.values(), *outcomes]))
    others = [column for column in table.columns if column not in used]
    shown = [*used, *others[:_OTHER_COLUMNS]]

    def head(column: str) -> Html:
        role = "Outcome" if column in outcomes else " and ".join(ROLE_TITLES[r] for r in roles if roles[r] == column)
        title = shortened(column, 2 * _OF_A_CELL)
        return tag("th.used" if role else "th", tag("small", role or "Not used"), title, scope="col")

    def cell(column: str, cells: Sequence[str]) -> Html:
        most = _OF_A_NOTE if column == roles.get("text", column) else _OF_A_CELL
        return tag("td.used" if column in used else "td", shortened(cells[table.columns.index(column)], most))

    rows = ((row.number, padded(row.cells, len(table.columns))) for row in islice(table.rows(), _ROWS))
    body = (tag("tr", tag("td", f"{number:,}"), (cell(own, cells) for own in shown)) for number, cells in rows)
    more = len(others) - _OTHER_COLUMNS
    left_out = tag("p.aside", f"And {wording.count(more, 'more column')}.") if more > 0 else None
    return join(markup.table(["Row", *map(head, shown)], body, selector=".preview"), left_out)


def meanings(values: Sequence[OutcomeValue]) -> Html:
    """A value is known to the server by its place in the list."""

    def item(place: int, value: OutcomeValue) -> Html:
        name = shortened(value.typed, _OF_A_CELL) or "(empty)"
        choice = _select(f"Meaning of {name}", {own: own for own in MEANINGS}, value.meaning, f"value-{place}")
        return tag("li", tag("b", name), " = ", choice, " ", tag("span", wording.count(value.rows, "row")))

    items = [item(place, value) for place, value in enumerate(values[:_MOST_VALUES])]
    if len(values) > _MOST_VALUES:
        items.append(tag("li", tag("span", f"and {wording.count(len(values) - _MOST_VALUES, 'more value')}")))
    if any(own.meaning == "died" for own in values) and sum(own.meaning is None for own in values) > 1:
        items.append(tag("li", action(".link", "rest", "Count the rest as survived")))
    return _line("Outcomes", tag("ul", items))


def stay_unit(unit: StayUnit | None) -> Html:
    return _line("Stays are in", _select("Stays are in", {str(own): UNITS[own] for own in UNITS}, unit, "unit"))


def _line(title: str, content: Content) -> Html:
    return tag("div.coding", tag("span", title), content)


def _select(label: str, offers: Mapping[str, str], chosen: str | None, name: str) -> Html:
    unanswered = None if chosen else tag("option", "choose…", value="", selected="", disabled="")
    options = (tag("option", title, value=own, selected="" if own == chosen else None) for own, title in offers.items())
    return tag("select" if chosen else "select.open", unanswered, options, aria_label=label, name=name)
