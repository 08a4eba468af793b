"""Two ensembles on one note: their results side by side, and both colourings of the text, passage by passage."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from clinexplore.notes.note import Note
from clinexplore.notes.sections import Section
from clinexplore.notes.spans import Span
from clinexplore.outcomes.explanation import Explanation
from clinexplore.outcomes.prediction import Prediction
from clinexplore.outcomes.tasks import Task, in_order
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, action, join, tag
from clinexplore.views.note.coloured_note import colour_key, coloured_word, full_colour, top_phrases
from clinexplore.views.note.summary import outcome_card

_SIDES = "AB"
_SHORTEST_PASSAGE = 80  # characters; a shorter sentence shares its row with the next


def controls() -> Html:
    return tag(
        "div.controls",
        action(".opener", "open", "Compare two ensembles", aria_expanded="false"),
        tag("p.aside", "See what other models make of the same note, and which words they use."),
    )


def ensemble_choices(shown: str, others: Mapping[int, str], chosen: int | None) -> Html:
    if not others:
        return tag("p.aside", "No other ensemble is on offer. Train one in the Cohort tab.")
    buttons = (
        action(".choice", "ensemble", name, data_ensemble=position, aria_pressed=str(position == chosen).lower())
        for position, name in others.items()
    )
    words = f"Compare {shown} with"
    return tag("div.choices", tag("span", words), buttons, role="group", aria_label=words)


def both_results(pair: Sequence[Prediction], outcomes: Iterable[str], coloured: str) -> Html:
    """`outcomes` are those that the text can be coloured for."""
    tasks = in_order(task for prediction in pair for task in prediction.tasks)
    rows = [_row(tag("div", _name(side, own), _result(own, task)) for side, own in _sides(pair)) for task in tasks]
    buttons = (
        action(".choice", "outcome", name, data_outcome=name, aria_pressed=str(name == coloured).lower())
        for name in outcomes
    )
    words = "Colour the text for"
    choices = tag("div.choices", tag("span", words), buttons, role="group", aria_label=words)
    return join(_cautions(pair), tag("div.results", rows), choices)


def both_colourings(pair: Sequence[Prediction], explanations: Sequence[Explanation]) -> Html:
    note = pair[0].note
    sides = [_Side(side, explanation) for side, explanation in zip(_SIDES, explanations, strict=True)]
    heads = (
        tag(
            "div",
            _name(side, prediction),
            tag("p.aside", f"For {own.outcome}, in {own.unit}, by {wording.METHOD_TITLES[own.method].lower()}."),
        )
        for (side, prediction), own in zip(_sides(pair), explanations, strict=True)
    )
    phrases = (
        tag("div.side", _name(side, prediction), top_phrases(own))
        for (side, prediction), own in zip(_sides(pair), explanations, strict=True)
    )
    rows = (
        tag("p.aside.passed", f"{section.title} is not read: {reason}.")
        if reason
        else [_row([side.passage(span, section) for side in sides], ".in-step") for span in _passages(note, section)]
        for section, reason in zip(note.sections, note.left_out, strict=True)
    )
    guide = (
        " the score. Each side is shaded against its own strongest words, and each passage ends with its total. "
        "This shows what the models used, not what causes the outcome."
    )
    return tag(
        "div.explained", tag("p.aside", colour_key(), guide), tag("div", _row(heads, ".heads"), rows), _row(phrases)
    )


class _Side:
    """One ensemble's colouring, to be cut into passages."""

    def __init__(self, letter: str, explanation: Explanation) -> None:
        self.letter, self.explanation, self.full = letter, explanation, full_colour(explanation)
        self.starts = [word.span.start for word in explanation.words]

    def passage(self, span: Span, section: Section) -> Html:
        own, text = self.explanation, self.explanation.note.text
        positions = range(bisect_left(self.starts, span.start), bisect_left(self.starts, span.end))
        pieces: list[Content] = []
        for i in positions:
            word, words = own.words[i].span, coloured_word(own, i, self.full)
            space = text[own.words[i - 1].span.end : word.start] if pieces else ""
            pieces += [space, tag("b", words) if word.start < section.body else words]
        total = sum(own.scores[i] for i in positions if not own.words[i].is_formatting)
        return tag("div", tag("i.letter", self.letter), tag("p", pieces), tag("small.sum", wording.signed(total)))


def _passages(note: Note, section: Section) -> Iterator[Span]:
    first, stop = (bisect_left(note.sentences, edge, key=lambda sentence: sentence.start) for edge in section.span)
    cuts = [section.start]
    for sentence in note.sentences[first + 1 : stop]:
        if sentence.start - cuts[-1] >= _SHORTEST_PASSAGE:
            cuts.append(sentence.start)
    return (Span(*ends) for ends in pairwise([*cuts, section.end]) if Span(*ends).of(note.text).strip())


def _cautions(pair: Sequence[Prediction]) -> Iterator[Html]:
    first, second = pair
    shared = [
        (own.calibration, second.tasks[task].calibration) for task, own in first.tasks.items() if task in second.tasks
    ]
    if not shared:
        yield tag("p.caveat", "These predict different outcomes, so only the words that they use can be compared.")
    elif any(a is None or b is None for a, b in shared):
        yield tag(
            "p.caveat",
            "A number without a percent sign is a score on its own scale, so compare the words rather than the sizes.",
        )
    elif any(a and b and a.population != b.population for a, b in shared):
        yield tag(
            "p.caveat", "These are calibrated on different patients, so read each number against its own base rate."
        )
    for warning in second.warnings:
        if warning not in first.warnings:
            yield tag("p.caveat", f"{second.ensemble}: {warning.message}")


def _result(prediction: Prediction, task: Task) -> Html:
    if task not in prediction.tasks:
        return tag("p.aside.card", "It does not predict this outcome.")
    return outcome_card(prediction, task)


def _sides(pair: Sequence[Prediction]) -> Iterator[tuple[str, Prediction]]:
    return zip(_SIDES, pair, strict=True)


def _name(side: str, prediction: Prediction) -> Html:
    return tag("p.reader", tag("i.letter", side), prediction.ensemble)


def _row(cells: Content, selector: str = "") -> Html:
    return tag(f"div.two{selector}", cells)
