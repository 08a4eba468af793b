"""The TOML file that describes an ensemble, checked before any model loads."""

import os
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, StrictInt, ValidationError, model_validator

from clinexplore.assets import asset
from clinexplore.errors import InputError, invalid_fields, quoted
from clinexplore.files import decode_text, read_bytes
from clinexplore.loading.sources import locate
from clinexplore.outcomes.description import DESCRIPTION_FILE, OutcomeResult
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.tasks import Task, TaskDefinition, define_task
from clinexplore.outcomes.weights import weights_digest

ENSEMBLE_FILE = "ensemble.toml"
SHIPPED = ("open", "clinical", "open-1")

Average = Literal["logits", "probabilities"]
ChunkWeights = Literal["equal", "new_tokens", "attention"]
_PREFIX = "shipped:"
_MOST_BYTES = 20_000_000  # a file may hold heads


class TomlTable(BaseModel):
    """A table of a file that people edit, where a misspelt key is an error and not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Head(TomlTable):
    """logits = weight @ the member's vector + bias"""

    weight: list[list[float]]
    bias: list[float]


class MemberEntry(TomlTable):
    model: str = Field(min_length=1)
    name: str | None = None
    revision: str | None = None
    weight: float = Field(default=1.0, gt=0, le=1e9)
    tasks: list[Task] | None = Field(default=None, min_length=1)
    window: StrictInt | None = Field(default=None, ge=1)
    overlap: StrictInt | None = Field(default=None, ge=0)
    lowercase: bool | None = None
    died: StrictInt | str | None = None
    stay: list[StrictInt | str] | None = Field(default=None, min_length=4, max_length=4)
    labels: list[StrictInt | str] | None = None  # a classifier's own, in the order of its task's
    trained_on: str | None = None
    heads_fit: str | None = None  # the `weights_digest` of the model that `heads` were trained on
    heads: dict[Task, Head] | None = None  # in place of the model's own

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.window is not None and self.overlap is not None:
            Windows(self.window, self.overlap)
        if len(given := self.label_keys) > 1:
            raise ValueError(f"a classifier has one task: give `{given[0]}` or `{given[1]}`, not both")
        if self.labels is not None and len(self.tasks or ()) != 1:
            raise ValueError("`labels` needs `tasks` to name the classifier's one task")
        if self.heads is not None and (given or not self.heads or not set(self.tasks or ()) <= self.heads.keys()):
            raise ValueError("`heads` needs a head for each of `tasks`, and rules out `labels`, `died` and `stay`")
        return self

    @property
    def label_keys(self) -> list[str]:
        return [key for key in ("died", "stay", "labels") if getattr(self, key) is not None]

    @property
    def title(self) -> str:
        return self.name or Path(self.model).name or self.model


class Calibration(TomlTable):
    """probabilities = softmax(scale * log(raw probabilities) + offsets)"""

    population: str
    base_rates: list[Annotated[float, Field(ge=0, le=1)]]
    scale: float = Field(gt=0)
    offsets: list[float]
    fitted_with: str | None = None  # the averaging, weights and windows that it holds for; see `Ensemble.setup`
    digests: dict[str, str] | None = None  # of each member's trained weights at the fit; see `Ensemble.digests`
    sections: Literal["admission", "benchmark", "all"] | None = None  # that were read at the fit

    @property
    def sections_remark(self) -> str:
        return f"The calibration was fitted with the sections {self.sections!r}, and other sections were read here."


class TaskEntry(TomlTable):
    labels: list[str] | None = None  # death and stay need none
    population: str | None = None
    caveat: str | None = None
    calibration: Calibration | None = None


class EnsembleFile(TomlTable):
    format: Literal[1, 2] = 1  # 2 added `heads`, and results within the file
    name: str | None = None
    description: str | None = None
    limits: tuple[str, ...] = ()
    download_mb: int | None = Field(default=None, ge=0)
    results: str | list[OutcomeResult] | None = None  # for the card: measured results, or a file of them
    average: Average = "logits"
    chunk_weights: ChunkWeights = "equal"
    members: list[MemberEntry] = Field(min_length=1)
    tasks: dict[Task, TaskEntry] = {}
    _run: Path | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        title, count = Counter(member.title for member in self.members).most_common(1)[0]
        if count > 1:
            raise ValueError(f"two members are called {title!r}: give each its own `name`")
        try:
            definitions = self.definitions
        except InputError as error:
            raise ValueError(str(error)) from None
        for task, entry in self.tasks.items():
            calibration, classes = entry.calibration, len(definitions[task].labels)
            if calibration and not len(calibration.offsets) == len(calibration.base_rates) == classes:
                raise ValueError(f"the calibration of {task} needs {classes} `offsets` and {classes} `base_rates`")
            if calibration and abs(sum(calibration.base_rates) - 1) > 0.02:
                raise ValueError(f"the `base_rates` of {task} must add up to 1")
        if (self.format == 2) != any(member.heads for member in self.members):
            raise ValueError("`format` must be 2 if a member has `heads`, and otherwise 1")
        for task, head in (pair for member in self.members for pair in (member.heads or {}).items()):
            if not len(head.weight) == len(head.bias) == len(definitions[task].labels):
                raise ValueError(f"a head of {task} needs a `bias` and a row of `weight` for each label")
        return self

    @property
    def run(self) -> Path | None:
        """The folder whose own ensemble file this is."""
        return self._run

    @property
    def definitions(self) -> dict[Task, TaskDefinition]:
        """Of the tasks that the file names. A checkpoint may bring more."""
        named = [*self.tasks, *(task for member in self.members for task in member.heads or member.tasks or ())]
        return {task: define_task(task, self.tasks.get(task, TaskEntry()).labels) for task in named}

    def sections_remarks(self, sections: str) -> list[str]:
        """For a table that is read with these sections."""
        fits = (entry.calibration for entry in self.tasks.values())
        return sorted({fit.sections_remark for fit in fits if fit and fit.sections not in (None, sections)})


def find_ensemble(name_or_path: str | Path) -> EnsembleFile:
    """The ensemble behind a shipped name, a file, a run, a checkpoint or a hub name, with its folders made absolute."""
    if name_or_path in SHIPPED:
        return _read(asset("ensembles", str(name_or_path), ENSEMBLE_FILE))
    path = Path(os.path.expanduser(str(name_or_path)))
    if os.path.isfile(path):
        return _read(path)
    if name_or_path and os.path.isfile(path / ENSEMBLE_FILE):
        return _read(path / ENSEMBLE_FILE)
    model = locate(str(name_or_path), Path.cwd(), shipped=SHIPPED)
    member = MemberEntry(model=model)
    return EnsembleFile(name=member.title if path.is_dir() else model, members=[member])


def distinct_names(files: Iterable[EnsembleFile]) -> list[EnsembleFile]:
    """Two runs of one recipe have the same name."""
    named: dict[str, EnsembleFile] = {}
    for file in files:
        name = free_name(file.name or "ensemble", named)
        named[name] = file.model_copy(update={"name": name})
    return list(named.values())


def free_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(own for own in (name, *numbered) if own not in taken)


def _read(path: Path) -> EnsembleFile:
    try:
        ensemble = EnsembleFile.model_validate(tomllib.loads(decode_text(read_bytes(path, _MOST_BYTES))))
        members = [
            member.model_copy(update={"model": _model_of(member, path.parent), "name": member.title})
            for member in ensemble.members
        ]
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The ensemble file {path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"The ensemble file {path} is not valid: {invalid_fields(error)}") from None
    except InputError as error:
        raise InputError(f"The ensemble file {path} cannot be used: {error}") from None
    name = ensemble.name or (path.resolve().parent.name if path.name == ENSEMBLE_FILE else path.stem)
    results = ensemble.results
    if results and isinstance(results, str):
        results = str(path.parent.resolve() / results)
    ensemble._run = path.parent.resolve() if path.name == ENSEMBLE_FILE else None
    shipped = shipped_members()
    retrained = {
        member.title
        for member in ensemble.members
        if member.model in shipped and member.revision not in (None, revision_of(shipped[member.model]))
    }
    located = ensemble.model_copy(update={"members": members, "name": name, "results": results})
    return without_stale_calibrations(located, lambda member, fit: member.title in retrained or _changed(member, fit))


def _changed(member: MemberEntry, calibration: Calibration) -> bool:
    """A member on the hub is checked when it loads."""
    recorded, folder = (calibration.digests or {}).get(member.title), Path(member.model)
    return recorded is not None and folder.is_absolute() and recorded != weights_digest(folder)


def _model_of(member: MemberEntry, relative_to: Path) -> str:
    """A shipped encoder that has been retrained is kept under another name, and its heads follow it there."""
    model, encoders = _folder_or_hub_name(member.model, relative_to), asset("encoders").resolve()
    if member.heads_fit and Path(model).parent == encoders:
        return next((str(own) for own in encoders.iterdir() if weights_digest(own) == member.heads_fit), model)
    return model


def _folder_or_hub_name(model: str, relative_to: Path) -> str:
    if not model.startswith(_PREFIX) or os.path.isdir(relative_to / model):
        return locate(model, relative_to)
    shipped = shipped_members()
    if model not in shipped:
        raise InputError(f"{quoted(model)} is none of {', '.join(shipped)}.")
    return shipped[model]


def without_stale_calibrations(
    file: EnsembleFile, retrained: Callable[[MemberEntry, Calibration], bool]
) -> EnsembleFile:
    """A calibration belongs to the weights that it was fitted with. A caveat says where one was dropped."""
    tasks = dict(file.tasks)
    for task, entry in file.tasks.items():
        members = (member for member in file.members if not member.tasks or task in member.tasks)
        if entry.calibration and (stale := next((m for m in members if retrained(m, entry.calibration)), None)):
            dropped = f"The calibration was dropped, because {stale.title} has been retrained since the fit."
            caveat = " ".join(filter(None, (entry.caveat, dropped)))
            tasks[task] = entry.model_copy(update={"calibration": None, "caveat": caveat})
    return file.model_copy(update={"tasks": tasks})


def shipped_members() -> dict[str, str]:
    """Each shipped checkpoint's folder, under a name that holds wherever it is installed: shipped:open/minilm."""
    folders = sorted(path.parent for path in asset("ensembles").glob(f"*/*/{DESCRIPTION_FILE}"))
    return {f"{_PREFIX}{folder.parent.name}/{folder.name}": str(folder.resolve()) for folder in folders}


def revision_of(folder: str) -> str:
    """Any retraining changes the heads."""
    return sha256(Path(folder, "heads.safetensors").read_bytes()).hexdigest()[:12]
