"""Drop the values that are not the patient's present ones: baselines, targets, thresholds and other fluids."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from clinexplore.notes.lexicon import table
from clinexplore.notes.measurements.labels import quantity_of
from clinexplore.notes.measurements.mentions import Mention
from clinexplore.notes.measurements.patterns import compile_pattern, compile_words, pattern
from clinexplore.notes.measurements.quantities import QUANTITIES
from clinexplore.notes.sections import Section
from clinexplore.notes.spans import Span, merge

_HISTORIES = ("medical_history", "family_history")
_ONE_SET = 12  # characters between two vital signs, at most


class _Zone(NamedTuple):
    names: list[str] | None
    spares_later: bool
    cue: re.Pattern[str]
    reach: re.Pattern[str]


def present_values(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    kept = [mention for mention in mentions if not pattern("context", "after").match(text, mention.whole_end)]
    for mention in kept:
        if pattern("context", "at_baseline").match(text, mention.whole_end):
            mention.weak = True
    for zone in _zones():
        if any(_applies(zone, mention) for mention in kept) and (spans := _spans(text, zone)):
            kept = [mention for mention in kept if not (_applies(zone, mention) and _within(spans, mention.anchor))]
    return kept


def past_values(text: str, sections: Sequence[Section], mentions: Sequence[Mention]) -> set[int]:
    """Where the values start that are of a history section or an earlier stay."""
    sets = sorted(one.anchor for one, other in pairwise(mentions) if _are_a_set(one, other))
    stay = _Zone(None, False, pattern("context", "earlier_stay"), pattern("context", "stay_reach"))
    spans = list(_spans(text, stay))
    for section in sections:
        if section.kind in _HISTORIES:  # which often runs on into the present with no new heading
            resumes = pattern("context", "resumes").search(text, section.body, section.end)
            i = bisect_right(sets, section.start)
            spans.append(Span(section.start, min([resumes.start() if resumes else section.end, *sets[i : i + 1]])))
    past = merge(spans)
    return {mention.start for mention in mentions if _within(past, mention.start)}


def _are_a_set(one: Mention, other: Mention) -> bool:
    """Two vital signs side by side, other than the halves of one pressure."""
    names = {quantity_of(one.key), quantity_of(other.key)}
    near = not one.pair_end and other.start - one.end <= _ONE_SET
    return near and len(names) == 2 and all(QUANTITIES[name].vital for name in names)


def _applies(zone: _Zone, mention: Mention) -> bool:
    if zone.spares_later and mention.continues:
        return False
    return zone.names is None or quantity_of(mention.key) in zone.names


def _spans(text: str, zone: _Zone) -> tuple[Span, ...]:
    reaches = ((cue, zone.reach.match(text, cue.end())) for cue in zone.cue.finditer(text))
    return merge(Span(cue.start(), reach.end()) for cue, reach in reaches if reach)


def _within(spans: Sequence[Span], position: int) -> bool:
    i = bisect_right(spans, position, key=lambda span: span.start)
    return i > 0 and position < spans[i - 1].end


@cache
def _zones() -> list[_Zone]:
    rows = table("measurements/patterns")["context"]["zones"]
    return [
        _Zone(
            row.get("names"), row.get("spares_later", False), compile_words(row["cue"]), compile_pattern(row["reach"])
        )
        for row in rows
    ]
