"""Fit a table g to labelled pairs, as if the segment with the larger sum of g were the one preferred.

This is logistic regression with a few non-zeros in each row. Noiseless pairs are often separable, so it is the
optimiser that decides where g ends up: its defaults are part of the experiment.

    g = fit(pairs, world.shape, rng)
    greedy, as_reward = world.greedy(g), world.plan(g)
"""

import math

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import optimize

from gdl.jit import kernel
from iggp.mdp import END
from iggp.runtime import arrays
from iggp.runtime.adam import Adam
from iggp.runtime.arrays import Floats, Ints
from iggp.runtime.errors import InputError
from iggp.studies.preferences.segments import Pairs

PRIOR = 0.5
"""The standard deviation of the prior on an entry of g. Under a prior much wider than this, an action that won its
only pair outranks one that won three of four."""

_NARROWEST, _WIDEST = 0.001, 1000
_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(11)))


def fit(
    pairs: Pairs, shape: tuple[int, int], start: Generator | Floats, *, rate: float = 2.0, steps: int = 1000
) -> Floats:
    """Fit the table g to labelled pairs, by full-batch steps of Adam.

    Args:
        pairs: The labelled pairs.
        shape: The shape (S, A) of the table.
        start: The table to start from, or a generator from which a small random one is drawn.
        rate: The learning rate.
        steps: How many steps to take.

    Returns:
        The table, with shape (S, A). An entry that no pair uses keeps its starting value.

    Raises:
        InputError: If the pairs or `start` do not fit the shape, or a label or an option is out of range.
    """
    loss = Loss(pairs, shape)
    if isinstance(start, Generator):
        start = start.uniform(-1, 1, shape) / math.sqrt(math.prod(shape))
    table = arrays.reals("start", start, shape).copy()
    adam = Adam(table.take(loss.used), rate)
    for _ in range(arrays.integers("steps", steps, (), range(2**31))):
        adam.step(loss.gradient(adam.values))
    table.put(loss.used, adam.values)
    return table


def fit_with_prior(pairs: Pairs, shape: tuple[int, int], prior: float = PRIOR) -> Floats:
    """Find the likeliest table g under a normal prior, so that an entry with little evidence stays near 0.

    Unlike that of `fit`, this optimum is finite and unique, so it does not depend on the optimiser.

    Args:
        pairs: The labelled pairs.
        shape: The shape (S, A) of the table.
        prior: The standard deviation of each entry's prior, in log-odds.

    Returns:
        The table, with shape (S, A). An entry that no pair uses is 0.

    Raises:
        InputError: If the pairs do not fit the shape, or a label or the prior is out of range.
    """
    check_prior(prior)
    loss, count = Loss(pairs, shape), len(pairs.labels)

    def objective(values: Floats) -> tuple[float, Floats]:
        pull = values / prior**2
        return count * loss(values) + float(values @ pull) / 2, count * loss.gradient(values) + pull

    start, table = np.zeros(len(loss.used)), np.zeros(shape)
    table.put(loss.used, optimize.minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-12).x)
    return table


def check_prior(prior: float) -> None:
    """Raise `InputError` unless `prior` can be the standard deviation of the prior on g."""
    if not _NARROWEST <= arrays.reals("prior", prior, ()) <= _WIDEST:
        raise InputError(f"the prior is {prior}, but must be from {_NARROWEST} to {_WIDEST}")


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
        """Return the loss at `values`, which has the shape of `used`."""
        leads = self.leads(values)
        return float(np.mean(np.logaddexp(0, leads) - self._labels * leads))

    def leads(self, values: Floats) -> Floats:
        """Return how far the first segment of each of the n pairs scores above the second, with shape (n,)."""
        return _leads(values, self._offsets, self._entries, self._sides)

    def gradient(self, values: Floats) -> Floats:
        """Return the gradient of the loss at `values`. Both have the shape of `used`."""
        errors = self.leads(values)
        _to_errors(errors, self._labels)
        return _spread(errors, self._offsets, self._entries, self._sides, len(values))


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
    """Return the different rows, and which of them each row is. Hashing does this far faster than `np.unique`."""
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
    """Pass each pair's error back to the `size` values, and divide by the number of pairs: `_leads`, transposed."""
    shares = np.zeros(len(offsets) - 1)
    for pair in range(len(sides)):
        shares[sides[pair, 0]] += errors[pair]
        shares[sides[pair, 1]] -= errors[pair]
    gradient = np.zeros(size)
    for segment in range(len(shares)):
        for step in range(offsets[segment], offsets[segment + 1]):
            gradient[entries[step]] += shares[segment]
    return gradient / len(sides)
