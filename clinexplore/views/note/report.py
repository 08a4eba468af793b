"""One note's analysis as a file to keep: HTML from the page's own views, or JSON."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from clinexplore.notes.note import Note
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.prediction import Prediction, TaskPrediction
from clinexplore.views import wording
from clinexplore.views.document import document, model_facts, versions
from clinexplore.views.markup import Content, Html, card, fact_list, table, tag
from clinexplore.views.note.checks import methods
from clinexplore.views.note.coloured_note import coloured_note
from clinexplore.views.note.lanes import lanes
from clinexplore.views.note.summary import summary


@dataclass(frozen=True, repr=False)
class NoteReport:
    prediction: Prediction  # with its explanations
    ensemble: EnsembleFile
    sections: str  # the policy, or how else they were chosen
    window: int | None  # None is each model's own
    overlap: int | None
    holds_text: bool

    def html(self) -> Html:
        prediction = self._prediction()
        settings = {"Sections": self.sections, "Window": _tokens(self.window), "Overlap": _tokens(self.overlap)}
        checks = (
            (tag("h3", result.definition.title), methods(prediction, result.explanation))
            for task, result in prediction.tasks.items()
            if result.explanation
        )
        limits = self.ensemble.limits
        return document(
            "Analysis of an admission note",
            analysis(prediction, self.holds_text),
            card("Models and settings", fact_list([*model_facts(self.ensemble), *settings.items()])),
            card("Limits of these models", tag("ul.limits", (tag("li", one) for one in limits))) if limits else None,
            card("Methods and checks", checks),
            subtitle=f"This file holds {'the' if self.holds_text else 'none of the'} note's text.",
        )

    def json(self) -> str:
        """What `predict --explain --json` prints, with the note that its offsets count in and how it was made."""
        prediction = self._prediction()
        (_, name), *members = model_facts(self.ensemble)
        made = {
            "notice": wording.NOTICE,
            "date": date.today().isoformat(),
            "models": dict(members),
            "settings": {"ensemble": name, "sections": self.sections, "window": self.window, "overlap": self.overlap},
            "versions": versions(),
        }
        text = prediction.note.text if self.holds_text else None
        withheld = {} if self.holds_text else {"measurements": None}
        fields = prediction.to_dict() | withheld | {"text": text, "report": made}
        return json.dumps(fields, ensure_ascii=False) + "\n"

    def _prediction(self) -> Prediction:
        return self.prediction if self.holds_text else without_text(self.prediction)


def analysis(prediction: Prediction, holds_text: bool = True) -> Iterator[Content]:
    """The results in the page's order, for both outcomes. Where the note is not shown, its sections are."""
    results = prediction.tasks.values()
    if not holds_text:  # a warning with no span has no quote
        prediction = replace(prediction, warnings=tuple(replace(w, span=None) for w in prediction.warnings))
    yield summary(prediction)
    for result in results:
        picture = lanes(prediction, Target(result.task, result.headline))
        yield card(f"Chunk by chunk, model by model: {_outcome(result)}", picture)
        if holds_text and result.explanation:
            yield tag("section.card", coloured_note(prediction, result.explanation))
    explained = any(result.explanation for result in results)
    if (explained and not holds_text) or (not explained and any(prediction.note.left_out)):
        yield _by_section(prediction)


def _by_section(prediction: Prediction) -> Html:
    note = prediction.note
    explanations = [result.explanation for result in prediction.tasks.values() if result.explanation]
    titles = [wording.capitalised(explanation.outcome) for explanation in explanations]
    columns = [explanation.section_totals() for explanation in explanations]

    def row(title: str, reason: str | None, totals: list[float]) -> Html:
        amounts = (tag("td", "–" if reason else wording.signed(total)) for total in totals)
        read = tag("td", f"No: {reason}" if reason else "Yes")
        return tag("tr.unread" if reason else "tr", tag("th", title, scope="row"), amounts, read)

    rows = [
        row(section.title, reason, [column[i] for column in columns])
        for i, (section, reason) in enumerate(zip(note.sections, note.left_out, strict=True))
    ]
    guide = None
    if explanations:
        rows.append(row("Formatting", None, [explanation.formatting_total for explanation in explanations]))
        guide = tag(
            "p.aside",
            f"How far each section's words raise (+) or lower (−) the score, in {explanations[0].unit}. "
            "This shows what the model used, not what causes the outcome.",
        )
    return card("The note, by section", guide, table(["Section", *titles, "Read"], rows))


def _outcome(result: TaskPrediction) -> str:
    return result.definition.outcomes[result.headline]


def _tokens(number: int | None) -> str:
    return "each model's own" if number is None else wording.count(number, "token")


def without_text(prediction: Prediction) -> Prediction:
    """The prediction with the note's words taken out, so that no view made from it can show them.

    Every offset still holds, in a text of spaces. A warning's message is fixed, and never quotes the note.
    """
    note = prediction.note
    sections = tuple(replace(s, title=wording.capitalised(s.kind.replace("_", " "))) for s in note.sections)
    scores = replace(note.bedside, findings=(), paired=())  # without the values behind them
    blank = Note(" " * len(note.text), sections, note.left_out, scores)
    tasks = {
        task: replace(result, explanation=result.explanation and replace(result.explanation, note=blank))
        for task, result in prediction.tasks.items()
    }
    return Prediction(prediction.ensemble, blank, prediction.warnings, tasks)
