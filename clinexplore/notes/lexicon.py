"""Read this package's TOML files, and compile their patterns with the terms of `lexicon.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

# De-identification marks: MIMIC-III's [**Hospital 12**] and MIMIC-IV's ___.
PLACEHOLDER = r"\[\*\*[^\[\]]{0,120}?\*\*\]|_{3,}"
# Ruled lines, and the lone full stop that some record systems write for an empty line.
SEPARATOR = r"[-=*~#—─]{3,}|(?m:^[ \t]*\.[ \t]*\r?$)"


@cache
def table(name: str) -> dict[str, Any]:
    """`name` is a path from this folder, without ".toml"."""
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))


def either(patterns: list[str]) -> str:
    """One expression that matches any of the patterns, with each {term} spelt out."""

    def term(name: re.Match[str]) -> str:
        return rf"(?:\b(?:{either(table('lexicon')['terms'][name[1]])})(?!\w))"

    return re.sub(r"\{([a-z_]+)\}", term, "|".join(patterns)) or "(?!)"


def whole_words(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{either(patterns)})(?:(?<!\w)|(?!\w))", re.I)


def just_before(patterns: list[str]) -> re.Pattern[str]:
    """To search the text before a word with."""
    return re.compile(rf"(?<!\w)(?:{either(patterns)})\Z", re.I)


def just_after(patterns: list[str]) -> re.Pattern[str]:
    """To match the text after a word with."""
    return re.compile(either(patterns), re.I)


def negation(name: str) -> str:
    """A pattern of the lexicon's [negation], for text that has its own white space."""
    return f"(?:{either(table('lexicon')['negation'][name])})".replace(" ", r"\s+")


def age_form(name: str) -> str:
    """A pattern of [forms] in `patient/ages.toml`."""
    return either(table("patient/ages")["forms"][name])
