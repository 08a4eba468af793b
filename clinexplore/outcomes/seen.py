"""`seen.json`: hashes of the notes that a run was trained or calibrated on.

They tell who was in the cohort, so they stay in the run's folder, and no download, recalibration or Space has them.
"""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from clinexplore.errors import InputError
from clinexplore.files import write_whole
from clinexplore.loading.stored import read_stored
from clinexplore.outcomes.ensemble_file import EnsembleFile

SEEN_FILE = "seen.json"


class Seen(BaseModel):
    format: Literal[1] = 1
    notes: list[str]


def note_hash(text: str) -> str:
    """Letter case and spacing do not count, since an export may change them."""
    return sha256(" ".join(text.casefold().split()).encode(errors="surrogatepass")).hexdigest()[:16]


def write_seen(run: Path, hashes: Iterable[str]) -> None:
    """Sorted, so that a hash's place says nothing of its row."""
    write_whole(run / SEEN_FILE, Seen(notes=sorted(set(hashes))).model_dump_json(indent=0) + "\n")


def read_seen(file: EnsembleFile) -> frozenset[str] | None:
    """None unless the ensemble is a run that kept them."""
    if not (file.run and (path := file.run / SEEN_FILE).is_file()):
        return None
    try:
        return frozenset(read_stored(path, Seen, "list of seen notes", (1,)).notes)
    except (ValueError, AttributeError, OSError):
        raise InputError(f"The {SEEN_FILE} of {file.name} is damaged, or needs a newer clinexplore.") from None
