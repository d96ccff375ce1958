import math

import numpy as np
import pytest
from scipy import stats

from iggp.studies.evidence import Check, Estimate, any_of, bootstrap, exact, judged, mean, ratio, share


def test_a_mean_has_students_interval_and_leaves_out_undefined_units():
    values = [3.0, 1.0, 4.0, 1.0, 5.0, 9.0]
    estimate = mean("gain", [*values, math.nan])
    assert estimate[2:4] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert estimate.above(0) == ("gain 3.83 (0.691 to 6.98, n = 6), needs > 0", True)


@pytest.mark.parametrize("units", [0, 1, 4])
def test_too_few_units_decide_nothing(units):
    ones = np.ones(units)
    for estimate in mean("", ones), share("", ones), bootstrap("", lambda rows: 1.0, np.arange(units)):
        checks = (
            estimate.above(0),
            estimate.below(0),
            estimate.at_least(0),
            estimate.at_most(0),
            estimate.within(0, 2),
        )
        assert [check.holds for check in checks] == [None] * 5
        assert f"no interval, n = {units}" in str(estimate)


def test_a_check_is_decided_only_by_the_whole_interval():
    estimate = Estimate("", 2, 1, 3, 10)
    assert [estimate.above(threshold).holds for threshold in (0, 1, 2, 3)] == [True, None, None, False]
    assert [estimate.at_least(threshold).holds for threshold in (1, 2, 3, 4)] == [True, None, None, False]
    assert [estimate.below(threshold).holds for threshold in (4, 3, 2, 1)] == [True, None, None, False]
    assert [estimate.at_most(threshold).holds for threshold in (3, 2, 1, 0)] == [True, None, None, False]
    assert [estimate.within(*ends).holds for ends in [(0, 4), (2, 4), (4, 5), (-1, 0)]] == [
        True,
        None,
        False,
        False,
    ]


def test_a_tie_is_not_a_win():
    assert mean("", np.zeros(8)).above(0).holds is False
    assert exact("", 0.1 + 0.2).above(0.3) == (" 0.3 (exact), needs > 0.3", False)
    assert exact("", math.nan).above(0).holds is None


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ([None, True, True], ("1", True)),
        ([False, None], ("0 or 1", None)),
        ([False, False], ("0 or 1", False)),
    ],
)
def test_one_of_several_checks_can_be_enough(verdicts, expected):
    assert any_of(*(Check(str(index), holds) for index, holds in enumerate(verdicts))) == expected


def test_a_share_of_all_units_still_has_an_interval():
    assert share("", [True] * 30).low == pytest.approx(0.025 ** (1 / 30))
    assert [share("", [True] * units).at_least(0.9).holds for units in (30, 40)] == [None, True]


def test_the_ends_of_a_ratio_are_where_a_t_test_begins_to_reject():
    tops, bottoms = np.random.default_rng(0).normal([[3], [2]], 1, (2, 9))
    estimate = ratio("", tops, bottoms)
    assert estimate.low < estimate.value == pytest.approx(tops.mean() / bottoms.mean())
    for end in estimate.low, estimate.high:
        assert stats.ttest_1samp(tops - end * bottoms, 0).pvalue == pytest.approx(0.05)


@pytest.mark.parametrize("bottoms", [[0] * 5, [-1] * 5, [1, -1, 1, -1, 0.01]])
def test_a_ratio_over_next_to_nothing_is_undefined(bottoms):
    assert ratio("scaled", np.ones(5), bottoms).above(0) == (
        "scaled undefined (no interval, n = 5), needs > 0",
        None,
    )


def test_the_bootstrap_gains_nothing_from_more_rows_of_the_same_units():
    values = np.random.default_rng(0).normal(size=30)
    copies = np.repeat(values, 20)
    estimate = bootstrap("", lambda rows: copies[rows].mean(), np.repeat(np.arange(30), 20))
    assert estimate[1:] == pytest.approx(mean("", values)[1:], abs=0.04)


def test_the_bootstrap_gives_no_interval_if_resamples_are_often_undefined():
    estimate = bootstrap("", lambda rows: 1.0 if 0 in rows else math.nan, np.arange(10))
    assert estimate.above(0).holds is None


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [([True, True], "yes"), ([True, None], "undecided"), ([None, False], "no"), ([], "undecided")],
)
def test_a_claim_needs_all_its_checks(verdicts, expected):
    claim = judged("claim", "source", *(Check("check", holds) for holds in verdicts), note="note")
    assert (claim.verdict, claim.ours) == (expected, "check; " * len(verdicts) + "note")
