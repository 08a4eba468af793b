"""The top of the Cohort tab: the upload, the example, the settings and, once there is a table, how it is understood."""

from dataclasses import replace
from typing import Any, NamedTuple

import gradio as gr

from clinexplore.cohort.cohort import Coding, Cohort, read_cohort
from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.outcomes.tasks import users_own
from clinexplore.tables.columns import HEADER_WITHIN, ROLES, Role, death_column, find_columns, named_column, width
from clinexplore.tables.labels import AmbiguousDeath
from clinexplore.tables.table import Table
from clinexplore.ui.browser import script
from clinexplore.ui.cohort.state import OpenTable, usual_columns
from clinexplore.ui.events import Updates
from clinexplore.ui.note.form import SECTION_CHOICES, ensemble_choices
from clinexplore.views import messages
from clinexplore.views.cohort import preview
from clinexplore.views.cohort.plain_text import shortened
from clinexplore.views.markup import join, tag

NONE = -1  # in a list of columns
_NO_COLUMN, _NO_HEADER = ("None", NONE), ("None", 0)
_CHECK = "Check how the table is read, and change what is wrong. Only the note text is needed."
_CHECK_SHEET = "Several sheets could hold the notes. Check that this is the one."


class Choices(NamedTuple):
    """The form's values, which Gradio has checked against their choices, and what the visitor has said of them."""

    ensemble: int
    compared: list[int]
    sections: str
    roles: dict[Role, str]
    coding: Coding

    @classmethod
    def of(cls, opened: OpenTable, ensemble: int, compared: list[int] | None, sections: str, *places: Any) -> "Choices":
        columns, picked = opened.table.columns, zip(ROLES, places, strict=True)
        roles = {role: columns[position(place, len(columns))] for role, place in picked if place != NONE}
        return cls(ensemble, compared or [], sections, roles, opened.coding(roles))

    @property
    def ensembles(self) -> list[int]:
        """The chosen one's position, then those of the ones to compare it with."""
        return list(dict.fromkeys([self.ensemble, *self.compared]))


class CohortForm:
    def __init__(self, ensembles: list[EnsembleFile], privacy_notice: str) -> None:
        offers = ensemble_choices(ensembles)
        kinds = f"CSV, TSV, JSON Lines, xlsx, Parquet, FHIR or a set of notes, up to {limits().rows:,} notes."
        gr.HTML(
            join(
                tag("p", "Score a table of notes. If it has outcomes, see how well the models do on your patients."),
                messages.aside(f"{kinds} {privacy_notice}"),
            ),
            elem_id="cohort-about",
        )
        with gr.Row(elem_id="cohort-start"):
            self.upload = gr.UploadButton("Open a table", variant="primary", file_count="multiple", elem_id="table")
            self.example = gr.Button("Try a synthetic cohort", elem_id="cohort-example")
        with gr.Accordion("Settings", open=False, elem_id="cohort-settings"):
            self.ensemble = gr.Radio(offers, value=0, label="Models to judge")
            others = offers if len(offers) > 1 else []
            self.compared = gr.CheckboxGroup(others, label="Compare with", elem_id="cohort-compare")
            self.sections = gr.Radio(SECTION_CHOICES, value="admission", label="Sections of each note to read")
        with gr.Column(elem_id="cohort-table", elem_classes="card"):
            self.about = gr.HTML()
            with gr.Row(elem_id="cohort-layout"):
                self.sheet = _picker("Sheet", _NO_COLUMN, "cohort-sheet")
                self.header_row = _picker("Header row", _NO_HEADER)
            with gr.Row():
                self.columns = [_picker(preview.ROLE_TITLES[role], _NO_COLUMN) for role in ROLES]
            self.rows = gr.HTML(elem_id="cohort-preview")
            self.coding = gr.HTML(elem_id="cohort-coding", js_on_load=script("cohort/coding.js"))
            self.score = gr.Button("Score", variant="primary", elem_id="cohort-score")
        self.choices: list[Any] = [self.ensemble, self.compared, self.sections, *self.columns]
        self.outputs = [self.about, self.rows, self.coding, self.sheet, self.header_row, *self.choices]

    def opened(self, opened: OpenTable) -> Updates:
        table, taken = opened.table, {named_column(opened.table, task.name) for task in users_own(opened.tasks)}
        found = {role: column for role, column in usual_columns(table).items() if column not in taken}
        offered = [_NO_COLUMN, *((shortened(column), place) for place, column in enumerate(table.columns))]
        places = [table.columns.index(found[role]) if role in found else NONE for role in ROLES]
        pickers = {own: gr.update(choices=offered, value=at) for own, at in zip(self.columns, places, strict=True)}
        advice = tag("p.caveat", _CHECK_SHEET) if opened.sheet_in_doubt else messages.aside(_CHECK)
        about = {self.about: join(preview.heading(opened.name, table), advice)}
        return about | pickers | self.laid_out(table) | self.understood(opened, found)[1]

    def laid_out(self, table: Table) -> Updates:
        sheets = [(shortened(sheet), place) for place, sheet in enumerate(table.sheets)]
        top = enumerate(table.top[:HEADER_WITHIN], 1)
        rows = [(f"{n}: {shortened(', '.join(filter(str.strip, cells)), 40)}", n) for n, cells in top if width(cells)]
        sheet = NONE if table.layout.sheet is None else table.sheets.index(table.layout.sheet)
        return {
            self.sheet: gr.update(choices=sheets or [_NO_COLUMN], value=sheet),
            self.header_row: gr.update(choices=[*rows, _NO_HEADER], value=table.layout.header_row or 0),
        }

    def understood(self, opened: OpenTable, roles: dict[Role, str]) -> tuple[Cohort | None, Updates]:
        """The cohort, unless the preview that comes with it has a question. It is also kept in `opened`."""
        opened.cohort, remarks, question = None, opened.table.remarks, ""
        try:
            opened.cohort = cohort = _cohort(opened, roles)
            remarks = tuple(cohort.remarks)
        except AmbiguousDeath:
            question = "The table does not say what each outcome means. Choose above."
        except InputError as error:
            question = str(error)
        parts = [*_coding(opened.cohort), (tag("p.aside.remark", remark) for remark in remarks)]
        table, outcomes = (opened.cohort.table, opened.cohort.own_tasks) if opened.cohort else (opened.table, {})
        return None if question else opened.cohort, {
            self.rows: preview.first_rows(table, roles, outcomes),
            self.coding: join(parts, tag("p.caveat.ask", question, role="status") if question else None),
        }


def _picker(label: str, empty: tuple[str, int], elem_id: str | None = None) -> gr.Dropdown:
    return gr.Dropdown([empty], value=empty[1], label=label, min_width=130, filterable=False, elem_id=elem_id)


def _cohort(opened: OpenTable, roles: dict[Role, str]) -> Cohort:
    if "text" not in roles:
        raise InputError("Pick the column that holds the notes, under Note text.")
    names: dict[str, Any] = {role: roles.get(role, "") for role in ROLES}
    # To pick a column such as `label` says nothing here, where its values are asked about one by one.
    columns = replace(find_columns(opened.table, **names), died_means=death_column(names["died"]))
    return read_cohort(opened.table, columns, opened.coding(roles), opened.synthetic).with_tasks(opened.tasks)


def _coding(cohort: Cohort | None) -> list[str]:
    if cohort is None:
        return []
    parts: list[str] = [preview.meanings(list(cohort.deaths.values()))] if cohort.deaths else []
    try:
        unit = cohort.unit
    except InputError:
        unit = None
    return [*parts, preview.stay_unit(unit)] if cohort.columns.stay else parts


def position(sent: Any, count: int) -> int:
    """A place in a list of `count`, from whatever a browser sent."""
    if not (str(sent).isascii() and str(sent).isdecimal() and len(str(sent)) < 12 and int(sent) < count):
        raise InputError("That choice is not on offer. Choose again.")
    return int(sent)
