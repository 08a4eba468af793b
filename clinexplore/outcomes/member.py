"""One loaded model of an ensemble, with its own tokenizer and windows."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import torch

from clinexplore.errors import InputError, ModelError
from clinexplore.hub import fetch
from clinexplore.notes.note import Note
from clinexplore.outcomes.architectures import find_network
from clinexplore.outcomes.checkpoint import load_checkpoint
from clinexplore.outcomes.chunking import Chunk, Chunker, batches_by_length
from clinexplore.outcomes.classifier import Classifier, load_classifier
from clinexplore.outcomes.description import DESCRIPTION_FILE, Description
from clinexplore.outcomes.ensemble_file import MemberEntry
from clinexplore.outcomes.model import OutcomeModel
from clinexplore.outcomes.network import Network
from clinexplore.outcomes.precision import use_bf16
from clinexplore.outcomes.tasks import Task
from clinexplore.outcomes.windows import PAPER_OVERLAP, PAPER_WINDOW, Windows
from clinexplore.pretrained import best_device, loading

_BATCH_TOKENS = 1024  # bounds memory, whatever the note's length


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    weight: float
    tasks: tuple[Task, ...]
    trained_on: str | None
    windows: Windows
    longest_window: int
    model: OutcomeModel | Classifier
    chunker: Chunker
    network: Network | None  # a leaner way through the same weights, for the architectures that have one
    bf16: bool

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    @property
    def batch_tokens(self) -> int:
        """Models that read their answer off the last position cannot be padded on the right, so they get no batches."""
        paddable = self.chunker.tokenizer.padding_side == "right" and self.model.encoder.config.pad_token_id is not None
        return _BATCH_TOKENS if paddable else 1

    def windows_with(self, size: int | None, overlap: int | None) -> Windows:
        windows = self.windows.changed(size, overlap)
        if windows.size > self.longest_window:
            raise InputError(
                f"The window ({windows.size}) is longer than {self.name} can read ({self.longest_window})."
            )
        return windows

    def chunks(self, note: Note, windows: Windows) -> list[Chunk]:
        chunks = self.chunker.chunks(note.text, note.read, windows)
        if not chunks:
            raise InputError(f"Nothing is left to read: {self.name} finds only placeholders and formatting.")
        return chunks

    @torch.no_grad()
    def logits(self, chunks: Sequence[Chunk]) -> dict[Task, torch.Tensor]:
        """Each task's logits, (chunks, classes), on the CPU."""
        order, outputs = [], []
        for batch in batches_by_length(chunks, self.batch_tokens, fill=0 if self.network else 0.75):
            with torch.autocast(self.device.type, torch.bfloat16) if self.bf16 else nullcontext():
                outputs.append(self._run([chunks[i] for i in batch]))
            order += batch
        back = torch.tensor(order).argsort()
        logits = {task: torch.cat([output[task] for output in outputs]).cpu().double()[back] for task in self.tasks}
        if not all(values.isfinite().all() for values in logits.values()):
            raise ModelError(f"{self.name} gave a result that is not a number. Its weights may be damaged.")
        return logits

    def from_embeddings(self, words: torch.Tensor) -> dict[Task, torch.Tensor]:
        """Each task's logits for chunks of one length, (chunks, tokens, width)."""
        if self.network:
            return self.network(words.flatten(0, 1), [words.shape[1]] * len(words))
        return self.model.from_embeddings(words, words.new_ones(words.shape[:2], dtype=torch.long))

    def _run(self, chunks: Sequence[Chunk]) -> dict[Task, torch.Tensor]:
        if self.network:
            ids = torch.tensor([token for chunk in chunks for token in chunk.ids], device=self.device)
            return self.network(self.model.embed(ids), [len(chunk.ids) for chunk in chunks])
        ids, mask = self.chunker.pad(chunks)
        return self.model(ids.to(self.device), mask.to(self.device))


def load_member(entry: MemberEntry) -> Member:
    bf16 = use_bf16(best_device())
    folder = fetch(entry.model, entry.revision)
    with loading(entry.title):
        model: OutcomeModel | Classifier
        if (folder / DESCRIPTION_FILE).is_file():
            description = Description.read(folder)
            if entry.died is not None or entry.stay is not None:
                raise ModelError("this checkpoint names its own labels, so `died` and `stay` do not apply.")
            lowercase = description.lowercase if entry.lowercase is None else entry.lowercase
            model, chunker = load_checkpoint(folder, description, lowercase)
            windows = Windows(description.window, description.overlap, description.first_window_only)
            trained_on = description.trained_on
        else:
            model, chunker = load_classifier(folder, entry)
            size = min(PAPER_WINDOW, longest_window(model, chunker))
            windows, trained_on = Windows(size, min(PAPER_OVERLAP, size // 2)), ""
        if lacking := set(entry.tasks or ()) - set(model.tasks):
            raise ModelError(f"it does not predict {lacking.pop()}.")
        model.eval().requires_grad_(False).to(best_device())
        member = Member(
            name=entry.title,
            weight=entry.weight,
            tasks=tuple(entry.tasks or model.tasks),
            trained_on=entry.trained_on or trained_on or None,
            windows=windows.changed(entry.window, entry.overlap),
            longest_window=longest_window(model, chunker),
            model=model,
            chunker=chunker,
            network=find_network(model),
            bf16=bf16,
        )
        member.windows_with(None, None)
    return member


def longest_window(model: OutcomeModel | Classifier, chunker: Chunker) -> int:
    limits = [chunker.tokenizer.model_max_length]
    if (positions := getattr(model.encoder.config, "max_position_embeddings", 0)) > 0:
        table = getattr(getattr(model.encoder.base_model, "embeddings", None), "position_embeddings", None)
        unused = getattr(table, "padding_idx", None)  # RoBERTa counts positions from after this one
        limits.append(positions if unused is None else positions - unused - 1)
    return int(min(limits)) - chunker.special_tokens
