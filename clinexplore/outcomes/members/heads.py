"""A member with other heads: those that an ensemble file holds. It shares the weights of the member that it is from."""

from collections.abc import Mapping
from dataclasses import replace

import torch

from clinexplore.errors import ModelError
from clinexplore.outcomes.ensemble_file import MemberEntry
from clinexplore.outcomes.members.additive import AdditiveMember
from clinexplore.outcomes.members.architectures import find_network
from clinexplore.outcomes.members.classifier import Classifier
from clinexplore.outcomes.members.interface import Member
from clinexplore.outcomes.members.model import OutcomeModel
from clinexplore.outcomes.members.terms import TermReader, is_value
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.outcomes.tasks import Task, TaskDefinition

Frozen = TransformerMember | AdditiveMember


def with_heads(member: Member, entry: MemberEntry, named: Mapping[Task, TaskDefinition]) -> Frozen:
    """An additive member keeps only its values, so that no head tells which words a cohort had."""
    heads = entry.heads or {}
    tasks, name, trained_on = {task: named[task] for task in entry.tasks or heads}, entry.title, entry.trained_on
    if isinstance(member, AdditiveMember):
        reader = TermReader(member.reader.rewriter, list(filter(is_value, member.reader.terms)))
        _check_width(entry, len(reader.terms))
        weights = {
            f"{task}.{part}": torch.tensor(values, dtype=torch.float64)
            for task in heads
            for part, values in heads[task]
        }
        return AdditiveMember(name, entry.weight, tasks, trained_on, reader, weights)
    assert isinstance(member, TransformerMember)
    old, network = member.model, member.network
    if isinstance(old, Classifier):
        model = OutcomeModel(old.encoder.base_model, tasks.values())
    else:
        model = OutcomeModel(old.encoder, tasks.values(), old.pooling)
        model.scorer = old.scorer
    _check_width(entry, model.encoder.config.hidden_size)
    for task in tasks:
        model.head(task).load_state_dict({part: torch.tensor(values) for part, values in heads[task]})
    model.eval().requires_grad_(False).to(member.device)
    network = (
        find_network(model) if isinstance(old, Classifier) else network and replace(network, heads=model.from_pooled)
    )
    return replace(
        member, name=name, weight=entry.weight, tasks=tasks, trained_on=trained_on, model=model, network=network
    )


def _check_width(entry: MemberEntry, width: int) -> None:
    if any(len(row) != width for head in (entry.heads or {}).values() for row in head.weight):
        raise ModelError(f"each row of its `heads` must hold {width} weights.")
