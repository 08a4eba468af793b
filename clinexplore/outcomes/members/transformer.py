"""A member that is a transformer, with its own tokenizer and windows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from clinexplore.errors import InputError, ModelError
from clinexplore.loading.devices import best_device
from clinexplore.notes.note import Note
from clinexplore.outcomes.description import Description
from clinexplore.outcomes.ensemble_file import MemberEntry
from clinexplore.outcomes.inputs.chunking import Chunk, Chunker, batches_by_length
from clinexplore.outcomes.inputs.windows import PAPER_OVERLAP, PAPER_WINDOW, Windows
from clinexplore.outcomes.members.activations import Kept, has_room, record
from clinexplore.outcomes.members.architectures import find_network
from clinexplore.outcomes.members.checkpoint import check_tasks, load_checkpoint, load_plain_encoder
from clinexplore.outcomes.members.classifier import Classifier, load_classifier
from clinexplore.outcomes.members.interface import Attributing, MemberFacts, Method, Objective
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.outcomes.members.network import Network, Outputs, Pooled
from clinexplore.outcomes.tasks import Task, TaskDefinition

_BATCH_TOKENS = 1024  # bounds memory, whatever the note's length


@dataclass(frozen=True, eq=False)
class TransformerMember:
    name: str
    weight: float
    tasks: dict[Task, TaskDefinition]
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

    def chunks(self, note: Note, windows: Windows | None) -> list[Chunk]:
        chunks = self.chunker.note_chunks(note, windows or self.windows)
        if not chunks:
            raise InputError(f"Nothing is left to read: {self.name} finds only placeholders and formatting.")
        return chunks

    def predict(self, chunks: Sequence[Chunk], kept: Kept | None = None) -> Outputs:
        logits, attention = self._in_batches(chunks, partial(self._run, kept=kept))
        return Outputs({task: logits[task] for task in self.tasks}, attention)

    def vectors(self, chunks: Sequence[Chunk]) -> Pooled:
        """What the heads multiply, in float64 on the CPU. A classifier has none."""

        def run(batch: Sequence[Chunk]) -> Outputs:
            vectors, attention = self._pooled(batch)
            return Outputs({"vectors": vectors}, attention)

        found, attention = self._in_batches(chunks, run)
        return Pooled(found["vectors"], attention)

    @torch.no_grad()
    def _in_batches(self, chunks: Sequence[Chunk], run: Callable[[Sequence[Chunk]], Outputs]) -> Outputs:
        order, outputs = [], []
        for batch in batches_by_length(chunks, self.batch_tokens, fill=0 if self.network else 0.75):
            with torch.autocast(self.device.type, torch.bfloat16) if self.bf16 else nullcontext():
                outputs.append(run([chunks[i] for i in batch]))
            order += batch

        def in_order(batches: list[torch.Tensor]) -> torch.Tensor:
            values = torch.cat(batches).cpu().double()[torch.tensor(order).argsort()]
            if not values.isfinite().all():
                raise ModelError(f"{self.name} gave a result that is not a number. Its weights may be damaged.")
            return values

        attention = [output.attention for output in outputs if output.attention is not None]
        logits = {key: in_order([output.logits[key] for output in outputs]) for key in outputs[0].logits}
        return Outputs(logits, in_order(attention) if attention else None)

    def attribute(self, chunk: Chunk, objectives: Sequence[Objective], method: Method) -> Attributing:
        return method.attribute(self, chunk, objectives)

    def describe(self) -> MemberFacts:
        on_cpu = sum(weights.numel() for weights in self.model.parameters() if weights.is_cpu)
        return MemberFacts(on_cpu, has_relevance_rules=self.network is not None)

    def from_embeddings(self, words: torch.Tensor) -> dict[Task, torch.Tensor]:
        """Each task's logits for chunks of one length, (chunks, tokens, width)."""
        if self.network:
            return self.network(words.flatten(0, 1), [words.shape[1]] * len(words))
        return self.model.from_embeddings(words, words.new_ones(words.shape[:2], dtype=torch.long))

    def _run(self, chunks: Sequence[Chunk], kept: Kept | None) -> Outputs:
        if self.network:
            heads = self.network.heads
        elif isinstance(self.model, Classifier):
            return Outputs(self.model(*(tensor.to(self.device) for tensor in self.chunker.pad(chunks))))
        else:
            heads = self.model.from_pooled
        vectors, attention = self._pooled(chunks, kept)
        return Outputs(heads(vectors), attention)

    def _pooled(self, chunks: Sequence[Chunk], kept: Kept | None = None) -> Pooled:
        if self.network:
            ids = torch.tensor([token for chunk in chunks for token in chunk.ids], device=self.device)
            words, lengths = self.model.embed(ids), [len(chunk.ids) for chunk in chunks]
            if kept is None or self.bf16 or not has_room(self.network, len(ids)):  # an explanation is always in fp32
                return self.network.pooled(words, lengths)
            states, activations = record(self.network, words, lengths)
            kept |= {(self, chunk.key): own for chunk, own in zip(chunks, activations, strict=True)}
            return self.network.pool(states, lengths)
        assert isinstance(self.model, OutcomeModel)
        ids, mask = (tensor.to(self.device) for tensor in self.chunker.pad(chunks))
        return self.model.pooled(self.model.embed(ids), mask)


def load_transformer(
    folder: Path, description: Description | None, entry: MemberEntry, named: Mapping[Task, TaskDefinition], bf16: bool
) -> TransformerMember:
    """With no description, the folder holds a transformers sequence classifier, or an encoder for the `heads`."""
    model: OutcomeModel | Classifier
    if description:
        lowercase = description.lowercase if entry.lowercase is None else entry.lowercase
        model, chunker = load_checkpoint(folder, description, lowercase)
        windows = Windows(description.window, description.overlap, description.first_window_only)
    else:
        is_encoder = entry.heads is not None
        model, chunker = (
            load_plain_encoder(folder, entry.lowercase) if is_encoder else load_classifier(folder, entry, named)
        )
        size = min(PAPER_WINDOW, longest_window(model, chunker))
        windows = Windows(size, min(PAPER_OVERLAP, size // 2))
    model.eval().requires_grad_(False).to(best_device())
    member = TransformerMember(
        name=entry.title,
        weight=entry.weight,
        tasks=check_tasks(entry.tasks, model.tasks),
        trained_on=entry.trained_on or (description.trained_on if description else None) or None,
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
