"""Time the text rules on the worst input that is allowed: python -m benchmarks.text_rules."""

import time

from clinexplore.limits import limits
from clinexplore.notes.note import read_note
from clinexplore.notes.phrases import split_phrases, split_words
from clinexplore.notes.warnings import find_warnings

REPEATED = (
    *("a", "1", " ", "\n", "_", "[**", "HPI: a\n", "no fever, ", "He is DNR and he died. ", "Discharge Date: 1. "),
    *("[ ] a", "a [ ]", "a: no ", "HPI/", "Labs  ", "Hospital course: a\nLabs: b\n", "\\n", "NOK: Age: 4 "),
)


def seconds(text: str) -> float:
    start = time.process_time()
    note = read_note(text)
    find_warnings(note)
    split_phrases(note, split_words(note))
    return time.process_time() - start


def main() -> None:
    seconds("A first call compiles the patterns.")
    most = limits().characters
    for unit in REPEATED:
        tenth, whole = (seconds(("cough " + unit * size)[:size]) for size in (most // 10, most))
        print(f"{unit!r} repeated: {tenth:.2f} s at a tenth of the limit, {whole:.2f} s at the limit")


if __name__ == "__main__":
    main()
