"""Fit a table g to labelled pairs, as if the segment with the larger sum of g were the one preferred.

This is logistic regression with a few non-zeros in each row. Noiseless pairs are often separable, so it is the
optimiser that decides where g ends up: its defaults are part of the experiment.

    g = fit(pairs, world.shape, rng)
    greedy, as_reward = world.greedy(g), world.plan(g)
"""

import math

import numpy as np
import pandas as pd

from gdl.jit import kernel
from iggp.mdp import arrays
from iggp.mdp.arrays import Floats, Ints
from iggp.mdp.table import END
from iggp.runtime.errors import InputError
from iggp.studies.preferences.segments import Pairs

_DECAYS = 0.9, 0.999
_EPSILON = 1e-8
_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(11)))


def fit(
    pairs: Pairs,
    shape: tuple[int, int],
    start: np.random.Generator | Floats,
    *,
    rate: float = 2.0,
    steps: int = 1000,
) -> Floats:
    """The table after full-batch steps of Adam, from a given table or a small random one."""
    loss = Loss(pairs, shape)
    if isinstance(start, np.random.Generator):
        start = start.uniform(-1, 1, shape) / math.sqrt(math.prod(shape))
    table = arrays.reals("start", start, shape).copy()
    adam = Adam(table.take(loss.used), rate)
    for _ in range(steps):
        adam.step(loss.gradient(adam.values))
    table.put(loss.used, adam.values)
    return table


class Loss:
    """The mean cross-entropy of the labels, as a function of a table's entries `table.take(loss.used)`.

    Equal segments are summed once, which leaves two look-ups for each pair.
    """

    def __init__(self, pairs: Pairs, shape: tuple[int, int]) -> None:
        states, actions = _checked_steps(pairs, shape)
        self._labels = arrays.reals("labels", pairs.labels, states.shape[:1])
        if ((self._labels < 0) | (self._labels > 1)).any():
            raise InputError("a label is the probability that the first segment is preferred: from 0 to 1")
        steps = np.where(states == END, END, states.astype(np.int64) * shape[1] + actions)
        distinct, numbers = _distinct_rows(np.sort(steps.reshape(2 * len(steps), -1), axis=1))
        real = distinct != END
        self.used, entries = np.unique(distinct[real], return_inverse=True)
        self._entries = entries.astype(np.uint32)
        self._offsets = np.concatenate([[0], real.sum(axis=1).cumsum()]).astype(np.uint32)
        self._sides = numbers.reshape(-1, 2).astype(np.uint32)

    def __call__(self, values: Floats) -> float:
        leads = self.leads(values)
        return float(np.mean(np.logaddexp(0, leads) - self._labels * leads))

    def leads(self, values: Floats) -> Floats:
        """How far the first segment of each pair scores above the second."""
        return _leads(values, self._offsets, self._entries, self._sides)

    def gradient(self, values: Floats) -> Floats:
        errors = self.leads(values)
        _to_errors(errors, self._labels)
        return _spread(errors, self._offsets, self._entries, self._sides, len(values))


class Adam:
    """Kingma and Ba's optimiser, with its usual constants. It changes `values` in place."""

    def __init__(self, values: Floats, rate: float) -> None:
        self.values, self._rate = values, rate
        self._moments, self._steps = np.zeros((2, len(values))), 0

    def step(self, gradient: Floats) -> None:
        self._steps += 1
        _adam_step(self.values, gradient, self._moments, self._rate, self._steps)


def _checked_steps(pairs: Pairs, shape: tuple[int, int]) -> tuple[Ints, Ints]:
    states, actions = pairs.segments
    size = np.shape(states)
    if len(size) != 3 or size[1] != 2 or 0 in size:
        raise InputError(f"states has shape {size}, but must be a table of pairs by 2 by steps")
    return (
        arrays.integers("states", states, size, range(END, shape[0])),
        arrays.integers("actions", np.where(np.equal(states, END), 0, actions), size, range(shape[1])),
    )


def _distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The different rows, and which of them each row is. Hashing does this far faster than `np.unique`."""
    numbers, base = np.zeros(len(rows), np.int64), int(rows.max()) + 2
    for column in rows.T:
        numbers = pd.factorize(numbers * base + column)[0]
    distinct = np.empty((numbers.max() + 1, rows.shape[1]), np.int64)
    distinct[numbers] = rows
    return distinct, numbers


@kernel
def _leads(values: Floats, offsets: Ints, entries: Ints, sides: Ints) -> Floats:
    """Sum the values over each distinct segment, and subtract each pair's second from its first."""
    scores = np.empty(len(offsets) - 1)
    for segment in range(len(scores)):
        total = 0.0
        for step in range(offsets[segment], offsets[segment + 1]):
            total += values[entries[step]]
        scores[segment] = total
    leads = np.empty(len(sides))
    for pair in range(len(sides)):
        leads[pair] = scores[sides[pair, 0]] - scores[sides[pair, 1]]
    return leads


@kernel
def _to_errors(leads: Floats, labels: Floats) -> None:
    """Replace each lead by its logistic function less the label.

    exp(x) is a series for exp(x / 256), squared eight times, and is right to 13 digits. Unlike the C library's,
    it vectorises, and gives the same bits on every processor.
    """
    for pair in range(len(leads)):
        x = min(max(leads[pair], -40.0), 40.0) / -256
        power = 0.0
        for term in range(len(_SERIES)):
            power = power * x + _SERIES[term]
        for _ in range(8):
            power *= power
        leads[pair] = 1 / (1 + power) - labels[pair]


@kernel
def _spread(errors: Floats, offsets: Ints, entries: Ints, sides: Ints, size: int) -> Floats:
    """The transpose of `_leads`, over the number of pairs: pass each pair's error back to the values."""
    shares = np.zeros(len(offsets) - 1)
    for pair in range(len(sides)):
        shares[sides[pair, 0]] += errors[pair]
        shares[sides[pair, 1]] -= errors[pair]
    gradient = np.zeros(size)
    for segment in range(len(shares)):
        for step in range(offsets[segment], offsets[segment + 1]):
            gradient[entries[step]] += shares[segment]
    return gradient / len(sides)


@kernel
def _adam_step(values: Floats, gradient: Floats, moments: Floats, rate: float, step: int) -> None:
    """Update the running mean and mean square of the gradient, and move the values against their ratio."""
    mean, square = moments[0], moments[1]
    mean_weight, square_weight = 1 - _DECAYS[0] ** step, 1 - _DECAYS[1] ** step
    for i in range(len(values)):
        mean[i] += (1 - _DECAYS[0]) * (gradient[i] - mean[i])
        square[i] += (1 - _DECAYS[1]) * (gradient[i] ** 2 - square[i])
        values[i] -= rate * mean[i] / mean_weight / (math.sqrt(square[i] / square_weight) + _EPSILON)
