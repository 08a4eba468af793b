"""`encoder.json`: how a pretrained encoder of this project describes itself."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from clinexplore.errors import ModelError, invalid_fields
from clinexplore.outcomes.description import Interval

DESCRIPTION_FILE = "encoder.json"
FORMAT = 1


class Exclusion(BaseModel):
    file: str
    by: Literal["patient", "id"]
    listed: int
    notes: int  # left out because of it


class Source(BaseModel):
    title: str
    licence: str
    credit: str
    notes: int  # in the training split
    sentences: int
    max_notes: int | None = None  # only this many were read, from its start
    exclusions: list[Exclusion] = []
    restricted: bool = False  # under PhysioNet's terms


class Choice(BaseModel):
    """One part of the recipe, beside the paper's."""

    part: str
    here: str
    paper: str


class Score(BaseModel):
    data: str
    split: str
    measure: str
    pairs: int
    encoder: Interval
    base: Interval
    gain: Interval  # on the same resamples


class EncoderDescription(BaseModel):
    format: Literal[1] = 1
    name: str
    description: str
    licence: str
    base: str
    revision: str | None = None
    lowercase: bool | None = None
    pooling: Literal["cls", "mean"]
    max_tokens: int
    limits: list[str] = []
    recipe: list[Choice] = []
    data: list[Source] = []
    results: list[Score] = []

    @classmethod
    def read(cls, folder: Path) -> "EncoderDescription":
        fields = json.loads((folder / DESCRIPTION_FILE).read_bytes())
        if fields.get("format", FORMAT) != FORMAT:
            raise ModelError(f"its encoder format is {fields['format']}, which needs a newer clinexplore.")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise ModelError(f"its {DESCRIPTION_FILE} is not valid: {invalid_fields(error)}") from None

    def write(self, folder: Path) -> None:
        (folder / DESCRIPTION_FILE).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")
