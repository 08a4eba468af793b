"""Reduce a discharge summary to the eight sections known on admission, in the benchmark's layout."""

import re
from collections.abc import Sequence

from clinexplore.notes.sections import BENCHMARK_KINDS, split_sections

# The phrase sought, and the header written. The order is that of BENCHMARK_KINDS.
HEADERS = {
    b"chief complaint:": "CHIEF COMPLAINT:",
    b"present illness:": "PRESENT ILLNESS:",
    b"medical history:": "MEDICAL HISTORY:",
    b"medications on admission:": "MEDICATION ON ADMISSION:",
    b"allergies:": "ALLERGIES:",
    b"physical exam:": "PHYSICAL EXAM:",
    b"family history:": "FAMILY HISTORY:",
    b"social history:": "SOCIAL HISTORY:",
}
_NEXT_HEADING = re.compile(r"\n\n[^\n\d.()|\\]+?:")
_SPACES_ALONE = re.compile(r"\n[ \t]++(?=\n)")
_WORDS = ("expired", "died", "passed away", "deceased")
_DEATH = rf"\s++(?:ha[ds]\s)?(?:{'|'.join(_WORDS)})"
_CLEANED_SECTION = re.compile("(?:physical exam|medication on admission):", re.I)
_MENTION = re.compile(rf"(?:patient|pt)?(?<!\s){_DEATH}", re.I)  # the look-behind keeps runs of spaces linear
_STATED = re.compile(rf"(?:patient|pt){_DEATH}|he expired|pronounced expired|time of death", re.I)


def benchmark_sections(summary: str) -> list[str]:
    """The bodies as van Aken et al. (2021) cut them, each from its phrase's first occurrence to the next heading."""
    summary = summary.replace("\\n", "\n")  # they escape line breaks, and so take a typed \n for one
    lowered = summary.encode("ascii", "replace").lower()  # a byte for each character, so the offsets hold
    bodies = []
    for phrase in HEADERS:
        found = lowered.find(phrase)
        start = found + len(phrase)
        # A body has at least one character, so a blank line straight after the phrase does not end it.
        end = _NEXT_HEADING.search(summary, start + 1) if found >= 0 else None
        bodies.append(_on_one_line(summary[start : end.start()]) if end else "")
    return bodies


def product_sections(summary: str) -> list[str]:
    """The bodies as the app finds them. A further section of a kind follows the first, with its own heading."""
    parts: dict[str, list[str]] = {kind: [] for kind in BENCHMARK_KINDS}
    for section in split_sections(summary):
        if section.kind in parts and summary[section.body : section.end].strip():
            start = section.start if parts[section.kind] else section.body
            parts[section.kind].append(_on_one_line(summary[start : section.end]))
    return [" ".join(found) for found in parts.values()]


def with_empty_blank_lines(summary: str) -> str:
    """MIMIC-IV's blank lines often hold a space. The benchmark's rule would read past them, into the course."""
    return _SPACES_ALONE.sub("\n", summary)


def admission_text(bodies: Sequence[str]) -> str | None:
    """None where chief complaint, present illness and medical history are all empty."""
    if not any(bodies[:3]):
        return None
    return "\n\n".join(f"{header} {body}" for header, body in zip(HEADERS.values(), bodies, strict=True))


def _on_one_line(body: str) -> str:
    return body.replace("\n", " ").strip()


def without_stated_death(text: str) -> str | None:
    """The benchmark's filter for the mortality task. Like the original, it ignores where words begin and end.

    Gives the text less the first death word of the exam and of the medication, or None if it still states a death.
    """
    sections = text.split("\n")
    for index, lowered in enumerate(text.lower().split("\n")):
        if any(word in lowered for word in (*_WORDS, "time of death")):  # far faster than the patterns
            sections[index] = _without_first_mention(sections[index])
            if _STATED.search(sections[index]):
                return None
    return "\n".join(sections)


def _without_first_mention(section: str) -> str:
    """Either header counts wherever it stands, also inside a section that has taken in the next."""
    kept, start = [], 0
    while (header := _CLEANED_SECTION.search(section, start)) and (mention := _MENTION.search(section, header.end())):
        kept.append(section[start : mention.start()])
        start = mention.end()
    return "".join(kept) + section[start:]
