"""Precision and recall of the two-note view: python -m benchmarks.changes [--split tune|test] [--encoder NAME...].

The rules and weights were chosen on `tune`, and `test` was written without sight of them. A label stands in the line
that it is about: {3} in the earlier note goes with {3=} (copied) or {3~} (changed) in the later; {-} is dropped and {+}
is new. A result is right only if its relation and both its lines are. Of a line that was split, the first part has
changed and the rest is new.
"""

import argparse
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clinexplore import load_encoder
from clinexplore.documents.reading import read_pasted
from clinexplore.notes.spans import Span
from clinexplore.similarity.changes import RELATIONS, NoteChanges, compare_notes
from clinexplore.similarity.names import CRPT, CRPT_BASE
from clinexplore.similarity.subject import read_notes

_LABEL = re.compile(r"\{(\d*)([-+=~]?)\}")
_SIGNS = {"=": "copied", "~": "changed", "+": "new", "-": "dropped"}


class Item(NamedTuple):
    relation: str
    earlier: int | None  # an offset in the line
    later: int | None


class NotePair(NamedTuple):
    name: str
    earlier: str
    later: str
    labelled: set[Item]


def read_pairs(split: str) -> Iterator[NotePair]:
    path = Path(__file__).with_name(f"{split}.synthetic.toml")
    for name, notes in tomllib.loads(path.read_text(encoding="utf-8")).items():
        before, after = (list(_labels(notes[side])) for side in ("earlier", "later"))
        sources = {number: offset for number, _, offset in before if number}
        labelled = {Item(_SIGNS[sign], sources.get(number), offset) for number, sign, offset in after}
        labelled |= {Item("dropped", offset, None) for number, _, offset in before if not number}
        yield NotePair(name, _LABEL.sub("", notes["earlier"]), _LABEL.sub("", notes["later"]), labelled)


def _labels(text: str) -> Iterator[tuple[str, str, int]]:
    for label in _LABEL.finditer(text):
        yield label[1], label[2], len(_LABEL.sub("", text[: label.start()]))


def found_items(result: NoteChanges, labelled: set[Item]) -> set[Item]:
    """A line is known by the first label in it, so one that was wrongly joined to the next misses that one."""

    def offset(spans: tuple[Span, ...], position: int | None, labels: list[int | None]) -> int | None:
        if position is None:
            return None
        start, end = spans[position]
        return min((at for at in labels if at is not None and start <= at < end), default=start)

    before, after = [item.earlier for item in labelled], [item.later for item in labelled]
    return {
        Item(
            one.relation,
            offset(result.earlier.spans, one.earlier, before),
            offset(result.later.spans, one.later, after),
        )
        for one in result.changes
    }


def _share(right: int, total: int) -> str:
    return f"{right / total:.3f} ({right} of {total})" if total else "none"


def _quoted(pair: NotePair, item: Item) -> str:
    texts = zip((pair.earlier, pair.later), item[1:], strict=True)
    return " -> ".join(repr(text[at : at + 45].partition("\n")[0]) for text, at in texts if at is not None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("tune", "test"), default="tune")
    parser.add_argument("--encoder", nargs="+", default=[CRPT, CRPT_BASE], metavar="NAME|PATH")
    parser.add_argument("--errors", action="store_true", help="list the wrong and the missed results")
    options = parser.parse_args()
    pairs = list(read_pairs(options.split))
    for encoder in map(load_encoder, options.encoder):
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        called_copied = 0
        for pair in pairs:
            notes = read_notes(read_pasted(pair.earlier), read_pasted(pair.later))
            found = found_items(compare_notes(*notes, encoder.name, encoder.embed), pair.labelled)
            for count, items in {"right": found & pair.labelled, "found": found, "labelled": pair.labelled}.items():
                counts[count].update(item.relation for item in items)
            copies = {item.later for item in found if item.relation == "copied"}
            called_copied += sum(item.relation != "copied" and item.later in copies for item in pair.labelled)
            for item in sorted(found ^ pair.labelled, key=str) if options.errors else ():
                print(f"{pair.name}: {'wrong' if item in found else 'missed'} {item.relation} {_quoted(pair, item)}")
        print(f"{encoder.name}, {options.split} split: {len(pairs)} pairs of synthetic notes, model-labelled")
        for relation in RELATIONS:
            precision, recall = (
                _share(counts["right"][relation], counts[of][relation]) for of in ("found", "labelled")
            )
            print(f"  {relation}: precision {precision}, recall {recall}")
        print(f"  changed or new lines that were called copied: {called_copied}")


if __name__ == "__main__":
    main()
