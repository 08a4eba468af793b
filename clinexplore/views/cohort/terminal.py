"""A cohort's results as plain text."""

from collections.abc import Iterator

from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.task_evaluation import TaskEvaluation
from clinexplore.outcomes.tasks import MORTALITY, TITLES
from clinexplore.views import wording
from clinexplore.views.cohort import phrases, tables
from clinexplore.views.models.card_tables import Rows
from clinexplore.views.terminal import printable


def evaluation_text(evaluation: CohortEvaluation, threshold: float | None) -> str:
    lines = [wording.NOTICE, *([phrases.SYNTHETIC] if evaluation.synthetic else []), *phrases.account(evaluation)]
    lines += evaluation.remarks
    lines += [f"Warning: {title}. {words}" for title, words in phrases.warnings(evaluation)]
    for task, validation in evaluation.tasks.items():
        lines += ["", TITLES[task] + ("" if task == MORTALITY else ", among survivors")]
        lines += [line and f"  {line}" for line in _task_lines(evaluation, validation, threshold)]
    return "\n".join(map(printable, [*lines, "", phrases.method(evaluation.by_patient)]))


def _task_lines(evaluation: CohortEvaluation, validation: TaskEvaluation, threshold: float | None) -> Iterator[str]:
    task, calibrated = validation.task, evaluation.is_calibrated(validation.task)
    yield from (f"{name}: {fact}" for name, fact in phrases.facts(validation, evaluation.by_patient))
    if caution := phrases.caution(validation):
        yield caution
    if validation.ensembles:
        yield from ("", *_aligned(tables.model_rows(validation)), "")
        yield from (f"{name}: {fact}" for name, fact in phrases.calibration_facts(validation))
    if task == MORTALITY and (cut := evaluation.operating_point(threshold)):
        yield from ("", f"{tables.cut_title(cut, calibrated)}:", *_aligned(list(map(list, tables.cut_facts(cut)))))
    if validation.confusion:
        yield from ("", "The likeliest stay is across:", *_aligned(tables.confusion_rows(validation.confusion)))
    for sliced in evaluation.slices:
        yield from ("", *_aligned(tables.slice_rows(sliced.by, task, sliced.tasks[task], calibrated)))
    if recalibration := evaluation.recalibration:
        if fit := recalibration.fits.get(task):
            yield from ("", tables.refit_verdict(fit), *_aligned(tables.refit_rows(fit)))
        else:
            yield from ("", f"Not recalibrated: {recalibration.not_fitted[task]}.")


def _aligned(rows: Rows) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
