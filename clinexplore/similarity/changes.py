"""What a later note copied, changed, added and dropped.

Only a line with the same terms under the same headings is copied: the encoder has no say in that. The other lines are
paired one to one by what they are about, so a mistake there shows a change as one line dropped and another new.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from clinexplore.similarity.duplicates import shared_words
from clinexplore.similarity.embedding import Embedding
from clinexplore.similarity.outline import Line, Outline
from clinexplore.similarity.terms import Mark, differences, flags
from clinexplore.similarity.topics import Topics, find_topics

Relation = Literal["copied", "changed", "new", "dropped"]
RELATIONS: tuple[Relation, ...] = ("changed", "new", "dropped", "copied")
Words = Collection[Hashable]
Matrix = NDArray[np.floating[Any]]  # (earlier lines, later lines)

# What each sign that two lines are about one thing adds to their score, and the score from which they are paired.
# Chosen on the `tune` split of benchmarks/changes.
WEIGHTS = {
    "overlap": 0.5,
    "contained": 0.3,
    "same_subject": 0.3,
    "same_drug": 0.4,
    "same_label": 0.6,
    "same_place": 0.1,
    "only_lines": 0.6,
    "encoder": 0.6,
    "other_drug": -4.0,
    "other_subject": -0.15,
    "other_side": -0.3,
}
BETWEEN = 0.25  # for two lines that lie between the same paired lines
NEAREST_LEFT = 1.3  # times the closeness of two lines that are the nearest of those left under their heading
PAIRED = 0.7
_WEAK_WORD = 0.25  # of a main one
_SURE = 9  # median deviations above the usual cosine, so that an encoder whose cosines scatter has little say
_FEWEST_COSINES = 16  # from which their spread can be told


@dataclass(frozen=True)
class LineChange:
    relation: Relation
    earlier: int | None  # a line's position
    later: int | None
    marks: tuple[list[Mark], list[Mark]] = ([], [])
    moved: bool = False  # to another heading

    @property
    def flags(self) -> list[str]:
        return [*(["heading"] if self.moved else []), *flags(self.marks)]


@dataclass(frozen=True, repr=False)
class NoteChanges:
    encoder: str
    earlier: Outline
    later: Outline
    changes: list[LineChange]  # in the later note's order, and then what was dropped

    def of(self, relation: Relation) -> list[LineChange]:
        return [one for one in self.changes if one.relation == relation]

    def to_dict(self) -> dict[str, Any]:
        """What `clinexplore similarity EARLIER LATER --json` prints."""
        notes = {"earlier": self.earlier, "later": self.later}
        changes = [
            {"relation": one.relation}
            | {
                name: None if position is None else note.spans[position]._asdict()
                for (name, note), position in zip(notes.items(), (one.earlier, one.later), strict=True)
            }
            for one in self.changes
        ]
        texts = {f"{name}_text": note.text for name, note in notes.items() if note.is_extracted}
        return {"format": 1, "encoder": self.encoder, "changes": changes} | texts


def compare_notes(
    earlier: Outline, later: Outline, encoder: str, embed: Callable[[list[str]], Embedding]
) -> NoteChanges:
    """What is in both notes is embedded once."""
    rows = {text: row for row, text in enumerate(dict.fromkeys([*earlier.texts, *later.texts]))}
    vectors = embed(list(rows)).vectors
    before, after = (vectors[[rows[text] for text in note.texts]] for note in (earlier, later))
    return find_changes(earlier, later, encoder, before @ after.T)


def find_changes(earlier: Outline, later: Outline, encoder: str, cosines: Matrix) -> NoteChanges:
    before, after = earlier.lines, later.lines
    copied = _copies(before, after)
    rows = sorted(set(range(len(before))) - set(copied.values()))
    columns = [j for j in range(len(after)) if j not in copied]
    sources = _pair_off(before, after, rows, columns, copied, cosines) if rows and columns else {}
    changes = []
    for j, line in enumerate(after):
        if (i := sources.get(j)) is not None:
            changes.append(
                LineChange("changed", i, j, differences(before[i].terms, line.terms), _moved(before[i], line))
            )
        else:
            changes.append(LineChange("copied" if j in copied else "new", copied.get(j), j))
    changes += [LineChange("dropped", i, None) for i in sorted(set(rows) - set(sources.values()))]
    return NoteChanges(encoder, earlier, later, changes)


def _copies(before: Sequence[Line], after: Sequence[Line]) -> dict[int, int]:
    """The earlier line that each copied one comes from. A label may stand on its line or above it."""
    copied: dict[int, int] = {}
    identities: tuple[Callable[[Line], Hashable], ...] = (_as_written, _with_label_above)
    for identity in identities:
        originals: dict[Hashable, deque[int]] = defaultdict(deque)
        for i in sorted(set(range(len(before))) - set(copied.values())):
            originals[identity(before[i])].append(i)
        for j, line in enumerate(after):
            if j not in copied and (waiting := originals.get(identity(line))):
                copied[j] = waiting.popleft()
    return copied


def _as_written(line: Line) -> Hashable:
    keys = [term.key for term in line.terms]
    if line.label and ":" in keys:
        keys.remove(":")
    return line.place, tuple(keys)


def _with_label_above(line: Line) -> Hashable:
    """The label's own words count too, since its key leaves out dates and joins synonyms."""
    keys = [term.key for term in line.terms]
    if line.label and ":" in keys and not any(term.kind == "number" for term in line.terms[: keys.index(":")]):
        return line.inner_place, tuple(keys[keys.index(":") + 1 :])
    return line.place, tuple(keys)


def _moved(first: Line, second: Line) -> bool:
    return {first.place, first.inner_place}.isdisjoint({second.place, second.inner_place})


def _pair_off(
    before: Sequence[Line],
    after: Sequence[Line],
    rows: list[int],
    columns: list[int],
    copied: dict[int, int],
    cosines: Matrix,
) -> dict[int, int]:
    """The earlier line that each changed one comes from. A second round sees what the first paired and left."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and the page must start without it

    signs = _signs(before, after, rows, columns, cosines)
    scores = signs["ties"] + sum(weight * signs[name] for name, weight in WEIGHTS.items())

    def best(gains: Matrix) -> dict[int, int]:
        pairs = zip(*linear_sum_assignment(gains.clip(0), maximize=True), strict=True)
        return {columns[j]: rows[i] for i, j in pairs if gains[i, j] > 0}

    sure = best(scores - PAIRED)
    left = np.outer(~np.isin(rows, list(sure.values())), ~np.isin(columns, list(sure))) * signs["same_place"]
    between = _between(before, after, copied | sure)[np.ix_(rows, columns)] * signs["same_place"]
    return best(scores + BETWEEN * between + NEAREST_LEFT * _nearest(signs["encoder"] * left) - PAIRED)


def _between(before: Sequence[Line], after: Sequence[Line], sources: dict[int, int]) -> Matrix:
    """A half if two lines come after the same paired line under their heading, or none; a half if before the same."""

    def anchors(lines: Sequence[Line], names: dict[int, int], step: int) -> list[int]:
        found: list[int] = []
        last: dict[Hashable, int] = {}
        for position, line in list(enumerate(lines))[::step]:
            found.append(last.get(line.place, -1))
            if position in names:
                last[line.place] = last[line.inner_place] = names[position]
        return found[::step]

    own = {i: i for i in sources.values()}
    above, below = (np.equal.outer(anchors(before, own, step), anchors(after, sources, step)) for step in (1, -1))
    return (above.astype(np.float32) + below) / 2


def _nearest(values: Matrix) -> Matrix:
    """Only those that are the highest of both their row and their column."""
    return values * (values == values.max(axis=0)) * (values == values.max(axis=1)[:, None])


def _signs(
    before: Sequence[Line], after: Sequence[Line], rows: list[int], columns: list[int], cosines: Matrix
) -> dict[str, Matrix]:
    """Each from 0 to 1, for the lines that were not copied."""
    sides = [before[i] for i in rows], [after[j] for j in columns]
    crowded = _crowded(before) | _crowded(after) | {()}
    unsettled = _crowded(sides[0]) | _crowded(sides[1])
    topics = [[_topics(line, line.inner_place in unsettled) for line in side] for side in sides]

    def in_topics(first: Callable[[Topics], Words], second: Callable[[Topics], Words] | None = None) -> Matrix:
        return shared_words(list(map(first, topics[0])), list(map(second or first, topics[1]))).astype(np.float32)

    def in_lines(words: Callable[[Line], Words]) -> Matrix:
        return shared_words(*(list(map(words, side)) for side in sides)).astype(np.float32)

    def sizes(size: Callable[[Topics], float]) -> tuple[Matrix, Matrix]:
        first, second = (np.array(list(map(size, side)), np.float32) for side in topics)
        return first[:, None], second[None, :]

    main, weak, drugs = (in_topics(attrgetter(kind)) for kind in Topics._fields)
    subject, mains = attrgetter("subject"), attrgetter("main")
    same_subject = (in_topics(subject, mains) + in_topics(mains, subject)) / 2
    same_label = in_lines(lambda line: [line.label.key] if line.label and line.inner_place not in unsettled else [])
    only_lines = in_lines(lambda line: [] if line.inner_place in crowded else [line.inner_place])
    # "DVT prophylaxis:" is one subject whatever the drug, but "Held:" is none.
    one_purpose = only_lines * in_lines(lambda line: find_topics(line.label.title).subject if line.label else [])
    lengths = np.add.outer(*([len(line.terms) for line in side] for side in sides)).clip(1)
    distance = abs(np.subtract.outer(np.array(rows) / len(before), np.array(columns) / len(after)))
    weight = np.add(*sizes(lambda one: len(one.main) + _WEAK_WORD * len(one.weak)))
    return {
        "overlap": 2 * (main + _WEAK_WORD * weak) / weight,
        "contained": main / np.minimum(*sizes(lambda one: len(one.main))),
        "same_subject": same_subject,
        "same_drug": drugs.clip(0, 1) * same_subject,
        "same_label": same_label,
        "same_place": in_lines(lambda line: {line.place, line.inner_place}).clip(0, 1),
        "only_lines": only_lines,
        "encoder": _closeness(cosines)[np.ix_(rows, columns)],
        "other_drug": np.minimum(*sizes(lambda one: bool(one.drugs))) * (drugs == 0) * (one_purpose == 0),
        "other_subject": main.clip(0, 1) * (same_subject == 0),
        "other_side": np.multiply.outer(*([bool(_sides(line)) for line in side] for side in sides))
        * (1 - in_lines(_sides).clip(0, 1)),
        "ties": in_lines(lambda line: {term.key for term in line.terms}) / lengths / 10 - distance / 1000,
    }


def _sides(line: Line) -> set[str]:
    """By their initials, so that "R" is "right"."""
    return {term.key[0] for term in line.terms if term.kind == "side"}


def _crowded(lines: Sequence[Line]) -> set[Hashable]:
    """The headings and labels that have more than one of the lines."""
    return {place for place, count in Counter(line.inner_place for line in lines).items() if count > 1}


def _topics(line: Line, shares_label: bool) -> Topics:
    """A line such as "None" or "Continue to monitor" is about its heading."""
    after_label = find_topics(line.text.partition(":")[2]) if line.label and shares_label else None
    own = after_label if after_label and after_label.main else find_topics(line.text)
    return own if own.main else own._replace(main=(repr(line.place),))


def _closeness(cosines: Matrix) -> Matrix:
    """From 0 for a usual pair of lines to 1 for equal ones, whatever the encoder's scale. Most pairs are unrelated."""
    if cosines.size < _FEWEST_COSINES:
        return np.zeros_like(cosines)
    usual = float(np.median(cosines))
    spread = float(np.median(abs(cosines - usual)))
    return ((cosines - usual) / max(1 - usual, _SURE * spread, 1e-6)).clip(0, 1)
