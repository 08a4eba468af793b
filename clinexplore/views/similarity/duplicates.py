"""What a note repeats, or what a later note copied, changed, added and dropped."""

from collections.abc import Iterator, Sequence

from clinexplore.similarity.duplicates import ChangedSentence, find_copy_forward, find_repeats
from clinexplore.similarity.subject import EncoderComparison, Place
from clinexplore.similarity.terms import Mark
from clinexplore.views import wording
from clinexplore.views.markup import Content, Html, join, tag
from clinexplore.views.similarity.sentences import cosine, encoder_name, quotation, reference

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
    return join(
        tag("h2", "Near-duplicates"),
        _guide(found.changed),
        _group("changed", "Nearly the same", [_change(comparison, change) for change in found.changed]),
        _group("copied", "Word for word", repeated),
    )


def _copy_forward(comparison: EncoderComparison) -> Html:
    subject = comparison.subject
    earlier, later = (side.texts for side in subject.sides)
    found = find_copy_forward(earlier, later, [side.section_names for side in subject.sides])
    share = f" {len(found.copied):,} of its {wording.count(len(later), 'sentence')} copied forward"
    copied = [quotation(subject, Place(1, j), Place(0, i)) for i, j in found.copied]
    return join(
        tag("h2", "What the later note changes", tag("span", share)),
        _guide(found.changed),
        _group("changed", "Changed", [_change(comparison, change) for change in found.changed]),
        _group("new", "New", [quotation(subject, Place(1, j)) for j in found.new]),
        _group("dropped", "Dropped", [quotation(subject, Place(0, i)) for i in found.dropped]),
        _group("copied", "Copied forward", copied, folded=True),
    )


def _guide(changes: list[ChangedSentence]) -> Html:
    key = (
        " Marks show a difference in ",
        (tag("mark.number", "a number or unit"), ", in ", tag("mark.negation", "negation"), " or in "),
        (tag("mark.wording", "other words"), "."),
    )
    return tag(
        "p.aside", "Sentences are matched by their words, so a paraphrase is not found.", key if changes else None
    )


def _group(name: str, title: str, items: Sequence[Content], folded: bool = False) -> Content:
    if not items:
        return None
    summary = tag("summary", title, tag("span", f" {len(items):,}"))
    unfolded = None if folded or len(items) > _MOST_UNFOLDED else ""
    return tag(
        "details", summary, tag("ul.listing", (tag("li", item) for item in items)), open=unfolded, data_group=name
    )


def _change(comparison: EncoderComparison, change: ChangedSentence) -> Content:
    subject = comparison.subject
    places = Place(0, change.first), Place(len(subject.sides) - 1, change.second)
    versions = (
        quotation(subject, place, partner, join(_marked(subject.text(place), marks)))
        for place, partner, marks in zip(places, places[::-1], change.marks, strict=True)
    )
    cosines = (
        tag("small", f"{encoder_name(encoded)} ", tag("b", cosine(encoded.matrix[change.first, change.second])))
        for encoded in comparison.readings
    )
    flags = (tag("span.badge", f"{flag} differs") for flag in change.flags)
    return tag("div.versions", versions), tag("div.flags", flags), tag("div.cosines", cosines)


def _marked(text: str, marks: list[Mark]) -> Iterator[str]:
    at = 0
    for span, kind in marks:
        yield text[at : span.start]
        yield tag(f"mark.{kind}", span.of(text))
        at = span.end
    yield text[at:]
