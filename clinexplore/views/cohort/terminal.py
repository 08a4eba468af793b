"""What `clinexplore evaluate` prints."""

from collections.abc import Iterable, Iterator

from clinexplore.cohort.cohort import Cohort
from clinexplore.cohort.disagreement import Disagreement
from clinexplore.cohort.evaluation import CohortEvaluation
from clinexplore.cohort.reliance.result import Reliance
from clinexplore.cohort.task_evaluation import TaskEvaluation
from clinexplore.views import wording
from clinexplore.views.cohort import comparisons, disagreement, plain_text
from clinexplore.views.cohort.reliance import reliance_blocks
from clinexplore.views.markup import Rows


def evaluation_text(evaluation: CohortEvaluation, threshold: float | None) -> str:
    lines = [wording.NOTICE, *([plain_text.SYNTHETIC] if evaluation.synthetic else []), *plain_text.account(evaluation)]
    lines += evaluation.remarks
    lines += [f"Warning: {title}. {words}" for title, words in plain_text.warnings(evaluation)]
    for result in evaluation.tasks.values():
        lines += ["", result.definition.title + (", among survivors" if result.definition.given_survival else "")]
        lines += [line and f"  {line}" for line in _task_lines(evaluation, result, threshold)]
    return "\n".join(map(wording.printable, [*lines, "", plain_text.method(evaluation.by_patient)]))


def disagreement_text(own: Disagreement, evaluation: CohortEvaluation, cohort: Cohort) -> str:
    title = f"{disagreement.TITLE}: {wording.short_outcome(own.task, -1)}"
    listed = [disagreement.disagreement_rows(own, evaluation, cohort)] if own.listed else []
    return _section([title, disagreement.agreement(own, evaluation), *listed])


def reliance_text(reliance: Reliance) -> str:
    return _section(reliance_blocks(reliance))


def _section(blocks: Iterable[str | Rows]) -> str:
    title, *lines = (line for own in blocks for line in ([own] if isinstance(own, str) else ["", *aligned(own)]))
    return "\n".join(map(wording.printable, [title, *(f"  {line}".rstrip() for line in lines)]))


def _task_lines(evaluation: CohortEvaluation, result: TaskEvaluation, threshold: float | None) -> Iterator[str]:
    task, definition, calibrated = result.task, result.definition, evaluation.is_calibrated(result.task)
    yield from (f"{name}: {fact}" for name, fact in plain_text.facts(result, evaluation.by_patient))
    if caution := plain_text.caution(result):
        yield caution
    if result.ensembles:
        yield from ("", *aligned(plain_text.model_rows(result)), "")
        yield from (f"{name}: {fact}" for name, fact in plain_text.calibration_facts(result))
    if point := evaluation.operating_point(threshold, task):
        yield from ("", f"{plain_text.threshold_title(point, calibrated)}:")
        yield from aligned(list(map(list, plain_text.threshold_facts(definition, point))))
    if result.confusion:
        yield from ("", f"The likeliest {definition.in_a_sentence(definition.short_title)} is across:")
        yield from aligned(plain_text.confusion_rows(definition, result.confusion))
    for sliced in evaluation.slices:
        yield from ("", *aligned(plain_text.slice_rows(evaluation, sliced, task)))
    ensemble = evaluation.predicted[task].ensemble
    for own in evaluation.comparisons.get(task, ()):
        yield from ("", *comparisons.comparison_lines(own), *aligned(comparisons.comparison_rows(own, ensemble)))
    if pooling := evaluation.pooling.get(task):
        yield from ("", f"{comparisons.ABOUT_POOLING} {comparisons.pooling_line(pooling)}")
        yield from aligned(comparisons.pooling_rows(pooling, ensemble))
    if recalibration := evaluation.recalibration:
        if fit := recalibration.fits.get(task):
            yield from ("", plain_text.refit_verdict(fit), *aligned(plain_text.refit_rows(fit)))
        else:
            yield from ("", f"Not recalibrated: {recalibration.not_fitted[task]}.")


def aligned(rows: Rows) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
