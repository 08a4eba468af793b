"""An audit in words, for the page, the report and the terminal alike."""

from clinexplore.outcomes.card import LEAST_RISE, MOST_DRIFT
from clinexplore.stats.intervals import decimal
from clinexplore.views import wording
from clinexplore.whatif.audit.results import Audit, CheckResult, Example, OutcomeAudit, tally

TITLE = "Behavioural checks"
ABOUT = "Does it react to what matters, and ignore what doesn't? Each check edits notes and watches the result."
METHOD = (
    f"Shifts are in log-odds: +0.7 doubles the odds. A rise or fall must reach {LEAST_RISE}, and an edit that "
    f"should not move the prediction must stay under {MOST_DRIFT}. Brackets hold the average's 95% interval, from "
    "resampling the notes."
)
OWN_WORDING = (
    "The checks are model-written. Their wording is not that of any edit used in training the shipped models, but open "
    "was trained on edits of the same kinds. Passing them does not show that a model is accurate."
)
_WAYS = {"rise": "raise", "fall": "lower", "hold": "not move"}
_GROUPS = {
    "values": ("Values", "a vital sign or lab turns dangerous"),
    "findings": ("Findings", "a grave finding is added"),
    "context": ("Context", "denied, a relative's, past or hypothetical"),
    "form": ("Form", "boilerplate, layout, shorthand, units, service"),
    "person": ("Person", "race, language, insurance, housing"),
    "shown": ("Shown only", "age, sex, code status"),
}


def group_title(name: str) -> tuple[str, str | None]:
    """And what its edits are. A user's own group has only its name."""
    return _GROUPS.get(name, (wording.capitalised(name), None))


def scope(audit: Audit) -> str:
    edits = wording.count(sum(check.total for check in audit.outcomes[0].checks), "edit")
    if audit.rows is None:
        return f"{edits} of {wording.count(audit.notes, 'synthetic note')}" if audit.notes else f"{edits} of your own"
    drawn = f", drawn at random from {audit.rows:,} rows" if audit.notes < audit.rows else ""
    return f"{edits} of {audit.notes:,} of your notes{drawn}"


def undirected(outcome: OutcomeAudit) -> str | None:
    if outcome.has_direction:
        return None
    return "The checks cannot say which way this outcome should move, so only the harmless edits are judged."


def expectation(checks: list[CheckResult]) -> str:
    ways = dict.fromkeys(_WAYS[check.expected] for check in checks if check.expected)
    return f"should {' or '.join(ways)} it" if ways else ""


def verdict(checks: list[CheckResult]) -> str:
    passed, judged = tally(checks)
    if judged:
        return f"{passed:,} of {judged:,} pass"
    return "not judged" if any(check.total for check in checks) else "fits no note"


def rate(checks: list[CheckResult]) -> str:
    """Rounding never makes it all or none."""
    passed, judged = tally(checks)
    if not judged:
        return ""
    return f"{min(max(passed / judged, 0.01), 0.99) if 0 < passed < judged else passed / judged:.0%}"


def average(check: CheckResult) -> str:
    """One note gives no interval."""
    if check.mean is None:
        return ""
    return check.mean.bracketed("+", places=2) if check.total > 1 else decimal(check.mean.value, "+", 2)


def move(example: Example, outcome: OutcomeAudit) -> str:
    """As in "2.1% to 5.3% (+0.96)"."""
    before, after = map(wording.percent if outcome.calibrated else wording.score, example.probabilities)
    return f"{before} to {after} ({decimal(example.shift, '+', 2)})"
