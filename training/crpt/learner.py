"""An encoder with its pretraining heads, and the loss of a list of triplets."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from random import Random

import torch
from torch import nn
from torch.nn import functional

from clinexplore.errors import ModelError
from clinexplore.loading.adapters import add_adapter
from clinexplore.loading.hub import fetch
from clinexplore.loading.pretrained import loading
from clinexplore.loading.sources import locate
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.members.checkpoint import load_base
from training.crpt import heads, losses
from training.crpt.corpus.arrays import Sentence
from training.crpt.corpus.triplets import Triplet
from training.crpt.masking import UNSCORED, Masked, Masker
from training.crpt.recipe import Recipe
from training.data.meanings import Meaning, encoder_rewriter
from training.encoders import hidden_states, own_pooling, pooled

_EMBEDDED_AT_ONCE = 256
_AS_TYPED = 0.2  # of sentences are not rewritten, so that the encoder also serves where nothing rewrites them


class Learner(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        model, self.settings, self.rehearses = recipe.model, recipe.loss, recipe.rehearses
        self.meaning_weight = recipe.meaning.weight if recipe.meaning else 0.0
        self.rewriter = encoder_rewriter() if model.rewriting else Rewriter()
        self.base = locate(model.base, Path.cwd())
        self.folder = fetch(self.base, model.revision)
        with loading(model.base):
            encoder, self.tokenizer = load_base(self.base, model.revision, model.lowercase)
            if model.max_tokens > (most := encoder.config.max_position_embeddings):
                raise ModelError(f"it reads {most} tokens at most, and the recipe's max_tokens is {model.max_tokens}.")
            self.pooling = model.pooling or own_pooling(self.folder)
            self.word_head, self.knows_words = heads.word_head(self.folder, encoder)
            self.contrastive = self.settings.objective == "contrastive"
            self.sentence_head = (
                heads.projection(encoder.config.hidden_size, model.projection)
                if self.contrastive
                else heads.next_sentence_head(self.folder, encoder)
            )
        self.frozen = deepcopy(encoder).requires_grad_(False) if self.settings.keep or recipe.rehearses else None
        self.encoder = encoder
        if model.adapter_rank:
            self.encoder = add_adapter(encoder, encoder.config.num_hidden_layers, model.adapter_rank)
        self.masker = Masker(self.tokenizer, model.max_tokens, self.settings.masking, self.settings.mask_rate)
        self.encoder.train(model.dropout)

    def forward(self, triplets: Sequence[Triplet]) -> dict[str, torch.Tensor]:
        return self._contrast(triplets) if self.contrastive else self._next_sentence(triplets)

    def _contrast(self, triplets: Sequence[Triplet]) -> dict[str, torch.Tensor]:
        settings, count = self.settings, len(triplets)
        triplets = sorted(triplets, key=lambda triplet: triplet.negative is None)
        drawn = [(t.anchor, t.seed) for t in triplets] + [(t.positive, t.seed + 1) for t in triplets]
        drawn += [(t.negative, t.seed + 2) for t in triplets if t.negative]
        rows = self.masker.mask([[self._read(*item)] for item in drawn], [seed for _, seed in drawn])
        states = hidden_states(self.encoder, [row.tokens for row in rows])  # both losses see the same masked input
        mlm = self.word_loss(states, rows)
        with torch.autocast(mlm.device.type, enabled=False):  # distances between near vectors need every bit
            z = self.sentence_head(pooled(states, self.pooling))
            if settings.in_batch:
                numbers: dict[str, int] = {}
                texts = [numbers.setdefault(sentence.words, len(numbers)) for sentence, _ in drawn]
                contrast = losses.in_batch(z, count, torch.tensor(texts, device=z.device), settings.scale)
            else:
                contrast = losses.contrast(
                    z[:count], z[count : 2 * count], z[2 * count :], settings.margin, settings.alpha
                )
        figures = {"loss": losses.total(mlm, contrast, settings.mlm_weight), "mlm": mlm, "contrast": contrast}
        if settings.keep:
            with torch.no_grad():  # on the anchors alone, which halves its cost
                before = pooled(hidden_states(self.frozen, [row.tokens for row in rows[:count]]), self.pooling)
            with torch.autocast(mlm.device.type, enabled=False):
                figures["keep"] = losses.keep(z[:count], before)
            figures["loss"] = figures["loss"] + settings.keep * figures["keep"]
        if self.rehearses:
            figures["rehearsal"] = self._rehearse([text for triplet in triplets for text in triplet.rehearsed])
            figures["loss"] = figures["loss"] + settings.rehearsal * figures["rehearsal"]
        if self.meaning_weight:
            figures["meaning"] = self._meaning([row for t in triplets for row in t.meanings], triplets[0].seed)
            figures["loss"] = figures["loss"] + self.meaning_weight * figures["meaning"]
        return figures

    def _read(self, sentence: Sentence, seed: int) -> Sentence:
        if Random(f"read {seed}").random() < _AS_TYPED:
            return sentence
        return sentence._replace(text=self.rewriter.sentence(sentence.text))

    def _meaning(self, rows: Sequence[Meaning], seed: int) -> torch.Tensor:
        """A sentence must pick its twin from the batch, its look-alike included. Rows of one fact are not rivals."""
        if not rows:
            return torch.zeros((), device=self.encoder.device)
        lookalikes = [row.lookalike for row in rows if row.lookalike]
        texts = [*(row.sentence for row in rows), *(row.same for row in rows), *lookalikes]
        facts = [row.fact for row in rows]
        numbers = [facts.index(fact) for fact in facts] * 2 + [-1] * len(lookalikes)
        tokens = self.masker.unmasked([self._read(Sentence(text), seed + i).text for i, text in enumerate(texts)])
        vectors = pooled(hidden_states(self.encoder, tokens), self.pooling)
        with torch.autocast(vectors.device.type, enabled=False):
            z = self.sentence_head(vectors)
            return losses.in_batch(z, len(rows), torch.tensor(numbers, device=z.device), self.settings.scale)

    def _rehearse(self, texts: Sequence[str]) -> torch.Tensor:
        if not texts:
            return torch.zeros((), device=self.encoder.device)
        rows = self.masker.unmasked(texts)
        with torch.no_grad():
            before = pooled(hidden_states(self.frozen, rows), self.pooling)
        return losses.rehearsal(
            self.sentence_head(pooled(hidden_states(self.encoder, rows), self.pooling)).float(), before
        )

    def _next_sentence(self, triplets: Sequence[Triplet]) -> dict[str, torch.Tensor]:
        """BERT's task on the same triplets: half of the anchors are paired with their negative."""
        swapped = [t.negative if t.seed % 2 else None for t in triplets]
        pairs = [
            (self._read(t.anchor, t.seed), self._read(other or t.positive, t.seed))
            for t, other in zip(triplets, swapped, strict=True)
        ]
        rows = self.masker.mask(pairs, [triplet.seed for triplet in triplets])
        states = hidden_states(self.encoder, [row.tokens for row in rows])
        mlm = self.word_loss(states, rows)
        labels = torch.tensor([int(other is not None) for other in swapped], device=mlm.device)
        guess = functional.cross_entropy(self.sentence_head(pooled(states, "cls")), labels)
        return {"loss": losses.total(mlm, guess, self.settings.mlm_weight), "mlm": mlm, "next_sentence": guess}

    def word_loss(self, states: Sequence[torch.Tensor], rows: Sequence[Masked]) -> torch.Tensor:
        """Cross-entropy a masked token. The vocabulary's logits are computed nowhere else."""
        labels = torch.tensor([label for row in rows for label in row.labels])
        places = (labels != UNSCORED).nonzero()[:, 0]
        logits = self.word_head(torch.cat(list(states)).index_select(0, places.to(states[0].device)))
        return functional.cross_entropy(logits, labels[places].to(logits.device), reduction="sum") / max(len(places), 1)

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> torch.Tensor:
        """The vectors that the finished encoder would give now."""
        dropout = self.encoder.training
        self.encoder.eval()
        vectors = []
        for at in range(0, len(texts), _EMBEDDED_AT_ONCE):
            rows = self.masker.unmasked([self.rewriter.sentence(text) for text in texts[at : at + _EMBEDDED_AT_ONCE]])
            vectors.append(pooled(hidden_states(self.encoder, rows), self.pooling))
        self.encoder.train(dropout)
        return self.sentence_head(torch.cat(vectors)) if self.contrastive else torch.cat(vectors)


class WordLearner(nn.Module):
    """Trains a new word head over the frozen encoder. Left untrained, its first gradients would wreck the encoder."""

    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self.learner = learner

    def forward(self, triplets: Sequence[Triplet]) -> dict[str, torch.Tensor]:
        rows = self.learner.masker.mask([[triplet.anchor] for triplet in triplets], [t.seed for t in triplets])
        with torch.no_grad():
            states = hidden_states(self.learner.encoder, [row.tokens for row in rows])
        return {"loss": self.learner.word_loss(states, rows)}
