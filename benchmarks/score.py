"""Notes per second for `score` beside two other ways of doing its work, or its peak memory as the table grows.

python -m benchmarks.score speed|memory TABLE [--notes N ...] [--ensemble open]
python -m benchmarks.score statistics [--notes N ...]   the time that `evaluate` takes for its figures
"""

import argparse
import csv
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.special import softmax

from clinexplore import InputError, load_ensemble
from clinexplore.cohort.evaluation_set import EvaluationSet, PredictionArrays
from clinexplore.cohort.export import csv_row
from clinexplore.cohort.scoring import note_rows, score_rows
from clinexplore.cohort.slices import slice_task
from clinexplore.cohort.task_evaluation import evaluate_task
from clinexplore.notes.note import read_note
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY
from clinexplore.tables.columns import find_columns
from clinexplore.tables.reading import open_table

_RSS_BYTES = 1 if sys.platform == "darwin" else 1024
_ROUNDS, _NOTES_PER_BLOCK = 3, 20


def write_table(path: Path, texts: Sequence[str], count: int) -> Path:
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(islice(cycle(texts), count))])
    return path


def by_score(ensemble: Any, folder: Path, texts: Sequence[str]) -> list[float]:
    """What the command does once its models are loaded, with the reading and writing of files."""
    table, risks = open_table(write_table(folder / "notes.csv", texts, len(texts))), []
    with open(folder / "scores.csv", "wb") as output:
        for step in score_rows(ensemble, note_rows(table, find_columns(table, outcomes=False))):
            output.writelines(map(csv_row, step))
            risks += [row.tasks[MORTALITY].probabilities[1] for row in step]
    return risks


def by_loop(ensemble: Any, texts: Sequence[str]) -> list[float]:
    return [ensemble.predict(text).tasks[MORTALITY].probabilities[1] for text in texts]


def with_pipelines(name: str, batch_size: int) -> Any:
    """The ensemble, with each member's encoder run by a transformers pipeline. Chunks and averaging stay the same."""
    import torch
    from transformers import BertTokenizer, FeatureExtractionPipeline

    from benchmarks.stock import stock_model
    from clinexplore.outcomes.members.network import Outputs
    from clinexplore.outcomes.members.transformer import TransformerMember

    class ChunkPipeline(FeatureExtractionPipeline):
        def preprocess(self, inputs: Any, **_: Any) -> dict[str, Any]:  # type: ignore[override]
            ids = torch.tensor([inputs.ids])
            return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}

    class PipelineMember(TransformerMember):
        def predict(self, chunks: Any, kept: Any = None) -> Any:
            states = pipelines[self.name](list(chunks), batch_size=batch_size, return_tensors=True)
            pooled = torch.stack([own[0, : len(chunk.ids)].mean(0) for own, chunk in zip(states, chunks, strict=True)])
            model: Any = self.model
            return Outputs({task: model.heads[task](pooled).double() for task in self.tasks})

    ensemble: Any = load_ensemble(name)
    padder: Any = BertTokenizer()  # the chunks are in tokens already
    pipelines = {
        title: ChunkPipeline(stock_model(member).encoder, padder, device=-1)
        for title, member in ensemble.members.items()
    }
    ensemble.members = {title: PipelineMember(**vars(member)) for title, member in ensemble.members.items()}
    return ensemble


def by_pipeline(ensemble: Any, texts: Sequence[str]) -> list[float]:
    return [p.tasks[MORTALITY].probabilities[1] for p in ensemble.predict_notes(list(map(read_note, texts)))]


def speed(texts: Sequence[str], name: str, folder: Path) -> None:
    """The methods alternate on blocks of a few notes, so that a busy machine slows them alike."""
    import torch

    torch.set_num_threads(1)
    ensemble = load_ensemble(name)
    methods: dict[str, Callable[[Sequence[str]], list[float]]] = {
        "`score`": partial(by_score, ensemble, folder),
        "A loop of `predict`": partial(by_loop, ensemble),
    }
    for size in (1, 8):
        methods[f"transformers pipeline, batches of {size}"] = partial(by_pipeline, with_pipelines(name, size))
    seconds = {method: [0.0] * _ROUNDS for method in methods}
    gaps = dict.fromkeys(methods, 0.0)
    for work in methods.values():
        work(texts[:2])
    for repeat in range(_ROUNDS):
        for first in range(0, len(texts), _NOTES_PER_BLOCK):
            risks: list[float] = []
            for method, work in methods.items():
                start = time.process_time()
                own = work(texts[first : first + _NOTES_PER_BLOCK])
                seconds[method][repeat] += time.process_time() - start
                risks = risks or own
                gaps[method] = max(gaps[method], *(abs(a - b) for a, b in zip(risks, own, strict=True)))
    print(f"{len(texts)} notes, of {sum(map(len, texts)) / len(texts):,.0f} characters on average, on one thread")
    print("| Way | Notes a CPU second | Range of the rounds | Largest gap in p_died |\n|" + " --- |" * 4)
    for method, times in seconds.items():
        middle, least, most = (len(texts) / taken for taken in (median(times), max(times), min(times)))
        print(f"| {method} | {middle:.2f} | {least:.2f} to {most:.2f} | {gaps[method]:.0e} |")


def memory(texts: Sequence[str], counts: Sequence[int], folder: Path) -> None:
    """With a tiny model, beside which any growth shows. Torch stays out of this process: a child inherits its peak."""
    subprocess.run(
        [sys.executable, "-c", "import sys, tests.tiny; tests.tiny.bert(sys.argv[1])", folder / "m"], check=True
    )
    for count in counts:
        table = write_table(folder / "notes.csv", texts, count)
        command = ["clinexplore", "score", table, "--output", folder / "scores.csv", "--ensemble", folder / "m"]
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", *map(str, command)]).pid, 0)
        assert status == 0
        peak = usage.ru_maxrss * _RSS_BYTES / 1e6
        print(f"{count:,} notes, a table of {table.stat().st_size / 1e6:.0f} MB: peak {peak:.0f} MB", flush=True)


def figures(rows: int) -> Callable[[], object]:
    """Of made-up predictions of both tasks by three members, with four slices. A patient has 1.25 notes."""
    random = np.random.default_rng(0)
    patients, groups = random.integers(2 * rows, size=rows), {str(i): list(range(i, rows, 4)) for i in range(4)}
    cases = []
    for task, offsets in ((MORTALITY, [0, -2]), (STAY, [0, 1, 0, -1])):
        logits = random.normal(size=(rows, len(offsets))) + offsets
        labels, scores = (logits + random.gumbel(size=logits.shape)).argmax(1), softmax(logits, axis=1)
        members = {name: softmax(logits + random.normal(size=logits.shape), axis=1) for name in "abc"}
        judged = EvaluationSet(BUILT_IN[task], np.arange(rows), labels, patients)
        cases.append((judged, PredictionArrays("made up", {}, None, scores, scores, scores, members)))
    return lambda: [(evaluate_task(judged, {}, [own]), slice_task(judged, own, groups)) for judged, own in cases]


def statistics(counts: Sequence[int]) -> None:
    figures(500)()  # the libraries are imported
    seconds = []
    for count in counts:
        work, start = figures(count), time.process_time()
        work()
        seconds.append(time.process_time() - start)
        print(
            f"{count:,} rows: {seconds[-1]:.1f} CPU seconds, {seconds[-1] / seconds[0]:.1f} times the first", flush=True
        )


def readable(text: str) -> bool:
    try:
        return bool(read_note(text))
    except InputError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("speed", "memory", "statistics"))
    parser.add_argument("table", type=Path, nargs="?")
    parser.add_argument("--notes", type=int, nargs="+")
    parser.add_argument("--ensemble", default="open-1", help="of this project's checkpoints, with mean pooling")
    options = parser.parse_args()
    if options.measure == "statistics":
        statistics(options.notes or [10_000, 100_000])
        return
    if options.table is None:
        parser.error(f"{options.measure} needs a table")
    table = open_table(options.table)
    texts = [row.text for row in note_rows(table, find_columns(table, outcomes=False))]
    Random(0).shuffle(texts)
    with TemporaryDirectory() as folder:
        if options.measure == "memory":
            memory(texts, options.notes or [1_000, 10_000], Path(folder))
        else:
            for count in options.notes or [40]:
                speed(list(islice(filter(readable, texts), count)), options.ensemble, Path(folder))


if __name__ == "__main__":
    main()
