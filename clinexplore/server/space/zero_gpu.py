"""Score cohorts on ZeroGPU, which lends a Space a GPU for the length of one call. All else stays on the CPU.

`spaces.GPU` forks the process that calls it. The server cannot be that process: the first explanation makes torch
look for a GPU, find none and remember that, and a fork would also keep a copy of every visitor's text. So the calls
are made by a process that is forked before the server starts.
"""

import logging
import multiprocessing
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import AbstractContextManager
from threading import Thread
from time import monotonic
from typing import TYPE_CHECKING, Any

from clinexplore.cohort import scoring
from clinexplore.cohort.scoring import NoteRow, ScoredRow
from clinexplore.errors import error_location
from clinexplore.limits import Limits
from clinexplore.outcomes.ensemble_file import EnsembleFile
from clinexplore.server.gradio_internals import CURRENT_REQUEST

if TYPE_CHECKING:
    from clinexplore.outcomes.ensemble import Ensemble

_LOAN_SECONDS = 40  # the visitor's daily quota must have this much left
_SCORING_SECONDS = 20  # no step starts later in a loan
_POLL_SECONDS = 0.4
_DEVICE = "CLINEXPLORE_DEVICE"

Answer = list[ScoredRow] | str  # the first rows, or why there are none

_borrower: ProcessPoolExecutor | None = None
_on_gpu: Callable[..., Answer]


def start(gpu: Callable[..., Any]) -> None:
    """Call it with `spaces.GPU`, before any model loads."""
    global _borrower, _on_gpu
    _on_gpu = gpu(duration=_LOAN_SECONDS)(_score_some)
    _borrower = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    _borrower.submit(_end_with_the_server).result()
    os.environ[_DEVICE] = "cpu"  # outside a loan, torch only pretends to have a GPU


def score_rows(
    ensemble: "Ensemble",
    rows: Sequence[NoteRow],
    sections: str,
    lock: AbstractContextManager[object] | None,
    limits: Limits | None,
    skip: int,
) -> Iterator[list[ScoredRow]]:
    """As `scoring.score_rows`. Once a loan fails, as when the visitor's quota is spent, the CPU scores the rest."""
    while _borrower and skip < len(rows):
        answer = yield from _ask(_borrower, ensemble.file, rows[skip:], sections, limits)
        if isinstance(answer, str):
            logging.getLogger("clinexplore").warning("ZeroGPU failed, so the CPU scores this cohort: %s", answer)
            break
        skip += len(answer)
        yield answer
    yield from scoring.score_rows(ensemble, rows, sections, lock, limits, skip)


def _ask(borrower: ProcessPoolExecutor, *arguments: Any) -> Generator[list[ScoredRow], None, Answer]:
    """Yields no rows while it waits, so that the visitor can stop."""
    try:
        loan = borrower.submit(_borrow, CURRENT_REQUEST.get(None), *arguments)
        try:
            while wait([loan], _POLL_SECONDS).not_done:
                yield []
        finally:
            loan.cancel()
        return loan.result()
    except Exception as error:
        return error_location(error)


def _borrow(request: Any, *arguments: Any) -> Answer:
    CURRENT_REQUEST.set(request)  # its headers say whose quota pays
    try:
        return _on_gpu(*arguments)
    except Exception as error:
        return getattr(error, "title", None) or error_location(error)


def _score_some(file: EnsembleFile, rows: Sequence[NoteRow], sections: str, limits: Limits | None) -> Answer:
    """It never raises: `spaces` would print the error's message, which may quote a note."""
    deadline, scored = monotonic() + _SCORING_SECONDS, []
    try:
        from clinexplore.outcomes.ensemble import Ensemble

        for step in scoring.score_rows(Ensemble(file), rows, sections, limits=limits):
            scored += step
            if scored and monotonic() > deadline:
                break
    except Exception as error:
        return error_location(error)
    return scored


def _end_with_the_server() -> None:
    def watch() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(0)

    Thread(target=watch, daemon=True).start()
