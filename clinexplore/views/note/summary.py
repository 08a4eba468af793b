"""The top of a result: warnings, each outcome and the values read, each with what a reader needs to weigh it."""

from clinexplore.outcomes.prediction import Prediction, TaskPrediction
from clinexplore.outcomes.tasks import Task
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, card, fact_list, first_few, join, tag
from clinexplore.views.note.bedside import disagreement, values_card

_MOST_QUOTES = 6


def summary(prediction: Prediction) -> Html:
    cards = (outcome_card(prediction, task) for task in prediction.tasks)
    return join(_warnings(prediction), _left_out(prediction), tag("div.outcomes", cards), values_card(prediction.note))


def outcome_card(prediction: Prediction, task: Task) -> Html:
    result = prediction.tasks[task]
    facts = _facts(result, prediction.ensemble)
    return _event(result, disagreement(prediction), facts) if result.definition.is_binary else _classes(result, facts)


def _warnings(prediction: Prediction) -> Content:
    quotes: dict[tuple[str, str], dict[str, None]] = {}
    for warning in prediction.warnings:
        words = quotes.setdefault((warning.code, warning.message), {})
        if warning.span:
            words[warning.span.quote(prediction.note.text)] = None
    return (
        tag(
            "div.warning",
            tag("strong", f"⚠ {wording.WARNING_TITLES[code]}"),
            first_few([tag("q", quote) for quote in words], _MOST_QUOTES, ""),
            tag("p", message),
            role="note",
            data_code=code,
        )
        for (code, message), words in quotes.items()
    )


def _left_out(prediction: Prediction) -> Content:
    left_out = sum(reason is not None for reason in prediction.note.left_out)
    if not left_out:
        return None
    sections = wording.count(len(prediction.note.sections), "section")
    return tag(
        "p.aside.skipped", f"Not read: {left_out} of {sections}. They are greyed in the note below, with the reason."
    )


def _event(result: TaskPrediction, caution: Content, facts: Html) -> Html:
    task, event = result.definition, result.headline
    beside = "score, from 0 to 1"
    if result.calibration:
        beside = f"against a base rate of {wording.percent(result.calibration.base_rates[event])}"
    figure = tag("p.figure", tag("b", wording.value(result, event)), tag("span", beside))
    contents = figure, _bar(result, event), _key(result), caution if task.rises_with_severity else None, facts
    title = wording.event_title(task)
    return card(title, contents, selector=".outcome", data_task=result.task)


def _classes(result: TaskPrediction, facts: Html) -> Html:
    task = result.definition
    rows = (
        tag(
            "div.stay.likeliest" if label == result.headline else "div.stay",
            tag("span", name),
            _bar(result, label),
            tag("b", wording.value(result, label)),
            result.calibration and tag("small", f"base {wording.percent(result.calibration.base_rates[label])}"),
        )
        for label, name in enumerate(task.class_names)
    )
    title = task.title, tag("span", " if the patient survives") if task.given_survival else None
    return card(title, tag("div.stays", rows), facts, selector=".outcome", data_task=result.task)


def _bar(result: TaskPrediction, label: int) -> Html:
    rate = result.calibration and tag("i.rate", style=f"left:{result.calibration.base_rates[label]:.2%}")
    return tag("div.bar", tag("i.fill", style=f"width:{result.probabilities[label]:.2%}"), rate, aria_hidden="true")


def _key(result: TaskPrediction) -> Html:
    ends = ("0%", "the tick marks the base rate", "100%") if result.calibration else ("0", "1")
    return tag("p.ends", (tag("span", end) for end in ends), aria_hidden="true")


def _facts(result: TaskPrediction, ensemble: str) -> Html:
    calibration = wording.calibration(result)
    population = wording.unless_said(result.population or "not stated", result.calibration)
    facts = {
        "Spread": _spread(result),
        "Models": f"{ensemble}: {wording.training(result)}.",
        "Population": f"{wording.capitalised(population)}. {calibration}" if population else calibration,
    }
    stated = ((name, fact) for name, fact in facts.items() if fact)
    return join(result.caveat and tag("p.caveat", result.caveat), fact_list(stated, wide=False))


def _spread(result: TaskPrediction) -> str | None:
    parts = []
    if len(result.members) > 1:
        parts.append("models {} to {}".format(*map(wording.score, result.member_range(result.headline))))
    if result.has_several_chunks:
        parts.append("chunks {} to {}".format(*map(wording.score, result.chunk_range(result.headline))))
    about = "" if result.definition.is_binary else f" for {result.definition.class_names[result.headline]}"
    return f"Scores{about}: {', '.join(parts)}." if parts else None
