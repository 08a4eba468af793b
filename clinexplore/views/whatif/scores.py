"""What-if's numbers before and after: for the note, for each member and for each chunk."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from clinexplore.outcomes.prediction import ChunkPrediction, Probabilities
from clinexplore.outcomes.tasks import Task
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, table, tag
from clinexplore.whatif.comparison import Comparison, MemberChange, Stretch

_NOISE = 1e-6  # other neighbours in a batch can move a score this far
_SMALLEST = 0.0005


def outcomes(comparison: Comparison, before: str = "Before", after: str = "After") -> Content:
    return [
        (_event if result.definition.is_binary else _classes)(comparison, task, before, after)
        for task, result in comparison.before.tasks.items()
    ]


def members_and_chunks(comparison: Comparison) -> Html:
    return tag("div.by-member", (_members(comparison, task) for task in comparison.members))


def _event(comparison: Comparison, task: Task, before: str, after: str) -> Html:
    old, new = comparison.before.tasks[task], comparison.after.tasks[task]
    return tag(
        "section.verdict",
        tag("h3", wording.event_title(old.definition), None if old.calibration else tag("span", " score, from 0 to 1")),
        tag(
            "p.move",
            tag("span.was", tag("small", before), tag("b", wording.value(old, old.headline))),
            tag("span.arrow", "→", aria_hidden="true"),
            tag("span.now", tag("small", after), tag("b", wording.value(new, old.headline))),
            amount(comparison.difference(task, old.headline), bool(old.calibration)),
        ),
    )


def _classes(comparison: Comparison, task: Task, before: str, after: str) -> Html:
    old, new = comparison.before.tasks[task], comparison.after.tasks[task]
    rows = (
        tag(
            "tr",
            tag("th", name, scope="row"),
            (tag("td.likeliest" if label == r.headline else "td", wording.value(r, label)) for r in (old, new)),
            tag("td", amount(comparison.difference(task, label), bool(old.calibration))),
        )
        for label, name in enumerate(old.definition.class_names)
    )
    remarks = ["if the patient survives"] * old.definition.given_survival + ["scores"] * (not old.calibration)
    title = tag("h3", old.definition.title, tag("span", f" {'; '.join(remarks)}"))
    return tag("section.stay-change", title, table([old.definition.short_title, before, after, "Change"], rows))


def _members(comparison: Comparison, task: Task) -> Html:
    result = comparison.before.tasks[task]
    rows = [
        (
            _row(
                "tr.whole", member.before.name, member.before.probabilities, member.after.probabilities, result.headline
            ),
            _chunks(member, result.headline),
        )
        for member in comparison.members[task]
    ]
    caption = f"Scores for {result.definition.outcomes[result.headline]}"
    return table(["Model", "Before", "After", "Change"], rows, (caption, result.calibration and ", before calibration"))


def _chunks(member: MemberChange, label: int) -> Iterator[Html]:
    def is_same(stretch: Stretch) -> bool:
        if not stretch.corresponds:
            return False
        return abs(stretch.after[0].probabilities[label] - stretch.before[0].probabilities[label]) < _NOISE

    if len(member.before.chunks) == len(member.after.chunks) == 1:
        return
    for same, group in groupby(member.stretches, is_same):
        run = list(group)
        if same and len(run) > 2:
            name = tag("th", _named(run[0].first, len(run)), scope="row")
            yield tag("tr.of-chunk", name, tag("td", colspan=2), tag("td", amount(0, False)))
            continue
        for stretch in run:
            if stretch.corresponds:
                before, after = stretch.before[0].probabilities, stretch.after[0].probabilities
                yield _row("tr.of-chunk", _named(stretch.first, 1), before, after, label)
            else:
                yield tag(
                    "tr.of-chunk.recut",
                    tag("th", _named(stretch.first, max(len(stretch.before), len(stretch.after))), scope="row"),
                    (tag("td", _listed(chunks, label)) for chunks in (stretch.before, stretch.after)),
                    tag("td", "not comparable"),
                )


def _row(selector: str, name: str, before: Probabilities, after: Probabilities, label: int) -> Html:
    cells = wording.score(before[label]), wording.score(after[label]), amount(after[label] - before[label], False)
    return tag(selector, tag("th", name, scope="row"), (tag("td", cell) for cell in cells))


def _named(first: int, count: int) -> str:
    return f"Chunk {first + 1}" if count == 1 else f"Chunks {first + 1}–{first + count}"


def _listed(chunks: Sequence[ChunkPrediction], label: int) -> str:
    return ", ".join(wording.score(chunk.probabilities[label]) for chunk in chunks) or "none"


def amount(difference: float, in_points: bool) -> Html:
    if abs(difference) < _SMALLEST:
        tiny = "under 0.1 points" if in_points else "under 0.001"
        return tag("span.amount", "no change" if abs(difference) < _NOISE else tiny)
    size = f"{100 * difference:+.1f} points".replace("-", "−") if in_points else wording.signed(difference)
    return tag("span.amount.up" if difference > 0 else "span.amount.down", size)
