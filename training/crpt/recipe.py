"""What a pretraining recipe may say. The defaults are the paper's, or this project's choice where it is silent."""

from math import isclose
from typing import Literal, Self

from pydantic import Field, model_validator

from clinexplore.outcomes.ensemble_file import TomlTable
from training.data.concepts import CLINICAL_TYPES
from training.loop import Precision

NegativeKind = Literal["section", "patient", "type"]  # what a negative has another of
Masking = Literal["token", "word", "concept"]


class Model(TomlTable):
    base: str
    revision: str | None = None
    lowercase: bool | None = None
    pooling: Literal["cls", "mean"] | None = None  # the base's own if absent
    projection: Literal["random", "identity"] = "random"  # how the tanh layer starts
    max_tokens: int = Field(default=128, ge=8)
    adapter_rank: int = Field(default=0, ge=0)  # LoRA on every layer; 0 trains every weight
    dropout: bool = True
    rewriting: bool = False  # read a sentence with its shorthand spelt out and its values put in words


class Exclude(TomlTable):
    file: str
    by: Literal["patient", "id"]
    splits: tuple[str, ...] = ()  # only the rows of a table that have one of these in their `split` column


class CorpusRecipe(TomlTable):
    title: str
    path: str  # from the data folder
    format: Literal["table", "folder", "mimic", "pubmed"] = "table"
    licence: str = "not stated"
    credit: str = "not stated"
    share: float | None = Field(default=None, gt=0)  # of the anchors; by its size if absent
    test_only: bool = False
    rehearsal: float = Field(default=0.0, ge=0, le=1)  # rehearsed sentences per anchor; it then gives no anchors
    max_notes: int | None = Field(default=None, ge=1)
    anchor_types: tuple[str, ...] = ()  # notes of other types are only negatives; any type if empty
    other_types: float = Field(default=1.0, ge=0, le=1)  # the share of those other notes that is kept
    shorthand: float = Field(default=0.0, ge=0, le=1)  # the share of training notes rewritten: see `terse`
    exclude: tuple[Exclude, ...] = ()

    @property
    def gives_anchors(self) -> bool:
        return not (self.test_only or self.rehearsal)


class Stage(TomlTable):
    sources: tuple[CorpusRecipe, ...] = Field(min_length=1)
    negatives: dict[NegativeKind, float] = Field(default={"section": 0.5, "patient": 0.5})
    steps: int = Field(default=200_000, ge=1)

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        trained = [source for source in self.sources if source.gives_anchors]
        if not trained:
            raise ValueError("every source is for testing or rehearsal, so none gives anchors")
        if len({source.share is None for source in trained}) > 1:
            raise ValueError("give a share for every source or for none")
        if len({source.title for source in self.sources}) < len(self.sources):
            raise ValueError("two sources have the same title")
        if any(share < 0 for share in self.negatives.values()):
            raise ValueError("a share of negatives is below 0")
        return self


class Splitting(TomlTable):
    """How notes become a corpus."""

    validation: float = Field(default=0.02, gt=0, lt=0.5)  # shares of the patients
    test: float = Field(default=0.02, ge=0, lt=0.5)
    min_words: int = Field(default=3, ge=1)  # shorter sentences are left out
    concepts: str | None = None  # a UMLS folder or a table of terms, from the data folder
    semantic_types: tuple[str, ...] = CLINICAL_TYPES  # of UMLS


class Loss(TomlTable):
    objective: Literal["contrastive", "next_sentence"] = "contrastive"
    masking: Masking = "word"
    mask_rate: float = Field(default=0.15, ge=0, lt=1)
    mlm_weight: float = Field(default=0.5, ge=0, le=1)  # lambda
    margin: float = Field(default=2.0, gt=0)
    alpha: float = Field(default=0.5, ge=0)
    in_batch: bool = False  # a softmax over the batch's cosines in place of equation 1
    scale: float = Field(default=20.0, gt=0)  # of those cosines
    keep: float = Field(default=0.0, ge=0)  # the weight of staying near the base's cosines
    rehearsal: float = Field(default=10.0, gt=0)  # the weight of giving rehearsed sentences the base's vectors


class Supervision(TomlTable):
    """Triplets that teach meaning, in each step of the main stage."""

    triplets: str | None = None  # a table, from the data folder; the project's own if absent
    batch_size: int = Field(default=64, ge=2)
    synonyms: int = Field(default=0, ge=0)  # pairs of terms for one concept, per step
    weight: float = Field(default=1.0, gt=0)


class Optimisation(TomlTable):
    batch_size: int = Field(default=128, ge=2)  # anchors per step, over all processes
    anchors_per_pass: int | None = Field(default=None, ge=2)  # to save memory, by accumulating gradients
    rate: float = Field(default=5e-5, gt=0)
    head_rate: float | None = Field(default=None, gt=0)  # for the layers on top of the encoder; `rate` if absent
    head_steps: int = Field(default=0, ge=0)  # first train the word head alone, for a base that has none
    warmup: float = Field(default=0.01, ge=0, lt=1)  # share of the steps
    weight_decay: float = Field(default=0.01, ge=0)
    precision: Precision = "auto"
    save_every: int = Field(default=1000, ge=1)
    validate_every: int = Field(default=5000, ge=1)


class Probes(TomlTable):
    pool: int = Field(default=500, gt=10)  # the next sentence is sought among this many
    pools: int = Field(default=4, ge=1)  # at most, for each source
    biosses: str | None = None  # its folder, from the data folder


class Recipe(Stage):
    name: str
    description: str = "A sentence encoder pretrained with CRPT."
    licence: str = "not stated"  # of the trained weights
    limits: tuple[str, ...] = ()
    seed: int = 0
    model: Model
    first_stage: Stage | None = None  # Bio+: trained on before the recipe's own sources
    corpus: Splitting = Splitting()
    loss: Loss = Loss()
    meaning: Supervision | None = None
    optimisation: Optimisation = Optimisation()
    probes: Probes = Probes()

    @property
    def stages(self) -> dict[str, Stage]:
        """In training order, by the name of each one's work folder."""
        return {"first-stage": self.first_stage, "main": self} if self.first_stage else {"main": self}

    @property
    def rehearses(self) -> bool:
        return any(source.rehearsal for stage in self.stages.values() for source in stage.sources)

    @model_validator(mode="after")
    def _check_loss(self) -> Self:
        if self.loss.masking == "concept" and not self.corpus.concepts:
            raise ValueError("masking concepts needs corpus.concepts")
        if self.loss.objective == "next_sentence" and (self.loss.in_batch or self.loss.keep or self.rehearses):
            raise ValueError("in_batch, keep and rehearsal go with the contrastive objective only")
        if self.loss.masking == "concept" and self.model.rewriting:
            raise ValueError("concepts are found in the text as typed, so they cannot be masked with model.rewriting")
        if self.meaning and self.loss.objective == "next_sentence":
            raise ValueError("meaning goes with the contrastive objective only")
        if self.rehearses and self.model.projection != "identity":
            raise ValueError("rehearsal needs a projection that starts as the identity")
        for stage in self.stages.values():
            total = sum(stage.negatives.values())
            if not (isclose(total, 1) or (self.loss.in_batch and total < 1)):
                shares = ", ".join(f"{kind} {share:g}" for kind, share in stage.negatives.items())
                raise ValueError(f"the negatives ({shares}) must sum to 1, or less with in_batch; 0 drops a kind")
        return self
