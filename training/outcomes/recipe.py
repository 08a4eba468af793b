"""A recipe: one small TOML file that fixes an experiment."""

import tomllib
from pathlib import Path

from pydantic import Field, ValidationError

from clinexplore.errors import InputError, invalid_fields
from clinexplore.files import read_text
from clinexplore.outcomes.ensemble_file import Average, ChunkWeights, Table, TaskEntry
from clinexplore.outcomes.tasks import Task
from clinexplore.outcomes.windows import PAPER_OVERLAP, PAPER_WINDOW

RECIPE_FILE = "recipe.toml"  # a run's copy


class SourceRecipe(Table):
    name: str  # a folder of the data directory
    title: str
    licence: str
    credit: str
    labels: str
    sample: int | None = Field(default=None, ge=1)  # notes drawn for each member and epoch; all if absent
    hindsight: bool = False  # train on a teacher's targets: see training.data.hindsight


class MemberRecipe(Table):
    name: str
    base: str
    revision: str | None = None
    lowercase: bool | None = None
    window: int = PAPER_WINDOW
    overlap: int = PAPER_OVERLAP
    adapted_layers: int = Field(default=0, ge=0)  # LoRA on this many top layers; 0 keeps the encoder frozen


class Optimisation(Table):
    epochs: int = Field(default=1, ge=1)
    batch_size: int = Field(default=16, ge=1)  # notes a step, over all processes
    adapter_rank: int = Field(default=16, ge=1)
    adapter_rate: float = 3e-4
    head_rate: float = 3e-4
    offset_rate: float = 1e-2
    weight_decay: float = 0.01
    warmup: float = Field(default=0.08, ge=0, lt=1)  # share of the steps
    augment_words: int | None = None  # augment, and shorten to about this many words; off if absent
    steadying_notes: int = Field(default=0, ge=0, multiple_of=2)  # see training.outcomes.steadying
    save_every: int = Field(default=50, ge=1)  # steps
    validate_every: int = Field(default=400, ge=1)


class Recipe(Table):
    name: str
    description: str
    trained_on: str
    calibrated_on: str  # what the first source holds, as in "805 held-out case reports"
    licence: str  # of the trained weights
    limits: tuple[str, ...] = ()
    download_mb: int | None = None
    seed: int = 0
    average: Average = "logits"
    chunk_weights: ChunkWeights = "equal"
    shorthand: bool = False
    tasks: dict[Task, TaskEntry] = Field(min_length=1)
    sources: list[SourceRecipe] = Field(min_length=1)  # served with the first one's offset, and calibrated on it
    members: list[MemberRecipe] = Field(min_length=1)
    optimisation: Optimisation = Optimisation()


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The recipe {path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"The recipe {path} is not valid: {invalid_fields(error)}") from None
