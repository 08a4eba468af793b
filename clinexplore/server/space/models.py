"""Which model files may go to a Space. They are picked by name: a run also holds predictions and training state."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import tomli_w

from clinexplore.assets import asset
from clinexplore.loading.sources import locate
from clinexplore.outcomes.card import CHECKS_FILE, Checks, read_card
from clinexplore.outcomes.description import DESCRIPTION_FILE, read_description
from clinexplore.outcomes.ensemble_file import ENSEMBLE_FILE, EnsembleFile
from clinexplore.outcomes.weights import WEIGHTS, weight_files
from clinexplore.similarity import description as encoder
from clinexplore.whatif.audit.checks import SHIPPED_CHECKS
from clinexplore.whatif.audit.stored import AUDIT_FILE

HOSTS_OWN = "ensemble"  # the folder, on the Space
_SETTINGS = (
    "checkpoint.json encoder.json adapter_config.json shorthand.json grades.json terms.txt config.json *.index.json "
    "tokenizer.json tokenizer_config.json special_tokens_map.json added_tokens.json vocab.txt vocab.json merges.txt "
    "*.model"
).split()
_NAMES_OF_THE_BASE = {DESCRIPTION_FILE: "base", "adapter_config.json": "base_model_name_or_path"}
_SHIPPED_BESIDES = (
    "README.md",
    ENSEMBLE_FILE,
    "results.json",
    CHECKS_FILE,
    AUDIT_FILE,
    SHIPPED_CHECKS.name,
    "*.synthetic.*",
)
_MIMIC = re.compile(r"(?<![a-z])mimic(?:iii|iv|cxr)?(?![a-z])|credentialed", re.I)
_ON_MIMIC = "was trained on MIMIC, and PhysioNet's terms restrict sharing such weights"
_UNSTATED = "does not say what it was trained on, or under what terms, and weights can give away their training notes"
_ON_A_COHORT = "has heads that were trained on a cohort, and weights can give away their training notes"

Files = dict[str, Path | str]  # by their path on the Space: a file to copy, or the text to write


class Models(NamedTuple):
    files: Files
    held_back: list[str]  # the reasons


def shipped_assets() -> Models:
    """They are checked too, since a clone's may have been trained again."""
    root, models = asset(), Models({}, [])
    for folder in (path for path in sorted(root.rglob("*")) if path.is_dir()):
        place = f"assets/{folder.relative_to(root).as_posix()}"
        if any(_matching(folder, WEIGHTS)):
            _add(models, folder, place, place)
        models.files.update({f"{place}/{path.name}": path for path in _matching(folder, _SHIPPED_BESIDES)})
    return models


def hosts_ensemble(file: EnsembleFile) -> Models:
    """Its local members and their local bases, with every path rewritten. Hub members stay on the hub."""
    models, card = Models({}, []), read_card(file)
    remarks = file.model_dump_json(include={"name", "description", "limits", "tasks"})
    settings = file.model_dump(
        mode="json", exclude_none=True, exclude={"results"} if isinstance(file.results, str) else None
    )
    for number, (member, written) in enumerate(zip(card.members, settings["members"], strict=True), 1):
        entry, checkpoint, folder = member.entry, member.description, Path(member.entry.model)
        written["name"] = entry.title
        if entry.heads:
            models.held_back.append(f"{entry.title} {_ON_A_COHORT}")
        if not folder.is_dir():
            if reason := mimic_restriction(entry.trained_on or "", remarks):  # not copied, but visitors can query it
                models.held_back.append(f"{entry.title} {reason}")
            continue
        written["model"] = place = f"member-{number}"
        _add(models, folder, f"{HOSTS_OWN}/{place}", entry.title, entry.trained_on, remarks)
        if (
            checkpoint
            and checkpoint.needed_base
            and Path(base := locate(checkpoint.needed_base.model, folder)).is_dir()
        ):
            _add(models, Path(base), f"{HOSTS_OWN}/{place}/base", f"The base of {entry.title}")
            for name, key in _NAMES_OF_THE_BASE.items():
                if (folder / name).is_file():
                    moved = json.loads((folder / name).read_bytes()) | {key: "base"}
                    models.files[f"{HOSTS_OWN}/{place}/{name}"] = json.dumps(moved, indent=1)
    if card.results and isinstance(file.results, str):
        settings["results"] = "results.json"
        models.files[f"{HOSTS_OWN}/results.json"] = Path(file.results)
        if card.checks != Checks():
            models.files[f"{HOSTS_OWN}/{CHECKS_FILE}"] = card.checks.model_dump_json(indent=1)
    models.files[f"{HOSTS_OWN}/{ENSEMBLE_FILE}"] = tomli_w.dumps(settings)
    return models


def _add(models: Models, folder: Path, place: str, name: str, trained_on: str | None = None, remarks: str = "") -> None:
    weights = weight_files(folder)
    models.files.update({f"{place}/{path.name}": path for path in (*weights, *_matching(folder, _SETTINGS))})
    if reason := restriction(folder, trained_on, remarks):
        models.held_back.append(f"{name} {reason}")


def _matching(folder: Path, patterns: tuple[str, ...] | list[str]) -> Iterator[Path]:
    return (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())


def mimic_restriction(*said: str) -> str | None:
    return _ON_MIMIC if _MIMIC.search(" ".join(said)) else None


def restriction(folder: Path, trained_on: str | None = None, remarks: str = "") -> str | None:
    """Why the folder's weights are held back, if they are. The other two are what an ensemble file says of them."""
    said, is_stated = [trained_on or "", remarks], bool(trained_on)
    if (folder / DESCRIPTION_FILE).is_file():
        checkpoint = read_description(folder)
        said.append(checkpoint.model_dump_json(include={"trained_on", "licence", "data"}))
        is_stated = bool(checkpoint.data) and all(source.licence != "not stated" for source in checkpoint.data)
    elif (folder / encoder.DESCRIPTION_FILE).is_file():
        sources = encoder.EncoderDescription.read(folder).data
        if any(source.restricted for source in sources):
            return _ON_MIMIC
        said += [source.title for source in sources]
        is_stated = bool(sources) and all(source.licence != "not stated" for source in sources)
    return mimic_restriction(*said) or (None if is_stated else _UNSTATED)
