"""What-if's views of the values: the form that corrects them, those to sweep, and what a change does to them."""

from collections.abc import Iterator

from clinexplore.notes.edits import Shift
from clinexplore.notes.measurements import QUANTITIES, Measurement
from clinexplore.notes.note import Note
from clinexplore.views.markup import Content, Html, action, table, tag
from clinexplore.views.note import bedside_wording as words
from clinexplore.whatif.comparison import Comparison
from clinexplore.whatif.draft import Draft
from clinexplore.whatif.sweep import sweepable


def value_form(draft: Draft) -> Html:
    """The page's script sends back what is typed in each field, with the position of its mention."""
    order, typed = list(QUANTITIES), dict(draft.corrections)
    mentions = sorted(enumerate(draft.typed.measurements.found), key=lambda m: (order.index(m[1].name), not m[1].used))
    rows = [_field(draft.typed, at, one, typed.get(at, "")) for at, one in mentions if one.name != "age"]
    if not rows:
        return tag("div.correctable", tag("p.aside", "No vital sign or lab value was found. Add one under Edit."))
    hint = "Type a number in the unit shown, and it is written into the note. Empty the field to undo it."
    return tag("div.correctable", tag("p.aside", hint), tag("div.fields", rows))


def sweep_choices(note: Note, swept: str | None) -> Content:
    buttons = [
        action(
            ".choice",
            "sweep",
            one.title.replace("blood pressure", "BP"),
            data_name=name,
            aria_pressed=str(name == swept).lower(),
        )
        for name, one in sweepable(note).items()
    ]
    return tag("div.choices", buttons, role="group", aria_label="Value to sweep") if buttons else None


def value_changes(comparison: Comparison) -> Content:
    """The values that count and the bedside scores, where they differ."""
    before, after = comparison.before.note, comparison.after.note

    def amount(measurement: Measurement | None) -> str:
        return words.amount(measurement) if measurement else "–"

    rows = [
        (quantity.title, amount(before.measurements.used.get(name)), amount(after.measurements.used.get(name)))
        for name, quantity in QUANTITIES.items()
    ] + [
        (words.score_title(old), words.score_amount(old), words.score_amount(new))
        for old, new in zip(before.bedside, after.bedside, strict=True)
    ]
    changed = [tag("tr", tag("th", name, scope="row"), tag("td", a), tag("td", b)) for name, a, b in rows if a != b]
    if not changed:
        return None
    return tag(
        "section.value-change", tag("h3", "Values and bedside scores"), table(["Read", "Before", "After"], changed)
    )


def counting_instead(comparison: Comparison) -> Iterator[Measurement]:
    """Where a value was altered, the unaltered mention of its name that counts now."""
    shift, after = Shift(comparison.changes), comparison.after.note.measurements
    values_now = {(one.name, one.span.start): one.value for one in after.found}
    kept: set[tuple[str, int]] = set()
    altered: set[str] = set()
    for one in comparison.before.note.measurements.found:
        place = one.name, shift(one.span.start)
        if values_now.get(place) == one.value:
            kept.add(place)
        else:
            altered.add(one.name)
    return (one for name, one in after.used.items() if name in altered and (name, one.span.start) in kept)


def _field(note: Note, position: int, measurement: Measurement, typed: str) -> Html:
    quote = words.source(note, measurement).quote(note.text)
    field = tag(
        "input",
        type="text",
        inputmode="decimal",
        autocomplete="off",
        value=typed,
        placeholder=words.number(measurement),
        aria_label=f"{measurement.title}, in place of {quote}",
        data_mention=position,
        data_name=measurement.name,
    )
    title = tag("span", measurement.title if measurement.used else "also")
    return tag(
        "label" if measurement.used else "label.also", title, tag("q", quote), field, tag("small", measurement.unit)
    )
