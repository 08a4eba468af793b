"""The top of the Note tab: the note box, the examples, the settings and the button."""

from pathlib import Path

import gradio as gr

from clinexplore.documents.reading import Document, open_document
from clinexplore.errors import InputError
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.ui.browser import PRIVATE_TEXT
from clinexplore.ui.note.state import Settings, examples
from clinexplore.views import messages

SECTION_CHOICES = [("Up to admission", "admission"), ("The benchmark's eight", "benchmark"), ("Everything", "all")]


class NoteForm:
    def __init__(self, ensembles: list[EnsembleFile], privacy_notice: str) -> None:
        self.text = gr.Textbox(
            label="Admission note",
            info=privacy_notice,
            placeholder="Paste a note here, or open a text, Word, PDF, RTF, HTML, C-CDA, FHIR or HL7 file.",
            lines=7,
            max_lines=9,
            autoscroll=False,
            elem_id="note",
            html_attributes=PRIVATE_TEXT,
        )
        self.format = gr.HTML(elem_id="format")
        with gr.Row(elem_id="examples"):
            gr.HTML(messages.aside("Synthetic examples"))
            self.examples = {gr.Button(title, size="sm", min_width=0): text for title, text in examples()}
            self.upload = gr.UploadButton("Open a file", size="sm", min_width=0, elem_id="upload")
        with gr.Accordion("Settings", open=False, elem_id="settings"):
            self.ensemble = gr.Radio(ensemble_choices(ensembles), value=0, label="Models")
            self.sections = gr.Radio(
                SECTION_CHOICES,
                value="admission",
                label="Sections to read",
                info="Any section can be ticked in or out afterwards.",
            )
            with gr.Row():
                own = "each model's own"
                lapses = "A change drops the calibration, so results become scores."
                self.window = gr.Textbox(label="Window, in tokens", placeholder=own, info=lapses, max_lines=1)
                self.overlap = gr.Textbox(
                    label="Overlap, in tokens", placeholder=own, info="Less than the window.", max_lines=1
                )
        self.predict = gr.Button("Predict", variant="primary", elem_id="predict")
        self.settings = [self.ensemble, self.sections, self.window, self.overlap]
        self.inputs = [self.text, *self.settings]


def read_settings(ensemble: int, sections: str, window: str | None, overlap: str | None) -> Settings:
    settings = Settings(ensemble, sections, _tokens("window", window), _tokens("overlap", overlap))
    if settings.window is not None and settings.overlap is not None:
        Windows(settings.window, settings.overlap)  # refused before any model loads
    return settings


def read_upload(path: str) -> Document:
    """The upload's copy is removed as soon as it is read."""
    try:
        if Path(path).name.lower().endswith((".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".jsonl", ".ndjson")):
            raise InputError("This is a table. Open it in the Cohort tab.")
        return open_document(Path(path))
    finally:
        Path(path).unlink(missing_ok=True)


def _tokens(name: str, typed: str | None) -> int | None:
    try:
        return int(typed) if typed and typed.strip() else None
    except ValueError:
        raise InputError(f"The {name} must be a whole number of tokens, or empty.") from None


def ensemble_choices(ensembles: list[EnsembleFile]) -> list[tuple[str, int]]:
    return [(_offer(file), position) for position, file in enumerate(ensembles)]


def _offer(file: EnsembleFile) -> str:
    return f"{file.name} (about {file.download_mb:,} MB, downloaded once)" if file.download_mb else f"{file.name}"
