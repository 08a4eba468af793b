"""NEWS2 (Royal College of Physicians 2017, SpO2 scale 1), qSOFA (Sepsis-3, Singer et al. 2016) and the shock index.

>>> scores = score_values({"respiratory_rate": 30, "systolic_bp": 82, "heart_rate": 128})
>>> scores.news2.value, scores.qsofa.value, scores.qsofa.missing, scores.shock_index.value
(8, 2, ('gcs',), 1.56)
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from math import inf
from typing import Any

from clinexplore.notes.lexicon import table
from clinexplore.notes.measurements import Measurement
from clinexplore.notes.note import Note
from clinexplore.notes.rules import Passage, Rule, compile_rule, inapplicable, matches, split_passages
from clinexplore.notes.spans import Span
from clinexplore.notes.warnings import ADULT

OXYGEN, CONSCIOUSNESS = "supplemental_oxygen", "altered_consciousness"
NEWS2, QSOFA, SHOCK_INDEX = "NEWS2", "qSOFA", "shock index"
GRAVE_FROM = {NEWS2: 7, QSOFA: 2, SHOCK_INDEX: 1.0}

# For each input, its bands from the lowest up: the band's highest value, and its points.
_Bands = dict[str, list[tuple[float, int]]]
_NEWS2: _Bands = {
    "respiratory_rate": [(8, 3), (11, 1), (20, 0), (24, 2), (inf, 3)],
    "spo2": [(91, 3), (93, 2), (95, 1), (inf, 0)],
    OXYGEN: [(0, 0), (inf, 2)],
    "systolic_bp": [(90, 3), (100, 2), (110, 1), (219, 0), (inf, 3)],
    "heart_rate": [(40, 3), (50, 1), (90, 0), (110, 1), (130, 2), (inf, 3)],
    "gcs": [(14, 3), (inf, 0)],
    "temperature": [(35.0, 3), (36.0, 1), (38.0, 0), (39.0, 1), (inf, 2)],
}
_QSOFA: _Bands = {
    "respiratory_rate": [(21, 0), (inf, 1)],
    "systolic_bp": [(100, 1), (inf, 0)],
    "gcs": [(14, 1), (inf, 0)],
}
_FEWEST_INPUTS = {NEWS2: 3, QSOFA: 2}  # with fewer, the score could not come out grave however ill the patient
_SHOCK_INPUTS = ("heart_rate", "systolic_bp")
_ONE_SET, _ONE_TREND = 80, 30  # characters between two values, at most
_SENTENCE_END = re.compile(r"[.;]\s|\n")


@dataclass(frozen=True)
class Finding:
    """Oxygen or consciousness, which notes give in words. The rules are in `bedside.toml`."""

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
    shared = table("bedside")["every_rule"]
    return [
        (fields["present"], compile_rule(fields | {key: [*shared[key], *fields.get(key, [])] for key in shared}))
        for fields in table("bedside")[name]
    ]


@dataclass(frozen=True)
class BedsideScore:
    name: str
    value: float | None  # None with too few inputs. A missing one counts as normal, so this is then a lower bound
    missing: tuple[str, ...]  # "gcs" stands for consciousness, however it is given
    points: Mapping[str, int] = field(default_factory=dict)  # by input

    @property
    def is_grave(self) -> bool:
        return self.value is not None and self.value >= GRAVE_FROM[self.name]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "value": self.value, "missing": list(self.missing)}


@dataclass(frozen=True)
class BedsideScores:
    news2: BedsideScore
    qsofa: BedsideScore
    shock_index: BedsideScore
    findings: tuple[Finding, ...] = ()  # the inputs that the note gives in words
    paired: tuple[Measurement, ...] = ()  # the shock index's heart rate and pressure, if they are of one set of vitals
    of_a_child: bool = False  # the tables are for adults

    def __iter__(self) -> Iterator[BedsideScore]:
        return iter((self.news2, self.qsofa, self.shock_index))

    @property
    def grave(self) -> list[BedsideScore]:
        return [] if self.of_a_child else [score for score in self if score.is_grave]


def score_values(values: Mapping[str, float | None]) -> BedsideScores:
    """From values by measurement name, in standard units. None and NaN are missing.

    `supplemental_oxygen` and `altered_consciousness` are 1 or 0. The second stands in for a `gcs`, or overrules a 15.
    """
    known = {name: value for name, value in values.items() if value is not None and math.isfinite(value)}
    if CONSCIOUSNESS in known:
        known["gcs"] = min(known.get("gcs", 15), 14 if known[CONSCIOUSNESS] else 15)
    return BedsideScores(
        _from_table(NEWS2, _NEWS2, known),
        _from_table(QSOFA, _QSOFA, known),
        _shock_index(known),
        of_a_child=known.get("age", ADULT) < ADULT,
    )


def bedside_scores(note: Note) -> BedsideScores:
    """From the values that count, which are the most abnormal and so may be from different times.

    The shock index is a ratio, so it is that of the worst set of vitals, if any has both its values.
    """
    findings = find_findings(note)
    values = {name: measurement.value for name, measurement in note.measurements.used.items()}
    scores = score_values(values | {finding.name: float(finding.present) for finding in findings})
    paired = max(_sets_of_vitals(note), key=lambda pair: pair[0].value / pair[1].value, default=())
    shock_index = _shock_index({one.name: one.value for one in paired}) if paired else scores.shock_index
    return replace(scores, shock_index=shock_index, findings=findings, paired=paired)


def _from_table(name: str, table: _Bands, values: Mapping[str, float]) -> BedsideScore:
    points = {
        key: next(points for highest, points in bands if _as_charted(key, values[key]) <= highest)
        for key, bands in table.items()
        if key in values
    }
    total = sum(points.values()) if len(points) >= _FEWEST_INPUTS[name] else None
    return BedsideScore(name, total, tuple(key for key in table if key not in points), points)


def _as_charted(name: str, value: float) -> float:
    """The tables are in whole numbers and tenths of a degree, with gaps between their bands."""
    return round(value, 1 if name == "temperature" else 0)


def _shock_index(values: Mapping[str, float]) -> BedsideScore:
    missing = tuple(name for name in _SHOCK_INPUTS if name not in values)
    if missing or values["systolic_bp"] <= 0:
        return BedsideScore(SHOCK_INDEX, None, missing)
    return BedsideScore(SHOCK_INDEX, round(values["heart_rate"] / values["systolic_bp"], 2), ())


def _sets_of_vitals(note: Note) -> list[tuple[Measurement, ...]]:
    """Each heart rate with the systolic pressure that is written beside it. Of a trend, the latest."""
    sets: list[dict[str, Measurement]] = []
    last = None
    for value in note.measurements.found:
        if value.name not in _SHOCK_INPUTS:
            continue
        between = note.text[last.span.end if last else 0 : value.span.start]
        if last is None:
            same_set = False
        elif last.name == value.name:
            unlabelled = value.span.start == value.number.start
            same_set = unlabelled and len(between) <= _ONE_TREND and not _SENTENCE_END.search(between)
        else:
            same_set = value.name not in sets[-1] and len(between) <= _ONE_SET
        if not same_set:
            sets.append({})
        sets[-1][value.name] = last = value
    return [tuple(one[name] for name in _SHOCK_INPUTS) for one in sets if len(one) == 2 and one["systolic_bp"].value]
