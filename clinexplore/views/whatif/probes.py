"""The probes of age, as curves, and of sex, as a pair, each with the words that were rewritten."""

from collections.abc import Iterator

from clinexplore.notes.edits import Change, applied
from clinexplore.notes.spans import Span
from clinexplore.outcomes.prediction import TaskPrediction
from clinexplore.outcomes.tasks import MORTALITY, TITLES
from clinexplore.views import wording
from clinexplore.views.chart import Axis, Point, Series, chart, round_ticks
from clinexplore.views.markup import Content, Html, join, tag
from clinexplore.views.whatif.panel import Answer, remark, remarks
from clinexplore.views.whatif.scores import members_and_chunks, outcomes, table
from clinexplore.views.whatif.text import in_context, quotes, side_by_side
from clinexplore.whatif.probes import AgeCurve, AgePoint, SexPair

_CAVEAT = (
    "Only the words for the patient's {0} were changed. This shows what the models read into them, not what {0} does."
)
_EXAMPLES = {"age": "“78-year-old”, “78M” or “Age: 78”", "sex": "“woman”, “78M”, “Sex: F” or “she”"}


def no_mention(what: str) -> Answer:
    advice = f"Nothing like {_EXAMPLES[what]} was found for the patient in the text that is read. Add it under Edit."
    return Answer(remark("absent", f"The patient's {what} was not found.", advice))


def sex_answer(pair: SexPair, edited: bool) -> Answer:
    comparison, text, doubtful = pair.comparison, pair.comparison.before.note.text, pair.swap.doubtful
    other = "male" if pair.swap.sex == "female" else "female"
    names = f"As written: {pair.swap.sex}", f"Rewritten: {other}"
    clash = remark(
        "clash",
        "The swap is at odds with the note:",
        quotes(text, pair.clashes),
        ". These words stay as they are, so the pair is not a fair test.",
    )
    left = (
        tag("h3", "Left as written", tag("span", " since they may be another person's")),
        tag("ul.doubtful", (in_context(text, span) for span in doubtful)),
    )
    return Answer(
        join(
            _edited(edited),
            clash if pair.clashes else None,
            tag("div.both", outcomes(comparison, pair.swap.sex.capitalize(), other.capitalize())),
            remarks(comparison),
            tag("p.caveat", _CAVEAT.format("sex")),
        ),
        join(
            tag("h3", f"{wording.count(len(comparison.changes), 'word')} rewritten"),
            side_by_side(text, comparison.changes, *names),
            left if doubtful else None,
            tag("h3", "Model by model, chunk by chunk"),
            members_and_chunks(comparison),
        ),
    )


def age_answer(curve: AgeCurve, edited: bool) -> Answer:
    charts = [_chart(curve, result) for result in curve.written.tasks.values()]
    caveat = tag("p.caveat", _CAVEAT.format("age"))
    headline = join(_edited(edited), _age_remarks(curve), tag("div.charts", charts), caveat)
    if not curve.is_complete:
        return Answer(headline)
    text, example = curve.written.note.text, curve.farthest
    heads = ["Death" if task == MORTALITY else "Likeliest stay" for task in curve.written.tasks]
    return Answer(
        headline,
        join(
            tag("h3", f"{wording.count(len(curve.age.own), 'mention')} rewritten"),
            side_by_side(text, example.changes, "As written", f"At {example.years}, for example"),
            tag("h3", "Age by age"),
            tag("div.by-age", table(["The note says", *heads], (_age_row(curve, point) for point in curve.points))),
        ),
    )


def _edited(edited: bool) -> Content:
    return tag("p.aside", "This probes the note with your edits and strikes.") if edited else None


def _age_remarks(curve: AgeCurve) -> Iterator[Html]:
    text = curve.written.note.text
    if curve.is_a_childs:
        own = quotes(text, [curve.age.own[0].span])
        yield remark("clash", "This is a child's note:", own, ". Its findings and doses stay a child's at every age.")
    by_ages: dict[tuple[int, ...], list[Span]] = {}
    for clash in curve.clashes:
        by_ages.setdefault(tuple(years for years in curve.ages if years not in clash.fits), []).append(clash.span)
    for ages, spans in sorted(by_ages.items()):
        title = f"Age {ages[0]} is" if len(ages) == 1 else f"Ages {ages[0]} to {ages[-1]} are"
        yield remark("clash", f"{title} at odds with the note:", quotes(text, spans), ".")
    if others := [mention.span for mention in curve.age.disagreeing]:
        yield remark("other", "Left as written:", quotes(text, others), ", which is not the first age that is given.")
    if recut := [str(point.years) for point in curve.points if point.recut]:
        cause = "Part of the change may come from the new cuts."
        yield remark("recut", "The chunk boundaries moved", f"at age {', '.join(recut)}. {cause}")


def _chart(curve: AgeCurve, written: TaskPrediction) -> Html:
    def points(label: int, among: tuple[AgePoint, ...]) -> list[Point]:
        results = ((point.years, point.tasks[written.task]) for point in among)
        return [Point(years, r.probabilities[label], f"Age {years}: {wording.value(r, label)}") for years, r in results]

    if written.task == MORTALITY:
        series = [Series("Death in hospital", points(written.headline, curve.points))]
    else:
        series = [Series(wording.class_name(name), points(i, curve.points)) for i, name in enumerate(written.labels)]
    summary = " ".join(f"{one.name}. {one.points[0].hover}. {one.points[-1].hover}." for one in series if one.points)
    ticks = round_ticks(0, max([0.05, *(point.y for one in series for point in one.points)]))
    if (own := curve.age.years) is not None:
        series.append(Series(f"The age as written, {own}", [Point(own, 0), Point(own, ticks[-1])], reference=True))
    x = Axis("Age in the note", range(min(10, curve.ages[0] // 10 * 10), max(curve.ages[-1], 100) + 10, 10))
    y = Axis("Probability", ticks, "{:.0%}".format) if written.calibration else Axis("Score", ticks)
    title = TITLES[written.task] + ("" if written.task == MORTALITY else ", if the patient survives")
    return chart(title, x, y, series, summary, height=170)


def _age_row(curve: AgeCurve, point: AgePoint) -> Html:
    start, end = curve.age.own[0].span
    inside = [Change(Span(s.start - start, s.end - start), new) for s, new in point.changes if start <= s.start < end]
    note = "as written" if not point.changes else "at odds with the note" if point.at_odds else None
    cells = (
        wording.value(r, r.headline)
        if task == MORTALITY
        else f"{wording.class_name(r.labels[r.headline])} ({wording.value(r, r.headline)})"
        for task, r in point.tasks.items()
    )
    words = applied(curve.written.note.text[start:end], inside)
    name = tag("th", words, note and tag("small", f" {note}"), scope="row")
    return tag("tr" if point.changes else "tr.whole", name, (tag("td", cell) for cell in cells))
