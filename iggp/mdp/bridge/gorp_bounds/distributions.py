"""The normal and binomial distributions and exp(-x), in forms that compile to vector instructions.

They are exact to about 1e-7, in bounds whose own grid has steps of 0.01.
"""

import math

import numpy as np
from scipy.special import ndtri

from gdl.jit import inner, kernel, vectorised
from iggp.runtime.arrays import Floats

FAR = 1e150
"""Stands for infinity where sums and products must stay finite."""

_CELLS = 1 << 14
_QUANTILES = ndtri(np.arange(_CELLS + 1) / _CELLS)
_EDGE = 16  # the cells at either end, where the quantile bends too much to interpolate


@vectorised
def decay(x: float) -> float:
    """Return exp(-x) for x >= 0, as a power of the series for exp(x / 32). It errs upwards."""
    y = min(x, 64.0) / 32
    series = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y / 720)))))
    return 1 / series**32


@vectorised
def normal_cdf(z: float) -> float:
    """Return the standard normal distribution function at `z`, by formula 26.2.19 of Abramowitz and Stegun."""
    x = min(abs(z), 12.0)
    high = 0.0032776263 + x * (0.0000380036 + x * (0.0000488906 + x * 0.0000053830))
    tail = 0.5 / (1 + x * (0.0498673470 + x * (0.0211410061 + x * high))) ** 16
    return tail if z < 0 else 1 - tail


@inner
def normal_quantile(p: float) -> float:
    """Return the inverse of the standard normal distribution function at `p`, for 0 < p < 1."""
    cell = int(p * _CELLS)
    if _EDGE <= cell < _CELLS - _EDGE:
        return float(_QUANTILES[cell] + (p * _CELLS - cell) * (_QUANTILES[cell + 1] - _QUANTILES[cell]))
    tail = min(p, 1 - p)
    z = math.sqrt(-2 * math.log(tail))
    for _ in range(3):  # Newton's method on the logarithm of the tail
        beyond = math.erfc(z / math.sqrt(2)) / 2
        z += math.log(beyond / tail) * beyond * math.sqrt(2 * math.pi) * math.exp(z * z / 2)
    return z if p > 0.5 else -z


@kernel
def binomial_cdf(trials: int, p: float) -> tuple[int, Floats]:
    """Return a first count, and the binomial distribution function of `trials` and `p` from that count on.

    The function is 0 before the first count, and 1 after the last.
    """
    if p <= 0 or p >= 1:
        return trials if p >= 1 else 0, np.ones(1)
    mode, reach = min(trials, int((trials + 1) * p)), int(7 * math.sqrt(trials * p * (1 - p))) + 12
    first, last = max(0, mode - reach), min(trials, mode + reach)
    cdf, odds = np.ones(last - first + 1), p / (1 - p)
    for count in range(mode, last):
        cdf[count + 1 - first] = cdf[count - first] * (odds * (trials - count) / (count + 1))
    for count in range(mode, first, -1):
        cdf[count - 1 - first] = cdf[count - first] * (count / (odds * (trials - count + 1)))
    for place in range(1, len(cdf)):
        cdf[place] += cdf[place - 1]
    total = cdf[-1]
    for place in range(len(cdf)):
        cdf[place] /= total
    return first, cdf
