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
    cue: re.Pattern[str]
    reach: re.Pattern[str]


def present_values(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    kept = [mention for mention in mentions if not _disowned(text, mention)]
    for zone in _zones():
        if any(_applies(zone, mention) for mention in kept) and (spans := _spans(text, zone)):
            kept = [mention for mention in kept if not (_applies(zone, mention) and _within(spans, mention.anchor))]
    return kept


def _disowned(text: str, mention: Mention) -> bool:
    """By the words after it, which for a systolic pressure come after the diastolic."""
    return bool(pattern("context", "after").match(text, mention.end))


def _applies(zone: _Zone, mention: Mention) -> bool:
    return zone.names is None or quantity_of(mention.key) in zone.names


def _spans(text: str, zone: _Zone) -> tuple[Span, ...]:
    reaches = (zone.reach.match(text, cue.end()) for cue in zone.cue.finditer(text))
    return merge(Span(*reach.span()) for reach in reaches if reach)


def _within(spans: Sequence[Span], position: int) -> bool:
    i = bisect_right(spans, position, key=lambda span: span.start)
    return i > 0 and position < spans[i - 1].end


@cache
def _zones() -> list[_Zone]:
    rows = table("patterns")["context"]["zones"]
    return [_Zone(row.get("names"), compile_words(row["cue"]), compile_pattern(row["reach"])) for row in rows]
