"""The settings of an outcome recipe. docs/training.md explains the main ones."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from clinexplore.outcomes.description import Pooling
from clinexplore.outcomes.ensemble_file import Average, ChunkWeights, TaskEntry, TomlTable
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.inputs.windows import PAPER_OVERLAP, PAPER_WINDOW, Windows
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY, Task, TaskDefinition, define_task
from training.data.labelled import ColumnNames
from training.data.shorthand import read_grades, read_shorthand

FOLDER_NAME = r"^\w[\w .+-]*$"
_SUFFIXES: dict[Task, str] = {MORTALITY: "-mortality", STAY: "-stay"}


class SourceRecipe(TomlTable):
    name: str  # a folder or a table under --data, or "." for --data itself
    title: str
    licence: str
    credit: str
    labels: str
    sample: int | None = Field(default=None, ge=1)  # notes drawn for each member and epoch; all if absent
    hindsight: bool = False  # train on a teacher's targets: see training.data.open_sets.hindsight
    estimates: Literal["judged", "values"] | None = None  # a language model's, or those of a model of its values
    repeats: int = Field(default=1, ge=1)  # how often an epoch has each note that is drawn


class MemberRecipe(TomlTable):
    name: str = Field(pattern=FOLDER_NAME)
    base: str
    revision: str | None = None
    layers: int | None = Field(default=None, ge=1)  # keep this many of the base's, from the bottom
    lowercase: bool | None = None
    window: int = PAPER_WINDOW
    overlap: int = PAPER_OVERLAP
    first_window_only: bool = False
    pooling: Pooling = "mean"
    fine_tune: bool = False  # every weight
    differences: bool = False  # with `fine_tune`: leave the embeddings, and save only what was added to the rest
    adapted_layers: int = Field(default=0, ge=0)  # or LoRA on this many top layers; with neither, it stays frozen

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        Windows(self.window, self.overlap)
        if self.name == "work":
            raise ValueError("a member cannot be called 'work', as the folder of states and curves is")
        if self.fine_tune and self.adapted_layers:
            raise ValueError("give `fine_tune` or `adapted_layers`, not both")
        if self.differences and (not self.fine_tune or self.pooling == "cls"):
            raise ValueError('`differences` needs `fine_tune`, and a `pooling` other than "cls"')
        if self.pooling == "cls" and not self.fine_tune:
            raise ValueError('`pooling = "cls"` needs `fine_tune`, since many bases come with no trained pooler')
        return self

    @property
    def windows(self) -> Windows:
        return Windows(self.window, self.overlap, self.first_window_only)


class AdditiveRecipe(TomlTable):
    name: str = Field(pattern=FOLDER_NAME)
    weight: float = Field(default=1.0, gt=0)  # each transformer's is 1
    epochs: int = Field(default=1, ge=1)  # each is drawn and edited anew, and all are fitted at once
    fewest_notes: int = Field(default=5, ge=1)  # that a word or a pair of words must occur in
    word_penalty: float = Field(default=60.0, gt=0)  # on the squared weights; twice this for a pair
    value_penalty: float = Field(default=100.0, gt=0)


class Optimisation(TomlTable):
    epochs: int = Field(default=1, ge=1)
    share: float = Field(default=1.0, gt=0, le=1)  # of an epoch's notes that a transformer is given
    patience: int | None = Field(default=None, ge=1)  # epochs without a gain in validation AUROC; then keep the best
    least_gain: float = Field(default=0.0, ge=0)
    batch_size: int = Field(default=16, ge=1)  # notes per step, over all processes
    divide_batch: bool = False  # by the number of members that train jointly
    like_lengths: bool = True  # batches of notes of like length, or else drawn at random
    encoder_rate: float = Field(default=2e-5, ge=0)
    adapter_rank: int = Field(default=16, ge=1)
    adapter_rate: float = Field(default=3e-4, ge=0)
    head_rate: float = Field(default=3e-4, ge=0)
    attention_rate: float = Field(default=2e-3, ge=0)
    offset_rate: float = Field(default=1e-2, ge=0)
    weight_decay: float = Field(default=0.01, ge=0)
    warmup: float = Field(default=0.08, ge=0, lt=1)  # share of the steps
    warmup_steps: int | None = Field(default=None, ge=0)  # in place of the share
    clip: float = Field(default=5.0, ge=0)  # the gradient's greatest norm; 0 for none
    plain_heads: bool = False  # see training.outcomes.trainee
    head_dropout: float = Field(default=0.0, ge=0, lt=1)
    encoder_dropout: bool = False  # the base's own. On a CPU it adds half to a step's time
    augment_words: int | None = Field(default=None, ge=1)  # augment, and shorten to about this many words
    splice: bool = False  # see training.outcomes.augmentation.splice
    steadying_notes: int = Field(default=0, ge=0, multiple_of=2)  # see training.outcomes.augmentation.steadying
    save_every: int = Field(default=50, ge=1)  # steps
    validate_every: int = Field(default=400, ge=1)  # steps; with `patience`, it is once an epoch


@dataclass(frozen=True)
class Stage:
    """Members that are trained together, under the names of their checkpoints."""

    members: tuple[MemberRecipe, ...]
    tasks: tuple[Task, ...]

    @property
    def name(self) -> str:
        return "+".join(member.name for member in self.members)


class Recipe(TomlTable):
    """What is left out of `trained_on`, `calibrated_on`, `licence`, `tasks` and `sources` is taken from the data."""

    name: str
    description: str
    trained_on: str | None = None
    calibrated_on: str | None = None  # what the first source holds, as in "805 held-out case reports"
    licence: str | None = None  # of the trained weights
    limits: tuple[str, ...] = ()
    download_mb: int | None = None
    start_from: str | None = None  # a run's folder: each transformer carries on from its namesake there
    seed: int = Field(default=0, ge=0, lt=2**31)
    average: Average = "logits"
    chunk_weights: ChunkWeights = "equal"
    shorthand: bool = False
    grades: bool = False  # read values in words, or for the additive member as numbers
    joint: bool = False  # one loss on the members' average, or else each member by itself
    separate_tasks: bool = False  # a copy of each member for each task, or else one encoder with a head for each
    tasks: dict[Task, TaskEntry] = Field(default_factory=dict)
    sources: list[SourceRecipe] = Field(
        default_factory=list
    )  # served with the first one's offset, and calibrated on it
    columns: ColumnNames = ColumnNames()
    members: list[MemberRecipe] = Field(min_length=1)
    additive: AdditiveRecipe | None = None  # one more member, over words and values
    optimisation: Optimisation = Optimisation()

    @model_validator(mode="before")
    @classmethod
    def _spread(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """`[each_member]` holds what a member does not say itself."""
        settings = dict(settings)
        shared, members = settings.pop("each_member", {}), settings.get("members")
        if not isinstance(shared, dict):
            raise ValueError("each_member must be a table")
        if isinstance(members, list):
            settings["members"] = [shared | member if isinstance(member, dict) else member for member in members]
        return settings

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        members = [entry.name for entry in self.members] + ([self.additive.name] if self.additive else [])
        for kind, names in (("members", members), ("sources", [source.name for source in self.sources])):
            for name, count in Counter(name.casefold() for name in names).items():
                if count > 1:
                    raise ValueError(f"two {kind} are called {name!r}")
        if self.distils and (self.average != "logits" or self.optimisation.plain_heads):
            raise ValueError('`estimates` need `average = "logits"`, and no `plain_heads`')
        if self.start_from and not (self.distils and all(member.fine_tune for member in self.members)):
            raise ValueError("`start_from` needs `estimates`, and `fine_tune` for every member")
        if any(member.pooling == "attention" for member in self.members) and self.chunk_weights != "attention":
            raise ValueError('`pooling = "attention"` needs `chunk_weights = "attention"`')
        if any(entry.calibration for entry in self.tasks.values()):
            raise ValueError("a task's calibration is fitted by training, not given")
        taught = any(source.estimates or source.hindsight for source in self.sources)
        if self.own_tasks and (taught or self.additive or self.optimisation.splice):
            raise ValueError(
                f"`estimates`, `hindsight`, `additive` and `splice` know only death and stay, not {self.own_tasks[0]!r}"
            )
        return self

    @property
    def own_tasks(self) -> list[Task]:
        return [task for task in self.tasks if task not in BUILT_IN]

    def definition(self, task: Task) -> TaskDefinition:
        """Of a recipe that its data has completed."""
        return define_task(task, self.tasks.get(task, TaskEntry()).labels)

    @property
    def distils(self) -> bool:
        return any(source.estimates for source in self.sources)

    @property
    def rewriter(self) -> Rewriter:
        return Rewriter(read_shorthand() if self.shorthand else None, read_grades() if self.grades else None)

    @property
    def stages(self) -> list[Stage]:
        groups = [self.members] if self.joint else [[member] for member in self.members]
        if not self.separate_tasks:
            return [Stage(tuple(group), tuple(self.tasks)) for group in groups]
        suffixes = {task: f"-task-{number}" for number, task in enumerate(self.own_tasks, 1)} | _SUFFIXES
        return [
            Stage(tuple(member.model_copy(update={"name": member.name + suffixes[task]}) for member in group), (task,))
            for task in self.tasks
            for group in groups
        ]

    def batch_size(self, stage: Stage) -> int:
        settings = self.optimisation
        return max(settings.batch_size // len(stage.members), 1) if settings.divide_batch else settings.batch_size
