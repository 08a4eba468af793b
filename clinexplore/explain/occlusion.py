"""What a prediction becomes without each sentence, or each section."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from clinexplore.explain.checks import Absence, Occlusion, Unit, Work
from clinexplore.explain.explainer import Explainer
from clinexplore.explain.explanation import Target
from clinexplore.explain.votes import Remainder
from clinexplore.notes.spans import Span

_UNITS_A_STEP = 4


def occlude(explainer: Explainer, target: Target, unit: Unit) -> Work[Occlusion]:
    """Only the chunks that hold a unit are run without it, so the work grows with the note and not with its square."""
    votes, note = explainer.votes, explainer.prediction.note
    units: Sequence[tuple[Span, str | None]] = [(section.span, section.title) for section in note.read_sections]
    if unit == "sentence":
        units = [(sentence, None) for sentence in note.sentences]
    bounds = np.array([span for span, _ in units]).reshape(-1, 2).T.copy()
    steps = []
    for vote in votes.of(target):
        owners = votes.chunk(vote.key).owners(*bounds)
        held = np.unique(owners[owners >= 0]).tolist()
        steps += [(vote.key, owners, held[at : at + _UNITS_A_STEP]) for at in range(0, len(held), _UNITS_A_STEP)]
    changed: dict[int, dict[Target, Remainder]] = {}
    for done, (key, owners, some) in enumerate(steps, 1):
        for position, remainder in zip(some, _ablate(explainer, key, owners, some), strict=True):
            changed.setdefault(position, {})[key] = remainder
        yield done, len(steps)
    absences, only_headings_left = [], len(units) == 1
    for position in sorted(changed):
        probability = None if only_headings_left else votes.recount(target, changed[position])
        absences.append(Absence(*units[position], probability))
        yield len(steps), len(steps)
    result = explainer.prediction.tasks[target.task]
    return Occlusion(
        note=note,
        label=result.labels[target.label],
        unit=unit,
        calibrated=votes.is_calibrated(target),
        probability=votes.probability(target),
        absences=tuple(absences),
        several_chunks=result.has_several_chunks,
    )


def _ablate(explainer: Explainer, key: Target, owners: NDArray[np.int64], units: Sequence[int]) -> list[Remainder]:
    """A unit that is switched off is deleted: a mask token in its place would be text that no note has."""
    from captum.attr import FeatureAblation

    votes, chunk = explainer.votes, explainer.votes.chunk(key)

    def forward(switches: torch.Tensor) -> torch.Tensor:  # (1, units) -> (1, classes + 1)
        off = [unit for unit, on in zip(units, switches[0], strict=True) if not on]
        _, logits, attention = votes.remainder(key, chunk.without(np.isin(owners, off)))
        return torch.cat([logits, logits.new_tensor([attention or 0])])[None]

    all_on = torch.ones(1, len(units), dtype=torch.float64)
    rows = forward(all_on) - FeatureAblation(forward).attribute(all_on).T
    attends = votes.remainder(key, chunk).attention is not None
    return [
        Remainder(chunk.without(owners == unit), row[:-1], float(row[-1]) if attends else None)
        for unit, row in zip(units, rows, strict=True)
    ]
