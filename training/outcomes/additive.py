"""Fit an additive member, and the small additive teachers that turn a table's outcomes into estimates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from clinexplore.notes.note import whole_note
from clinexplore.outcomes.inputs.rewriting import Rewriter
from clinexplore.outcomes.members.terms import TermMention, TermReader, find_mentions, is_ramp, is_value
from clinexplore.outcomes.tasks import BUILT_IN, MORTALITY, STAY, Task
from training.data.cases import Case
from training.data.shorthand import read_grades
from training.outcomes.augmentation.splice import incidental_words
from training.outcomes.distillation import OUTCOME_WEIGHTS, as_logits, estimate_loss, estimates_of, targets_of
from training.outcomes.recipe import AdditiveRecipe

_TEACHER_PENALTY = 3.0
# What a member's ramps are drawn towards. Among many deranged values, the data alone would give some no weight at all.
_USUAL_RAMP: dict[Task, float] = {MORTALITY: 0.22, STAY: 0.03}

Mentions = Sequence[Sequence[TermMention]]  # for each case


def fit_additive(
    settings: AdditiveRecipe, rewriter: Rewriter, cases: Sequence[Case], tasks: Sequence[Task]
) -> tuple[TermReader, dict[str, torch.Tensor]]:
    mentions = [list(find_mentions(whole_note(case.text), rewriter)) for case in cases]
    reader = TermReader(rewriter, _vocabulary(cases, mentions, settings.fewest_notes))
    amounts = _amounts(reader, mentions)
    penalties = np.array([settings.value_penalty if is_value(t) else settings.word_penalty for t in reader.terms])
    penalties *= [len(term.split()) for term in reader.terms]
    heads = {}
    for task in tasks:
        weights, bias = _fit(amounts, reader.terms, penalties, cases, task, _USUAL_RAMP[task])
        at_zero, at_one, at_bias = as_logits(task, torch.tensor([0, 1, bias]))
        heads[f"{task}.weight"] = (at_one - at_zero)[:, None] * torch.from_numpy(weights)
        heads[f"{task}.bias"] = at_bias
    return reader, heads


def with_value_estimates(cases: Sequence[Case]) -> list[Case]:
    """Each case with the estimates of a model of its values alone, fitted to these cases' outcomes."""
    grades = read_grades()
    notes = (whole_note(case.text) for case in cases)
    mentions = [
        [mention for mention in find_mentions(note, Rewriter(grades=grades)) if is_value(mention.term)]
        for note in notes
    ]
    reader = TermReader(Rewriter(), _vocabulary(cases, mentions, fewest_notes=1))
    amounts, penalties = _amounts(reader, mentions), np.full(len(reader.terms), _TEACHER_PENALTY)
    scores = {}
    for task in BUILT_IN:
        weights, bias = _fit(amounts, reader.terms, penalties, cases, task)
        scores[task] = (amounts @ weights + bias).tolist()
    return [replace(case, estimates={task: scores[task][i] for task in scores}) for i, case in enumerate(cases)]


def _vocabulary(cases: Sequence[Case], mentions: Mentions, fewest_notes: int) -> list[str]:
    """A note that is drawn several times counts once."""
    notes: dict[str, set[str]] = defaultdict(set)
    for case, own in zip(cases, mentions, strict=True):
        for mention in own:
            notes[mention.term].add(case.id)
    incidental = incidental_words()

    def is_kept(term: str) -> bool:
        words = set(term.split())
        return len(notes[term]) >= fewest_notes and not (words & incidental or words <= ENGLISH_STOP_WORDS)

    return sorted(term for term in notes if is_value(term) or is_kept(term))


def _amounts(reader: TermReader, mentions: Mentions) -> csr_array:
    """(cases, terms)"""
    chunks = [reader.known(own) for own in mentions]
    rows = np.repeat(np.arange(len(chunks)), [len(chunk.ids) for chunk in chunks])
    columns = np.array([term for chunk in chunks for term in chunk.ids], dtype=np.int64)
    shares = np.concatenate([chunk.shares for chunk in chunks])
    return csr_array((shares, (rows, columns)), shape=(len(chunks), len(reader.terms)))


def _severities(cases: Sequence[Case], task: Task, source: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each case's estimate, or else its class, less the mean of its source. 0 for a case that has neither."""
    classes = [case.label(task) if task in case.targets else np.nan for case in cases]
    values = np.array([case.estimates.get(task, label) for case, label in zip(cases, classes, strict=True)])
    means = np.bincount(source, np.nan_to_num(values)) / np.bincount(source, ~np.isnan(values)).clip(min=1)
    return np.nan_to_num(values - means[source])


def _fit(
    amounts: csr_array,
    terms: Sequence[str],
    penalties: NDArray[np.float64],
    cases: Sequence[Case],
    task: Task,
    usual_ramp: float = 0.0,
) -> tuple[NDArray[np.float64], float]:
    """Each term's weight and the bias, in the unit of the task's estimates.

    No ramp's weight is below zero, and a word's has the sign that the word has by itself. Left free, "hypotensive"
    turns protective, to make up for the other grave words that come with it.
    """
    count, classes = len(terms), len(BUILT_IN[task].labels)
    estimates, targets = estimates_of(cases, task), targets_of(cases, task, classes).double()
    _, source = np.unique([case.source for case in cases], return_inverse=True)
    has_estimates = not estimates.isnan().all()  # if not, the outcomes set the scale, and so they get no offsets
    ramps, words = np.array([is_ramp(t) for t in terms]), np.array([not is_value(t) for t in terms])
    leaning = amounts.T @ _severities(cases, task, source)
    # Terms differ in frequency a thousandfold. Searching in these units takes a tenth of the steps.
    units = np.append(
        (amounts.power(2).sum(0) + penalties) ** -0.5, [len(cases) ** -0.5] * (1 + (source.max() + 1) * classes)
    )

    def loss(scaled: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, rest = np.split(scaled * units, [count])
        sums, others = (torch.tensor(part, requires_grad=True) for part in (amounts @ weights, rest))
        logits, offsets = as_logits(task, sums + others[0]), others[1:].view(-1, classes)[source] * has_estimates
        outcomes = torch.nn.functional.cross_entropy(logits + offsets, targets)
        total = len(cases) * (estimate_loss(task, logits, estimates) + OUTCOME_WEIGHTS[task] * outcomes)
        of_sums, of_others = (part.numpy() for part in torch.autograd.grad(total, (sums, others)))
        strays = weights - usual_ramp * ramps
        gradient = np.append(amounts.T @ of_sums + penalties * strays, of_others)
        return total.item() + penalties @ strays**2 / 2, gradient * units

    lowest, highest = np.full(len(units), -np.inf), np.full(len(units), np.inf)
    lowest[:count][ramps | (words & (leaning > 0))] = 0
    highest[:count][words & (leaning <= 0)] = 0
    best = minimize(loss, np.zeros(len(units)), jac=True, method="L-BFGS-B", bounds=Bounds(lowest, highest), tol=1e-7)
    return best.x[:count] * units[:count], float(best.x[count] * units[count])
