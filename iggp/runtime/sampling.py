"""Draws from a categorical distribution, for kernels and for arrays.

The caller supplies the uniform numbers, so that it alone decides how a random stream is used.

>>> draw(np.array([0.25, 0.0, 0.75]), 0.5)
2
"""

import numpy as np

from gdl.jit import inner, kernel
from iggp.runtime.arrays import Floats, Ints


@inner
def draw(weights: Floats, uniform: float) -> int:
    """Draw an index with a probability in proportion to its weight. Both kernels and Python can call this.

    Args:
        weights: Numbers that are not negative, with shape (K,). At least one is positive.
        uniform: A uniform random number from 0 up to the sum of the weights. For probabilities this is
            `rng.random()`, and for other weights `rng.random() * weights.sum()`.

    Returns:
        The index. Its weight is positive, even if rounding has put `uniform` beyond the sum.
    """
    drawn = 0
    for index, weight in enumerate(weights):
        if weight > 0 and uniform >= 0:
            drawn, uniform = index, uniform - weight
    return drawn


@kernel
def draw_rows(weights: Floats, uniforms: Floats) -> Ints:
    """Draw an index from each row of weights.

    Args:
        weights: Numbers that are not negative, with shape (N, K). A row need not sum to 1.
        uniforms: Uniform random numbers from 0 up to 1, with shape (N,).

    Returns:
        The indices, with shape (N,).
    """
    drawn = np.empty(len(weights), np.int64)
    for row in range(len(weights)):
        drawn[row] = draw(weights[row], uniforms[row] * weights[row].sum())
    return drawn
