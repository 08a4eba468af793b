"""`checkpoint.json`: how a checkpoint of this project describes itself."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from clinexplore.errors import ModelError, invalid_fields
from clinexplore.outcomes.tasks import Task

DESCRIPTION_FILE = "checkpoint.json"
FORMAT = 1


class DataSource(BaseModel):
    name: str
    title: str
    licence: str
    credit: str
    labels: str  # where its labels come from
    notes_used: int


class Interval(BaseModel):
    value: float
    low: float
    high: float


class Result(BaseModel):
    source: str
    split: str
    task: Task
    notes: int
    base_rates: list[float]
    auroc: Interval
    tfidf_auroc: Interval
    gain: Interval  # over TF-IDF, on the same resamples


RESULTS = TypeAdapter(list[Result])


class Description(BaseModel):
    format: Literal[1] = 1
    base: str
    revision: str | None = None
    tasks: dict[Task, list[str]]  # each head's labels, in the order of its rows
    lowercase: bool | None = None
    window: int
    overlap: int
    adapter: bool  # whether the folder holds a LoRA adapter; if not, the encoder is the base as it is
    shorthand: bool  # whether the folder holds a table of shorthand to spell out
    trained_on: str
    licence: str | None = None
    data: list[DataSource] = []
    results: list[Result] = []

    @classmethod
    def read(cls, folder: Path) -> "Description":
        fields = json.loads((folder / DESCRIPTION_FILE).read_bytes())
        if fields.get("format", FORMAT) != FORMAT:
            raise ModelError(f"its checkpoint format is {fields['format']}, which needs a newer clinexplore.")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise ModelError(f"its {DESCRIPTION_FILE} is not valid: {invalid_fields(error)}") from None

    def write(self, folder: Path) -> None:
        (folder / DESCRIPTION_FILE).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")
