"""The probes of age, as curves, and of sex, as a pair, each with the words that were rewritten."""

from collections.abc import Iterator

from clinexplore.notes.edits import Change, applied
from clinexplore.notes.spans import Span
from clinexplore.outcomes.prediction import TaskPrediction
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.views import wording
from clinexplore.views.charts import DASHED, chart, curve
from clinexplore.views.markup import Content, Html, join, table, tag
from clinexplore.views.whatif.panel import Answer, remark, remarks
from clinexplore.views.whatif.scores import members_and_chunks, outcomes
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


def age_answer(probe: AgeCurve, edited: bool) -> Answer:
    charts = [_chart(probe, result) for result in probe.written.tasks.values()]
    caveat = tag("p.caveat", _CAVEAT.format("age"))
    headline = join(_edited(edited), _age_remarks(probe), tag("div.charts", charts), caveat)
    if not probe.is_complete:
        return Answer(headline)
    text, example = probe.written.note.text, probe.farthest
    heads = [_head(result.definition) for result in probe.written.tasks.values()]
    return Answer(
        headline,
        join(
            tag("h3", f"{wording.count(len(probe.age.own), 'mention')} rewritten"),
            side_by_side(text, example.changes, "As written", f"At {example.years}, for example"),
            tag("h3", "Age by age"),
            tag("div.by-age", table(["The note says", *heads], (_age_row(probe, point) for point in probe.points))),
        ),
    )


def _head(task: TaskDefinition) -> str:
    return wording.short_outcome(task, 1) if task.is_binary else f"Likeliest {task.in_a_sentence(task.short_title)}"


def _edited(edited: bool) -> Content:
    return tag("p.aside", "This probes the note with your edits and strikes.") if edited else None


def _age_remarks(probe: AgeCurve) -> Iterator[Html]:
    text = probe.written.note.text
    if probe.is_for_child:
        own = quotes(text, [probe.age.own[0].span])
        yield remark("clash", "This is a child's note:", own, ". Its findings and doses stay a child's at every age.")
    by_ages: dict[tuple[int, ...], list[Span]] = {}
    for clash in probe.clashes:
        by_ages.setdefault(tuple(years for years in probe.ages if years not in clash.fits), []).append(clash.span)
    for ages, spans in sorted(by_ages.items()):
        title = f"Age {ages[0]} is" if len(ages) == 1 else f"Ages {ages[0]} to {ages[-1]} are"
        yield remark("clash", f"{title} at odds with the note:", quotes(text, spans), ".")
    if others := [mention.span for mention in probe.age.disagreeing]:
        yield remark("other", "Left as written:", quotes(text, others), ", which is not the first age that is given.")
    if recut := [str(point.years) for point in probe.points if point.recut]:
        cause = "Part of the change may come from the new cuts."
        yield remark("recut", "The chunk boundaries moved", f"at age {', '.join(recut)}. {cause}")


def _chart(probe: AgeCurve, written: TaskPrediction) -> Html:
    task = written.definition
    names = {1: wording.capitalised(task.outcomes[1])} if task.is_binary else dict(enumerate(task.class_names))
    results = {point.years: point.tasks[written.task] for point in probe.points}
    curves, summaries, top = [], [], 0.05
    for label, name in names.items():
        points = [(years, result.probabilities[label]) for years, result in results.items()]
        hover = [f"Age {years}: {wording.value(result, label)}" for years, result in results.items()]
        curves.append(curve(name, points, hover, mode="lines+markers"))
        summaries += [f"{name}. {hover[0]}. {hover[-1]}."] if hover else []
        top = max([top, *(1.1 * value for _, value in points)])
    if (own := probe.age.years) is not None:
        curves.append(curve(f"As written, {own}", [(own, 0), (own, top)], line=DASHED))
    measure = {"title": "Probability", "tickformat": "~%"} if written.calibration else {"title": "Score"}
    return chart(
        task.title + (", if the patient survives" if task.given_survival else ""),
        curves,
        {"title": "Age in the note", "range": (probe.ages[0] - 5, probe.ages[-1] + 5), "dtick": 10},
        {**measure, "range": (0, top)},
        " ".join(summaries),
        height=230,
    )


def _age_row(probe: AgeCurve, point: AgePoint) -> Html:
    start, end = probe.age.own[0].span
    inside = [Change(Span(s.start - start, s.end - start), new) for s, new in point.changes if start <= s.start < end]
    note = "as written" if not point.changes else "at odds with the note" if point.at_odds else None
    cells = (
        wording.value(r, r.headline)
        if r.definition.is_binary
        else f"{r.definition.class_names[r.headline]} ({wording.value(r, r.headline)})"
        for r in point.tasks.values()
    )
    words = applied(probe.written.note.text[start:end], inside)
    name = tag("th", words, note and tag("small", f" {note}"), scope="row")
    return tag("tr" if point.changes else "tr.whole", name, (tag("td", cell) for cell in cells))
