"""What can be said about an ensemble from its files alone, without loading or downloading a model."""

from dataclasses import dataclass
from pathlib import Path

from clinexplore.errors import InputError, first_line
from clinexplore.outcomes.description import DESCRIPTION_FILE, RESULTS, Description, Result
from clinexplore.outcomes.ensemble_file import EnsembleFile, MemberEntry


@dataclass(frozen=True)
class MemberCard:
    entry: MemberEntry
    description: Description | None  # only this project's checkpoints have one


@dataclass(frozen=True)
class Card:
    file: EnsembleFile
    members: list[MemberCard]
    results: list[Result]


def read_card(file: EnsembleFile) -> Card:
    try:
        members = [MemberCard(entry, _description(Path(entry.model))) for entry in file.members]
        scored = file.results and Path(file.results).is_file()
        return Card(file, members, RESULTS.validate_json(Path(file.results or "").read_bytes()) if scored else [])
    except ValueError as error:
        raise InputError(f"A file of the ensemble {file.name} is damaged: {first_line(error)}") from None


def _description(folder: Path) -> Description | None:
    return Description.read(folder) if (folder / DESCRIPTION_FILE).is_file() else None
