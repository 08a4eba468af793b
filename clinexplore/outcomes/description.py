"""`checkpoint.json`: how a checkpoint of this project describes itself."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from clinexplore.files import write_whole
from clinexplore.outcomes.tasks import Task
from clinexplore.stored import read_stored

DESCRIPTION_FILE = "checkpoint.json"
FORMATS = (1, 2)
_SINCE_FORMAT_2 = {"fine_tuned", "pooling", "first_window_only"}  # a reader of format 1 would pass over them

Pooling = Literal["mean", "cls"]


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
    format: Literal[1, 2] = 1
    base: str
    revision: str | None = None
    tasks: dict[Task, list[str]]  # each head's labels, in the order of its rows
    lowercase: bool | None = None
    window: int
    overlap: int
    first_window_only: bool = False
    pooling: Pooling = "mean"
    fine_tuned: bool = False  # whether the folder holds the whole encoder and its tokenizer, and so needs no base
    adapter: bool  # whether it holds a LoRA adapter; with neither, the encoder is the base as it is
    shorthand: bool  # whether the folder holds a table of shorthand to spell out
    trained_on: str
    licence: str | None = None
    data: list[DataSource] = []
    results: list[Result] = []

    @classmethod
    def read(cls, folder: Path) -> "Description":
        return read_stored(folder / DESCRIPTION_FILE, cls, "checkpoint", FORMATS)

    def write(self, folder: Path) -> None:
        """In the oldest format that can say it."""
        newer = self.model_dump(include=_SINCE_FORMAT_2, exclude_defaults=True)
        versioned = self.model_copy(update={"format": 2 if newer else 1})
        text = versioned.model_dump_json(indent=1, exclude=None if newer else _SINCE_FORMAT_2)
        write_whole(folder / DESCRIPTION_FILE, text + "\n")
