"""Any transformers sequence classifier as a member, with its labels matched to an outcome's by name."""

from collections.abc import Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from torch import nn

from clinexplore.errors import ModelError
from clinexplore.loading.pretrained import load_config, load_tokenizer, load_weights
from clinexplore.outcomes.ensemble_file import MemberEntry
from clinexplore.outcomes.inputs.chunking import Chunker
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY, Task, TaskDefinition
from clinexplore.tables.labels import DEATH_WORDS, SURVIVAL_WORDS, plain_label


class Classifier(nn.Module):
    """The same calls as `OutcomeModel`, for a model with one head."""

    def __init__(self, network: Any, task: TaskDefinition, columns: Sequence[int]) -> None:
        super().__init__()
        self.encoder, self.tasks, self.columns = network, {task.name: task}, list(columns)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.encoder.get_input_embeddings()(ids)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> dict[Task, torch.Tensor]:
        return self.by_task(self.encoder(input_ids=ids, attention_mask=mask).logits)

    def from_embeddings(self, embeddings: torch.Tensor, mask: torch.Tensor) -> dict[Task, torch.Tensor]:
        inputs = {"inputs_embeds": embeddings, "attention_mask": mask}
        if "global_attention_mask" in signature(self.encoder.forward).parameters:
            # Longformer gives its first token global attention by itself, but only when it is given token ids.
            inputs["global_attention_mask"] = mask * (mask.cumsum(1) == 1)
        return self.by_task(self.encoder(**inputs).logits)

    def by_task(self, logits: torch.Tensor) -> dict[Task, torch.Tensor]:
        if logits.shape[1] == 1:  # a lone logit is a log-odds against an implied zero
            logits = nn.functional.pad(logits, (0, 1))
        return dict.fromkeys(self.tasks, logits[:, self.columns])


def load_classifier(
    folder: Path, entry: MemberEntry, named: Mapping[Task, TaskDefinition]
) -> tuple[Classifier, Chunker]:
    config = load_config(folder)
    if config.model_type == "big_bird":
        # On short input BigBird would switch to this by itself, by rebuilding its layers in the middle of a call.
        config.attention_type = "original_full"
    network = load_weights(folder, config, classifier=True)
    task, columns = match_labels([str(name) for _, name in sorted((config.id2label or {}).items())], entry, named)
    return Classifier(network, task, columns), Chunker(load_tokenizer(folder, config, entry.lowercase))


def match_labels(
    names: Sequence[str], entry: MemberEntry, named: Mapping[Task, TaskDefinition] = BUILT_IN
) -> tuple[TaskDefinition, list[int]]:
    """The model's task, and for each of that task's labels the column of the model's output."""
    plain = [plain_label(name) for name in names]
    listed = ", ".join(names[:8])

    def column(label: int | str) -> int:
        if isinstance(label, int) and 0 <= label < len(names):
            return label
        if label in names:
            return names.index(label)
        if isinstance(label, str) and plain_label(label) in plain:
            return plain.index(plain_label(label))
        raise ModelError(f"it has no label {label!r}; its labels are {listed}.")

    if entry.tasks and (entry.labels is not None or entry.tasks[0] not in BUILT_IN):
        task = named[entry.tasks[0]]
        if len(names) == 1 and task.is_binary:
            return task, [1, 0]
        if len(names) != len(task.labels):
            raise ModelError(f"it has {len(names)} labels, but {task.name!r} has {len(task.labels)}.")
        if entry.labels is None and set(plain) != set(map(plain_label, task.labels)):
            raise ModelError(
                f"its labels ({listed}) are not those of {task.name!r}. "
                f"List them in the task's order, as in: labels = {list(range(len(names)))}"
            )
        columns = [column(label) for label in entry.labels or task.labels]
        if sorted(columns) != list(range(len(names))):
            raise ModelError(f"`labels` must name each of its labels ({listed}) once.")
        return task, columns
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
        return BUILT_IN[MORTALITY], [1 - died, died]
    if len(names) == 4 and entry.died is None:
        if entry.stay is None and set(plain) != set(map(plain_label, BUILT_IN[STAY].labels)):
            raise ModelError(
                f"its labels ({listed}) do not name the stay classes. "
                "List them in an ensemble file, shortest stay first, as in: stay = [0, 1, 2, 3]"
            )
        columns = [column(label) for label in entry.stay or BUILT_IN[STAY].labels]
        if len(set(columns)) < 4:
            raise ModelError("`stay` names a label twice.")
        return BUILT_IN[STAY], columns
    raise ModelError(
        f"it has {len(names)} labels, but mortality (`died`) takes two and length of stay (`stay`) four. "
        "For another outcome, define a task in an ensemble file, and name it in this member's `tasks`."
    )
