"""How much input is taken. Past a limit it is refused, never cut."""

import os
from dataclasses import dataclass, fields

from clinexplore.errors import InputError


@dataclass(frozen=True)
class Limits:
    """A host sets each through the environment, as in CLINEXPLORE_MAX_CHARACTERS=50000."""

    characters: int = 200_000  # of a note
    sentences: int = 1_000  # of a heatmap
    upload_mb: int = 100
    unpacked_mb: int = 500  # of an uploaded table, once it is unzipped or decoded
    rows: int = 50_000  # of a table on the page; the commands stream, and take any number


_ON_A_SPACE = Limits(characters=30_000, sentences=300, upload_mb=5, unpacked_mb=25, rows=500)


def on_space() -> bool:
    return "SPACE_ID" in os.environ


def limits() -> Limits:
    chosen = {}
    for field in fields(Limits):
        name = f"CLINEXPLORE_MAX_{field.name.upper()}"
        typed = os.environ.get(name, "").strip()
        if typed and not (typed.isdecimal() and int(typed) > 0):
            raise InputError(f"{name} must be a whole number above 0.")
        chosen[field.name] = int(typed) if typed else getattr(_ON_A_SPACE if on_space() else Limits(), field.name)
    return Limits(**chosen)
