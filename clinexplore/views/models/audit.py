"""An audit as one picture: a row for each group and a mark for each edit. A row opens into its checks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clinexplore.outcomes.card import LEAST_RISE, MOST_DRIFT
from clinexplore.stats.intervals import decimal
from clinexplore.views import messages
from clinexplore.views.markup import Content, Html, action, join, tag
from clinexplore.views.models import audit_wording as words
from clinexplore.whatif.audit.results import Audit, CheckResult, OutcomeAudit, passes, tally

_LEFT, _RIGHT = -2.4, 4.4  # of the axis, in log-odds
_TICKS = range(-2, 5)
_ZONES = {"rise": (LEAST_RISE, _RIGHT), "fall": (_LEFT, -LEAST_RISE), "hold": (-MOST_DRIFT, MOST_DRIFT)}
_GOLDEN = 0.618034  # its multiples spread the marks evenly from top to bottom
_WEAKEST = 3


def audit_results(audit: Audit, is_report: bool = False) -> Html:
    """A report has every fold open, and quotes none of the user's notes."""
    first, *others = (
        _Picture(outcome, at, is_report, quotes=not (is_report and audit.rows))
        for at, outcome in enumerate(audit.outcomes)
    )
    folds = (
        tag("details.other", tag("summary", f"The same for {one.outcome.title}"), one.whole(), open=one.opened)
        for one in others
    )
    return tag(
        "div.audit",
        tag("p.scope", f"How {words.scope(audit)} moved the prediction of ", tag("b", first.outcome.title), "."),
        (tag("p.caveat", remark) for remark in audit.remarks),
        first.whole(),
        folds,
        messages.aside(f"{words.METHOD} {words.OWN_WORDING}" if audit.shipped_checks else words.METHOD),
    )


@dataclass(frozen=True)
class _Picture:
    outcome: OutcomeAudit
    position: int  # among the audit's outcomes
    is_report: bool
    quotes: bool

    @property
    def opened(self) -> str | None:
        return "" if self.is_report else None

    def whole(self) -> Html:
        outcome, undirected = self.outcome, words.undirected(self.outcome)
        weakest = [
            tag(
                "li",
                tag("b", check.name),
                f" {words.expectation([check])}: {words.verdict([check])}. ",
                self._worst(check),
            )
            for check in outcome.weakest(_WEAKEST)
        ]
        folds = (
            tag("details", self._group(name, checks), map(self._check, checks), open=self.opened, data_group=name)
            for name, checks in outcome.groups.items()
        )
        return join(
            undirected and messages.aside(undirected),
            tag("div.groups", _axis(), folds),
            tag(
                "p.aside.key",
                tag("span.pass", "passes"),
                tag("span.fail", "fails"),
                tag("span.zone", "where it should land"),
                tag("span.live", "Each mark is one edit. Click a row for its checks."),
            ),
            (tag("h4", "Where it fails most"), tag("ul.weakest", weakest)) if weakest else None,
        )

    def _group(self, name: str, checks: list[CheckResult]) -> Html:
        (title, about), (passed, judged) = words.group_title(name), tally(checks)
        label = tag("b", title), " ", words.expectation(checks), about and tag("small", about)
        rate = tag("b", f"{100 * passed // judged}%") if judged else None
        return tag(
            "summary.line", tag("span.name", label), _strip(checks), tag("span.rate", rate, words.verdict(checks))
        )

    def _check(self, check: CheckResult) -> Html:
        return tag(
            "div.line.check.failing" if check.failed else "div.line.check",
            tag("span.name", check.name),
            _strip([check]),
            tag("span.rate", words.verdict([check])),
            tag("small", f"Average {words.average(check)}. ", self._worst(check)) if check.worst else None,
            data_check=check.name,
        )

    def _worst(self, check: CheckResult) -> Content:
        assert check.worst
        worst, place = check.worst, next(at for at, own in enumerate(self.outcome.checks) if own is check)
        return (
            f"{'Worst' if check.expected else 'Largest'}: {words.move(worst, self.outcome)} ({worst.note})",
            (", with ", tag("q", worst.words), " ") if self.quotes and worst.words else ". ",
            action(".link", "open", "Open in What-if", data_outcome=self.position, data_place=place),
        )


def _axis() -> Html:
    ticks = (tag("i", decimal(tick, "+", 0) if tick else "0", style=f"left:{_across(tick)}%") for tick in _TICKS)
    return tag("div.line.axis", tag("span.name", "Shift in log-odds"), tag("span.ticks", ticks), aria_hidden="true")


def _strip(checks: list[CheckResult]) -> Html:
    """It is stretched to its box, so each mark is the cap of a line that has no length and does not scale."""
    ways = {check.expected for check in checks}
    zone = _ZONES.get(ways.pop() or "") if len(ways) == 1 else None
    marks: dict[str, list[str]] = {"unjudged": [], "pass": [], "fail": []}
    for i, (kind, shift) in enumerate(_marks(checks)):
        marks[kind].append(f"M{_across(shift)} {15 + 70 * ((0.5 + i * _GOLDEN) % 1):.0f}h.001")
    return tag(
        "svg.strip",
        zone and tag("path.zone", d=f"M{_across(zone[0])} 0H{_across(zone[1])}V100H{_across(zone[0])}z"),
        tag("path.zero", d=f"M{_across(0)} 0V100"),
        (tag(f"path.{kind}", d="".join(own)) for kind, own in marks.items() if own),
        viewBox="0 0 100 100",
        preserveAspectRatio="none",
        aria_hidden="true",
    )


def _marks(checks: Iterable[CheckResult]) -> Iterator[tuple[str, float]]:
    for check in checks:
        for shift in check.shifts:
            yield "unjudged" if not check.expected else "pass" if passes(check.expected, shift) else "fail", shift


def _across(shift: float) -> float:
    """As a percentage. What lies beyond the axis is drawn at its end."""
    return round(100 * (min(max(shift, _LEFT), _RIGHT) - _LEFT) / (_RIGHT - _LEFT), 1)
