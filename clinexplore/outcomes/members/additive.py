"""A member that adds up a weight for each word and for each abnormal value, so that its attributions are exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from numpy.polynomial.legendre import leggauss
from safetensors.torch import load_file, save_file

from clinexplore.errors import ModelError
from clinexplore.notes.note import Note
from clinexplore.outcomes.description import AdditiveDescription
from clinexplore.outcomes.ensemble_file import MemberEntry
from clinexplore.outcomes.inputs.chunking import Chunk
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.inputs.windows import Windows
from clinexplore.outcomes.members.activations import Kept
from clinexplore.outcomes.members.checkpoint import HEADS_FILE, check_tasks, read_heads
from clinexplore.outcomes.members.interface import Attributing, MemberFacts, Method, Objective, TokenScores
from clinexplore.outcomes.members.network import Outputs, Pooled
from clinexplore.outcomes.members.terms import TermChunk, TermReader
from clinexplore.outcomes.tasks import Task, TaskDefinition
from clinexplore.outcomes.weights import check_weights, file_digests

TERMS_FILE = "terms.txt"
_NODES = 16


@dataclass(frozen=True, eq=False)
class AdditiveMember:
    name: str
    weight: float
    tasks: dict[Task, TaskDefinition]
    trained_on: str | None
    reader: TermReader
    heads: dict[str, torch.Tensor]  # for each task, "task.weight" (classes, terms) and "task.bias" (classes,)
    windows: None = None

    def windows_with(self, size: int | None, overlap: int | None) -> None:
        return None

    def chunks(self, note: Note, windows: Windows | None) -> list[Chunk]:
        return [self.reader.chunk(note)]

    def predict(self, chunks: Sequence[Chunk], kept: Kept | None = None) -> Outputs:
        parts = [{task: self._parts(chunk, task).sum(0) for task in self.tasks} for chunk in chunks]
        return Outputs(
            {task: torch.stack([p[task] for p in parts]) + self.heads[f"{task}.bias"] for task in self.tasks}
        )

    def vectors(self, chunks: Sequence[Chunk]) -> Pooled:
        """What the heads multiply: how much of each term a chunk has."""
        amounts = torch.zeros(len(chunks), len(self.reader.terms), dtype=torch.float64)
        for row, chunk in zip(amounts, chunks, strict=True):
            assert isinstance(chunk, TermChunk)
            row.index_add_(0, torch.tensor(chunk.ids, dtype=torch.long), torch.from_numpy(chunk.shares))
        return Pooled(amounts)

    def attribute(self, chunk: Chunk, objectives: Sequence[Objective], method: Method) -> Attributing:
        parts = {task: self._parts(chunk, task) for task in self.tasks}
        biases = {task: self.heads[f"{task}.bias"] for task in self.tasks}
        yield [_attribute(objective, parts, biases) for objective in objectives]

    def describe(self) -> MemberFacts:
        return MemberFacts(cpu_parameters=0, has_relevance_rules=True)

    def _parts(self, chunk: Chunk, task: Task) -> torch.Tensor:
        """(mentions, classes)"""
        assert isinstance(chunk, TermChunk)
        return self.heads[f"{task}.weight"][:, list(chunk.ids)].T * torch.from_numpy(chunk.shares)[:, None]


@torch.enable_grad()
def _attribute(objective: Objective, parts: dict[Task, torch.Tensor], biases: dict[Task, torch.Tensor]) -> TokenScores:
    """Each part times the objective's mean slope from an empty note to this one. For log-odds the slope is constant."""
    nodes, weights = (torch.from_numpy(array) for array in leggauss(_NODES))
    switches = torch.ones(len(next(iter(parts.values()))), dtype=torch.float64, requires_grad=True)

    def along(path: torch.Tensor) -> torch.Tensor:
        return objective({task: biases[task] + path[:, None] * (switches @ parts[task]) for task in parts})

    path = (nodes + 1) / 2
    (scores,) = torch.autograd.grad((along(path) * weights / (2 * path)).sum(), switches)
    empty, whole = along(path.new_tensor([0, 1])).tolist()
    return TokenScores(scores.tolist(), whole - empty)


def save_additive(
    folder: Path, reader: TermReader, heads: dict[str, torch.Tensor], description: AdditiveDescription
) -> None:
    """The description is written last: a folder without one is not a checkpoint."""
    folder.mkdir(parents=True, exist_ok=True)
    save_file({key: tensor.float().contiguous() for key, tensor in heads.items()}, folder / HEADS_FILE)
    (folder / TERMS_FILE).write_text("".join(f"{term}\n" for term in reader.terms), encoding="utf-8")
    reader.rewriter.write(folder)
    description.model_copy(update={"sha256": file_digests(folder)}).write(folder)


def load_additive(folder: Path, description: AdditiveDescription, entry: MemberEntry) -> AdditiveMember:
    if entry.window is not None or entry.overlap is not None or entry.lowercase is not None:
        raise ModelError(
            "it reads a note whole and in lower case, so `window`, `overlap` and `lowercase` do not apply."
        )
    check_weights(folder, description.sha256)
    terms = (folder / TERMS_FILE).read_text(encoding="utf-8").splitlines()
    heads = {key: tensor.double() for key, tensor in read_heads(load_file(folder / HEADS_FILE), description).items()}
    if any(heads[f"{task}.weight"].shape[1] != len(terms) for task in description.tasks):
        raise ModelError(f"its weights do not fit its {TERMS_FILE}.")
    return AdditiveMember(
        name=entry.title,
        weight=entry.weight,
        tasks=check_tasks(entry.tasks, description.definitions),
        trained_on=entry.trained_on or description.trained_on,
        reader=TermReader(Rewriter.read(folder, description.shorthand, description.grades), terms),
        heads=heads,
    )
