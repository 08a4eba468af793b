"""Drop the values that are not the patient's present ones: baselines, targets, thresholds and other fluids."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from clinexplore.notes.measurements.labels import quantity_of
from clinexplore.notes.measurements.mentions import Mention
from clinexplore.notes.measurements.patterns import compile_pattern, compile_words, pattern, table
from clinexplore.notes.spans import Span, merge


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
    rows = table("patterns")["context"]["zones"]
    return [
        _Zone(
            row.get("names"), row.get("spares_later", False), compile_words(row["cue"]), compile_pattern(row["reach"])
        )
        for row in rows
    ]
