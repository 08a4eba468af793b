"""Where a model comes from: a folder, or a repository on the Hugging Face hub."""

import re
from collections.abc import Sequence
from pathlib import Path

from clinexplore.errors import ModelError

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.toml)", re.ASCII)


def locate(name: str, relative_to: Path, shipped: Sequence[str] = ()) -> str:
    """An absolute folder or a hub name (owner/model). Asks no server, so a typing slip is caught at once."""
    folder = relative_to / Path(name).expanduser()
    if name and folder.is_dir():
        return str(folder.resolve())
    if _HUB_NAME.fullmatch(name):
        return name
    choices = f"a shipped name ({', '.join(shipped)}), " if shipped else ""
    raise ModelError(f"{name!r} is not {choices}an existing path or a hub name of the form owner/model.")
