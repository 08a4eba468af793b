"""A run's curves, as TensorBoard events to watch and as JSON lines to draw."""

import json
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Self

from torch.utils.tensorboard import SummaryWriter

from clinexplore.files import write_whole

CURVE_FILE = "curve.jsonl"


class LearningCurve:
    """Takes one record per step. What a killed run recorded after its last saved step is dropped."""

    def __init__(self, work: Path, done: int) -> None:
        work.mkdir(parents=True, exist_ok=True)
        path = work / CURVE_FILE
        path.touch()
        with path.open(encoding="utf-8") as lines:
            kept = "".join(islice(lines, done))
        write_whole(path, kept)
        self.lines = path.open("a", encoding="utf-8", buffering=1)
        self.events = SummaryWriter(str(work / "tensorboard"), purge_step=done + 1)

    def add(self, step: int, figures: Mapping[str, float]) -> None:
        print(json.dumps({"step": step} | {name: round(value, 5) for name, value in figures.items()}), file=self.lines)
        for name, value in figures.items():
            self.events.add_scalar(name, value, step)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.lines.close()
        self.events.close()


def read_curve(work: Path) -> list[dict[str, float]]:
    with (work / CURVE_FILE).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
