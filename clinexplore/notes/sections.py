"""Divide a note into sections that are in order and cover it."""

import re
from dataclasses import dataclass, replace

from clinexplore.notes.headings import Heading, find_headings
from clinexplore.notes.spans import Span

BENCHMARK_KINDS = (
    "chief_complaint",
    "present_illness",
    "medical_history",
    "medications",
    "allergies",
    "physical_exam",
    "family_history",
    "social_history",
)
AFTER_ADMISSION = "after_admission"
OTHER = "other"

_PLAN = re.compile(r"assessment|impression|plan|recommend|^a ?[/&] ?p$|problem", re.I)
_ADVICE = re.compile(r"instruction|advice|follow|plan|transitional", re.I)
_PART_OF_A_DIAGNOSIS = re.compile(r"primary|principal|secondary|additional|axis|mental status|level of|activity", re.I)
_VALUE_END = re.compile(r"[\r\n]|(?<=\d)\. |\Z")


@dataclass(frozen=True)
class Section:
    kind: str
    title: str
    start: int
    body: int  # where the heading ends
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


def split_sections(text: str) -> tuple[Section, ...]:
    opened = [Section(OTHER, "Opening text", 0, 0, 0)]
    parent: Heading | None = None
    interrupted = OTHER  # the kind in force before the latest text from after admission
    story_began = False
    for heading in find_headings(text):
        if opened[-1].start > heading.start:  # the line of a one-value field holds another heading
            opened.pop()
        current = opened[-1]
        kind = _kind_opened(heading, parent, current, story_began, text)
        if kind is None:
            continue
        if kind == AFTER_ADMISSION and current.kind != AFTER_ADMISSION:
            interrupted = current.kind
        opened.append(Section(interrupted if kind == "resumes" else kind, heading.title, heading.start, heading.end, 0))
        parent = heading
        story_began = story_began or kind in BENCHMARK_KINDS or "course" in heading.title.lower()
        if heading.kind == "one_line" and current.kind != AFTER_ADMISSION:
            value_end = _VALUE_END.search(text, heading.end, heading.end + 80)
            assert value_end
            opened.append(Section(current.kind, "Text under no heading", value_end.end(), value_end.end(), 0))
            parent = None
    return _close(opened, text)


def _kind_opened(
    heading: Heading, parent: Heading | None, current: Section, story_began: bool, text: str
) -> str | None:
    """The kind of section that a heading opens, or None where it is a sub-heading or a plain word."""
    after_admission, title = current.kind == AFTER_ADMISSION, heading.title.lower()
    if heading.kind == "one_line":
        return AFTER_ADMISSION
    if heading.kind == "resumes":
        return "resumes" if after_admission and "discharge" in current.title.lower() and story_began else None
    if heading.kind == "vitals":
        return None if after_admission or current.kind == "physical_exam" else "physical_exam"
    if heading.kind == "unknown":
        return OTHER if parent and _ends_section(heading, parent, story_began) else None
    if not heading.generic:
        return heading.kind
    if title == "discharge":  # also a wound's or an eye's; it is a heading as the twin of "Admission:"
        earlier = text[max(current.start, heading.start - 3000) : heading.start].lower()
        return AFTER_ADMISSION if heading.alone and "admission" in earlier else None
    if title == "all" and heading.alone:
        return None
    if parent is None:
        return heading.kind
    listed = bool(heading.marker) and (heading.marker != parent.marker or (parent.alone and not heading.alone))
    if after_admission and heading.kind != AFTER_ADMISSION:
        if title.startswith(("dispo", "instructions", "course", "final diagnos")):
            return AFTER_ADMISSION
        lesser = (
            listed or (parent.title.isupper() and not heading.title.isupper()) or (parent.alone and not heading.alone)
        )
        return None if story_began and (lesser or _ADVICE.search(parent.title)) else heading.kind
    if current.kind == OTHER and _PLAN.search(parent.title) and (listed or title in ("pe", "social", "on discharge")):
        return None  # an item of the problem list
    if listed and not heading.alone and not heading.marker.startswith("#") and heading.kind != AFTER_ADMISSION:
        return None
    return heading.kind


def _ends_section(heading: Heading, parent: Heading, story_began: bool) -> bool:
    """Whether a title that no list names stands level with the heading before it."""
    level = heading.opens_paragraph and heading.marker == parent.marker
    if parent.kind == AFTER_ADMISSION and not story_began:
        # Discharge diagnoses at the top of a summary must not swallow the story below them.
        return (
            level
            and heading.title.isupper() == parent.title.isupper()
            and not _PART_OF_A_DIAGNOSIS.match(heading.title)
        )
    return level and heading.alone and heading.marker.startswith("#") and parent.kind != "physical_exam"


def _close(opened: list[Section], text: str) -> tuple[Section, ...]:
    """End each section where the next starts. White space under no heading joins its neighbour."""
    ends = [section.start for section in opened[1:]] + [len(text)]
    kept = [s for s, end in zip(opened, ends, strict=True) if s.body > s.start or re.search(r"\w", text[s.start : end])]
    kept = kept or opened[:1]
    kept[0] = replace(kept[0], start=0)
    ends = [section.start for section in kept[1:]] + [len(text)]
    return tuple(replace(section, end=end) for section, end in zip(kept, ends, strict=True))
