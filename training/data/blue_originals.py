"""Read ShARe/CLEFE and i2b2 2010 as they are distributed, into the examples that BLUE's converters make of them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from clinexplore.errors import InputError
from clinexplore.files import text_lines
from clinexplore.notes.lexicon import PLACEHOLDER
from clinexplore.notes.sections import split_sections
from clinexplore.notes.sentences import split_sentences
from training.data.blue import Example, SplitName

_TOKEN = re.compile(rf"(?P<placeholder>{PLACEHOLDER})|[^\W_]+|\S")
_MENTION = re.compile(r"[^|]+\|\|[^|]+\|\|[^|]+((?:\|\|\d+\|\|\d+)+)")
_PLACE = r'c=".*?" (\d+):(\d+) \d+:(\d+)'
_CONCEPT = re.compile(rf'{_PLACE}\|\|t="(\w+)"')
_RELATION = re.compile(rf'{_PLACE}\|\|r="(\w+)"\|\|{_PLACE}')


class _Place(NamedTuple):
    line: int
    first: int
    last: int


def find_folder(folder: Path, split: SplitName) -> Path | None:
    """The subfolder with the split in its name, as in `reference_standard_for_test_data`."""
    found = [path for path in sorted(folder.iterdir()) if path.is_dir() and split in path.name.lower()]
    if len(found) > 1:
        raise InputError(f"{folder} has several subfolders with {split!r} in their names. Keep one, or join them.")
    return found[0] if found else None


def read_share(folder: Path) -> Iterator[Example]:
    """Each report beside, or in another subfolder than, an annotation file whose name starts the same."""
    files = defaultdict(list)
    for path in sorted(folder.rglob("*.txt")):
        files[path.name.split(".")[0]].append(path)
    for name, paths in files.items():
        if len(paths) != 2:
            raise InputError(f"{folder} has {len(paths)} files for {name}, not a report and its annotations.")
        texts = {path: "".join(text_lines(path)) for path in paths}
        annotations, report = sorted(paths, key=lambda path: bool(_MENTION.sub("", texts[path]).strip()))
        yield from _tagged(texts[report], annotations)


def _tagged(text: str, annotations: Path) -> Iterator[Example]:
    inside, starts = set[int](), set[int]()
    for number, match in _matches(annotations, _MENTION):
        offsets = list(map(int, match[1].split("||")[1:]))
        if max(offsets) > len(text):
            raise InputError(f"Line {number} of {annotations} points past the end of its report.")
        starts.add(offsets[0])  # the later parts of a discontinuous mention are tagged I
        inside.update(*map(range, offsets[::2], offsets[1::2]))
    # Headings hold mentions too, so the cuts between sentences are used and no text is left out.
    cuts = sorted({0, len(text), *(at for span in split_sentences(text, split_sections(text)) for at in span)})
    for start, end in pairwise(cuts):
        if tokens := list(_TOKEN.finditer(text, start, end)):
            places = [range(*token.span()) for token in tokens]
            yield Example(
                tuple("PATTERN" if token["placeholder"] else token[0] for token in tokens),
                tuple("B" if starts.intersection(p) else "I" if inside.intersection(p) else "O" for p in places),
            )


def read_i2b2(folder: Path) -> Iterator[Example]:
    """Every pair of concepts on one line, the two replaced by their types."""
    for report in sorted(folder.rglob("txt/*.txt")):
        lines = [line.split() for line in text_lines(report)]
        concept_file = report.parent.with_name("concept") / f"{report.stem}.con"
        concepts: dict[int, dict[_Place, str]] = defaultdict(dict)
        for number, match in _matches(concept_file, _CONCEPT):
            place = _place(match, 1)
            if not 0 < place.line <= len(lines) or place.last >= len(lines[place.line - 1]):
                raise InputError(f"Line {number} of {concept_file} points outside its report.")
            concepts[place.line][place] = match[4]
        relation_file = report.parent.with_name("rel") / f"{report.stem}.rel"
        relations = {}
        for number, match in _matches(relation_file, _RELATION):
            one, other = sorted((_place(match, 1), _place(match, 5)))
            if not {one, other} <= concepts[one.line].keys():
                raise InputError(f"Line {number} of {relation_file} does not join two concepts of one line.")
            relations[one, other] = match[4].lower()
        for line, types in concepts.items():
            words = lines[line - 1]
            for one, other in combinations(sorted(types), 2):
                middle = [f"@{types[one]}$", *words[one.last + 1 : other.first], f"@{types[other]}$"]
                if other.first <= one.last:
                    middle = [f"@{types[one]}-{types[other]}$"]
                sentence = " ".join([*words[: one.first], *middle, *words[max(one.last, other.last) + 1 :]])
                yield Example((sentence,), relations.get((one, other), "false"))


def _place(match: re.Match[str], group: int) -> _Place:
    return _Place(*map(int, match.group(group, group + 1, group + 2)))


def _matches(path: Path, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in enumerate(text_lines(path), 1):
        if match := pattern.fullmatch(line.strip()):
            yield number, match
        elif line.strip():
            raise InputError(f"Line {number} of {path} is not an annotation in the corpus's format.")
