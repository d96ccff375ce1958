"""Kingma and Ba's optimiser, Adam, for the learners that are written without torch."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.jit import kernel
from iggp.runtime.arrays import reals

_Reals: TypeAlias = NDArray[Any]  # float32 or float64
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.999
_NEGLIGIBLE = 1e-34  # a smaller average is set to 0, before it decays into float32's slow subnormal range


class Adam:
    """Adam with its usual decays. It changes `values`, of shape (N,), in place, and works in their precision.

    `rate` is the learning rate, and `epsilon` is added to the root mean square of the gradient.
    """

    def __init__(self, values: _Reals, rate: float, epsilon: float = 1e-8) -> None:
        self.values, self._rate, self._epsilon = values, float(reals("rate", rate, ())), epsilon
        self._mean, self._square, self._steps = np.zeros_like(values), np.zeros_like(values), 0

    def step(self, gradient: _Reals) -> None:
        """Take one step against a gradient of shape (N,)."""
        self._steps += 1
        _step(self.values, gradient, self._mean, self._square, self._rate, self._epsilon, self._steps)


@kernel
def _step(
    values: _Reals, gradient: _Reals, mean: _Reals, square: _Reals, rate: float, epsilon: float, step: int
) -> None:
    """Update the running mean and mean square of the gradient, and move the values against their ratio."""
    real = values.dtype.type
    mean_share, square_share = real(1 - _MEAN_DECAY), real(1 - _SQUARE_DECAY)
    mean_weight, square_weight = real(1 - _MEAN_DECAY**step), real(1 - _SQUARE_DECAY**step)
    pace, floor, negligible, zero = real(rate), real(epsilon), real(_NEGLIGIBLE), real(0)
    for i in range(len(values)):
        first = mean[i] + mean_share * (gradient[i] - mean[i])
        second = square[i] + square_share * (gradient[i] * gradient[i] - square[i])
        values[i] -= pace * first / mean_weight / (np.sqrt(second / square_weight) + floor)
        mean[i] = zero if abs(first) < negligible else first
        square[i] = zero if second < negligible else second
