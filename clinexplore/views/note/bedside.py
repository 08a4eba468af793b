"""The values that were read from a note, each with its words, and beside them the bedside scores."""

from collections.abc import Iterator, Sequence

from clinexplore.notes.bedside import GRAVE_FROM, BedsideScore, BedsideScores, Finding
from clinexplore.notes.measurements import QUANTITIES, Measurement, Measurements
from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span, merge
from clinexplore.outcomes.prediction import Prediction
from clinexplore.views.markup import Content, Html, action, card, first_few, tag
from clinexplore.views.note import bedside_wording as words
from clinexplore.views.whatif.text import among_words

_MOST_OTHERS, _MOST_UNCLEAR = 3, 6
_ARROWS = {"low": "▼", "high": "▲"}
_AFTER_VITALS = list(QUANTITIES).index("gcs")


def values_card(note: Note) -> Content:
    """A note whose text is taken out has its scores and no values."""
    scores = tag("div.bedside-scores", (_score(score, note.bedside, note.measurements) for score in note.bedside))
    for_adults = tag("p.caveat", words.FOR_ADULTS) if note.bedside.of_a_child else None
    if not words.has_values(note.measurements):
        if all(score.value is None for score in note.bedside):
            return None
        left_out = tag("p.aside", "The values behind them are left out with the note's text.")
        return card("Bedside scores", left_out, for_adults, scores, selector=".bedside")
    hint = tag(
        "span.live",
        " Click a number to sweep it over its range, the words to find them in the note, or ✎ to try a correction.",
    )
    guide = tag("p.aside", words.WHICH_COUNTS, hint)
    columns = tag("div.bedside-columns", tag("div", tag("ul.readings", _values(note)), _unclear(note)), scores)
    return card("Values read, and bedside scores", guide, for_adults, columns, selector=".bedside")


def disagreement(prediction: Prediction) -> Content:
    said = words.disagreement(prediction)
    return said and tag("p.disagreement", tag("strong", f"⚠ {said[0]}"), " ", said[1], role="note")


def cited_spans(note: Note) -> tuple[Span, ...]:
    """The words that the card can point to."""
    measurements = note.measurements
    if not words.has_values(measurements):
        return ()
    return merge(
        [*(m.span for m in measurements.found), *(u.span for u in measurements.unclear)]
        + [finding.span for finding in note.bedside.findings]
    )


def _values(note: Note) -> Iterator[Html]:
    """The findings come between the vital signs and the labs."""
    used, order = note.measurements.used.values(), list(QUANTITIES)
    yield from (_value(note, one) for one in used if order.index(one.name) <= _AFTER_VITALS)
    yield from (_finding(note, finding) for finding in note.bedside.findings)
    yield from (_value(note, one) for one in used if order.index(one.name) > _AFTER_VITALS)


def _value(note: Note, measurement: Measurement) -> Html:
    found, side = note.measurements.found, measurement.abnormal
    others = [other for other in found if other.name == measurement.name and not other.used]
    if measurement.name == "age":
        others = [other for other in others if other.value != measurement.value]
        change = action(".correct.live", "age", "✎", aria_label="Try another age", title="Try another age")
    else:
        label = f"Correct: {measurement.title}"
        change = action(".correct.live", "values", "✎", aria_label=label, title=label)
    figure, mode = words.number(measurement), "age" if measurement.name == "age" else "sweep"
    number = action(".sweep", mode, tag("b", figure), aria_label=f"{figure}, sweep {measurement.title}")
    unit = tag("small", measurement.unit.replace("10^9", "×10⁹"))
    return tag(
        "li.reading" + (".dangerous" if measurement.dangerous else ".abnormal" if side else ""),
        tag("div.what", tag("span", measurement.title.replace("blood pressure", "BP")), change),
        tag("div.amount", number, " ", unit, " ", _flag(measurement)),
        tag("div.words", _quote(note, words.source(note, measurement)), _others(note, others)),
        data_name=measurement.name,
    )


def _flag(measurement: Measurement) -> Content:
    side = measurement.abnormal
    if side is None:
        return None
    arrows, word = (_ARROWS[side] * 2, "critical") if measurement.dangerous else (_ARROWS[side], side)
    return tag("em.flag", tag("span", arrows), word, role="img", aria_label=words.flag(measurement))


def _finding(note: Note, finding: Finding) -> Html:
    mark = tag("em.flag", "abnormal") if finding.present else None
    return tag(
        "li.reading.abnormal" if finding.present else "li.reading",
        tag("div.what", tag("span", words.FINDING_TITLES[finding.name])),
        tag("div.amount", tag("b.state", words.state(finding)), " ", mark),
        tag("div.words", _quote(note, finding.span)),
        data_name=finding.name,
    )


def _others(note: Note, others: Sequence[Measurement]) -> Content:
    links = [_finder(note, one.span, words.number(one)) for one in others]
    return tag("span.others", " also ", first_few(links, _MOST_OTHERS)) if others else None


def _unclear(note: Note) -> Content:
    items = [(_quote(note, one.span), f" ({one.reason})") for one in note.measurements.unclear]
    listed = first_few(items, _MOST_UNCLEAR, "; ")
    return tag("p.aside.unclear", tag("b", "Left out: "), listed, ".") if items else None


def _quote(note: Note, span: Span) -> Html:
    return _finder(note, span, tag("q", span.quote(note.text)))


def _finder(note: Note, span: Span, content: Content) -> Html:
    return action(
        ".find", "find", content, title=among_words(note.text, span), data_start=span.start, data_end=span.end
    )


def _score(score: BedsideScore, scores: BedsideScores, measurements: Measurements) -> Html:
    grave = score in scores.grave
    workings, gaps = words.workings(score, scores), words.gaps(score, scores, measurements)
    return tag(
        "div.bedside-score.dangerous" if grave else "div.bedside-score",
        tag(
            "div.amount",
            tag("span.name", words.score_title(score)),
            tag("small", "at least") if score.missing and score.value is not None else None,
            tag("small", "too few values") if score.value is None else tag("b", words.score_value(score)),
            tag("em.flag", f"grave ≥ {GRAVE_FROM[score.name]}") if grave else None,
        ),
        workings and tag("p", workings),
        gaps and tag("p.missing", gaps),
        data_name=score.name,
    )
