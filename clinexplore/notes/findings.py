"""The bedside scores' two inputs that notes give in words: oxygen and consciousness. See `findings.toml`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from clinexplore.notes.context import inapplicable
from clinexplore.notes.note import Note
from clinexplore.notes.passages import Passage, matches, split_passages
from clinexplore.notes.rules import Rule, compile_rule, table
from clinexplore.notes.spans import Span

OXYGEN, CONSCIOUSNESS = "supplemental_oxygen", "altered_consciousness"


@dataclass(frozen=True)
class Finding:
    name: str
    present: bool  # False for room air, and for a patient who is alert
    span: Span


def find_findings(note: Note) -> tuple[Finding, ...]:
    """At most one of each name. As with values the abnormal counts, and of its mentions the last."""
    passages = list(split_passages(note, note.sentences))
    discounted = bytearray(len(note.text))
    for start, end in inapplicable(note):
        discounted[start:end] = b"\1" * (end - start)
    counting = []
    for name in (OXYGEN, CONSCIOUSNESS):
        found = (one for one in _mentions(name, passages, note.text) if not discounted[one.span.start])
        counting += sorted(found, key=lambda one: (one.present, one.span))[-1:]
    return tuple(counting)


def _mentions(name: str, passages: list[Passage], text: str) -> Iterator[Finding]:
    for present, rule in _rules(name):
        for passage in passages:
            for match in matches(rule, passage, text):
                yield Finding(name, present, passage.span(match))


@cache
def _rules(name: str) -> list[tuple[bool, Rule]]:
    shared = table("findings")["every_rule"]
    return [
        (fields["present"], compile_rule(fields | {key: [*shared[key], *fields.get(key, [])] for key in shared}))
        for fields in table("findings")[name]
    ]
