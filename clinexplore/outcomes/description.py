"""`checkpoint.json`: how a checkpoint of this project describes itself."""

import json
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, TypeAdapter

from clinexplore.files import write_whole
from clinexplore.loading.stored import read_stored
from clinexplore.outcomes.tasks import BUILT_IN, Task, TaskDefinition, define_task
from clinexplore.stats.intervals import Interval

DESCRIPTION_FILE = "checkpoint.json"
FORMATS = (1, 2, 3, 4)  # 4 added tasks other than death and stay
# The keys that each format added. A reader of an older format would pass over them.
_NEW_KEYS = {2: {"fine_tuned", "pooling", "first_window_only"}, 3: {"grades", "layers", "differences"}}

Pooling = Literal["mean", "cls", "attention"]


class DataSource(BaseModel):
    name: str
    title: str
    licence: str
    credit: str
    labels: str  # where its labels come from
    notes_used: int


class OutcomeResult(BaseModel):
    source: str
    split: str
    task: Task
    notes: int
    base_rates: list[float]
    auroc: Interval
    tfidf_auroc: Interval
    gain: Interval  # over TF-IDF, on the same resamples
    # The rest are of one event: a binary task's, or a stay of over 7 days.
    long_stay_auroc: Interval | None = None
    slope: Interval | None = None  # of calibration
    intercept: Interval | None = None
    age_auroc: Interval | None = None  # for ensembles that read values, on sources that give them
    news2_auroc: Interval | None = None


RESULTS = TypeAdapter(list[OutcomeResult])


class Base(NamedTuple):
    model: str
    revision: str | None


class Checkpoint(BaseModel):
    """What every kind of member says of itself."""

    format: Literal[1, 2, 3, 4] = 1
    tasks: dict[Task, list[str]]  # each head's labels, in the order of its rows
    shorthand: bool  # whether the folder holds a table of shorthand to spell out
    grades: bool = False  # whether it holds a table of limits to read values by
    trained_on: str
    licence: str | None = None
    data: list[DataSource] = []
    results: list[OutcomeResult] = []
    sha256: dict[str, str] = {}  # of each file of weights, as it was saved; earlier checkpoints have none

    @property
    def definitions(self) -> dict[Task, TaskDefinition]:
        return {task: define_task(task, labels) for task, labels in self.tasks.items()}

    def _format_for_tasks(self) -> int:
        return 1 if self.tasks.keys() <= BUILT_IN.keys() else 4

    def _unset(self) -> set[str]:
        return set() if self.sha256 else {"sha256"}

    @property
    def needed_base(self) -> Base | None:
        """The model that it cannot run without."""
        return None


class AdditiveDescription(Checkpoint):
    format: Literal[3, 4] = 3
    kind: Literal["additive"] = "additive"

    def write(self, folder: Path) -> None:
        stored = self.model_copy(update={"format": max(3, self._format_for_tasks())})
        write_whole(folder / DESCRIPTION_FILE, stored.model_dump_json(indent=1, exclude=self._unset()) + "\n")


class Description(Checkpoint):
    """A transformer's."""

    base: str
    revision: str | None = None
    layers: int | None = None  # how many of the base's layers are kept, from the bottom; all if absent
    lowercase: bool | None = None
    window: int
    overlap: int
    first_window_only: bool = False
    pooling: Pooling = "mean"
    fine_tuned: bool = False  # whether the folder holds the whole encoder and its tokenizer, and so needs no base
    differences: bool = False  # whether it holds what training added to each of the base's weights
    adapter: bool  # whether it holds a LoRA adapter; with none of the three, the encoder is the base as it is

    @property
    def needed_base(self) -> Base | None:
        return None if self.fine_tuned else Base(self.base, self.revision)

    def write(self, folder: Path) -> None:
        """In the oldest format that can say it."""
        needed = [number for number, keys in _NEW_KEYS.items() if self.model_dump(include=keys, exclude_defaults=True)]
        oldest = max(3 if self.pooling == "attention" else 1, self._format_for_tasks(), *needed)
        newer = {key for number, keys in _NEW_KEYS.items() if number > oldest for key in keys}
        text = self.model_copy(update={"format": oldest}).model_dump_json(indent=1, exclude=newer | self._unset())
        write_whole(folder / DESCRIPTION_FILE, text + "\n")


def read_description(folder: Path) -> Description | AdditiveDescription:
    path = folder / DESCRIPTION_FILE
    if "kind" in json.loads(path.read_bytes()):
        return read_stored(path, AdditiveDescription, "checkpoint", FORMATS)
    return read_stored(path, Description, "checkpoint", FORMATS)
