"""What a BLUE recipe may say. The defaults are the paper's."""

from typing import Literal, Self

from pydantic import Field, model_validator

from clinexplore.outcomes.ensemble_file import TomlTable
from training.data.blue import TaskKind
from training.loop import Precision


class Task(TomlTable):
    title: str
    path: str  # its folder, from the data folder
    stand_in: bool = False  # not the paper's data set, so not to be compared with its figure
    max_rows: int | None = Field(default=None, ge=2)  # of each split, drawn at random
    train_on_dev: bool = False  # as well, when the test split is scored
    epochs: int = Field(default=30, ge=1)
    seeds: int = Field(default=5, ge=1)
    rate: float = Field(default=5e-5, gt=0)
    batch_size: int = Field(default=32, ge=1)


class Recipe(TomlTable):
    split: Literal["dev", "test"] = "test"  # the one that is scored
    max_tokens: int = Field(default=128, ge=8)
    lowercase: bool | None = None  # as each tokenizer says if absent; one with no settings, as BioBERT's, lower-cases
    warmup: float = Field(default=0.1, ge=0, lt=1)
    dropout: bool = True
    precision: Precision = "auto"
    tasks: dict[TaskKind, Task] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_titles(self) -> Self:
        if len({task.title for task in self.tasks.values()}) < len(self.tasks):
            raise ValueError("two tasks have the same title")
        return self
