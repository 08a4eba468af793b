"""What a note repeats, or what a later note copied, changed, added and dropped."""

from collections.abc import Iterator, Sequence
from typing import cast

from clinexplore.similarity.changes import LineChange, find_changes
from clinexplore.similarity.duplicates import find_repeats
from clinexplore.similarity.outline import Outline
from clinexplore.similarity.subject import EncoderComparison, Place
from clinexplore.similarity.terms import Mark
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, join, tag
from clinexplore.views.similarity.sentences import cosine, encoder_name, quotation, reference
from clinexplore.views.similarity.terminal import NO_HEADING, TITLES

_MOST_UNFOLDED = 30  # items of a list


def duplicates(comparison: EncoderComparison) -> Html:
    """Empty for sentence pairs, and for a note that repeats nothing."""
    if comparison.subject.mode == "pairs":
        return join()
    return _repeats(comparison) if comparison.subject.mode == "note" else _copy_forward(comparison)


def _repeats(comparison: EncoderComparison) -> Html:
    subject = comparison.subject
    found = find_repeats(subject.sides[0].texts)
    if not found.changed and not found.repeated:
        return join()
    repeated = [
        (quotation(subject, first), tag("p.again", "again as", ((" ", reference(subject, at, first)) for at in rest)))
        for first, *rest in ([Place(0, position) for position in group] for group in found.repeated)
    ]
    changed = [
        _versions(comparison, (Place(0, one.first), Place(0, one.second)), one.marks, one.flags)
        for one in found.changed
    ]
    return join(
        tag("h2", "Near-duplicates"),
        _guide("Sentences are matched by their words, so a paraphrase is not found.", bool(changed)),
        _group("changed", "Nearly the same", changed, len(changed) <= _MOST_UNFOLDED),
        _group("copied", "Word for word", repeated, len(repeated) <= _MOST_UNFOLDED),
    )


def _copy_forward(comparison: EncoderComparison) -> Html:
    subject, reading = comparison.subject, comparison.readings[0]
    earlier, later = cast(tuple[Outline, Outline], subject.sides)
    found = find_changes(earlier, later, reading.encoder, reading.matrix)

    def item(change: LineChange) -> Content:
        sides = ((0, earlier, change.earlier), (1, later, change.later))
        places = [Place(side, position) for side, _, position in sides if position is not None]
        headings = [note.lines[position].heading for _, note, position in sides if position is not None]
        if change.relation == "changed":
            return _versions(comparison, places, change.marks, change.flags, _heading(headings, change.moved))
        partner = places[0] if change.relation == "copied" else None
        return tag("div.line", _heading(headings), quotation(subject, places[-1], partner))

    groups = {name: sorted(found.of(name), key=lambda change: not change.flags) for name in TITLES}
    share = f" {len(groups['copied']):,} of its {wording.count(len(later.lines), 'line')} copied forward"
    method = (
        f"Lines are paired by what they are about, using their words and {encoder_name(reading)}. "
        "A reworded line may show as one dropped and one new."
    )
    return join(
        tag("h2.changes", "What the later note changes", tag("span", share)),
        _guide(method, bool(groups["changed"])),
        (_group(name, TITLES[name], list(map(item, changes)), name != "copied") for name, changes in groups.items()),
    )


def _heading(headings: Sequence[str], moved: bool = False) -> Content:
    if not moved:
        return tag("p.under", headings[-1]) if headings[-1] else None
    before, after = (tag("b", heading or NO_HEADING) for heading in headings)
    return tag("p.under", "Moved from ", before, " to ", after)


def _guide(method: str, has_marks: bool) -> Html:
    key = (
        (" Marks show a difference in ", tag("mark.number", "a number or unit"), ", in "),
        (tag("mark.negation", "negation"), ", in ", tag("mark.instruction", "an instruction or side"), " or in "),
        (tag("mark.wording", "other words"), "."),
    )
    return tag("p.aside", method, key if has_marks else None)


def _group(name: str, title: str, items: Sequence[Content], unfolded: bool) -> Content:
    if not items:
        return None
    summary = tag("summary", title, tag("span", f" {len(items):,}"))
    listing = tag("ul.listing", (tag("li", item) for item in items))
    return tag("details", summary, listing, open="" if unfolded else None, data_group=name)


def _versions(
    comparison: EncoderComparison,
    places: Sequence[Place],
    marks: tuple[list[Mark], list[Mark]],
    flags: Sequence[str],
    heading: Content = None,
) -> Content:
    subject, (first, second) = comparison.subject, places
    versions = (
        quotation(subject, place, partner, join(_marked(subject.text(place), own)))
        for place, partner, own in zip(places, places[::-1], marks, strict=True)
    )
    cosines = (
        tag("small", f"{encoder_name(encoded)} ", tag("b", cosine(encoded.matrix[first.position, second.position])))
        for encoded in comparison.readings
    )
    badges = (tag("span.badge", f"{flag} differs") for flag in flags)
    return tag("div.versions", heading, versions), tag("div.flags", badges), tag("div.cosines", cosines)


def _marked(text: str, marks: list[Mark]) -> Iterator[str]:
    at = 0
    for span, kind in marks:
        yield text[at : span.start]
        yield tag(f"mark.{kind}", span.of(text))
        at = span.end
    yield text[at:]
