"""Where two sentences differ, term by term."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinexplore.notes.spans import Span
from clinexplore.similarity.terms import Kind, Term

_BLOCK = 4000  # terms aligned at once; memory grows with its square


class Mark(NamedTuple):
    span: Span  # of the sentence as it is quoted
    kind: Kind


def differences(first: Sequence[Term], second: Sequence[Term]) -> tuple[list[Mark], list[Mark]]:
    """In each sentence, the terms that the other lacks at that point."""
    keys = [term.key for term in first], [term.key for term in second]
    shared = [
        (start + i, start + j)
        for start in range(0, min(map(len, keys)), _BLOCK)
        for i, j in _common(keys[0][start : start + _BLOCK], keys[1][start : start + _BLOCK])
    ]
    return _marks(first, {i for i, _ in shared}), _marks(second, {j for _, j in shared})


def _common(first: list[str], second: list[str]) -> Iterator[tuple[int, int]]:
    """A longest common subsequence, with a row of the table in one integer. difflib is cubic on repetitive text."""
    where: dict[str, int] = {}
    for i, key in enumerate(first):
        where[key] = where.get(key, 0) | 1 << i
    ones = (1 << len(first)) - 1
    rows = [ones]  # bit i of row j is 0 if first[i] lengthens what first[:i] has in common with second[:j]
    for key in second:
        matches = rows[-1] & where.get(key, 0)
        rows.append(((rows[-1] + matches) | (rows[-1] - matches)) & ones)
    i, j = len(first), len(second)
    while i and j:
        if first[i - 1] == second[j - 1]:
            i, j = i - 1, j - 1
            yield i, j
        elif rows[j] >> (i - 1) & 1:
            i -= 1
        else:
            j -= 1


def _marks(terms: Sequence[Term], shared: set[int]) -> list[Mark]:
    """Neighbours of one kind become one mark."""
    marks: list[Mark] = []
    for i, term in enumerate(terms):
        if i in shared:
            continue
        if marks and i - 1 not in shared and marks[-1].kind == term.kind:
            marks[-1] = Mark(Span(marks[-1].span.start, term.span.end), term.kind)
        else:
            marks.append(Mark(term.span, term.kind))
    return marks
