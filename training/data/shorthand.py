"""The tables through which members read a note: clinical shorthand, which pretraining also writes notes in, and the
limits of values."""

import tomllib
from pathlib import Path

from clinexplore.outcomes.inputs.grades import Grades
from clinexplore.outcomes.inputs.shorthand import Shorthand


def read_shorthand() -> Shorthand:
    return Shorthand(**tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))


def read_grades() -> Grades:
    return Grades(**tomllib.loads(Path(__file__).with_name("grades.toml").read_text(encoding="utf-8")))
