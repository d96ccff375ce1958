"""Effective horizons from the gap between the best Q-value and the next: the simple bound, and the stochastic one."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdl.jit import kernel
from iggp.mdp.bridge import q_tables
from iggp.mdp.bridge.pruning import candidate_tables
from iggp.mdp.bridge.q_tables import QTable, best_and_bad, fill_row, ties
from iggp.mdp.solving.unrolled import Unrolled, Values, q_value
from iggp.runtime.arrays import Bools, Floats


class Rollouts(NamedTuple):
    """GORP with lookahead k needs at most m rollouts, because of a node with this gap and variance."""

    k: int
    m: int
    gap: float
    variance: float


def stochastic_horizon(mdp: Unrolled, first: QTable, values: Values, k_min: int) -> float:
    """Return the least k + log_A(1 / gap^2) over the tables Q^k on which greedy play in `mdp` is optimal.

    Q^1 is `first`, and no k below `k_min` is tried. The nodes' `values` scale the returns to the range from 0 to 1.
    """
    best, spread = math.inf, float(values.optimal[0] - values.worst[0])
    for k, table in islice(enumerate(q_tables.all_tables(mdp, first), 1), k_min - 1, mdp.horizon):
        if k >= best:
            break
        needed = spread * mdp.successors.shape[1] ** ((k - best) / 2)  # only a wider gap lowers the best
        gap = _smallest_gap(*table, needed)
        if gap > needed and (k in (k_min, mdp.horizon) or q_tables.greedy_is_optimal(table, values.good)):
            best = k + 2 * log_actions(mdp, spread / gap)
    return best


def simple_horizon(mdp: Unrolled, values: Values) -> tuple[float, list[Rollouts]]:
    """Return an upper bound on the effective horizon of a deterministic `mdp`, and the rollouts for each k tried.

    The bound needs only the gaps and the ranges of returns, which come from the nodes' `values`.
    """
    best, results = float(mdp.horizon), []
    first_variances = _variance_bounds(mdp, values)
    variances, reached = first_variances.copy(), 1
    no_rewards = mdp._replace(rewards=np.zeros_like(mdp.rewards))
    for k, table in candidate_tables(mdp, QTable(mdp, values.exploration), values.good, wide=True):
        if k >= best:
            break
        q_tables.advance(no_rewards, first_variances, variances, reached, k)
        reached = k
        factor = 16 * math.log(2 * mdp.horizon * mdp.successors.shape[1] ** k)
        m, gap, variance = _hardest_node(mdp, table.values, values.good, variances, factor)
        if m < math.inf:
            results.append(Rollouts(k, int(m), gap, variance))
            best = min(best, k + log_actions(mdp, m))
    return best, results


def log_actions(mdp: Unrolled, number: float) -> float:
    """Return the logarithm of `number` to base A. With one action there is nothing to learn, and it is 0."""
    return math.log(number, mdp.successors.shape[1]) if number > 1 else 0.0


@kernel
def _smallest_gap(mdp: Unrolled, values: Floats, needed: float) -> float:
    """The least difference, over all nodes, between the best Q-value and the next distinct one.

    The search stops at a difference of `needed` or less.
    """
    row, gap = np.empty(mdp.successors.shape[1]), np.inf
    for node in range(len(mdp.states)):
        best = fill_row(mdp, values, node, row)
        for action in range(len(row)):
            if not ties(row[action], best):
                gap = min(gap, best - row[action])
        if gap <= needed:
            break
    return gap


@kernel
def _variance_bounds(mdp: Unrolled, values: Values) -> Floats:
    """For each node, a bound on the variance of the exploration policy's return after any action."""
    bounds = np.zeros(len(values.optimal))
    for node in range(len(mdp.states)):
        for action in range(mdp.successors.shape[1]):
            low = q_value(mdp, values.worst, node, action)
            mean = q_value(mdp, values.exploration, node, action)
            high = q_value(mdp, values.optimal, node, action)
            bounds[node] = max(bounds[node], (mean - low) * (high - low))
    return bounds


@kernel
def _hardest_node(
    mdp: Unrolled, values: Floats, good: Bools, variances: Floats, factor: float
) -> tuple[float, float, float]:
    """The most rollouts that a node needs, with its gap and variance. Infinity if a greedy action is bad."""
    row, visited = np.empty(good.shape[1]), np.zeros(len(values), np.bool_)
    visited[0] = True
    hardest, state = (0.0, 0.0, 0.0), 0
    for node in range(len(good)):
        if not visited[node]:
            continue
        best, best_bad = best_and_bad(mdp, values, good, node, row)
        if ties(best_bad, best):
            return np.inf, 0.0, 0.0
        gap = best - best_bad
        m = max(1.0, np.ceil(variances[node] / gap / gap * factor))
        if m > hardest[0] or (m == hardest[0] and mdp.states[node] < state):
            hardest, state = (m, gap, variances[node]), mdp.states[node]
        for action in range(len(row)):
            visited[mdp.successors[node, action, 0]] |= row[action] > best_bad
    return hardest
