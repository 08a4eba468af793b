"""What can be said about an ensemble from its files alone, without loading or downloading a model."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from clinexplore.errors import InputError, first_line
from clinexplore.outcomes.description import (
    DESCRIPTION_FILE,
    RESULTS,
    AdditiveDescription,
    Description,
    OutcomeResult,
    read_description,
)
from clinexplore.outcomes.ensemble_file import EnsembleFile, MemberEntry
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.stats.intervals import Interval

CHECKS_FILE = "checks.json"
LEAST_RISE, MOST_DRIFT = 0.2, 0.4  # in the log-odds of death

Expected = Literal["rise", "hold"]


class RankAgreement(BaseModel):
    source: str
    split: str
    notes: int
    spearman: Interval  # with a language model's estimates of the risk of death


class Behaviour(BaseModel):
    expected: Expected
    split: str
    edits: int
    failed: list[str]  # their names


class Checks(BaseModel):
    """`checks.json`, beside an ensemble's results: how it does on text that has no outcomes."""

    format: Literal[1] = 1
    agreements: list[RankAgreement] = []
    behaviours: list[Behaviour] = []


@dataclass(frozen=True)
class MemberCard:
    entry: MemberEntry
    description: Description | AdditiveDescription | None  # only this project's checkpoints have one


@dataclass(frozen=True)
class Card:
    file: EnsembleFile
    members: list[MemberCard]
    results: list[OutcomeResult]
    checks: Checks


def read_card(file: EnsembleFile) -> Card:
    try:
        members = [MemberCard(entry, _description(Path(entry.model))) for entry in file.members]
        if isinstance(file.results, list):
            return Card(file, members, file.results, Checks())
        if not (file.results and (results := Path(file.results)).is_file()):
            return Card(file, members, [], Checks())
        return Card(file, members, RESULTS.validate_json(results.read_bytes()), read_checks(results.parent))
    except ValueError as error:
        raise InputError(f"A file of the ensemble {file.name} is damaged: {first_line(error)}") from None


def known_tasks(file: EnsembleFile) -> list[TaskDefinition]:
    """Those that the file names, and those that its checkpoints on this computer bring."""
    tasks = file.definitions
    for entry in file.members:
        with suppress(ValueError):  # loading the member will say what is wrong with it
            if not entry.tasks and (description := _description(Path(entry.model))):
                tasks = description.definitions | tasks
    return list(tasks.values())


def read_checks(folder: Path) -> Checks:
    return (
        Checks.model_validate_json((folder / CHECKS_FILE).read_bytes())
        if (folder / CHECKS_FILE).is_file()
        else Checks()
    )


def _description(folder: Path) -> Description | AdditiveDescription | None:
    return read_description(folder) if (folder / DESCRIPTION_FILE).is_file() else None
