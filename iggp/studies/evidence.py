"""The one rule by which every study judges its claims.

A *unit* is an independent seed or MDP, never an episode or a state. A measure is estimated over the units, with a
95% interval. A *check* sets that interval against a threshold, which is fixed in the code. It says yes or no only
if the whole interval lies on one side, and fewer than five units give no interval.

    gain = mean("gain over the baseline", learner - baseline)  # one value for each seed
    claim = judged("The learner beats the baseline", "it does", gain.above(0))
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from iggp.runtime.arrays import Floats, Ints
from iggp.studies.study import Claim

CONFIDENCE = 0.95
MIN_UNITS = 5
"""The fewest units that give an interval."""

_TAIL = (1 - CONFIDENCE) / 2
_RESAMPLES = 2000
_ROUNDING = 1e-9  # numbers that are nearer to each other than this are equal


class Check(NamedTuple):
    """An estimate and its threshold in words, and whether it meets that threshold."""

    text: str
    holds: bool | None
    """None if the interval lies on both sides of the threshold, or there is no interval."""


class Estimate(NamedTuple):
    """A measure with its 95% interval. Its methods compare that interval with a threshold, and return a `Check`.

    Attributes:
        name: What is measured.
        value: The estimate itself.
        low: The lower end of the interval. It is infinite if the units cannot bound the measure.
        high: The upper end, likewise.
        units: How many units the estimate rests on, or None if the value is exact.
    """

    name: str
    value: float
    low: float = -math.inf
    high: float = math.inf
    units: int | None = None

    def __str__(self) -> str:
        if self.units is None:
            return f"{self.name} {_shown(self.value)} (exact)"
        bounded = math.isfinite(self.low) or math.isfinite(self.high)
        interval = f"{_shown(self.low)} to {_shown(self.high)}" if bounded else "no interval"
        return f"{self.name} {_shown(self.value)} ({interval}, n = {self.units})"

    def above(self, threshold: float) -> Check:
        """Check that the measure is more than the threshold. A tie is a no."""
        return self._check(
            f"> {threshold:.4g}", self.low - threshold > _ROUNDING, self.high - threshold <= _ROUNDING
        )

    def below(self, threshold: float) -> Check:
        """Check that the measure is less than the threshold. A tie is a no."""
        return self._check(
            f"< {threshold:.4g}", threshold - self.high > _ROUNDING, threshold - self.low <= _ROUNDING
        )

    def at_least(self, threshold: float) -> Check:
        """Check that the measure is the threshold or more."""
        return self._check(f">= {threshold:.4g}", *self._inside_and_outside(threshold, math.inf))

    def at_most(self, threshold: float) -> Check:
        """Check that the measure is the threshold or less."""
        return self._check(f"<= {threshold:.4g}", *self._inside_and_outside(-math.inf, threshold))

    def within(self, least: float, most: float) -> Check:
        """Check that the measure lies in a range. This is how to claim that two things are alike."""
        return self._check(f"{least:.4g} to {most:.4g}", *self._inside_and_outside(least, most))

    def _inside_and_outside(self, least: float, most: float) -> tuple[bool, bool]:
        least, most = least - _ROUNDING, most + _ROUNDING
        return least <= self.low and self.high <= most, self.high < least or most < self.low

    def _check(self, wanted: str, met: bool, missed: bool) -> Check:
        return Check(f"{self}, needs {wanted}", True if met else False if missed else None)


def judged(claim: str, source: str, *checks: Check, note: str = "") -> Claim:
    """Judge a claim that needs all of some checks.

    Args:
        claim: The statement.
        source: What the study's source found.
        *checks: The parts of the statement. With none, the claim is undecided.
        note: More about this run, such as its conditions, or why there is no check.

    Returns:
        A claim that holds if every check does, fails if any check does, and is otherwise undecided.
    """
    verdicts = {check.holds for check in checks}
    holds = False if False in verdicts else True if verdicts == {True} else None
    return Claim(claim, source, "; ".join(filter(None, [*(check.text for check in checks), note])), holds)


def any_of(*checks: Check) -> Check:
    """Combine checks of which one is enough.

    Args:
        *checks: The alternatives.

    Returns:
        The first check that holds. If none does, the result fails if they all fail, and is otherwise undecided.
    """
    unmet = Check(" or ".join(check.text for check in checks), False)
    if any(check.holds is None for check in checks):
        unmet = unmet._replace(holds=None)
    return next((check for check in checks if check.holds), unmet)


def exact(name: str, value: float) -> Estimate:
    """Make an estimate of a value that was computed without sampling, and so needs no units.

    Args:
        name: What is measured.
        value: Its value.

    Returns:
        An estimate whose interval has no width.
    """
    return Estimate(name, float(value), float(value), float(value))


def mean(name: str, values: ArrayLike) -> Estimate:
    """Estimate a mean, with Student's interval. To compare two methods, pass their difference in each unit.

    Args:
        name: What is measured.
        values: A number for each of N units, with shape (N,). A unit whose number is NaN is left out.

    Returns:
        The estimate.
    """
    numbers = np.asarray(values, np.float64)
    return ratio(name, numbers, np.ones_like(numbers))


def ratio(name: str, numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """Estimate the ratio of two means, with Fieller's interval.

    Args:
        name: What is measured.
        numerators: A number for each of N units, with shape (N,). A unit with a NaN is left out.
        denominators: A number for each of the same units.

    Returns:
        The estimate. It is undefined unless the denominators' mean is clearly more than 0.
    """
    pairs = np.array([numerators, denominators], np.float64)
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    units = pairs.shape[1]
    top, bottom = pairs.mean(axis=1) if units else (math.nan, math.nan)
    value = float(top / bottom) if bottom > _ROUNDING else math.nan
    if units < MIN_UNITS or not math.isfinite(value):
        return Estimate(name, value, units=units)
    # The interval holds each shift of the value that a t-test of `numerators - ratio * denominators` accepts.
    spread = np.cov(pairs[0] - value * pairs[1], pairs[1]) * stats.t.isf(_TAIL, units - 1) ** 2 / units
    clearance = bottom**2 - spread[1, 1]
    if clearance <= 0:
        return Estimate(name, math.nan, units=units)
    reach = math.sqrt(spread[0, 1] ** 2 + clearance * spread[0, 0])
    low, high = (float(value + (side * reach - spread[0, 1]) / clearance) for side in (-1, 1))
    return Estimate(name, value, low, high, units)


def share(name: str, outcomes: ArrayLike) -> Estimate:
    """Estimate the share of units in which something is true, with Clopper and Pearson's interval.

    Args:
        name: What is measured.
        outcomes: A truth value for each of N units, with shape (N,).

    Returns:
        The estimate.
    """
    truths = np.asarray(outcomes, np.bool_)
    count, units = int(truths.sum()), len(truths)
    if units < MIN_UNITS:
        return Estimate(name, count / units if units else math.nan, units=units)
    low, high = stats.binomtest(count, units).proportion_ci(CONFIDENCE)
    return Estimate(name, count / units, float(low), float(high), units)


def bootstrap(name: str, statistic: Callable[[Ints], float], unit_of_row: ArrayLike) -> Estimate:
    """Estimate any statistic of a table, such as a rank correlation, by resampling whole units.

    Args:
        name: What is measured.
        statistic: Gives the measure of the rows with the given numbers, which may repeat, or NaN if it has none.
        unit_of_row: The name or number of the unit that each of R rows belongs to, with shape (R,).

    Returns:
        The estimate, with a percentile interval. A resample whose measure is NaN counts against both ends.
    """
    labels = np.asarray(unit_of_row)
    rows = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    units = len(rows)
    value = float(statistic(np.arange(len(labels)))) if units else math.nan
    if units < MIN_UNITS or math.isnan(value):
        return Estimate(name, value, units=units)
    draws = np.random.default_rng(0).integers(units, size=(_RESAMPLES, units))
    values: Floats = np.array([statistic(np.concatenate([rows[unit] for unit in draw])) for draw in draws])
    # Percentiles alone are too narrow with few units, so the tails shrink to match Student's interval.
    tail = stats.norm.sf(stats.t.isf(_TAIL, units - 1) * math.sqrt(units / (units - 1)))
    low = np.quantile(np.where(np.isnan(values), -math.inf, values), tail, method="lower")
    high = np.quantile(np.where(np.isnan(values), math.inf, values), 1 - tail, method="higher")
    return Estimate(name, value, float(low), float(high), units)


def _shown(number: float) -> str:
    if math.isnan(number):
        return "undefined"
    return f"{number:z.0f}" if 100 <= abs(number) < 1e6 else f"{round(number, 9):z.3g}"
