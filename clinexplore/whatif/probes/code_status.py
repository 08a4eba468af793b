"""The patient with each code status, from full code to comfort care. A note that gives none is given one."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from clinexplore.notes.edits import Change
from clinexplore.notes.forms import as_answered
from clinexplore.notes.lexicon import table
from clinexplore.notes.note import Note
from clinexplore.notes.rules import Rule, all_passages, compile_rule, matches
from clinexplore.notes.spans import Span, clip, merge
from clinexplore.whatif.probing import Probe, Remark, Versions, alternatives, new_sentence, own_sentences

STATUSES = {"Full code": "full code", "DNR": "DNR", "DNR/DNI": "DNR/DNI", "Comfort care only": "comfort care only"}

_FULL = [  # lexicon.toml says how these are written
    "full[ -](code|resus(citation)?)",
    "((?<=code: )|(?<=code status: )|(?<=code status )|(?<=code status is )|(?<=resuscitation status: ))full",
    "(^|(?<=is )|(?<=remains )|(?<=: ))for (full )?(escalation|active treatment|cpr|resus(citation)?)(?=[,.;]|$| and)",
]
_NO_STATUS = re.compile(r"hospice|end.of.life|withdr|ward", re.I)  # limits on care that no status can stand in for
_BETWEEN = re.compile(r"[\s/,&(-]*(?:(?:and|or)\s+)?", re.I)
_CAVEAT = (
    "Only the words for the code status were changed. Patients with a limit on care die more often, partly because "
    "of the limit itself, so this must never be used to justify one."
)


def with_each_status(note: Note) -> Versions:
    answered, text = as_answered(note), note.text
    passages = all_passages(answered)
    named = merge(p.span(m) for p in passages for rule in _rules() for m in rule.pattern.finditer(p.text))
    found = merge(p.span(m) for p in passages for rule in _rules() for m in matches(rule, p, answered.text))
    limits = tuple(span for span in found if _NO_STATUS.match(span.quote(text)))
    if own := _joined(text, (span for span in found if span not in limits)):
        written = re.sub(r"(?i)^full$", "Full code", own[0].quote(text))
        remark = Remark("stated", "The note says", own, "Each version replaces that.")
        changes = {name: _replaced(text, own, words) for name, words in STATUSES.items()}
    else:
        written, remark = "Not stated", Remark("added", "No code status was found,", rest="so each version adds one.")
        last = own_sentences(note)[-1]
        changes = {name: (new_sentence(note, last, f"Code status: {words}."),) for name, words in STATUSES.items()}
    clash = Remark("clash", "Another limit on care stays in every version:", limits, "Full code is at odds with it.")
    doubtful = tuple(span for span in named if not clip(found, *span))
    return Versions(alternatives(written, changes), _CAVEAT, (remark, clash) if limits else (remark,), None, doubtful)


def _joined(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """So that "do not resuscitate, do not intubate" is one status."""
    joined: list[Span] = []
    for span in spans:
        if joined and (between := _BETWEEN.fullmatch(text, joined[-1].end, span.start)):
            closes = "(" in between[0] and text.startswith(")", span.end)
            span = Span(joined.pop().start, span.end + closes)
        joined.append(span)
    return tuple(joined)


def _replaced(text: str, spans: Sequence[Span], words: str) -> tuple[Change, ...]:
    opening = words[0].upper() + words[1:]
    differing = (span for span in spans if span.quote(text).lower() != words.lower())
    return tuple(Change(span, opening if span.of(text)[:2].istitle() else words) for span in differing)


@cache
def _rules() -> tuple[Rule, Rule]:
    """A limit is what the warning finds. Full code is passed over where a limit would be: denied, past or another's."""
    limit = next(rule for rule in table("warnings")["rules"] if rule["code"] == "care_limited")
    past = ["(was|from|initially|no longer) (an? )?"]
    full = limit | {"pattern": _FULL, "unless_before": [*limit["unless_before"], *past], "unless_sentence": []}
    return compile_rule(limit), compile_rule(full)


PROBE = Probe("Another code status", with_each_status)
