"""Time what-if's text work, without any model, on awkward notes of 20,000 and 200,000 characters.

python -m benchmarks.whatif
"""

import time
from collections.abc import Callable
from random import Random

from clinexplore.assets import asset
from clinexplore.notes.edits import changes_between, rewritten
from clinexplore.notes.note import read_note
from clinexplore.notes.patient.ages import find_age, with_age
from clinexplore.notes.patient.clashes import age_clashes, sex_clashes
from clinexplore.notes.patient.sexes import find_swap
from clinexplore.notes.rules import all_passages

UNITS = {
    "an ICU note, repeated": asset("examples", "3-long-ICU-note.synthetic.txt").read_text(encoding="utf-8"),
    "one word": "a",
    "one number": "7",
    "underscores": "_",
    "newlines": "\n",
    "one-letter lines": "a\n",
    "ages": "78M. A 78-year-old man, retired. ",
    "titles": "Mr. Lee ",
    "pronouns": "his son says he gave her ",
}


def probes(text: str) -> None:
    note = read_note(text)
    passages = all_passages(note)
    age = find_age(text, passages)
    swap = find_swap(text, passages, age)
    assert swap
    list(age_clashes(text, passages, None))
    sex_clashes(text, passages, swap.sex)
    rewritten(note, with_age(text, age, 30))
    rewritten(note, swap.changes)


def difference(text: str) -> None:
    """With an edit in every hundred characters."""
    random = Random(0)
    changes_between(text, "".join(random.choice(["x ", ". ", "\n"]) if random.random() < 0.01 else c for c in text))


def seconds(work: Callable[[str], None], text: str) -> float:
    start = time.process_time()
    work(text)
    return time.process_time() - start


def main() -> None:
    probes("78M with cough. His son says he gave her a lift.")  # compiles the rules
    print("| Note | Both probes' rules, 20,000 / 200,000 characters | Difference |\n| --- | --- | --- |")
    for name, unit in UNITS.items():
        texts = [("78M with cough. " + unit * (size // len(unit) + 1))[: size - 1] + "." for size in (20_000, 200_000)]
        cells = (" / ".join(f"{seconds(work, text):.2f}" for text in texts) for work in (probes, difference))
        print(f"| {name} | {' s | '.join(cells)} s |", flush=True)


if __name__ == "__main__":
    main()
