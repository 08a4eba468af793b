"""Spell out clinical shorthand for members that were trained on plain prose.

A small general-purpose encoder has never learnt that "HFrEF" is heart failure, and takes a placeholder's
brackets for content. Such a member carries its own table, and reads the note through it.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from clinexplore.notes.lexicon import PLACEHOLDER, SEPARATOR, age_form
from clinexplore.notes.spans import Span

_SEXES = {"m": " man", "f": " woman", "": ""}


class Shorthand(BaseModel):
    model_config = ConfigDict(extra="forbid")

    any_case: dict[str, str] = {}  # keys in lower case
    as_typed: dict[str, str] = {}  # abbreviations that are ordinary words in another case

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        def either(table: dict[str, str]) -> str:
            return "|".join(map(re.escape, sorted(table, key=len, reverse=True))) or "(?!)"

        word = rf"(?<![\w'’])(?P<word>(?ai:{either(self.any_case)})|{either(self.as_typed)})(?:(?<=/)|(?![\w'’]))"
        return re.compile(rf"(?P<noise>{PLACEHOLDER}|{SEPARATOR})|{age_form('shorthand')}|{word}")

    def rewrites(self, text: str) -> Iterator[tuple[Span, str]]:
        """Each span that the member reads differently, in order, with what it reads there."""
        for match in self._pattern.finditer(text):
            if match["noise"]:
                plain = " 90 " if "age over 90" in match["noise"].lower() else " "
            elif word := match["word"]:
                plain = f" {self.as_typed.get(word) or self.any_case[word.lower()]} "
            else:
                sex = _SEXES[(match["sex"] or match["bare_sex"] or "").lower()]
                plain = f" {match['years'] or match['bare_years']}-year-old{sex} "
            yield Span(*match.span()), plain
