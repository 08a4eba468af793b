"""The result of any probe or sweep: as curves, a pair or a table, each with the words that were rewritten."""

from collections.abc import Iterator

from clinexplore.outcomes.prediction import TaskPrediction
from clinexplore.outcomes.tasks import TaskDefinition
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, join, table, tag
from clinexplore.views.whatif.curves import curves
from clinexplore.views.whatif.panel import Answer, remark, remarks
from clinexplore.views.whatif.scores import amount, members_and_chunks, outcomes
from clinexplore.views.whatif.text import in_context, quotes, side_by_side
from clinexplore.whatif.probing import Point, Probed


def probe_answer(probed: Probed, edited: bool) -> Answer:
    versions, text = probed.versions, probed.written.note.text
    said = [
        remark(code, title, (quotes(text, spans), ". ") if spans else None, rest)
        for code, title, spans, rest in versions.remarks
    ]
    if not versions.items:
        return Answer(join(said))
    result, workings = (_curves if versions.axis else _pair if len(versions.items) == 2 else _tables)(probed)
    whose = tag("p.aside", "This probes the note with your edits and strikes.") if edited else None
    headline = join(whose, said, result, tag("p.caveat", versions.caveat))
    return Answer(headline, join(_rewritten(probed), workings) if probed.is_complete else "")


def _curves(probed: Probed) -> tuple[Content, Content]:
    heads = [_head(result.definition) for result in probed.written.tasks.values()]
    rows = (_row(point, map(_headline, point.comparison.after.tasks.values())) for point in probed.points)
    values = tag("h3", "Point by point"), tag("div.by-version", table(["The note says", *heads], rows))
    return (curves(probed), _recut(probed)), values


def _pair(probed: Probed) -> tuple[Content, Content]:
    if not probed.is_complete:
        return None, None
    (own, _), (other, comparison) = probed.points
    result = tag("div.both", outcomes(comparison, own.name, other.name)), remarks(comparison)
    return result, (tag("h3", "Model by model, chunk by chunk"), members_and_chunks(comparison))


def _tables(probed: Probed) -> tuple[Content, Content]:
    results = probed.written.tasks.values()
    members = [_members(probed, written) for written in results if len(written.members) > 1]
    result = tag("div.both", (_outcome(probed, written) for written in results)), _recut(probed)
    return result, (tag("h3", "Model by model"), tag("div.by-member", members)) if members else None


def _outcome(probed: Probed, written: TaskPrediction) -> Html:
    task = written.definition

    def cells(point: Point) -> Iterator[Content]:
        result = point.comparison.after.tasks[task.name]
        yield from (wording.value(result, label) for label in task.shown_labels)
        if task.is_binary:
            change = amount(point.comparison.difference(task.name, 1), bool(written.calibration))
            yield change if point.version.changes else None

    heads = ["Probability" if written.calibration else "Score", "Change"] if task.is_binary else task.class_names
    notes = ["if the patient survives"] * task.given_survival + ["scores, from 0 to 1"] * (not written.calibration)
    title = tag("h3", wording.event_title(task) if task.is_binary else task.title, tag("span", f" {'; '.join(notes)}"))
    rows = (_row(point, cells(point)) for point in probed.points)
    return tag("section.stay-change", title, table(["The note says", *heads], rows), data_outcome=task.name)


def _members(probed: Probed, written: TaskPrediction) -> Html:
    def scores(point: Point) -> Iterator[str]:
        members = point.comparison.after.tasks[written.task].members
        return (wording.score(member.probabilities[written.headline]) for member in members)

    caption = (
        f"Scores for {written.definition.outcomes[written.headline]}",
        written.calibration and ", before calibration",
    )
    rows = (_row(point, scores(point)) for point in probed.points)
    return table(["The note says", *(member.name for member in written.members)], rows, caption)


def _row(point: Point, cells: Iterator[Content]) -> Html:
    version = point.version
    note = "as written" if not version.changes else "at odds with the note" if version.at_odds else None
    name = tag("th", version.name, note and tag("small", f" {note}"), scope="row")
    return tag("tr" if version.changes else "tr.whole", name, (tag("td", cell) for cell in cells))


def _head(task: TaskDefinition) -> str:
    return wording.short_outcome(task, 1) if task.is_binary else f"Likeliest {task.in_a_sentence(task.short_title)}"


def _headline(result: TaskPrediction) -> str:
    value = wording.value(result, result.headline)
    return value if result.definition.is_binary else f"{result.definition.class_names[result.headline]} ({value})"


def _recut(probed: Probed) -> Content:
    recut = [point.version.name for point in probed.points if point.comparison.recut]
    if not recut:
        return None
    where = wording.listed(recut) if len(recut) <= 3 else f"{len(recut)} versions"
    return remark("recut", "The chunk boundaries moved", f"for {where}. Part of the change may come from the new cuts.")


def _rewritten(probed: Probed) -> Content:
    """One version shows where the edits are: the farthest from the note's own, or else the first."""
    versions, text = probed.versions, probed.written.note.text
    edited = [version for version in versions.items if version.changes]
    own = versions.axis.own if versions.axis else None
    example = max(edited, key=lambda version: (not version.at_odds, abs(version.position - (own or 0))))
    name = example.name if len(edited) == 1 else f"{example.name}, for example"
    left = (
        tag("h3", "Left as written", tag("span", " since they may not describe the patient now")),
        tag("ul.doubtful", (in_context(text, span) for span in versions.doubtful)),
    )
    changes = side_by_side(text, example.changes, "As written", name)
    return (
        tag("h3", f"What was edited: {wording.count(len(example.changes), 'place')}"),
        changes,
        left if versions.doubtful else None,
    )
