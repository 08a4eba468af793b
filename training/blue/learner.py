"""An encoder with a new head for one task: on the pooled text, or on each word's first token."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from training.blue.examples import Examples
from training.data.blue import Example
from training.encoders import Tokens, hidden_states, pooled

_PREDICTED_AT_ONCE = 128


@dataclass(frozen=True, repr=False)
class Item:
    example: Example
    rows: list[Tokens]  # several only for a long sentence to be tagged, which is read in windows
    word_starts: list[int]  # in the rows joined, for each word to be tagged
    truncated: bool


class Learner(nn.Module):
    def __init__(self, encoder: Any, tokenizer: Any, pooling: str, examples: Examples, max_tokens: int) -> None:
        super().__init__()
        self.encoder, self.tokenizer, self.pooling, self.max_tokens = encoder, tokenizer, pooling, max_tokens
        self.tagging, self.labels = examples.kind == "entities", examples.labels
        self.head = nn.Linear(encoder.config.hidden_size, len(self.labels) or 1)
        scores = [example.target for example in examples.train if isinstance(example.target, float)]
        self.mean, self.spread = (fmean(scores), pstdev(scores)) if scores else (0.0, 1.0)

    def item(self, example: Example) -> Item:
        if not self.tagging:
            encoding = self.tokenizer(*example.texts, truncation=True, max_length=self.max_tokens).encodings[0]
            return Item(example, [Tokens(encoding.ids, encoding.type_ids)], [], bool(encoding.overflowing))
        # A word of which the tokenizer keeps nothing still needs a token to carry its tag.
        pieces = self.tokenizer([f" {word}" for word in example.texts], add_special_tokens=False)["input_ids"]
        windows: list[list[int]] = [[]]
        starts, before = [], 0
        for word in (ids[: self.max_tokens - 2] or [self.tokenizer.unk_token_id] for ids in pieces):
            if len(windows[-1]) + len(word) > self.max_tokens - 2:
                before += len(windows[-1]) + 2
                windows.append([])
            starts.append(before + 1 + len(windows[-1]))
            windows[-1] += word
        first, last = self.tokenizer("")["input_ids"]
        return Item(example, [Tokens([first, *ids, last], [0] * (len(ids) + 2)) for ids in windows], starts, False)

    def forward(self, items: Sequence[Item]) -> dict[str, torch.Tensor]:
        outputs, targets = self._outputs(items), [item.example.target for item in items]
        if not self.labels:
            return {"loss": functional.mse_loss(outputs[:, 0], (outputs.new_tensor(targets) - self.mean) / self.spread)}
        names = [name for target in targets for name in (target if isinstance(target, tuple) else [target])]
        classes = torch.tensor([self.labels.index(str(name)) for name in names], device=outputs.device)
        return {"loss": functional.cross_entropy(outputs, classes)}

    @torch.no_grad()
    def predict(self, items: Sequence[Item]) -> list[tuple[Any, float]]:
        """Each item's label, score or tags, with how sure of a label the model is."""
        self.eval()
        predictions: list[tuple[Any, float]] = []
        for at in range(0, len(items), _PREDICTED_AT_ONCE):
            part = items[at : at + _PREDICTED_AT_ONCE]
            outputs = self._outputs(part).cpu()
            if not self.labels:
                predictions += [(self.mean + self.spread * score, 1.0) for score in outputs[:, 0].tolist()]
                continue
            for logits in outputs.split([len(item.word_starts) or 1 for item in part]):
                chances, classes = logits.softmax(1).max(1)
                names = tuple(self.labels[k] for k in classes.tolist())
                predictions.append((names if self.tagging else names[0], chances.mean().item()))
        return predictions

    def _outputs(self, items: Sequence[Item]) -> torch.Tensor:
        """(items, labels), or (words, labels) for tagging."""
        states = hidden_states(self.encoder, [row for item in items for row in item.rows])
        if self.tagging:
            places, before = [], 0
            for item in items:
                places += [before + start for start in item.word_starts]
                before += sum(len(row.ids) for row in item.rows)
            vectors = torch.cat(states)[places]
        else:
            vectors = pooled(states, self.pooling)
        return self.head(functional.dropout(vectors, 0.1, self.training)).float()
