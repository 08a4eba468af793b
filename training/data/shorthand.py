"""The table of clinical shorthand that members spell out, and that pretraining writes notes in."""

import tomllib
from pathlib import Path

from clinexplore.outcomes.shorthand import Shorthand


def read_shorthand() -> Shorthand:
    return Shorthand(**tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))
