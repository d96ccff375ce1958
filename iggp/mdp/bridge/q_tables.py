"""The tables Q^k of a lookahead of k steps, and whether greedy play on one is optimal.

Q^k is k - 1 steps of Q-value iteration on a first table Q^1. It is never stored: it is the reward plus the
`values` of the next node, which for k > 1 are the maxima of Q^(k-1). Such values have shape (N + 1,), and `good`
marks the optimal actions of each node, with shape (N, A).
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.solving.solvers import TIE
from iggp.mdp.solving.unrolled import Unrolled, q_value
from iggp.runtime.arrays import Bools, Floats, Ints


class QTable(NamedTuple):
    """A table of Q-values: the rewards of `mdp`, plus the `values` of the nodes that follow."""

    mdp: Unrolled
    values: Floats


def all_tables(mdp: Unrolled, first: QTable) -> Iterator[QTable]:
    """Yield Q^1, which is `first`, then Q^2 and so on without end. Asking for a table overwrites the one before."""
    yield first
    values = first.values.copy()
    for k in itertools.count(2):
        back_up(first.mdp if k == 2 else mdp, values, k)
        yield QTable(mdp, values)


def advance(mdp: Unrolled, first: Floats, values: Floats, reached: int, k: int) -> None:
    """Turn the `values` of Q^reached into those of Q^k, in place.

    This goes by way of the tables between, or starts again from Q^1's values `first`, whichever is cheaper.
    """
    if k - reached > max(1, len(mdp.layers) - k):
        values[:] = first
        _look_ahead(mdp, values, k)
    else:
        for each in range(reached + 1, k + 1):
            back_up(mdp, values, each)


@inner
def fill_row(mdp: Unrolled, values: Floats, node: int, row: Floats) -> float:
    """Put the Q-values of `node` in `row`, which has shape (A,), and return the largest."""
    best = -np.inf
    for action in range(len(row)):
        row[action] = q_value(mdp, values, node, action)
        best = max(best, row[action])
    return best


@inner
def best_and_bad(mdp: Unrolled, values: Floats, good: Bools, node: int, row: Floats) -> tuple[float, float]:
    """Put the Q-values of `node` in `row`. Return the largest, and the largest of an action that is not `good`."""
    best, best_bad = fill_row(mdp, values, node, row), -np.inf
    for action in range(len(row)):
        best_bad = best_bad if good[node, action] else max(best_bad, row[action])
    return best, best_bad


@inner
def ties(value: float, best: float) -> bool:
    """Return whether `value` is as high as `best`, apart from rounding."""
    return value >= best - TIE * abs(best)


@kernel
def back_up(mdp: Unrolled, values: Floats, k: int) -> None:
    """Turn the values of Q^(k-1) into those of Q^k. Going forwards, a node reads only values not yet changed.

    The last k - 3 steps already see to the end of the episode, so theirs stay as they are.
    """
    row = np.empty(mdp.successors.shape[1])
    for node in range(mdp.layers[max(0, len(mdp.layers) - 1 - max(0, k - 3))]):
        values[node] = fill_row(mdp, values, node, row)


@kernel
def _look_ahead(mdp: Unrolled, values: Floats, k: int) -> None:
    """Turn the values of Q^1 into those of Q^k, with one backward sweep for each step that cannot see the end."""
    row, steps = np.empty(mdp.successors.shape[1]), len(mdp.layers) - 1
    for step in range(max(1, steps - k + 2)):
        for node in range(mdp.layers[min(step + k - 1, steps)] - 1, mdp.layers[step] - 1, -1):
            values[node] = fill_row(mdp, values, node, row)


@kernel
def failing_path(mdp: Unrolled, values: Floats, good: Bools, wide: bool) -> Ints:
    """Return a shortest path from the start to a node at which a bad action ties with the best, as its nodes.

    The path takes greedy actions, or if `wide`, any that beat all the bad ones. It is empty if there is none, and
    then every greedy policy on the table is optimal.
    """
    row = np.empty(good.shape[1])
    parents = np.zeros(len(values), np.int32)  # counted from 1, so that 0 marks a node not yet met
    parents[0] = 1
    for node in range(len(good)):
        if parents[node]:
            best, best_bad = best_and_bad(mdp, values, good, node, row)
            if ties(best_bad, best):
                path = [node]
                while path[-1]:
                    path.append(parents[path[-1]] - 1)
                return np.array(path[::-1])
            for action in range(len(row)):
                if row[action] > best_bad if wide else ties(row[action], best):
                    for branch in range(mdp.successors.shape[2]):
                        parents[mdp.successors[node, action, branch]] = node + 1
    return np.empty(0, np.int64)


def greedy_is_optimal(table: QTable, good: Bools) -> bool:
    """Return whether every greedy policy on `table` takes only `good` actions."""
    return len(failing_path(*table, good, False)) == 0
