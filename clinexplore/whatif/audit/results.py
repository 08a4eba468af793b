"""What an audit found. It feeds the card, the report, the terminal and the JSON, and is what a shipped card stores."""

from typing import Any

from pydantic import BaseModel

from clinexplore.outcomes.card import LEAST_RISE, MOST_DRIFT
from clinexplore.stats.intervals import Interval
from clinexplore.whatif.audit.checks import Expected


def shortfall(expected: Expected | None, shift: float) -> float:
    """How far a shift in log-odds lies from what is expected. With no expectation, the largest stands out."""
    return {"rise": LEAST_RISE - shift, "fall": LEAST_RISE + shift}.get(expected or "", abs(shift) - MOST_DRIFT)


def passes(expected: Expected, shift: float) -> bool:
    return shortfall(expected, shift) < 0 if expected == "hold" else shortfall(expected, shift) <= 0


class Result(BaseModel, frozen=True):
    def __repr_args__(self) -> list[Any]:
        """A repr ends up in logs, and these hold notes."""
        return []


class Example(Result, frozen=True):
    note: str  # its name
    before: str
    after: str
    words: str  # as in `Edit`
    probabilities: tuple[float, float]
    shift: float


class CheckResult(Result, frozen=True):
    group: str
    name: str
    expected: Expected | None  # None if it is not judged
    shifts: list[float]  # in log-odds, for each note that the check fits
    mean: Interval | None  # with no shifts, there is neither this nor `worst`
    worst: Example | None

    @property
    def total(self) -> int:
        return len(self.shifts)

    @property
    def passed(self) -> int | None:
        return sum(passes(self.expected, shift) for shift in self.shifts) if self.expected else None

    @property
    def failed(self) -> int:
        return 0 if self.passed is None else self.total - self.passed

    def to_dict(self) -> dict[str, Any]:
        return {
            "group": self.group,
            "name": self.name,
            "expected": self.expected,
            "passed": self.passed,
            "total": self.total,
            "shift": self.mean and self.mean.model_dump(),
            "worst": self.worst and self.worst.model_dump(mode="json", include={"note", "probabilities", "shift"}),
        }


class OutcomeAudit(Result, frozen=True):
    title: str  # "death in hospital"
    calibrated: bool
    has_direction: bool  # whether the checks say which way this outcome should move
    checks: list[CheckResult]

    @property
    def groups(self) -> dict[str, list[CheckResult]]:
        names = dict.fromkeys(check.group for check in self.checks)
        return {name: [check for check in self.checks if check.group == name] for name in names}

    def weakest(self, most: int) -> list[CheckResult]:
        """The check that fails most often in each group, then the worst of those first."""

        def badness(check: CheckResult) -> tuple[float, float]:
            return check.failed / check.total, shortfall(check.expected, check.worst.shift if check.worst else 0)

        failing = ([check for check in checks if check.failed] for checks in self.groups.values())
        return sorted((max(checks, key=badness) for checks in failing if checks), key=badness, reverse=True)[:most]


def tally(checks: list[CheckResult]) -> tuple[int, int]:
    """How many edits passed, and how many were judged."""
    return sum(check.passed or 0 for check in checks), sum(check.total for check in checks if check.expected)


class Audit(Result, frozen=True):
    ensemble: str
    sections: str
    shipped_checks: bool
    notes: int  # that were edited; pairs are not among them
    rows: int | None  # of the user's table; None for the shipped notes
    remarks: list[str]
    outcomes: list[OutcomeAudit]  # the first is the main one

    def to_dict(self) -> dict[str, Any]:
        """What `clinexplore audit --json` prints. It holds no word of a note."""
        first, *others = (
            {"outcome": outcome.title, "checks": [check.to_dict() for check in outcome.checks]}
            for outcome in self.outcomes
        )
        about = {"format": 1, "ensemble": self.ensemble, "notes": self.notes, "remarks": self.remarks}
        return about | first | {"other_outcomes": others}
