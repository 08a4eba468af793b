"""Which files hold a model's weights, and a digest that changes whenever they do."""

import os
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path

from clinexplore.errors import ModelError
from clinexplore.outcomes.description import DESCRIPTION_FILE, read_description

WEIGHTS = [f"{name}.safetensors" for name in ("heads", "projection", "adapter_model", "differences", "model*")]
_OLD_WEIGHTS = ["pytorch_model*.bin"]


def weight_files(folder: Path) -> list[Path]:
    def matching(patterns: list[str]) -> list[Path]:
        return sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())

    return matching(WEIGHTS) or matching(_OLD_WEIGHTS)


def weights_digest(folder: Path) -> str:
    """Of a member, and of its base if that is a folder. A base on the hub is pinned by its commit instead."""
    files = weight_files(folder)
    try:
        if (folder / DESCRIPTION_FILE).is_file() and (base := read_description(folder).needed_base):
            files += weight_files(folder / os.path.expanduser(base.model))
        digests = [_file_digest(path, path.stat().st_ctime_ns, path.stat().st_mtime_ns) for path in files]
    except (OSError, ValueError):
        raise ModelError(f"The files of {folder.name} cannot be read, or need a newer clinexplore.") from None
    return sha256(b"".join(digests)).hexdigest()[:12]


@lru_cache(maxsize=256)
def _file_digest(path: Path, *_changed: int) -> bytes:
    with path.open("rb") as file:
        return file_digest(file, "sha256").digest()
