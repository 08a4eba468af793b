"""What-if's controls, and the result of an edit with all that must be said beside it."""

from collections.abc import Iterator
from typing import NamedTuple

from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, action, join, tag
from clinexplore.views.note.bedside import disagreement
from clinexplore.views.whatif.scores import members_and_chunks, outcomes
from clinexplore.views.whatif.text import quotes, side_by_side
from clinexplore.views.whatif.values import counting_instead, value_changes
from clinexplore.whatif.comparison import Comparison
from clinexplore.whatif.probes import PROBES

MODES = {
    "strike": "Strike out",
    "edit": "Edit",
    "values": "Correct a value",
    "sweep": "Sweep a value",
} | {name: probe.title for name, probe in PROBES.items()}
_NOT_AN_EFFECT = (
    "An edit shows how the models react to words. It is not a treatment's effect: striking a drug can lower the "
    "result, because sicker patients are given it."
)


class Answer(NamedTuple):
    headline: str  # stands beside the note
    details: str = ""  # and these below it


def controls() -> Html:
    modes = (action(".mode", name, title, aria_pressed=str(name == "strike").lower()) for name, title in MODES.items())
    return tag(
        "div.controls",
        action(".opener", "open", "What if…", aria_expanded="false"),
        tag("p.aside", "Strike out a sentence, edit the note, correct or sweep a value, or change who the patient is."),
        tag("p.caveat.cleared", "The note has changed, so your changes to the earlier one were cleared."),
        tag("div.modes", modes, role="group", aria_label="What to change"),
        action(".again", "again", "Start again"),
    )


def receipt(serial: int, content: Content = None, is_working: bool = False) -> Html:
    """Tells the page's script which of its requests has been answered."""
    return tag("div.receipt", content, action(".halt", "stop", "Stop") if is_working else None, data_serial=serial)


def edit_answer(comparison: Comparison) -> Answer:
    if not comparison.changes:
        return Answer(join(outcomes(comparison), tag("p.aside", "Nothing is changed yet.")))
    reworded = comparison.reworded
    return Answer(
        join(
            outcomes(comparison),
            value_changes(comparison),
            disagreement(comparison.after),
            remarks(comparison),
            tag("p.caveat", _NOT_AN_EFFECT),
        ),
        join(
            (tag("h3", "What changed"), side_by_side(comparison.before.note.text, reworded)) if reworded else None,
            tag("h3", "Model by model, chunk by chunk"),
            members_and_chunks(comparison),
        ),
    )


def remark(code: str, title: str, *contents: Content) -> Html:
    return tag("div.remark", tag("strong", title), " ", contents, role="note", data_code=code)


def remarks(comparison: Comparison) -> Iterator[Html]:
    if not comparison.reworded:
        yield remark("spacing", "Only spaces or line breaks changed.")
    if comparison.touches_only_unread:
        yield remark("unread", "The edit touched only text that is not read,", "so the models saw the same words.")
    if instead := [measurement.span for measurement in counting_instead(comparison)]:
        yield remark("instead", "Another mention counts:", quotes(comparison.after.note.text, instead), ".")
    if comparison.recut:
        yield remark(
            "recut",
            "The chunk boundaries moved",
            f"for {wording.listed(comparison.recut)}. Part of the change may come from the new cuts, not from the "
            "words, and those chunks cannot be compared one to one.",
        )
    for code, title, prediction, warnings in (
        ("raised", "New warning:", comparison.after, comparison.new_warnings),
        ("lifted", "Warning lifted:", comparison.before, comparison.lifted_warnings),
    ):
        for warning in warnings:
            words = quotes(prediction.note.text, [warning.span] if warning.span else [])
            said = warning.message if code == "raised" else f"{wording.WARNING_TITLES[warning.code]}."
            yield remark(code, title, said, " ", words)
