"""Compile the rules of `warnings.toml`, and those of `patient.toml`, which are written the same way."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Rule:
    code: str
    message: str
    not_in: list[str]
    pattern: re.Pattern[str]
    unless_before: re.Pattern[str]
    unless_after: re.Pattern[str]
    unless_sentence: re.Pattern[str]
    unless_lately: re.Pattern[str]
    unless_later: re.Pattern[str]


@cache
def table(name: str = "warnings") -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def whole_words(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{_either(patterns)})(?:(?<!\w)|(?!\w))", re.I)


def just_before(patterns: list[str]) -> re.Pattern[str]:
    """To search the text before a word with."""
    return re.compile(rf"(?<!\w)(?:{_either(patterns)})\Z", re.I)


def just_after(patterns: list[str]) -> re.Pattern[str]:
    """To match the text after a word with."""
    return re.compile(_either(patterns), re.I)


def _either(patterns: list[str]) -> str:
    def term(name: re.Match[str]) -> str:
        terms = table()["terms"] if name[1] in table()["terms"] else table("patient")["terms"]
        return rf"(?:\b(?:{_either(terms[name[1]])})(?!\w))"

    return re.sub(r"\{([a-z]+)\}", term, "|".join(patterns)) or "(?!)"


def compile_rule(fields: dict[str, Any]) -> Rule:
    return Rule(
        code=fields.get("code", "out_of_scope"),
        message=fields.get("message", ""),
        not_in=fields.get("not_in", []),
        pattern=whole_words(fields["pattern"]),
        unless_before=just_before(fields.get("unless_before", [])),
        unless_after=just_after(fields.get("unless_after", [])),
        unless_sentence=whole_words(fields.get("unless_sentence", [])),
        unless_lately=whole_words(fields.get("unless_lately", [])),
        unless_later=whole_words(fields.get("unless_later", [])),
    )


@cache
def phrase_rules() -> list[Rule]:
    return [compile_rule(fields) for fields in table()["rules"]]


@cache
def age_rule() -> Rule:
    return compile_rule(table()["age"] | {"not_in": ["family_history", "social_history"]})
