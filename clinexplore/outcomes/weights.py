"""Which files hold a model's weights, and a digest that changes whenever they do."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

from clinexplore.errors import ModelError
from clinexplore.outcomes.description import DESCRIPTION_FILE, read_description

WEIGHTS = [f"{name}.safetensors" for name in ("heads", "projection", "adapter_model", "differences", "model*")]
_OLD_WEIGHTS = ["pytorch_model*.bin"]
_DENSE_WEIGHTS = "*_Dense/model.safetensors"  # where sentence-transformers keeps a projection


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
        digests = list(map(file_digest, files))
    except (OSError, ValueError):
        raise ModelError(f"The files of {folder.name} cannot be read, or need a newer clinexplore.") from None
    return hashlib.sha256(b"".join(digests)).hexdigest()[:12]


def file_digests(folder: Path) -> dict[str, str]:
    """A new checkpoint or encoder records these as `sha256`."""
    files = [*weight_files(folder), *sorted(folder.glob(_DENSE_WEIGHTS))]
    return {path.relative_to(folder).as_posix(): file_digest(path).hex() for path in files}


def check_weights(folder: Path, sha256: dict[str, str], recorded_in: str = DESCRIPTION_FILE) -> None:
    """Damaged weights usually load, and give numbers that look like any others."""
    found = file_digests(folder) if sha256 else {}
    if name := next((name for name, digest in sha256.items() if found.get(name) != digest), None):
        raise ModelError(
            f"its {name} is missing, damaged or changed since it was saved. Copy it again or, "
            f"if you changed it on purpose, remove `sha256` from its {recorded_in}."
        )


def file_digest(path: Path) -> bytes:
    """SHA-256. A file is read once, however often it is asked about, unless it changes."""
    return _file_digest(path.resolve(), path.stat().st_ctime_ns, path.stat().st_mtime_ns)


@lru_cache(maxsize=256)
def _file_digest(path: Path, *_changed: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
