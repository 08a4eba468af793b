"""Time a prediction and an explanation of each example, and the text rules on the worst input that is allowed.

python -m benchmarks.speed [--ensemble open]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

from clinexplore import load_ensemble
from clinexplore.assets import asset
from clinexplore.explain.explainer import Explainer
from clinexplore.explain.explanation import Target
from clinexplore.notes.note import MAX_CHARACTERS, read_note
from clinexplore.notes.phrases import split_phrases
from clinexplore.notes.warnings import find_warnings
from clinexplore.notes.words import split_words
from clinexplore.outcomes.tasks import MORTALITY

REPEATED = ("a", "1", " ", "\n", "_", "[**", "HPI: a\n", "no fever, ", "He is DNR and he died. ", "Discharge Date: 1. ")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def apply_rules(text: str) -> None:
    note = read_note(text)
    find_warnings(note)
    split_phrases(note, split_words(note))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ensemble", default="open")
    name = parser.parse_args().ensemble
    apply_rules("A first call compiles the patterns.")
    for unit in REPEATED:
        sizes = (MAX_CHARACTERS // 10, MAX_CHARACTERS)
        tenth, whole = (seconds(partial(apply_rules, ("cough " + unit * size)[:size])) for size in sizes)
        print(f"Text rules on {unit!r} repeated: {tenth:.2f} s at a tenth of the limit, {whole:.2f} s at the limit")

    ensemble = load_ensemble(name)
    print("\n| Example | Chunks | Predict | Explain death | Change | Convergence error |\n|" + " --- |" * 6)
    for path in sorted(asset("examples").glob("*.txt")):
        text, death = path.read_text(encoding="utf-8"), Target(MORTALITY, 1)
        explainer = Explainer(ensemble, ensemble.predict(text))
        predict, explain = seconds(partial(ensemble.predict, text)), seconds(partial(explainer.explain, death))
        found, chunks = explainer.so_far(death), len(explainer.prediction.tasks[MORTALITY].members[0].chunks)
        title = path.name.split(".")[0][2:].replace("-", " ")
        print(f"| {title} | {chunks} | {predict:.2f} s | {explain:.1f} s | {found.change:+.2f} | {found.error:.2f} |")


if __name__ == "__main__":
    main()
