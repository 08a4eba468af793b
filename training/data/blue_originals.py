"""Read ShARe/CLEFE and i2b2 2010 as they are distributed, into the examples that BLUE's converters make of them."""

import re
import sys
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


def find_folders(folder: Path, split: SplitName) -> list[Path]:
    """The subfolders with the split in their names, as in `test_data` and `reference_standard_for_test_data`."""
    return [path for path in sorted(folder.iterdir()) if path.is_dir() and split in path.name.lower()]


def _by_stem(folders: list[Path], ending: str) -> dict[str, list[Path]]:
    """Wherever they lie in the folders. Copies of a file count once, and hidden files not at all."""
    found: dict[str, dict[bytes, Path]] = defaultdict(dict)
    for path in sorted(path for folder in folders for path in folder.rglob(f"[!.]*{ending}")):
        found[path.name.split(".")[0]].setdefault(path.read_bytes(), path)
    return {stem: list(paths.values()) for stem, paths in found.items()}


def _say_skipped(folders: list[Path], reports: int, annotated: int) -> None:
    names = " and ".join(map(str, folders))
    if reports and not annotated:
        raise InputError(f"No report in {names} has annotations. docs/reproducing.md says where they go.")
    if reports > annotated:
        print(f"Skipped {reports - annotated} of {reports} reports in {names}: no annotations.", file=sys.stderr)


def read_share(folders: list[Path]) -> Iterator[Example]:
    """Each report with the annotation file whose name starts the same. BLUE, too, skips a report that has none."""
    files, annotated = _by_stem(folders, ".txt"), 0
    for name, paths in files.items():
        texts = {path: "".join(text_lines(path)) for path in paths}
        *annotations, report = sorted(paths, key=lambda path: _is_prose(texts[path]))
        if len(paths) > 2 or not _is_prose(texts[report]):
            raise InputError(f"{name} needs one report and its annotations, but has {', '.join(map(str, paths))}.")
        if annotations:
            annotated += 1
            yield from _tagged(texts[report], annotations[0])
    _say_skipped(folders, len(files), annotated)


def _is_prose(text: str) -> bool:
    return bool(_MENTION.sub("", text).strip())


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


def read_i2b2(folders: list[Path]) -> Iterator[Example]:
    """Every pair of concepts on one line, the two replaced by their types."""
    files = {ending: _by_stem(folders, ending) for ending in (".txt", ".con", ".rel")}
    annotated = files[".con"] | files[".rel"]
    for stem in annotated:
        for ending, found in files.items():
            if (count := len(found.get(stem, []))) != 1:
                problem = f"{count} different files" if count else "no file"
                raise InputError(f"The split of {annotated[stem][0]} has {problem} named {stem}{ending}.")
        report, concept_file, relation_file = (found[stem][0] for found in files.values())
        # The annotations count an empty first word where a line starts with a space.
        lines = [re.split(r"\s+", line.rstrip()) for line in text_lines(report)]
        concepts: dict[int, dict[_Place, str]] = defaultdict(dict)
        for number, match in _matches(concept_file, _CONCEPT):
            place = _place(match, 1)
            if not 0 < place.line <= len(lines) or place.last >= len(lines[place.line - 1]):
                raise InputError(f"Line {number} of {concept_file} points outside its report.")
            concepts[place.line][place] = match[4]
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
                yield Example((sentence.lstrip(),), relations.get((one, other), "false"))
    _say_skipped(folders, len(files[".txt"]), len(annotated))


def _place(match: re.Match[str], group: int) -> _Place:
    return _Place(*map(int, match.group(group, group + 1, group + 2)))


def _matches(path: Path, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in enumerate(text_lines(path), 1):
        if match := pattern.fullmatch(line.strip()):
            yield number, match
        elif line.strip():
            raise InputError(f"Line {number} of {path} is not an annotation in the corpus's format.")
