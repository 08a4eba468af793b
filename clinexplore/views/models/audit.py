"""An audit as one picture: a row for each group and a mark for each edit. A row opens into its checks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clinexplore.outcomes.card import LEAST_RISE, MOST_DRIFT
from clinexplore.stats.intervals import decimal
from clinexplore.views import messages
from clinexplore.views.markup import Content, Html, action, join, tag
from clinexplore.views.models import audit_wording as words
from clinexplore.whatif.audit.results import Audit, CheckResult, OutcomeAudit, passes

_LEFT, _RIGHT = -2, 6  # of the axis, in log-odds
_ZONES = {"rise": (LEAST_RISE, _RIGHT), "fall": (_LEFT, -LEAST_RISE), "hold": (-MOST_DRIFT, MOST_DRIFT)}
_GOLDEN = 0.618034  # its multiples spread the marks evenly from top to bottom
_KEY = {"pass": "passes", "fail": "fails", "wanted": "where it should land"}
_WEAKEST = 3


def audit_results(audit: Audit, is_report: bool = False) -> Html:
    """A report hides nothing in a fold, and quotes none of the user's notes."""
    quotes = not (is_report and audit.rows)
    first, *others = (_Picture(outcome, at, is_report, quotes) for at, outcome in enumerate(audit.outcomes))
    return tag(
        "div.audit",
        tag("p", f"How {words.scope(audit)} moved the prediction of ", tag("b", first.outcome.title), "."),
        (tag("p.caveat", remark) for remark in audit.remarks),
        first.whole(),
        (other.folded() for other in others),
        messages.aside(f"{words.METHOD} {words.OWN_WORDING}" if audit.shipped_checks else words.METHOD),
        [picture.every_check() for picture in (first, *others)] if is_report else None,
    )


@dataclass(frozen=True)
class _Picture:
    outcome: OutcomeAudit
    position: int  # among the audit's outcomes
    is_report: bool
    quotes: bool

    def whole(self) -> Html:
        undirected, groups = words.undirected(self.outcome), self.outcome.groups.items()
        rows = (tag("div.line", _group(*group)) if self.is_report else self._fold(*group) for group in groups)
        key = (tag(f"span.{kind}", meaning) for kind, meaning in _KEY.items())
        weakest = list(map(self._weakness, self.outcome.weakest(_WEAKEST)))
        return join(
            undirected and messages.aside(undirected),
            tag("div.groups", _axis(), rows),
            tag("p.aside.key", "Each mark is one edit:", key, tag("span.live", "Click a row for its checks.")),
            (tag("h4", "Where it fails most"), tag("ul.weakest", weakest)) if weakest else None,
        )

    def folded(self) -> Html:
        title = tag("summary", f"The same for {self.outcome.title}: {words.verdict(self.outcome.checks)}")
        return tag("details.other", title, self.whole(), open="" if self.is_report else None)

    def every_check(self) -> Html:
        folds = (self._fold(*group) for group in self.outcome.groups.items())
        return join(tag("h3", f"Every check, for {self.outcome.title}"), tag("div.groups", _axis(), folds))

    def _fold(self, name: str, checks: list[CheckResult]) -> Html:
        row = tag("summary.line", _group(name, checks))
        return tag("details", row, map(self._check, checks), open="" if self.is_report else None, data_group=name)

    def _weakness(self, check: CheckResult) -> Html:
        verdict = f" {words.expectation([check])}: {words.verdict([check])}. "
        return tag("li", tag("b", check.name), verdict, self._worst(check))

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
            f"{'Worst' if check.expected else 'Largest'} ({worst.note}): {words.move(worst, self.outcome)}. ",
            (tag("span.edit", worst.words), " ") if self.quotes and worst.words else None,
            action(".link", "open", "Open in What-if", data_outcome=self.position, data_place=place),
        )


def _group(name: str, checks: list[CheckResult]) -> Content:
    title, about = words.group_title(name)
    return (
        tag("span.name", tag("b", title), " ", words.expectation(checks), about and tag("small", about)),
        _strip(checks),
        tag("span.rate", tag("b", words.rate(checks)), words.verdict(checks)),
    )


def _axis() -> Html:
    labels = {tick: decimal(tick, "+" if tick else "", 0) for tick in range(_LEFT, _RIGHT + 1)}
    labels |= {_LEFT: f"≤{labels[_LEFT]}", _RIGHT: f"≥{labels[_RIGHT]}"}
    ticks = (tag("i", label, style=f"left:{_across(tick)}%") for tick, label in labels.items())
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
