"""A note, its sections, and which of them are read."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from clinexplore.errors import InputError
from clinexplore.limits import limits
from clinexplore.notes.sections import AFTER_ADMISSION, BENCHMARK_KINDS, Section, split_sections
from clinexplore.notes.sentences import split_sentences
from clinexplore.notes.spans import Span, merge

if TYPE_CHECKING:
    from clinexplore.notes.bedside import BedsideScores
    from clinexplore.notes.measurements import Measurements

POLICIES = ("admission", "benchmark", "all")

_ESCAPE = re.compile(r"(?:\\{1,2}r)?\\{1,2}n|\\{1,2}(?P<tab>t)")
_NOTHING_LEFT = {
    "admission": "the whole note is from after admission (hospital course, discharge or follow-up). "
    "Choose the sections 'all' to read it anyway",
    "benchmark": "the note has none of the benchmark's eight sections. Choose the sections 'admission' or 'all'",
    "all": "the note has headings only",
}


@dataclass(frozen=True, repr=False)
class Note:
    text: str
    sections: tuple[Section, ...]
    left_out: tuple[str | None, ...]  # for each section, why it is not read; None if it is
    kept_scores: "BedsideScores | None" = None  # of a note whose text has been blanked

    @cached_property
    def read(self) -> tuple[Span, ...]:
        return merge(section.span for section in self.read_sections)

    @property
    def read_sections(self) -> list[Section]:
        return [section for section, reason in zip(self.sections, self.left_out, strict=True) if reason is None]

    def is_read_as(self, policy: str) -> bool:
        return self.read_sections == [section for section in self.sections if not _why_left_out(section, policy)]

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        """Those of the sections that are read."""
        return split_sentences(self.text, self.read_sections)

    @cached_property
    def measurements(self) -> "Measurements":
        from clinexplore.notes.measurements import find_measurements  # which reads a Note

        return find_measurements(self)

    @cached_property
    def bedside(self) -> "BedsideScores":
        from clinexplore.notes.bedside import bedside_scores

        return self.kept_scores or bedside_scores(self)


def whole_note(text: str) -> Note:
    """For text that has been checked and prepared already, as training's has: every section is read."""
    sections = split_sections(text)
    return Note(text, sections, (None,) * len(sections))


def check_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A note must be text, not {type(text).__name__}.")
    if len(text) > (most := limits().characters):
        raise InputError(f"The note has {len(text):,} characters; the limit is {most:,}.")
    if re.search(r"[\0\ud800-\udfff]", text):
        raise InputError("The note holds binary data or broken Unicode, so it is not plain text.")
    if not re.search(r"[^\W_]", text):
        raise InputError("The note is empty: it has no words.")
    return text


def check_policy(policy: str) -> None:
    if policy not in POLICIES:
        raise InputError(f"The sections must be one of {', '.join(POLICIES)}.")


def unescaped(text: str) -> str:
    r"""Where an export wrote its line ends as "\n", the text with real ones of the same length, so offsets hold."""
    escapes = text.count(r"\n")
    is_slash = escapes == 1 and re.search(r"[a-z]\\n[a-z]", text)  # "pain\nausea"
    if is_slash or escapes <= text.strip().count("\n"):
        return text
    return _ESCAPE.sub(lambda match: ("\t" if match["tab"] else "\n").rjust(len(match[0])), text)


def read_note(text: str, policy: str = "admission", chosen: Collection[int] | None = None) -> Note:
    """Parse a note. `chosen`, the positions of the sections to read, overrides the policy."""
    check_policy(policy)
    text = unescaped(check_text(text))
    sections = split_sections(text)
    reasons = [_why_left_out(section, policy) for section in sections]
    if chosen is not None:
        reasons = [None if i in chosen else reason or "you left it out" for i, reason in enumerate(reasons)]
    note = Note(text, sections, tuple(reasons))
    if not any(re.search(r"[^\W_]", text[section.body : section.end]) for section in note.read_sections):
        if chosen is not None:
            raise InputError("Nothing is left to read: choose at least one section that holds text.")
        raise InputError(f"Nothing is left to read: {_NOTHING_LEFT[policy if any(reasons) else 'all']}.")
    return note


def _why_left_out(section: Section, policy: str) -> str | None:
    if policy != "all" and section.kind == AFTER_ADMISSION:
        return "written after admission, so it may give the outcome away"
    if policy == "benchmark" and section.kind not in BENCHMARK_KINDS:
        return "not one of the benchmark's eight sections"
    return None
