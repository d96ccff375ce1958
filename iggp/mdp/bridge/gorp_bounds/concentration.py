"""Bounds on the probability that GORP picks an action sequence, from four concentration inequalities.

GORP picks the sequence with the best mean of m returns. Sequences whose returns are alike form one *kind*:
a row of `kinds`, of shape (kinds, 6), with the columns below. Each method fills `bounds`, of shape (2, kinds), with
the lower and the upper bound for one sequence of each kind. Three of them sum, over 100 slices of that sequence's
distribution, the chance that every other falls short. `scratch` is working space of shape (3, SLICES).
"""

import math

import numpy as np

from gdl.jit import inner, kernel, vectorised
from iggp.mdp.bridge.gorp_bounds.distributions import FAR, binomial_cdf, decay, normal_cdf, normal_quantile
from iggp.mdp.table import EPSILON
from iggp.runtime.arrays import Floats, Ints

MEAN, HIGHEST, LOWEST, DEVIATION, THIRD_MOMENT, COUNT = range(6)

SLICES = 100
_GRID = np.arange(SLICES + 1) / SLICES
_SURPRISES = -np.log(_GRID.clip(1 / SLICES))  # ln(1 / g); the entry for g = 0 is not used
_NEGLIGIBLE = 1e-10


@inner
def bennett(kinds: Floats, m: float, bounds: Floats) -> None:
    """Fill in `bounds` by Bennett's inequality.

    A sequence is picked only if its mean rises above a threshold, or those of all the best fall below it.
    """
    best = second = -np.inf
    for kind in range(len(kinds)):
        best = max(best, kinds[kind, MEAN])
    for kind in range(len(kinds)):
        if kinds[kind, MEAN] < best - EPSILON:
            second = max(second, kinds[kind, MEAN])
    threshold, all_fall = (best + second) / 2, 1.0
    for kind in range(len(kinds)):
        if kinds[kind, MEAN] == best and second > -np.inf:
            width = kinds[kind, HIGHEST] - kinds[kind, LOWEST]
            falls = _bennett_tail(width, (best - kinds[kind, LOWEST]) * width, best - threshold, m)
            all_fall *= falls ** kinds[kind, COUNT]
    for kind in range(len(kinds)):
        width, variance = _spread(kinds, kind)
        rises = _bennett_tail(width, variance, threshold - kinds[kind, MEAN], m)
        bounds[0, kind], bounds[1, kind] = 0.0, 1 - (1 - rises) * (1 - all_fall)


@inner
def _spread(kinds: Floats, kind: int) -> tuple[float, float]:
    """The width of a kind's range of returns, and the largest variance that its mean allows."""
    mean, highest, lowest = kinds[kind, MEAN], kinds[kind, HIGHEST], kinds[kind, LOWEST]
    return highest - lowest, (highest - mean) * (mean - lowest)


@inner
def _bennett_tail(width: float, variance: float, distance: float, m: float) -> float:
    if distance <= 0:
        return 1.0
    if variance <= 0:
        return 0.0
    y = min(width * distance / variance, 1e300)
    return math.exp(-m * variance / width**2 * ((1 + y) * math.log1p(y) - y))


@vectorised
def bernstein(kinds: Floats, m: float, bounds: Floats, scratch: Floats) -> None:
    """Fill in `bounds` by Bernstein's inequality: a mean strays no further than its range and variance allow."""
    reaches, product, factors = scratch[0], scratch[1], scratch[2]
    for kind in range(len(kinds)):
        width, variance = _spread(kinds, kind)
        for g in range(SLICES):
            rate = _SURPRISES[g] / m
            reach = (width * rate + math.sqrt((width * rate) ** 2 + 18 * variance * rate)) / 3
            reaches[g] = 0.0 if variance <= 0 else FAR if g == 0 else reach
        for upper in range(2):
            product[:] = 1.0
            for other in range(len(kinds)):
                width, variance = _spread(kinds, other)
                lead = (kinds[other, MEAN] - kinds[kind, MEAN]) * (2 * upper - 1)
                if lead <= 0:  # every factor is 1 in the upper bound, and 0 in the lower
                    factors[:] = upper
                else:
                    for g in range(SLICES):
                        x = lead - reaches[g]
                        tail = 1.0 if x <= 0 else decay(m * x * x / (2 * (variance + width * x / 3)))
                        factors[g] = tail if upper else 1 - tail
                bounds[upper, kind] = _multiply(product, factors, int(kinds[other, COUNT]) - (other == kind))
                if bounds[upper, kind] < _NEGLIGIBLE:
                    break


@vectorised
def berry_esseen(kinds: Floats, m: float, bounds: Floats, scratch: Floats) -> None:
    """Fill in `bounds` by the Berry-Esseen theorem: a mean is normal, to within an error that falls as m grows."""
    points, product, factors = scratch[0], scratch[1], scratch[2]
    root = math.sqrt(m)
    for place in range(2 * len(kinds)):
        kind, upper = divmod(place, 2)
        sign = 2 * upper - 1
        error, deviation = sign * _normal_error(kinds, kind) / root, kinds[kind, DEVIATION] / root
        for g in range(SLICES):
            p = _GRID[g + upper] + error
            point = FAR if p >= 1 else -FAR if p <= 0 else deviation * normal_quantile(p)
            points[g], product[g] = point - (0.0 if upper else 1e-8), 1.0
        for other in range(len(kinds)):
            error, lead = sign * _normal_error(kinds, other) / root, kinds[other, MEAN] - kinds[kind, MEAN]
            if kinds[other, DEVIATION] == 0:
                for g in range(SLICES):
                    factors[g] = points[g] >= lead
            else:
                scale = root / kinds[other, DEVIATION]
                for g in range(SLICES):
                    factors[g] = min(1.0, max(0.0, normal_cdf((points[g] - lead) * scale) + error))
            bounds[upper, kind] = _multiply(product, factors, int(kinds[other, COUNT]) - (other == kind))
            if bounds[upper, kind] < _NEGLIGIBLE:
                break


@inner
def _normal_error(kinds: Floats, kind: int) -> float:
    """The Berry-Esseen bound on the distance from the normal distribution, for m = 1."""
    deviation = kinds[kind, DEVIATION]
    if deviation == 0:
        return 0.0
    skew = kinds[kind, THIRD_MOMENT] / deviation**2 / deviation
    return float(min(0.33554 * (skew + 0.415), 0.3328 * (skew + 0.429)))


@vectorised
def _multiply(product: Floats, factors: Floats, power: int) -> float:
    """Multiply by a power of the factors, which are spoilt, and return the product's mean."""
    while power:
        if power & 1:
            for g in range(len(product)):
                product[g] *= factors[g]
        power >>= 1
        if power:
            for g in range(len(product)):
                factors[g] *= factors[g]
    total = 0.0
    for g in range(len(product)):
        total += product[g]
    return total / len(product)


@kernel
def binomial(kinds: Floats, m: int, bounds: Floats) -> None:
    """Fill in `bounds` when every return is 0 or 1, so that the sum of `m` of them is binomial."""
    cdfs = [binomial_cdf(m, kinds[kind, MEAN]) for kind in range(len(kinds))]
    cuts, product, factors = np.empty(SLICES + 3, np.int64), np.empty(SLICES + 3), np.empty(SLICES + 3)
    for kind in range(len(kinds)):
        size = _cut(m, kinds[kind, MEAN], cdfs[kind], cuts)
        product[:size] = 1.0
        for other in range(len(kinds)):
            for cut in range(size):
                factors[cut] = _at_most(cdfs[other], cuts[cut])
            _multiply(product[:size], factors, int(kinds[other, COUNT]) - (other == kind))
        bounds[0, kind] = bounds[1, kind] = 0.0
        for cut in range(1, size):
            mass = _at_most(cdfs[kind], cuts[cut]) - _at_most(cdfs[kind], cuts[cut - 1])
            bounds[0, kind] += mass * product[cut - 1]
            bounds[1, kind] += mass * product[cut]


@inner
def _at_most(cdf: tuple[int, Floats], count: int) -> float:
    first, values = cdf
    return 0.0 if count < first else float(values[min(count - first, len(values) - 1)])


@inner
def _cut(m: int, p: float, cdf: tuple[int, Floats], cuts: Ints) -> int:
    """Fill `cuts` with the ascending counts that slice a binomial distribution, and return their number."""
    cuts[0], cuts[1], size = -1, 0, 2
    deviation = math.sqrt(max(0.0, m * p * (1 - p)))
    for g in range(1, SLICES + 1):
        count = cuts[size - 1]
        if g == SLICES:
            count = m
        elif m >= 30:
            count = min(m, math.floor(m * p + deviation * normal_quantile(_GRID[g])))
        elif _GRID[g] < 0.5:
            while _at_most(cdf, count + 1) <= _GRID[g]:
                count += 1
        else:
            while _at_most(cdf, count) < _GRID[g]:
                count += 1
        if count > cuts[size - 1]:
            cuts[size] = count
            size += 1
    return size
