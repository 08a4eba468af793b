"""What `clinexplore similarity` prints."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clinexplore.views import wording

if TYPE_CHECKING:
    from clinexplore.similarity.changes import LineChange, NoteChanges, Relation
    from clinexplore.similarity.similarity import Similarity

TITLES: "dict[Relation, str]" = {"changed": "Changed", "new": "New", "dropped": "Dropped", "copied": "Copied forward"}
NO_HEADING = "no heading"


def similarity_text(similarity: "Similarity") -> str:
    texts = similarity.sentences.texts
    lines = [f"Encoder: {similarity.encoder}. {wording.count(len(texts), 'sentence')}; --json gives every cosine."]
    lines += [
        f"Sentence {i + 1} is longer than the encoder reads; only its start counts." for i in similarity.truncated
    ]
    for first, second, cosine in similarity.closest_pairs(10):
        lines += ["", f"{cosine:5.2f}  {first + 1:>3}. {texts[first]}", f"{'':5}  {second + 1:>3}. {texts[second]}"]
    return "\n".join(map(wording.printable, lines))


def changes_text(found: "NoteChanges") -> str:
    counts = ", ".join(f"{len(found.of(relation)):,} {title.lower()}" for relation, title in TITLES.items())
    lines = [f"Lines: {counts}. Paired by their words and {found.encoder}."]
    for relation, title in TITLES.items():
        if relation == "copied" or not (changes := found.of(relation)):
            continue
        lines += ["", title.upper()]
        shown = ""
        for change in changes:
            heading, *quoted = _change_lines(found, change)
            lines += [heading or NO_HEADING] * (heading != shown) + quoted
            shown = heading
    return "\n".join(map(wording.printable, lines))


def _change_lines(found: "NoteChanges", change: "LineChange") -> Iterator[str]:
    """Its heading, and then its versions."""
    sides = ((found.earlier, change.earlier), (found.later, change.later))
    lines = [note.lines[position] for note, position in sides if position is not None]
    texts = [note.spans[position].quote(note.text) for note, position in sides if position is not None]
    yield lines[-1].heading
    if change.relation != "changed":
        yield f"  {texts[0]}"
        return
    moved = f"  (under {lines[0].heading or NO_HEADING})" if change.moved else ""
    flags = f"  [{wording.listed(change.flags)} differ{'s' * (len(change.flags) == 1)}]" if change.flags else ""
    yield f"  was: {texts[0]}{moved}"
    yield f"  now: {texts[1]}{flags}"
