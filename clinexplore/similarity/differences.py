"""Where two sentences differ, term by term."""

from collections.abc import Sequence
from typing import NamedTuple

from clinexplore.notes.edits.alignment import common
from clinexplore.notes.spans import Span
from clinexplore.similarity.terms import Kind, Term


class Mark(NamedTuple):
    span: Span  # of the sentence as it is quoted
    kind: Kind


def differences(first: Sequence[Term], second: Sequence[Term]) -> tuple[list[Mark], list[Mark]]:
    """In each sentence, the terms that the other lacks at that point."""
    shared = list(common([term.key for term in first], [term.key for term in second]))
    return _marks(first, {i for i, _ in shared}), _marks(second, {j for _, j in shared})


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
