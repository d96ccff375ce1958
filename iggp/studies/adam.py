"""Kingma and Ba's optimiser, Adam, for the learners that are written without torch."""

import numpy as np

from gdl.jit import kernel
from iggp.runtime.arrays import Floats, reals

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8


class Adam:
    """Adam with its usual constants and the learning rate `rate`. It changes `values`, of shape (N,), in place."""

    def __init__(self, values: Floats, rate: float) -> None:
        self.values, self._rate = values, float(reals("rate", rate, ()))
        self._mean, self._square, self._steps = np.zeros(len(values)), np.zeros(len(values)), 0

    def step(self, gradient: Floats) -> None:
        """Take one step against a gradient of shape (N,)."""
        self._steps += 1
        _step(self.values, gradient, self._mean, self._square, self._rate, self._steps)


@kernel
def _step(values: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, step: int) -> None:
    """Update the running mean and mean square of the gradient, and move the values against their ratio."""
    mean_weight, square_weight = 1 - _MEAN_DECAY**step, 1 - _SQUARE_DECAY**step
    for i in range(len(values)):
        mean[i] += (1 - _MEAN_DECAY) * (gradient[i] - mean[i])
        square[i] += (1 - _SQUARE_DECAY) * (gradient[i] ** 2 - square[i])
        values[i] -= rate * mean[i] / mean_weight / (np.sqrt(square[i] / square_weight) + _EPSILON)
