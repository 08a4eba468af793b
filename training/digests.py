"""Tell whether files have changed, by their content."""

from collections.abc import Iterable
from hashlib import blake2b, file_digest
from pathlib import Path


def digest_of(paths: Iterable[Path]) -> str:
    whole = blake2b(digest_size=8)
    for path in paths:
        with path.open("rb") as file:
            whole.update(file_digest(file, "sha256").digest())
    return whole.hexdigest()
