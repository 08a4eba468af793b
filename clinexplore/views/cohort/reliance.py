"""What a model relies on over a cohort, for the page, the report and the terminal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.reliance.items import LEAST_PATIENTS, Item
from clinexplore.cohort.reliance.result import ALL, FALSE_NEGATIVES, FALSE_POSITIVES, Group, Reliance
from clinexplore.views import wording
from clinexplore.views.cohort.notes_table import note_cells, observed_cell
from clinexplore.views.cohort.plain_text import shortened, threshold_words
from clinexplore.views.markup import Content, Html, Rows, action, card, join, table, tag

TITLE = "What it relies on"
ABOUT = "Explains many notes, and adds up the attributions of each phrase, value and section. It can reveal a shortcut."
_GROUPS = {ALL: "All notes", FALSE_POSITIVES: "False positives", FALSE_NEGATIVES: "False negatives"}
_NONE = f"None that matters is shared by {LEAST_PATIENTS} patients."


class _List(NamedTuple):
    title: str
    items: Sequence[Item]
    measure: str = "Total"


def reliance_card(reliance: Reliance) -> Html:
    """For a report."""
    return card(TITLE, reliance_lists(reliance, unfolded=True))


def reliance_lists(reliance: Reliance, unfolded: bool = False) -> Html:
    groups = (
        tag(
            "details",
            tag("summary", _GROUPS[name], tag("span", f" {_sample(group)}")),
            tag("p.aside", _meaning(reliance, name)) if name != ALL else None,
            tag("div.lists", (_list(own, group) for own in _lists(group))) if group.items else _nothing(group),
            open="" if unfolded or name == ALL else None,
            data_group=name,
        )
        for name, group in reliance.groups.items()
    )
    return tag("div.reliance", tag("h3", _subject(reliance)), groups, tag("p.aside", _key(reliance)))


def notes_of(item: Item, group: str, reliance: Reliance, cohort: Cohort) -> Html:
    lines = (
        tag(
            "tr",
            note_cells(cohort, row, span),
            tag("td", wording.signed(score), data_column="Attribution"),
            observed_cell(cohort, reliance.task, row),
            data_row=row,
        )
        for row, span, score in item.effects
    )
    heads = ["Row", "Note", "Attribution", *["Outcome"] * (reliance.task.name in cohort.observed.labels)]
    among = "" if group == ALL else f" among the {_GROUPS[group].lower()}"
    about = tag("span", f" {wording.count(len(item.effects), 'note')}{among}. Click one to see it explained")
    return join(tag("h3", _name(item), about, tabindex=-1), table(heads, lines, selector=".notes.stacked"))


def reliance_blocks(reliance: Reliance) -> Iterator[str | Rows]:
    """Lines and tables, for the terminal."""
    yield f"{TITLE}: {_subject(reliance)}"
    yield _key(reliance)
    for name, group in reliance.groups.items():
        yield from ("", f"{_GROUPS[name]}: {_sample(group)}. {_meaning(reliance, name) if name != ALL else ''}")
        for own in _lists(group):
            if own.items:
                yield [_heads(own), *([_name(item), *_figures(item)] for item in own.items)]
        if group.rows and not group.items:
            yield _NONE


def _subject(reliance: Reliance) -> str:
    return f"{wording.short_outcome(reliance.task, reliance.label)}, by {reliance.ensemble}"


def _sample(group: Group) -> str:
    notes = wording.count(group.notes, "note")
    return notes if len(group.rows) == group.notes else f"a random {len(group.rows):,} of {notes}"


def _meaning(reliance: Reliance, group: str) -> str:
    task, is_flagged = reliance.task, group == FALSE_POSITIVES
    if reliance.threshold is not None:
        flagged = f"{'Flagged' if is_flagged else 'Not flagged'} at"
        at = threshold_words(reliance.threshold, reliance.calibrated)
        return f"{flagged} {at}, but the patient {task.happened[not is_flagged]}."
    outcome = task.outcomes[reliance.label]
    if is_flagged:
        return f"The models found {outcome} likeliest, but it did not happen."
    return f"The patient {task.happened[reliance.label]}, but the models found another outcome likelier."


def _key(reliance: Reliance) -> str:
    unit = f", in {reliance.unit}" if reliance.unit else ""
    counted = "" if reliance.by_patient else " With no column of patients, each different note counts as one."
    withheld = " Phrases are note text, so they are left out here." if reliance.groups[ALL].phrases is None else ""
    return (
        f"Mean is the attribution in a note that has the item{unit}; Total adds those up. It shows what the models "
        f"used, not what causes the outcome. What fewer than {LEAST_PATIENTS} patients share is not listed."
        f"{counted}{withheld}"
    )


def _lists(group: Group) -> Iterator[_List]:
    if group.phrases is not None:
        yield _List("Phrases that raise it", [item for item in group.phrases if item.total > 0])
        yield _List("Phrases that lower it", [item for item in group.phrases if item.total < 0])
    yield _List("Values", group.values)
    yield _List("Sections", group.sections, "Share of all")


def _nothing(group: Group) -> Content:
    return tag("p.aside", f"These notes have nothing that {LEAST_PATIENTS} patients share.") if group.rows else None


def _heads(own: _List) -> list[str]:
    return [own.title, "Notes", "Mean", own.measure]


def _name(item: Item) -> str:
    name = shortened(item.name, 120)
    return wording.capitalised(name) if name.split()[0].islower() else name  # not "pH"


def _figures(item: Item) -> list[str]:
    last = wording.signed(item.total) if item.share is None else wording.share(item.share)
    return [f"{len(item.effects):,}", wording.signed(item.mean), last]


def _list(own: _List, group: Group) -> Html:
    largest = max((abs(item.total) for item in group.items if item.share is None), default=0) or 1

    def line(item: Item) -> Html:
        notes, mean, last = _figures(item)
        kind = "" if item.share else ".up" if item.total > 0 else ".down"
        bar = tag(f"td.amount{kind}", last, style=f"--size:{item.share or abs(item.total) / largest:.0%}")
        name = action("", "notes", _name(item), data_item=group.items.index(item))
        example = item.as_in and tag("small", f" as in “{shortened(item.as_in)}”")
        return tag("tr", tag("td", name, example), tag("td", notes), tag("td", mean), bar)

    return table(_heads(own), map(line, own.items) if own.items else tag("tr", tag("td.aside", _NONE, colspan=4)))
