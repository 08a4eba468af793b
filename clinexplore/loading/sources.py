"""Where a model comes from: a folder, or a repository on the Hugging Face hub."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from clinexplore.errors import ModelError, quoted

_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}(?<!\.toml)", re.ASCII)


def locate(name: str, relative_to: Path, shipped: Sequence[str] = ()) -> str:
    """An absolute folder or a hub name (owner/model). Asks no server, so a typing slip is caught at once."""
    folder = relative_to / os.path.expanduser(name)
    if name and os.path.isdir(folder):  # unlike pathlib's, these raise on no name, however odd
        return str(folder.resolve())
    if _HUB_NAME.fullmatch(name):
        return name
    choices = f"a shipped name ({', '.join(shipped)}), " if shipped else ""
    raise ModelError(f"Cannot find {quoted(name)}: it is not {choices}an existing path or a hub name (owner/model).")
