"""A task's examples to train on and to score, read and checked before any model loads."""

import json
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from random import Random

from clinexplore.errors import InputError
from training.blue.recipe import Task
from training.data.blue import Example, SplitName, TaskKind, find_file, read_file
from training.data.blue_originals import find_folders, read_i2b2, read_share

_ORIGINALS = {"entities": read_share, "relations": read_i2b2}


@dataclass(frozen=True)
class Examples:
    kind: TaskKind
    train: list[Example]
    scored: list[Example]

    @property
    def digest(self) -> str:
        """Names a result, so that changed files are not answered from an earlier run."""
        rows = [[(example.texts, example.target) for example in part] for part in (self.train, self.scored)]
        return blake2b(json.dumps(rows).encode(), digest_size=4).hexdigest()

    @property
    def labels(self) -> list[str]:
        """Those that training shows. None, for scores."""
        targets = [example.target for example in self.train]
        tags = {tag for target in targets if isinstance(target, tuple) for tag in target}
        return sorted(tags | {target for target in targets if isinstance(target, str)})


def read_examples(kind: TaskKind, task: Task, data: Path, split: SplitName) -> Examples:
    folder = data / task.path
    train, scored = read_split(folder, kind, "train"), read_split(folder, kind, split)
    if task.train_on_dev and split == "test":
        train += read_split(folder, kind, "dev")
    for name, examples in (("train", train), (split, scored)):
        if len(examples) < 2:
            raise InputError(
                f"{folder} has no {name} split, or one of fewer than two rows. docs/reproducing.md names the files."
            )
    found = Examples(kind, _cut(train, task.max_rows), _cut(scored, task.max_rows))
    if len(found.labels or {example.target for example in found.train}) < 2:
        raise InputError(f"Every training row of {task.title} has the same label.")
    return found


def read_split(folder: Path, kind: TaskKind, split: SplitName) -> list[Example]:
    """Empty if the folder lacks it."""
    if not folder.is_dir():
        raise InputError(f"The recipe names the folder {folder}, which does not exist. Its paths start from --data.")
    if file := find_file(folder, split):
        return read_file(file, kind)
    return list(_ORIGINALS[kind](find_folders(folder, split))) if kind in _ORIGINALS else []


def _cut(examples: list[Example], most: int | None) -> list[Example]:
    return Random(0).sample(examples, most) if most and most < len(examples) else examples
