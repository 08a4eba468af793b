"""Whether weights may leave this computer without the host saying so, by what their files tell of their training."""

import re
from pathlib import Path

from clinexplore.outcomes.description import DESCRIPTION_FILE, read_description
from clinexplore.similarity import description as encoder

_MIMIC = re.compile(r"(?<![a-z])mimic(?:iii|iv|cxr)?(?![a-z])|credentialed", re.I)
_ON_MIMIC = "was trained on MIMIC, and PhysioNet's terms restrict sharing such weights"
_UNSTATED = "does not say what it was trained on, or under what terms, and weights can give away their training notes"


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
