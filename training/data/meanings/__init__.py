"""Model-written triplets: a sentence, the same fact in other words, and a look-alike. See SOURCE.md."""

import tomllib
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from clinexplore.errors import InputError, quoted
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.inputs.shorthand import Shorthand
from training.data.shorthand import read_grades, read_shorthand
from training.data.tables import numbered_rows

FOLDER = Path(__file__).parent
TRIPLETS = FOLDER / "triplets.synthetic.tsv"
FRESH = FOLDER / "fresh.synthetic.tsv"
_HELD_OUT = 0.08  # the share of the facts that validate, and that test
_REQUIRED = ("fact", "sentence", "same", "lookalike")


class Meaning(NamedTuple):
    fact: str
    sentence: str
    same: str
    lookalike: str = ""
    differs: str = ""  # how the look-alike does

    @property
    def split(self) -> str:
        place = int.from_bytes(blake2b(self.fact.encode(), digest_size=8).digest()) / 2**64
        return "test" if place < _HELD_OUT else "val" if place < 2 * _HELD_OUT else "train"


def read_meanings(path: Path) -> list[Meaning]:
    meanings = []
    for number, row in numbered_rows(path, {field: (field,) for field in Meaning._fields}, _REQUIRED):
        cells = {field: " ".join(cell.split()) for field, cell in row.items()}
        if empty := [field for field in _REQUIRED if not cells[field]]:
            raise InputError(f"Row {number:,} of {quoted(path)} has nothing under {empty[0]}.")
        meanings.append(Meaning(**cells | {"fact": cells["fact"].casefold()}))
    return meanings


def encoder_rewriter() -> Rewriter:
    """The outcome members' tables, with more shorthand: orders, tests and drugs bear on meaning, if not on risk."""
    more, shared = Shorthand(**tomllib.loads((FOLDER / "shorthand.toml").read_text(encoding="utf-8"))), read_shorthand()
    both = Shorthand(any_case=more.any_case | shared.any_case, as_typed=more.as_typed | shared.as_typed)
    return Rewriter(both, read_grades())
