import numpy as np
import pytest
from pydantic_core import to_jsonable_python

from clinexplore.stats.curves import precision_recall, roc
from clinexplore.stats.intervals import Interval


@pytest.mark.parametrize("places", [1, 6])  # many ties, and more points than are kept
def test_each_point_of_a_curve_has_its_threshold_and_counts(places):
    random = np.random.default_rng(0)
    risks = random.random(4000).round(places)
    died = (random.random(4000) < risks).astype(int)
    for curve, place in (
        (roc(died, risks), lambda hits, alarms: (alarms / (1 - died).sum(), hits / died.sum())),
        (precision_recall(died, risks), lambda hits, alarms: (hits / died.sum(), hits / (hits + alarms))),
    ):
        assert 10 < len(curve) <= 500
        for point, (threshold, hits, alarms) in zip(curve, curve.flagged, strict=True):
            assert (hits, alarms) == (died[risks >= threshold].sum(), (1 - died)[risks >= threshold].sum())
            assert point == pytest.approx(place(hits, alarms), abs=1e-4)
        assert to_jsonable_python(curve) == [list(point) for point in curve]


def test_an_interval_is_written_with_true_minus_signs_and_none_on_zero():
    interval = Interval(value=-0.0001, low=-0.0214, high=0.07)
    assert interval.bracketed("+") == "+0.000 (−0.021 to +0.070)"
    assert interval.bracketed(places=1, scale=100) == "0.0 (−2.1 to 7.0)"
