"""Precision and recall of the rules for sections, warnings, age and sex: python -m benchmarks.note_rules [TEXT_DATA].

note_rules.toml has the labels. Without TEXT_DATA, the folder that holds mtsamples, only the synthetic notes are scored.
"""

import argparse
import gzip
import json
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError
from clinexplore.notes.note import read_note, whole_note
from clinexplore.notes.patient.ages import find_age
from clinexplore.notes.patient.sexes import find_swap
from clinexplore.notes.rules import all_passages
from clinexplore.notes.sections import AFTER_ADMISSION, OTHER
from clinexplore.notes.warnings import find_warnings

SYNTHETIC = Path(__file__).parents[1] / "training/data/judged/notes.synthetic.jsonl.gz"
CODES = ("outcome_stated", "care_limited", "out_of_scope")
_WORD = re.compile(r"[^\W_]+")


def comparisons(text: str, labels: dict[str, Any]) -> Iterator[tuple[str, set[Any], set[Any]]]:
    """For each measure, what the rules found and what is labelled."""
    note = whole_note(text)
    found = _kinds_of_words(text, {section.start: section.kind for section in note.sections})
    labelled = _kinds_of_words(text, {int(start): kind for start, kind in labels.get("sections", {}).items()})
    yield "headings, with their kind", _changes(found), _changes(labelled)
    yield "words from after admission", _later(found), _later(labelled)
    try:
        codes = {warning.code for warning in find_warnings(read_note(text))}
    except InputError:  # the whole note is from after admission
        codes = set()
    for code in CODES:
        yield code, codes & {code}, {code}.intersection(labels.get("warnings", []))
    passages = all_passages(note)
    age = find_age(text, passages)
    swap = find_swap(text, passages, age)
    yield "age", {age.years} - {None}, {labels.get("age")} - {None}
    yield "sex", {swap.sex} if swap else set(), {labels.get("sex")} - {None}


def _kinds_of_words(text: str, kinds: dict[int, str]) -> list[tuple[int, str]]:
    starts = {0: OTHER} | kinds
    return [
        (word.start(), starts[start])
        for start, end in pairwise([*sorted(starts), len(text)])
        for word in _WORD.finditer(text, start, end)
    ]


def _changes(words: list[tuple[int, str]]) -> set[tuple[int, str]]:
    return {word for before, word in pairwise([(0, OTHER), *words]) if word[1] != before[1]}


def _later(words: list[tuple[int, str]]) -> set[int]:
    return {start for start, kind in words if kind == AFTER_ADMISSION}


def _share(right: int, total: int) -> str:
    return f"{right / total:.3f} ({right:,} of {total:,})" if total else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", metavar="TEXT_DATA")
    parser.add_argument("--errors", action="store_true", help="list each note's wrong and missed items")
    options = parser.parse_args()
    labels = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    texts: dict[str, str] = {}
    for path in [SYNTHETIC, *([options.data / "mtsamples" / "notes.jsonl.gz"] if options.data else [])]:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            texts |= {row["id"]: row["text"] for row in map(json.loads, lines) if row["id"] in labels}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, text in texts.items():
        for measure, found, labelled in comparisons(text, labels[name]):
            counts[measure].update(right=len(found & labelled), found=len(found), labelled=len(labelled))
            if options.errors and found != labelled:
                print(f"{name}, {measure}: wrong {sorted(found - labelled)[:5]}, missed {sorted(labelled - found)[:5]}")
    print(f"{len(texts)} of {len(labels)} model-labelled notes")
    for measure, count in counts.items():
        precision, recall = (_share(count["right"], count[total]) for total in ("found", "labelled"))
        print(f"{measure}: precision {precision}, recall {recall}")


if __name__ == "__main__":
    main()
