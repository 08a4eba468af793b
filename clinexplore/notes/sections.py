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
_PLAN_ITEM = re.compile(r"pe|social|(?:on|before|prior to|by) discharge")
_ADVICE = re.compile(r"instruction|advice|follow|plan|transitional", re.I)
_PART_OF_A_DIAGNOSIS = re.compile(r"primary|principal|secondary|additional|axis|mental status|level of|activity", re.I)
_COURSE = re.compile(r"course|stay$|inpatient", re.I)
# In a discharge summary these tell of the stay.
_SEQUEL = re.compile(
    r"dispo|instructions|(?:clinical )?course|final diagnos|complications"
    r"|(?:principal )?procedure|operation|consult|addend",
    re.I,
)
_ON_ARRIVAL = re.compile(
    r"admi[st]|initial|arriv|present|\b(?:pre|prior|home|outpatient|ed|er|emergency|osh|outside|birth)\b|preop",
    re.I,
)
_SUMMARY_TITLE = re.compile(r"^[^\w\n]{0,40}(?:\w+ )?(?:discharge|death) (?:summary|letter|note)\W*?$", re.I | re.M)
_SUMMARY_PART = re.compile(
    r"hospital course|course in|discharge (?:diagnos|condition|med|exam)|(?:condition|diagnos|exam).* discharge", re.I
)
_VALUE_END = re.compile(r"\r\n?|\n|\. ")
_ITEM_END = re.compile(r"(?:\r\n?+|\n)(?![a-z])")
_PARAGRAPH_END = re.compile(r"\S[^\S\n]*+\n[^\S\n]*+\n")
_INTRODUCTION = re.compile(r"year.old|y/o|\d ?yo\b|present(?:s|ed)\b|was admitted")
_STORY_START = re.compile(rf"\n[^\S\n]*+\n(?=[^\n:]{{0,80}}(?:{_INTRODUCTION.pattern}))")
_LONGEST_ASIDE, _LETTERHEAD = 1000, 300  # characters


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
    interrupted: tuple[str, Heading | None] = OTHER, None  # what the latest text from after admission broke into
    returns_at: int | None = None  # where that text ends, if it is only an aside
    story_began = False
    headings = list(find_headings(text))
    if is_summary := _is_discharge_summary(headings, text):
        headings = [replace(h, kind=AFTER_ADMISSION) if _tells_of_stay(h) else h for h in headings]
    for heading in [*headings, None]:
        if returns_at is not None and (heading is None or heading.start >= returns_at):
            kind, parent = interrupted
            title = f"{parent.title}, continued" if parent else "Text under no heading"
            opened.append(Section(kind, title, returns_at, returns_at, 0))
            returns_at = None
        current = opened[-1]
        if heading is None or (opens := _kind_opened(heading, parent, current, story_began, text)) is None:
            continue
        if opens != AFTER_ADMISSION:
            returns_at = None
        elif current.kind != AFTER_ADMISSION or returns_at is not None:
            interrupted = interrupted if current.kind == AFTER_ADMISSION else (current.kind, parent)
            returns_at = _end_of_aside(heading, story_began, text)
        kind = interrupted[0] if opens == "resumes" else opens
        opened.append(Section(kind, heading.title, heading.start, heading.end, 0))
        parent = heading
        story_began = story_began or kind in BENCHMARK_KINDS or bool(_COURSE.search(heading.title))
    return _close(_with_neutral_as_later(opened, text) if is_summary else opened, text)


def _is_discharge_summary(headings: list[Heading], text: str) -> bool:
    parts = (heading for heading in headings if heading.kind == AFTER_ADMISSION and _SUMMARY_PART.search(heading.title))
    return any(parts) or bool(_SUMMARY_TITLE.search(text, 0, _LETTERHEAD))


def _tells_of_stay(heading: Heading) -> bool:
    return heading.kind not in BENCHMARK_KINDS and bool(_SEQUEL.match(heading.title))


def _kind_opened(
    heading: Heading, parent: Heading | None, current: Section, story_began: bool, text: str
) -> str | None:
    """The kind of section that a heading opens, or None where it is a sub-heading or a plain word."""
    title = heading.title.lower()
    if heading.kind == "unknown":
        return OTHER if parent and _ends_section(heading, parent, story_began) else None
    if title == "discharge":  # also a wound's or an eye's; it is a heading as the twin of "Admission:"
        earlier = text[max(current.start, heading.start - 3000) : heading.start].lower()
        return AFTER_ADMISSION if heading.alone and "admission" in earlier else None
    if title == "all" and heading.alone:
        return None
    if parent and current.kind == AFTER_ADMISSION:
        return _kind_after_admission(heading, parent, story_began)
    if heading.kind == "field":  # in a history it tells of an earlier stay, or of a relative
        casual = current.kind in BENCHMARK_KINDS and not (heading.opens_paragraph or heading.title.isupper())
        return None if casual else AFTER_ADMISSION
    if heading.kind == "vitals":
        return None if current.kind == "physical_exam" else "physical_exam"
    if heading.kind == "resumes":
        return None
    if not heading.generic or parent is None:
        return heading.kind
    listed = _is_listed(heading, parent)
    if current.kind == OTHER and _PLAN.search(parent.title) and (listed or _PLAN_ITEM.fullmatch(title)):
        return None  # an item of the problem list
    if heading.kind == AFTER_ADMISSION:
        return None if current.kind == "medical_history" and (listed or not heading.starts_line) else heading.kind
    return None if listed and not heading.alone and not heading.marker.startswith("#") else heading.kind


def _kind_after_admission(heading: Heading, parent: Heading, story_began: bool) -> str | None:
    """Within text from after admission, only a heading that clearly stands level with its own ends it."""
    if heading.kind in (AFTER_ADMISSION, "field") or _tells_of_stay(heading):
        return AFTER_ADMISSION
    if heading.kind == "resumes":
        return "resumes" if "discharge" in parent.title.lower() and story_began else None
    if heading.kind == "vitals":
        return None
    if not story_began or not (heading.generic or "status" in heading.title.lower()):
        return heading.kind
    lesser = (
        _is_listed(heading, parent)
        or (parent.title.isupper() and not heading.title.isupper())
        or (parent.alone and not heading.alone)
        or (heading.kind == OTHER and not heading.opens_paragraph and not heading.title.isupper())
    )
    return None if lesser or _ADVICE.search(parent.title) else heading.kind


def _is_listed(heading: Heading, parent: Heading) -> bool:
    return bool(heading.marker) and (heading.marker != parent.marker or (parent.alone and not heading.alone))


def _end_of_aside(heading: Heading, story_began: bool, text: str) -> int | None:
    """Where the note takes up again, if this heading holds only a little and must not swallow what follows."""
    if heading.kind == "field":
        ending = _PARAGRAPH_END if heading.alone else _VALUE_END
    elif heading.generic and not (heading.alone or heading.opens_paragraph):
        ending = _ITEM_END
    elif not story_began and not _COURSE.search(heading.title):
        ending = _STORY_START
    else:
        return None
    found = ending.search(text, heading.end, heading.end + _LONGEST_ASIDE)
    return found.end() if found else None


def _ends_section(heading: Heading, parent: Heading, story_began: bool) -> bool:
    """Whether a title that no list names stands level with the heading before it."""
    level = heading.opens_paragraph and heading.marker == parent.marker
    if parent.kind in (AFTER_ADMISSION, "field"):
        # Discharge diagnoses at the top of a summary must not swallow the story below them.
        alike = heading.title.isupper() == parent.title.isupper()
        return level and alike and not story_began and not _PART_OF_A_DIAGNOSIS.match(heading.title)
    return level and heading.alone and heading.marker.startswith("#") and parent.kind != "physical_exam"


def _with_neutral_as_later(opened: list[Section], text: str) -> list[Section]:
    """A section that could be from any time is later between two that are, or from the stay's end to the note's."""
    later: list[int] = []
    neutral: list[int] | None = None  # since the latest later section, if nothing else has come between
    course_told = stay_ended = False
    for i, section in enumerate(opened):
        end = opened[i + 1].start if i + 1 < len(opened) else len(text)
        if section.kind == AFTER_ADMISSION:
            later += [*(neutral or []), i]
            neutral = []
            course_told = course_told or bool(_COURSE.search(section.title))
            stay_ended = course_told and len(later) > 1  # a course alone may be the referring hospital's
        elif neutral is not None and _is_neutral(section, text[section.body : end], stay_ended):
            neutral.append(i)
        else:
            neutral = None
    moved = {*later, *(neutral if neutral and stay_ended else [])}
    return [replace(section, kind=AFTER_ADMISSION) if i in moved else section for i, section in enumerate(opened)]


def _is_neutral(section: Section, body: str, stay_ended: bool) -> bool:
    if section.body == section.start or _ON_ARRIVAL.search(section.title):
        return False
    if stay_ended:
        return section.kind in (OTHER, "physical_exam", "medications")
    return section.kind == OTHER and not _INTRODUCTION.search(body)


def _close(opened: list[Section], text: str) -> tuple[Section, ...]:
    """End each section where the next starts. White space under no heading joins its neighbour."""
    ends = [section.start for section in opened[1:]] + [len(text)]
    kept = [s for s, end in zip(opened, ends, strict=True) if s.body > s.start or re.search(r"\w", text[s.start : end])]
    kept = kept or opened[:1]
    kept[0] = replace(kept[0], start=0)
    ends = [section.start for section in kept[1:]] + [len(text)]
    return tuple(replace(section, end=end) for section, end in zip(kept, ends, strict=True))
