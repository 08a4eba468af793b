"""The top of the Cohort tab: the upload, the example, the settings and, once there is a table, its columns."""

from typing import Any, NamedTuple

import gradio as gr

from clinexplore.cohort.cohort import Cohort, read_cohort
from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.tables.columns import find_columns
from clinexplore.tables.labels import AmbiguousStay, StayUnit, stay_unit
from clinexplore.tables.table import Table
from clinexplore.ui.cohort.state import ROLES, usual_columns
from clinexplore.ui.events import Updates
from clinexplore.ui.note.form import SECTION_CHOICES, ensemble_choices
from clinexplore.views import messages, wording
from clinexplore.views.cohort.plain_text import shortened
from clinexplore.views.markup import join, tag

NONE = -1  # in a list of columns
_LABELS = ("Note text", "Note id", "Patient id", "Died in hospital", "Length of stay")
_NO_COLUMN = ("None", NONE)
_OUTCOMES = "Outcomes are optional. Death may be 1 or 0, yes or no, true or false, died or survived."


class Choices(NamedTuple):
    """The form's values. Gradio has checked them against their choices."""

    ensemble: int
    compared: list[int]
    sections: str
    unit: StayUnit | None
    columns: tuple[int, ...]

    @property
    def ensembles(self) -> list[int]:
        """The chosen one's position, then those of the ones to compare it with."""
        return list(dict.fromkeys([self.ensemble, *self.compared]))

    def cohort(self, table: Table, synthetic: bool) -> Cohort:
        """Raises `AmbiguousStay` until the visitor has said what the stays are in."""
        names = ["" if own == NONE else table.columns[position(own, len(table.columns))] for own in self.columns]
        if not names[0]:
            raise InputError("Pick the column that holds the notes, under Note text.")
        columns = find_columns(table, names[0], names[1], names[2], names[3], names[4])
        unit: StayUnit
        try:
            unit = stay_unit(columns.stay, table.frame[columns.stay]) if columns.stay else "days"
        except AmbiguousStay:
            if self.unit is None:
                raise
            unit = self.unit
        return read_cohort(table, columns, unit, synthetic)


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
            with gr.Row():
                self.columns = [
                    gr.Dropdown([_NO_COLUMN], value=NONE, label=label, min_width=140, filterable=False)
                    for label in _LABELS
                ]
            self.question = gr.HTML(elem_id="cohort-question")
            units = [("Days", "days"), ("Classes: 0 is up to 3 days, and 3 is over 14", "classes")]
            self.unit = gr.Radio(units, label="The stays are in", container=False, elem_id="cohort-unit")
            self.score = gr.Button("Score", variant="primary", elem_id="cohort-score")
        self.choices: list[Any] = [self.ensemble, self.compared, self.sections, self.unit, *self.columns]
        self.outputs = [self.about, self.question, *self.choices]

    def opened(self, table: Table, name: str) -> Updates:
        offered = [_NO_COLUMN, *((shortened(column), place) for place, column in enumerate(table.columns))]
        found = usual_columns(table)
        places = [table.columns.index(column) if (column := found[role]) else NONE for role in ROLES]
        title = tag("h2", shortened(name), tag("span", f" {wording.count(table.count, 'row')}"))
        pickers = {own: gr.update(choices=offered, value=at) for own, at in zip(self.columns, places, strict=True)}
        about: Updates = {self.about: join(title, messages.aside(_OUTCOMES)), self.unit: None}
        return about | pickers | self.asking(table, places[-1])

    def asking(self, table: Table, stay: Any) -> Updates:
        """The question stays once it is answered, so that the answer can be changed."""
        try:
            if stay != NONE:
                column = table.columns[position(stay, len(table.columns))]
                stay_unit(column, table.frame[column])
        except AmbiguousStay:
            return {self.question: tag("p.caveat.ask", "The stays are all 4 or less. Are they days or classes?")}
        except InputError as error:
            return {self.question: tag("p.caveat", str(error))}
        return {self.question: ""}


def position(sent: Any, count: int) -> int:
    """A place in a list of `count`, from whatever a browser sent."""
    if not (str(sent).isascii() and str(sent).isdecimal() and len(str(sent)) < 12 and int(sent) < count):
        raise InputError("That choice is not on offer. Choose again.")
    return int(sent)
