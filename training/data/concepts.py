"""Find medical concepts in text, by UMLS or by a plain table of terms."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from clinexplore.errors import InputError
from clinexplore.files import text_lines
from training.data.tables import read_rows

_DISORDERS = "T019 T020 T033 T037 T046 T047 T048 T049 T050 T184 T190 T191"
_DRUGS, _PROCEDURES, _ANATOMY = "T121 T195 T200", "T059 T060 T061", "T023 T029 T030"
CLINICAL_TYPES = tuple(f"{_DISORDERS} {_DRUGS} {_PROCEDURES} {_ANATOMY}".split())

_WORD = re.compile(r"[^\W_]+")
_LONGEST_TERM = 10  # words; this bound is what keeps matching linear
_LONGEST_ACRONYM = 4  # letters; "ALL" and "AS" are concepts, "all" and "as" are not
_COLUMNS = {"concept": ("concept_id", "cui", "concept", "id", "code"), "term": ("term", "name", "str", "synonym")}


class ConceptMention(NamedTuple):
    concept: int
    start: int
    end: int


class Concepts:
    def __init__(self, terms: Iterable[tuple[str, str]]) -> None:
        """From pairs of a concept's id and one of its terms."""
        numbers: dict[str, int] = {}
        self.phrases: dict[str, tuple[int, ...]] = {}  # a term's opening words are here too, with no concept
        for concept, term in terms:
            words = _WORD.findall(term)
            if not 0 < len(words) <= _LONGEST_TERM or sum(map(str.isalpha, term)) < 2:
                continue
            is_acronym = len(words) == 1 and term.isupper() and len(words[0]) <= _LONGEST_ACRONYM
            words = words if is_acronym else [word.casefold() for word in words]
            for count in range(1, len(words)):
                self.phrases.setdefault(" ".join(words[:count]), ())
            phrase, number = " ".join(words), numbers.setdefault(concept, len(numbers))
            if number not in (known := self.phrases.get(phrase, ())):
                self.phrases[phrase] = (*known, number)

    def find(self, text: str) -> Iterator[ConceptMention]:
        """The longest term at each place, from left to right, once for each concept that it names."""
        words = list(_WORD.finditer(text))
        at = 0
        while at < len(words):
            found, last, phrase = self.phrases.get(words[at][0], ()), at, ""
            for end in range(at, len(words)):
                phrase = f"{phrase} {words[end][0].casefold()}".lstrip()
                if phrase not in self.phrases:
                    break
                if self.phrases[phrase]:
                    found, last = self.phrases[phrase], end
            yield from (ConceptMention(concept, words[at].start(), words[last].end()) for concept in found)
            at = last + 1


def read_concepts(path: Path, semantic_types: Collection[str] = CLINICAL_TYPES) -> Concepts:
    """`path` is a table with a concept and a term on each row, or a UMLS release, its META folder or its MRCONSO."""
    if path.is_dir() or path.suffix.upper() == ".RRF":
        terms = _umls_terms(path if path.is_dir() else path.parent, set(semantic_types))
    else:
        terms = ((row["concept"], row["term"]) for row in read_rows(path, _COLUMNS, _COLUMNS))
    if not (concepts := Concepts(terms)).phrases:
        raise InputError(f"{path} gives no usable term. For UMLS, check the recipe's semantic types.")
    return concepts


def _umls_terms(folder: Path, semantic_types: set[str]) -> Iterator[tuple[str, str]]:
    wanted = {fields[0] for fields in _rrf(folder, "MRSTY.RRF", 6) if fields[1] in semantic_types}
    for fields in _rrf(folder, "MRCONSO.RRF", 18):
        if fields[0] in wanted and fields[1] == "ENG" and fields[16] == "N":
            yield fields[0], fields[14]


def _rrf(folder: Path, name: str, width: int) -> Iterator[list[str]]:
    path = next((path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.name.upper() == name), None)
    if path is None:
        raise InputError(f"{folder} has no {name}. Give the META folder of a UMLS release, or a table of terms.")
    for number, line in enumerate(text_lines(path, progress=True), 1):
        if len(fields := line.rstrip("\n").split("|")) >= width:
            yield fields
        elif line.strip():
            raise InputError(f"Line {number} of {path} has {len(fields)} of {width} bar-separated fields.")
