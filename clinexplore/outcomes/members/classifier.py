"""Any transformers sequence classifier as a member, with its labels matched to an outcome's by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoModelForSequenceClassification

from clinexplore.errors import ModelError
from clinexplore.loading.pretrained import load_config, load_tokenizer, load_weights
from clinexplore.outcomes.ensemble_file import MemberEntry
from clinexplore.outcomes.inputs.chunking import Chunker
from clinexplore.outcomes.tasks import LABELS, MORTALITY, STAY, Task
from clinexplore.tables.labels import DEATH_WORDS, SURVIVAL_WORDS, plain_label


class Classifier(nn.Module):
    """The same calls as `OutcomeModel`, for a model with one head."""

    def __init__(self, network: Any, task: Task, columns: Sequence[int]) -> None:
        super().__init__()
        self.encoder, self.tasks, self.columns = network, (task,), list(columns)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.encoder.get_input_embeddings()(ids)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> dict[Task, torch.Tensor]:
        return self.by_task(self.encoder(input_ids=ids, attention_mask=mask).logits)

    def from_embeddings(self, embeddings: torch.Tensor, mask: torch.Tensor) -> dict[Task, torch.Tensor]:
        return self.by_task(self.encoder(inputs_embeds=embeddings, attention_mask=mask).logits)

    def by_task(self, logits: torch.Tensor) -> dict[Task, torch.Tensor]:
        if logits.shape[1] == 1:  # a lone logit is a log-odds against an implied zero
            logits = nn.functional.pad(logits, (0, 1))
        return {self.tasks[0]: logits[:, self.columns]}


def load_classifier(folder: Path, entry: MemberEntry) -> tuple[Classifier, Chunker]:
    config = load_config(folder)
    if config.model_type == "big_bird":
        # On short input BigBird would switch to this by itself, by rebuilding its layers in the middle of a call.
        config.attention_type = "original_full"
    network = load_weights(AutoModelForSequenceClassification, folder, config)
    task, columns = match_labels([str(name) for _, name in sorted((config.id2label or {}).items())], entry)
    return Classifier(network, task, columns), Chunker(load_tokenizer(folder, config, entry.lowercase))


def match_labels(names: Sequence[str], entry: MemberEntry) -> tuple[Task, list[int]]:
    """The model's task, and for each of that task's labels the column of the model's output."""
    plain = [plain_label(name) for name in names]
    listed = ", ".join(names[:8])

    def column(label: int | str) -> int:
        if isinstance(label, int) and 0 <= label < len(names):
            return label
        if isinstance(label, str) and plain_label(label) in plain:
            return plain.index(plain_label(label))
        raise ModelError(f"it has no label {label!r}; its labels are {listed}.")

    if len(names) <= 2 and entry.stay is None:
        by_name = [i for i, name in enumerate(plain) if name in DEATH_WORDS]
        by_name = by_name or [1 - i for i, name in enumerate(plain) if name in SURVIVAL_WORDS]
        if entry.died is None and len(by_name) != 1:
            raise ModelError(
                f"its labels ({listed}) do not say which is death. "
                f'Name it in an ensemble file, as in: died = "{names[-1]}"'
            )
        died = by_name[0] if entry.died is None else column(entry.died)
        if by_name == [1 - died]:
            raise ModelError(f"`died = {entry.died!r}` contradicts its own labels ({listed}).")
        return MORTALITY, [1 - died, died]
    if len(names) == 4 and entry.died is None:
        if entry.stay is None and set(plain) != set(map(plain_label, LABELS[STAY])):
            raise ModelError(
                f"its labels ({listed}) do not name the stay classes. "
                "List them in an ensemble file, shortest stay first, as in: stay = [0, 1, 2, 3]"
            )
        columns = [column(label) for label in entry.stay or LABELS[STAY]]
        if len(set(columns)) < 4:
            raise ModelError("`stay` names a label twice.")
        return STAY, columns
    raise ModelError(f"it has {len(names)} labels, but mortality (`died`) takes two and length of stay (`stay`) four.")
