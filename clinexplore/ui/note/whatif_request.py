"""What the what-if panel's script sends, checked, and what the server keeps between its requests."""

from threading import Lock
from typing import Literal

import gradio as gr
from pydantic import BaseModel, ConfigDict, ValidationError

from clinexplore.errors import InputError
from clinexplore.ui.note.state import NoteResult, Request
from clinexplore.whatif.draft import Draft


class Correction(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    mention: int
    entry: str


class Question(BaseModel):
    """Each holds all that the visitor has done, so none is missed if it comes late or is superseded."""

    model_config = ConfigDict(strict=True, frozen=True)

    serial: int
    mode: Literal["strike", "edit", "values", "age", "sex", "closed"]
    fresh: bool  # the page holds nothing yet of the note that is shown
    typed: bool  # the text box was typed in
    edition: int  # of the text that these positions count in
    sentences: list[int]
    sections: list[int]
    corrections: list[Correction] = []


def read_question(event: gr.EventData) -> Question:
    try:
        return Question.model_validate(getattr(event, "question", None))
    except (ValidationError, TypeError):
        raise InputError("The page sent something that what-if cannot use. Reload it.") from None


class WhatIfState:
    """One visitor's what-if. It is apart from their `NoteState`, whose result and explanation it leaves alone."""

    def __init__(self) -> None:
        self.request: Request | None = None  # of the result that `draft` alters
        self.draft: Draft | None = None
        self.edition = 0  # counts the texts that the draft has had
        self.serial = 0  # of the newest question
        self.latest = 0
        self.altering = Lock()  # two questions may arrive together

    def __deepcopy__(self, memo: object) -> "WhatIfState":
        """Gradio copies the first one for each visitor, and a lock cannot be copied."""
        return WhatIfState()

    def begin(self, shown: NoteResult) -> None:
        note = shown.prediction.note
        self.request, self.draft = shown.request, Draft(note, shown.request.settings.sections, note)
        self.edition += 1

    def alter(self, question: Question, text: str | None) -> None:
        assert self.draft
        if question.edition == self.edition:
            self.draft = self.draft.striking(question.sentences, question.sections)
            self.draft = self.draft.correcting({one.mention: one.entry for one in question.corrections})
        if question.typed and (retyped := self.draft.retyped(text or "")) is not self.draft:
            self.draft, self.edition = retyped, self.edition + 1
