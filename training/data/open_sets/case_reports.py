"""Rule-label clinical case reports with death in hospital and length of stay.

A report's opening becomes the text. The first discharge or death in the course that follows gives the label. A report
that is unclear gets none: the rules favour precision over recall.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from clinexplore.errors import InputError, quoted
from clinexplore.files import read_text
from training.data.open_sets.open_cases import Record, case_record
from training.data.open_sets.openings import ADMITTED, AGE, MIN_WORDS, cut, rx, sentences
from training.data.open_sets.report_outcomes import outcome
from training.data.open_sets.report_stays import length_of_stay
from training.data.tables import read_rows

ANIMAL = rx(
    r"\b(?:neutered|spayed|castrated male|gelding|mare|foal|heifer|stallion|bitch|shorthair"
    r"|retriever|terrier|holstein|veterinar(?:y (?:teaching|hospital|medic|clinic)|ians?\b(?= for))"
    r"|euthani[sz]|necropsy|the owners?\b|the (?:animal|calf was)\b)"
    r"|old,? (?:[\w-]+,? ){0,5}(?:dog|cat|horse|cow|goat|rabbit|puppy|kitten)\b(?! bite| scratch| owner)"
)
FETAL_PATIENT = rx(r"^(?:\S+ ){0,6}(?:f(?:o)?etus|in utero|stillborn)\b")
SEVERAL_PATIENTS = rx(
    r"\b(?:case|patient) (?:no\.? ?|#)?(?:2|two|ii|b)\b(?![- ](?:day|week|month|year|hour|time))"
    r"|\b(?:second|2nd) (?:case|patient)\b|\bboth patients\b|\btwin (?:a|b|1|2)\b"
)


def label(report_id: str, report: str) -> dict[str, Any] | None:
    """Return the labelled case, or None."""
    if not re.search(
        r"discharg|home|hospital|died|dies|death|dead|expired|succumb|passed away|demise|deceased", report
    ):
        return None
    parts = sentences(report)
    start = next((i for i, s in enumerate(parts[:3]) if AGE.search(s)), None)
    if start is None:
        return None
    opening, later = cut(parts[start:])
    text = " ".join(opening)
    if len(text.split()) < MIN_WORDS or FETAL_PATIENT.search(opening[0]):
        return None
    result = outcome(text, later)
    if result is None or ANIMAL.search(report) or SEVERAL_PATIENTS.search(report):
        return None
    died, at = result
    if not died and at == 0:
        return None  # sent home before any hospital course: an earlier visit
    days, anchor = (None, None) if died else length_of_stay(later[at], later[:at])
    return {
        **case_record(report_id, "multiclinsum", report_id, text, died, days),
        "admit_cue": bool(ADMITTED.search(text)),
        "los_anchor": anchor,
        "evidence": later[at],
    }


def fingerprint(text: str, words: int = 250) -> set[int]:
    """About a quarter of the word 5-grams near the start of a text."""
    tokens = re.findall(r"[a-z0-9]+", text.lower())[:words]
    hashes = (zlib.crc32(" ".join(tokens[i : i + 5]).encode()) for i in range(len(tokens) - 4))
    return {h for h in hashes if h % 4 == 0}


def deduplicate(reports: Iterable[Record]) -> Iterator[Record]:
    """Drop each report that shares its first 18 words, or 30% of its fingerprint, with an earlier one."""
    index: dict[int, list[int]] = defaultdict(list)
    seen = set()
    for n, report in enumerate(reports):
        marks = fingerprint(report["text"])
        shared = Counter(other for h in marks if len(index[h]) < 20 for other in index[h])
        start = " ".join(report["text"].lower().split()[:18])
        if start in seen or max(shared.values(), default=0) > max(4, 0.3 * len(marks)):
            continue
        seen.add(start)
        for h in marks:
            index[h].append(n)
        yield report


def read_reports(path: Path) -> list[Record]:
    """From an unpacked MultiClinSum folder, or a table of id and text."""
    if not path.is_dir():
        return list(read_rows(path, {"id": ("id",), "text": ("text",)}, {"id", "text"}))
    files = sorted(path.glob("**/fulltext/*.txt"), key=lambda file: file.stem)
    if not files:
        raise InputError(f"The folder {quoted(path)} has no fulltext folder of .txt reports.")
    return [{"id": file.stem, "text": read_text(file).strip()} for file in files]
