"""What `clinexplore audit` prints."""

from collections.abc import Iterator

from clinexplore.views import wording
from clinexplore.views.cohort.terminal import aligned
from clinexplore.views.models import audit_wording as words
from clinexplore.whatif.audit.results import Audit, CheckResult, OutcomeAudit


def audit_text(audit: Audit) -> str:
    """Every check of the main outcome, and those that fail for the others. With no direction, none is the main one."""
    lines = [wording.NOTICE, f"{words.TITLE} of {audit.ensemble}: {words.scope(audit)}.", *audit.remarks]
    for outcome in audit.outcomes:
        is_whole = outcome is audit.outcomes[0] or not audit.outcomes[0].has_direction
        listed = [check for check in outcome.checks if is_whole or check.failed]
        lines += ["", wording.capitalised(outcome.title), *(line and f"  {line}" for line in _lines(outcome, listed))]
    lines += ["", words.METHOD, *([words.OWN_WORDING] if audit.shipped_checks else [])]
    return "\n".join(map(wording.printable, lines))


def _lines(outcome: OutcomeAudit, listed: list[CheckResult]) -> Iterator[str]:
    yield from filter(None, [words.undirected(outcome)])
    groups = outcome.groups.items()
    yield from aligned(
        [[words.group_title(name)[0], words.expectation(own), words.verdict(own)] for name, own in groups]
    )
    rows = [
        [
            words.group_title(check.group)[0],
            check.name,
            words.verdict([check]),
            words.average(check),
            f"{words.move(check.worst, outcome)}, {check.worst.note}" if check.worst else "",
        ]
        for check in listed
    ]
    if rows:
        yield from ("", *aligned([["Group", "Check", "Result", "Average shift", "Worst, or largest"], *rows]))
