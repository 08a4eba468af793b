"""Tables of a cohort's notes. On the page a row opens its note, and the headings of the whole table sort it."""

import re
from collections.abc import Iterator

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.evaluation_set import UNKNOWN
from clinexplore.cohort.ranking import RankedNote, RankingPage
from clinexplore.notes.note import unescaped
from clinexplore.notes.spans import Span
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.views import wording
from clinexplore.views.cohort.plain_text import prediction, shortened
from clinexplore.views.markup import Content, Html, action, join, table, tag

_OPENING, _AROUND = 100, 50  # characters
_KEY = {
    "disagreement": "Spread is the range of the members' scores.",
    "error": "Error is how far the prediction fell short of what happened, from 0 to 1.",
}


def notes_table(page: RankingPage) -> Html:
    titles = {"row": "Row", "risk": _risk_title(page), "disagreement": "Spread", "error": "Error"}
    heads: list[str] = [_sorter(page, order, title) for order, title in titles.items() if order in page.orders]
    heads.insert(1, "Note")
    if "error" in page.orders:
        heads.insert(-1, "Outcome")
    body = (
        tag("tr", _cells(page, line, len(heads)), data_row=line.row if line.scored.ok else None) for line in page.notes
    )
    key = " ".join(words for order, words in _KEY.items() if order in page.orders)
    return join(table(heads, body, selector=".notes.stacked"), tag("div.pager", tag("p.aside", key), _pager(page)))


def note_cells(cohort: Cohort, row: int, marked: Span | None = None) -> Html:
    """Its number, then its name with its opening words, or with the words around those that are marked."""
    note = cohort.notes[row]
    words = _around(unescaped(note.text), marked) if marked else shortened(note.text, _OPENING)
    link = _link(note.id if cohort.columns.id else f"Row {note.number:,}")
    return join(tag("td", f"{note.number:,}"), tag("td.note", link, " ", words))


def observed_cell(cohort: Cohort, task: TaskDefinition, row: int) -> Html | None:
    if (labels := cohort.observed.labels.get(task.name)) is None:
        return None
    return tag("td", "unknown" if labels[row] == UNKNOWN else task.class_names[labels[row]], data_column="Outcome")


def _around(text: str, span: Span) -> Content:
    if span.end - span.start > _OPENING:
        return tag("mark", shortened(span.of(text), _OPENING))
    start, end = max(span.start - _AROUND, 0), span.end + _AROUND
    before, after = text[start : span.start], text[span.end : end]
    before = re.sub(r"^\S*\s", "…", before) if start else before  # whole words only
    after = re.sub(r"\s\S*$", "…", after) if end < len(text) else after
    return wording.printable(before), tag("mark", wording.printable(span.of(text))), wording.printable(after)


def _link(name: str) -> Html:
    name = shortened(name) or "(no id)"
    return action(".id", "open", name, aria_label=f"Open note {name}")


def _risk_title(page: RankingPage) -> str:
    outcome = wording.short_outcome(page.task, -1, in_a_sentence=True)
    return f"{'Risk of' if page.calibrated else 'Score for'} {outcome}"


def _sorter(page: RankingPage, order: str, title: str) -> Html:
    current = order == page.order
    ascending = not page.ascending if current else order == "row"
    arrow = tag("span" if current else "span.live", "↓↑"[page.ascending] if current else "↕", aria_hidden="true")
    button = action("", "sort", title, " ", arrow, data_order=order, data_ascending=int(ascending), data_page=0)
    state = ("descending", "ascending")[page.ascending] if current else None
    return tag("th", button, scope="col", aria_sort=state)


def _cells(page: RankingPage, line: RankedNote, columns: int) -> Iterator[Html]:
    flags = (tag("small", f"⚠ {wording.WARNING_TITLES[code]}") for code in line.scored.warnings)
    yield tag("td", f"{line.number:,}")
    link = _link(line.name) if line.scored.ok else tag("b", shortened(line.name) or "(no id)")
    yield tag("td.note", link, " ", shortened(line.text, _OPENING), flags)
    if not line.scored.ok:
        yield tag("td.aside", line.scored.status, colspan=columns - 2)
        return
    yield tag("td", prediction(line.risk, page.calibrated), data_column=_risk_title(page))
    if "disagreement" in page.orders:
        yield tag("td", " to ".join(map(wording.score, line.members)), data_column="Spread")
    if "error" in page.orders:
        yield tag("td", line.outcome or "unknown", data_column="Outcome")
        yield tag("td", None if line.error is None else wording.score(line.error), data_column="Error")


def _pager(page: RankingPage) -> Content:
    def step(name: str, number: int) -> Html:
        sort = {"data_order": page.order, "data_ascending": int(page.ascending)}
        return action(".link", name, name, **sort, data_page=number, disabled=None if 0 <= number < page.pages else "")

    place = tag("span", f"Page {page.number + 1:,} of {page.pages:,}")
    links = step("Previous", page.number - 1), place, step("Next", page.number + 1)
    return tag("p.live", links) if page.pages > 1 else None
