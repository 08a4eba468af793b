"""Many visitors at once, on a server of `open` that this starts on loopback. It needs Linux.

python -m benchmarks.load [CASE...], where the cases are long-note, cohort, crowd, refusals and flood. By default, all.
"""

import gzip
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from threading import Event

import httpx
import numpy as np

from benchmarks.visitor import Refused, Visitor
from clinexplore.assets import asset
from clinexplore.limits import limits
from clinexplore.notes.note import read_note

VISITORS, WAVES = 20, 5
REQUESTS = ("page", "page", "predict", "explain", "similarity")  # of each visitor, in each wave
LONG_NOTE, SHORT_NOTES = 199_000, 27  # characters; how many are timed in each condition
_SETTLING_SECONDS = 6  # the server returns freed memory every five
Arrive = Callable[[], Visitor]

_EXAMPLE = read_note(asset("examples", "3-long-ICU-note.synthetic.txt").read_text(encoding="utf-8"))


def note(number: int) -> str:
    """Each has sentences of its own, and a word that no other has."""
    sentences = Random(number).sample(_EXAMPLE.sentences, 10)
    return f"HPI: Seen in room{number}. " + " ".join(span.quote(_EXAMPLE.text) for span in sentences)


def ask(arrive: Arrive, kind: str, number: int) -> object:
    if kind != "page":
        return arrive().call(kind, note(number))
    with arrive().on_the_page() as visitor:
        sent = json.dumps(list(visitor.use("Predict", {"Admission note": note(number)})))
    assert set(re.findall(r"room\d+", sent)) == {f"room{number}"}, "another visitor's note was shown"
    assert re.search(r'data-complete=\\"true', sent), "the explanation did not finish"
    return set(re.findall(r"chunk \d+: score [\d.]+", sent))


def timed(work: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    try:
        result = work()
    except Refused as refusal:
        result = refusal
    return time.perf_counter() - start, result


def spread(seconds: list[float]) -> str:
    return f"median {np.median(seconds):.2f} s, 95th percentile {np.percentile(seconds, 95):.2f} s"


def crowd(arrive: Arrive, server: int) -> None:
    """Every answer is compared with the one that the same request got alone."""
    requests = [partial(ask, arrive, kind, number) for number, kind in enumerate(REQUESTS * VISITORS)]
    alone, expected = zip(*map(timed, requests), strict=True)
    seconds, wrong, memory, busy = list[float](), 0, [], 0.0
    for _ in range(WAVES):
        start = time.perf_counter()
        with ThreadPoolExecutor(VISITORS) as visitors:
            taken, answers = zip(*visitors.map(timed, requests), strict=True)
        seconds += taken
        wrong += sum(answer != own for answer, own in zip(answers, expected, strict=True))
        busy += time.perf_counter() - start
        time.sleep(_SETTLING_SECONDS)
        memory.append(int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server}/status").read_text())[0]) // 1024)
    print(f"Alone: {spread(list(alone))}")
    print(f"{VISITORS} at once: {spread(seconds)}, {len(seconds) / busy:.1f} a second")
    print(f"Failed, or unlike the answer alone: {wrong} of {len(seconds)}. MB after each wave: {memory}")


def beside_a_cohort(arrive: Arrive) -> None:
    table = "".join(json.dumps({"text": note(number)}) + "\n" for number in range(5_000)).encode()
    scoring, enough = Event(), Event()

    def score() -> None:
        with arrive().on_the_page() as visitor:
            list(visitor.use("Open a table", {"Open a table": [visitor.upload("notes.jsonl", table)]}))
            for message in visitor.use("Score", {"Note text": 0}):
                if "Scored " in json.dumps(message):
                    scoring.set()
                if enough.is_set():
                    return
        raise AssertionError("the job ended too soon to be in anyone's way")

    singles = [partial(ask, arrive, "page", number) for number in range(20)]
    print(f"A note on the page, alone: {spread([timed(single)[0] for single in singles])}")
    with ThreadPoolExecutor(1) as background:
        job = background.submit(score)
        seconds = [timed(single)[0] for single in singles] if scoring.wait(60) else []
        enough.set()
        job.result()
    print(f"The same, during a job of 5,000 notes: {spread(seconds)}")


def beside_a_long_note(arrive: Arrive, server: int) -> None:
    """The long note is sent again whenever it is answered, so that every short one meets it."""
    text, enough = " ".join(map(note, range(LONG_NOTE // 100)))[:LONG_NOTE], Event()
    shorts = [partial(ask, arrive, "predict", number) for number in range(SHORT_NOTES)]

    def short_notes() -> dict[int, list[float]]:
        seconds = {}
        for clients in (1, 9):
            with ThreadPoolExecutor(clients) as visitors:
                taken, answers = zip(*visitors.map(timed, shorts), strict=True)
            assert not any(isinstance(answer, Refused) for answer in answers)
            seconds[clients] = list(taken)
        return seconds

    def long_notes() -> list[float]:
        seconds = []
        while not enough.is_set():
            start = time.perf_counter()
            arrive().call("predict", text, "open", "all")
            seconds.append(time.perf_counter() - start)
        return seconds

    alone = short_notes()
    with ThreadPoolExecutor(1) as background:
        job = background.submit(long_notes)
        try:
            beside = short_notes()
        finally:
            enough.set()
        print(f"A note of {len(text):,} characters, among the short ones: {job.result()[0]:.1f} s")
    for clients in alone:
        print(f"Short notes, {clients} at a time, alone: {spread(alone[clients])}")
        ratio = np.mean(beside[clients]) / np.mean(alone[clients])
        print(f"Beside the long note: {spread(beside[clients])}, {ratio:.1f} times as long on average (at most 3)")
    with arrive().waiting_for("predict", text, "open", "all"):
        time.sleep(5)
    print(f"The server is idle {timed(partial(until_idle, server))[0]:.1f} s after the long note's sender has left")


def until_idle(server: int) -> None:
    """Until it has used under a tenth of a core for half a second."""

    def used() -> float:
        fields = Path(f"/proc/{server}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = -np.inf
    while (now := used()) - before > 0.05:
        before = now
        time.sleep(0.5)


def flood(arrive: Arrive) -> None:
    with ThreadPoolExecutor(200) as visitors:
        results = list(visitors.map(timed, [partial(ask, arrive, "explain", number) for number in range(200)]))
    refused = [seconds for seconds, result in results if isinstance(result, Refused)]
    outcomes = Counter(str(result) if isinstance(result, Refused) else "answered" for _, result in results)
    print(f"200 at once: {dict(outcomes)}. The slowest refusal took {max(refused, default=0):.2f} s")


def refusals(arrive: Arrive) -> None:
    def open_table(content: bytes) -> None:
        with arrive().on_the_page() as visitor:
            sent = json.dumps(list(visitor.use("Open a table", {"Open a table": [visitor.upload("a.csv", content)]})))
        raise Refused(re.findall(r"[^<>]*limit[^<>]*", sent)[0])

    most = limits()
    cases = {
        "characters": partial(arrive().call, "predict", "a" * (most.characters + 1)),
        "sentences": partial(arrive().call, "similarity", "He is well. " * (most.sentences + 1)),
        "upload": partial(open_table, b"a" * (most.upload_mb + 1) * 10**6),
        "unpacked": partial(open_table, gzip.compress(b"a" * (most.unpacked_mb + 1) * 10**6)),
        "rows": partial(open_table, b"text\n" + b"cough\n" * (most.rows + 1)),
    }
    for name, case in cases.items():
        seconds, refusal = timed(case)
        print(f"Past the limit on {name}: {seconds:.2f} s, {refusal}")


@contextmanager
def serving() -> Iterator[tuple[Arrive, int]]:
    command = [sys.executable, "-m", "clinexplore", "serve", "--ensemble", "open"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                if found := re.search(r"running at (\S+)", line):
                    break
                print(line, end="", file=sys.stderr)
            else:
                sys.exit("The server did not start.")
            with httpx.Client(base_url=found[1], timeout=300, limits=httpx.Limits(), trust_env=False) as http:
                yield partial(Visitor, http, http.get("config").json()), server.pid
        finally:
            server.terminate()


def main() -> None:
    cases: dict[str, Callable[[Arrive, int], None]] = {
        "long-note": beside_a_long_note,
        "cohort": lambda arrive, _: beside_a_cohort(arrive),
        "crowd": crowd,
        "refusals": lambda arrive, _: refusals(arrive),
        "flood": lambda arrive, _: flood(arrive),
    }
    if not cases.keys() >= {*(chosen := sys.argv[1:] or cases)}:
        sys.exit(__doc__)
    with serving() as (arrive, server):
        for kind in REQUESTS:  # loads the models
            ask(arrive, kind, 0)
        until_idle(server)  # the examples are worked out
        for case in chosen:
            cases[case](arrive, server)


if __name__ == "__main__":
    main()
