"""Time the wait for a first prediction, from the shell and on the page, beside that for the libraries alone.

python -m benchmarks.startup [--rounds 3] [--against CHECKOUT]
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.load import note, serving
from clinexplore.assets import asset

Timed = Callable[[], float]


def python(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def first_prediction() -> float:
    """A visitor sends a note as soon as the page is served. It is no example, so nothing of it is known already."""
    start = time.perf_counter()
    with serving() as (arrive, _), arrive().on_the_page() as visitor:
        sent = visitor.use("Predict", {"Admission note": note(0)})
        shown = [time.perf_counter() - start for message in sent if "data-complete" in json.dumps(message)]
    return shown[0]


def compare(ours: Timed, libraries: str, against: Path | None, rounds: int) -> str:
    others: dict[str, Timed] = {f"`import {libraries}`": partial(python, "-c", f"import {libraries}")}
    if against:
        others[against.name] = partial(within, against, ours)
    taken = [[timed() for timed in (ours, *others.values())] for _ in range(rounds)]
    own, *rest = map(median, zip(*taken, strict=True))
    ratios = (f"{own / seconds:.2f}x {name} ({seconds:.1f} s)" for name, seconds in zip(others, rest, strict=True))
    return " | ".join([f"{own:.1f} s", *ratios])


def within(checkout: Path, timed: Timed) -> float:
    with chdir(checkout):  # where `python -m` looks first
        return timed()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", type=Path, help="a checkout of another version, to time in alternation")
    options = parser.parse_args()
    predict = partial(python, "-m", "clinexplore", "predict", str(asset("examples", "1-septic-shock.synthetic.txt")))
    predict()  # downloads the models, and fills the disk's cache
    for title, ours, libraries in (
        ("`predict` on a short note", predict, "torch"),
        ("The page's first prediction", first_prediction, "torch, gradio"),
    ):
        print(f"| {title} | {compare(ours, libraries, options.against, options.rounds)} |", flush=True)


if __name__ == "__main__":
    main()
