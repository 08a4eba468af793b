"""`encoder.json`: how a pretrained encoder of this project describes itself."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from clinexplore.files import write_whole
from clinexplore.loading.stored import read_stored
from clinexplore.stats.intervals import Interval

DESCRIPTION_FILE = "encoder.json"
FORMATS = (1, 2)  # 2 added `rewriting`, which a reader of 1 would pass over


class Exclusion(BaseModel):
    file: str
    by: Literal["patient", "id"]
    listed: int
    notes: int  # left out because of it


class CorpusFacts(BaseModel):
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


class EncoderResult(BaseModel):
    data: str
    split: str
    measure: str
    pairs: int
    encoder: Interval
    base: Interval
    gain: Interval  # on the same resamples
    others: dict[str, Interval] = {}  # further columns, by their title


class EncoderDescription(BaseModel):
    format: Literal[1, 2] = 1
    name: str
    description: str
    licence: str
    base: str
    revision: str | None = None
    lowercase: bool | None = None
    pooling: Literal["cls", "mean"]
    max_tokens: int
    rewriting: bool = False  # whether the folder holds tables of shorthand and of limits to read sentences by
    limits: list[str] = []
    recipe: list[Choice] = []
    data: list[CorpusFacts] = []
    results: list[EncoderResult] = []
    sha256: dict[str, str] = {}  # of each file of weights, as it was saved; earlier encoders have none

    @classmethod
    def read(cls, folder: Path) -> "EncoderDescription":
        return read_stored(folder / DESCRIPTION_FILE, cls, "encoder", FORMATS)

    def write(self, folder: Path) -> None:
        text = self.model_dump_json(indent=1, exclude=None if self.sha256 else {"sha256"})
        write_whole(folder / DESCRIPTION_FILE, text + "\n")
