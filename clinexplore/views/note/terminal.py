"""What `clinexplore predict` prints."""

from collections.abc import Iterator

from clinexplore.notes.note import Note
from clinexplore.notes.spans import Span
from clinexplore.outcomes.explanation import Explanation
from clinexplore.outcomes.prediction import Prediction, TaskPrediction
from clinexplore.views import wording
from clinexplore.views.note import bedside_wording


def prediction_text(prediction: Prediction) -> str:
    note = prediction.note
    lines = [f"Ensemble: {prediction.ensemble}. {wording.NOTICE}"]
    for warning in prediction.warnings:
        quoted = f' "{warning.span.quote(note.text)}":' if warning.span else ""
        lines.append(f"Warning ({warning.code}):{quoted} {warning.message}")
    for section, reason in zip(note.sections, note.left_out, strict=True):
        if reason:
            lines.append(f"Left out: {section.title} ({reason})")
    for result in prediction.tasks.values():
        caution = bedside_wording.disagreement(prediction) if result.definition.rises_with_severity else None
        lines += ["", *_task_lines(result, caution)]
    if bedside_wording.has_values(note.measurements):
        lines += ["", *_value_lines(note), "", *_score_lines(note)]
    return "\n".join(map(wording.printable, lines))


def _task_lines(result: TaskPrediction, caution: tuple[str, str] | None) -> Iterator[str]:
    task, width = result.definition, max(10, *map(len, result.labels))
    yield task.title + (", given survival" if task.given_survival else "")
    for label in task.shown_labels:
        rate = result.calibration and f"(base rate {wording.percent(result.calibration.base_rates[label])})"
        yield f"  {result.labels[label]:<{width}} {wording.value(result, label):>6}  {rate or '(score)'}"
    if caution:
        yield f"  Warning: {' '.join(caution)}"
    yield f"  {wording.calibration(result)}"
    yield f"  Models: {wording.training(result)}."
    if wording.unless_said(result.population, result.calibration):
        yield f"  Population: {result.population}."
    if result.caveat:
        yield f"  {result.caveat}"
    yield f"  Scores for '{result.labels[result.headline]}', before calibration:"
    for member in result.members:
        chunks = " ".join(wording.score(chunk.probabilities[result.headline]) for chunk in member.chunks)
        by_chunk = f"  by chunk: {chunks}" if len(member.chunks) > 1 else ""
        yield f"    {member.name:<12} {wording.score(member.probabilities[result.headline])}{by_chunk}"
    if result.explanation:
        yield from _explanation_lines(result.explanation)


def _value_lines(note: Note) -> Iterator[str]:
    def line(title: str, amount: str, flag: str | None, span: Span) -> str:
        return f'  {title:<25} {amount:<13} {flag or "":<15}  "{span.quote(note.text)}"'

    yield f"Values read. {bedside_wording.WHICH_COUNTS}"
    for name, one in note.measurements.used.items():
        values = (bedside_wording.number(m) for m in note.measurements.found if m.name == name and m.value != one.value)
        others = ", ".join(dict.fromkeys(values))
        span = bedside_wording.source(note, one)
        also = f" (also {others})" if others else ""
        yield line(one.title, bedside_wording.amount(one), bedside_wording.flag(one), span) + also
    for finding in note.bedside.findings:
        title, state = bedside_wording.FINDING_TITLES[finding.name], bedside_wording.state(finding)
        yield line(title, state, "abnormal" if finding.present else None, finding.span)
    for unclear in note.measurements.unclear:
        yield f'  Left out: "{unclear.span.quote(note.text)}" ({unclear.reason})'


def _score_lines(note: Note) -> Iterator[str]:
    scores = note.bedside
    yield "Bedside scores" + (f". {bedside_wording.FOR_ADULTS}" if scores.of_a_child else "")
    for score in scores:
        amount = "no score" if score.value is None else bedside_wording.score_amount(score)
        grave = f"Grave: {bedside_wording.grave_from(score)}." if score in scores.grave else None
        remarks = filter(None, [grave, bedside_wording.gaps(score, scores, note.measurements)])
        yield f"  {bedside_wording.score_title(score):<12} {amount:<12} {' '.join(remarks)}".rstrip()


def _explanation_lines(explanation: Explanation) -> Iterator[str]:
    yield f"  What the models used, which is not what causes the outcome ({explanation.method}, {explanation.unit}):"
    for phrases in explanation.top_phrases(5):
        for phrase, amount in phrases:
            yield f"    {amount:+.3f}  {phrase.of(explanation.note.text)}"
    yield f"    {explanation.formatting_total:+.3f}  (formatting)"
    yield f"  {wording.completeness(explanation)}"
