"""How far an agent must look ahead to act optimally: k_min, the planning window, the simple horizon.

Q^k is k - 1 steps of Q-value iteration on a first table Q^1. It is never stored: it is the reward plus the
`values` of the next node, which for k > 1 are the maxima of Q^(k-1).
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.arrays import Bools, Floats, Ints
from iggp.mdp.bridge.refutation import certain_nodes, failing_path, refute_from, refuted_by
from iggp.mdp.solving.solvers import TIE
from iggp.mdp.solving.unrolled import Unrolled, Values, q_value

_SWEEPS_BETWEEN_REFUTATIONS = 17  # a prime, so that short periods in k do not hide a path


class QTable(NamedTuple):
    mdp: Unrolled
    values: Floats


class Rollouts(NamedTuple):
    """GORP with lookahead k needs at most m rollouts, because of a node with this gap and variance."""

    k: int
    m: int
    gap: float
    variance: float


def q_tables(mdp: Unrolled, first: QTable) -> Iterator[QTable]:
    """Q^1, Q^2 and so on without end. Each table is spoilt by asking for the next."""
    yield first
    values = first.values.copy()
    for k in itertools.count(2):
        _back_up(first.mdp if k == 2 else mdp, values, k)
        yield QTable(mdp, values)


def _hopeful_tables(mdp: Unrolled, first: QTable, good: Bools, wide: bool) -> Iterator[tuple[int, QTable]]:
    """Each k below the horizon with its Q^k, less some that are known to fail: see `refutation`.

    Refuting takes no more sweeps than the tables so far have, so at worst it doubles the work.
    """
    if mdp.successors.shape[2] > 1:
        yield from _hopeful_stochastic_tables(mdp, first, good)
        return
    values, reached, sweeps = first.values.copy(), 1, 0
    refuted = np.zeros(mdp.horizon + 1, np.bool_)
    for k in range(1, mdp.horizon):
        if refuted[k]:
            continue
        _advance(mdp, first.values, values, reached, k)
        reached, sweeps = k, sweeps + 1
        yield k, QTable(mdp, values)
        if sweeps % _SWEEPS_BETWEEN_REFUTATIONS == 0:
            path = failing_path(mdp, values, good, wide)
            if 0 < len(path) * good.shape[1] <= min(sweeps, mdp.horizon - k):
                refuted |= refuted_by(path, mdp, first.values, good, wide)
                sweeps = 0


def _hopeful_stochastic_tables(mdp: Unrolled, first: QTable, good: Bools) -> Iterator[tuple[int, QTable]]:
    """`_hopeful_tables` in a stochastic MDP. Refuting takes at most half as many sweeps as the tables would."""
    yield 1, first
    second = first.values.copy()  # Q^1 may have rewards of its own, so the later tables start from Q^2
    _back_up(first.mdp, second, 2)
    values, reached, sweeps, steps = second.copy(), 2, 0, len(mdp.layers) - 1
    certain, refuted = certain_nodes(mdp, good), np.zeros(mdp.horizon + 1, np.bool_)
    step = steps - 1
    for k in range(2, mdp.horizon):
        cost = min(k - reached, max(1, steps - k))
        while not refuted[k] and step >= max(k - 1, steps - (sweeps + cost) // 2):
            refute_from(step, mdp, second, good, certain, refuted[2:])
            step -= 1
        if not refuted[k]:
            _advance(mdp, second, values, reached - 1, k - 1)
            reached, sweeps = k, sweeps + cost
            yield k, QTable(mdp, values)


def _advance(mdp: Unrolled, first: Floats, values: Floats, reached: int, k: int) -> None:
    """Turn the values of Q^reached into those of Q^k, by way of those between or from Q^1's, whichever is cheaper."""
    if k - reached > max(1, len(mdp.layers) - k):
        values[:] = first
        _look_ahead(mdp, values, k)
    else:
        for each in range(reached + 1, k + 1):
            _back_up(mdp, values, each)


def least_lookahead(mdp: Unrolled, first: QTable, good: Bools) -> int:
    """The least k for which every greedy policy on Q^k is optimal. Q^T is the optimal table itself."""
    tables = _hopeful_tables(mdp, first, good, wide=False)
    return next((k for k, table in tables if _greedy_is_optimal(*table, good)), mdp.horizon)


def planning_window(mdp: Unrolled, transitions: Ints, first_rewards: Floats, good: Bools) -> int:
    """`least_lookahead` when Q^1 is `first_rewards`, with shape (S, A). `transitions` has shape (S, A, K).

    Q^k is then the same at every step that is more than k from the horizon, and optimal at the others. So it is
    kept by state and not by node, and a long horizon costs no more for each k than a short one.
    """
    q, values = first_rewards.copy(), np.zeros(len(transitions) + 1)
    marks, stack = np.zeros(len(good) + 1, np.int32), np.empty(len(good), np.int32)
    for k in range(1, mdp.horizon):
        if _stationary_greedy_is_optimal(mdp, q, k, good, marks, stack):
            return k
        _back_up_states(mdp, transitions, q, values)
    return mdp.horizon


def greedy_returns(tables: Iterator[QTable], count: int) -> list[float]:
    """The return of the worst greedy policy on each of the first tables."""
    return [_worst_greedy_return(*table) for table in itertools.islice(tables, count)]


def stochastic_horizon(mdp: Unrolled, values: Values) -> float:
    """The least k + log_A(1 / gap^2) over the tables Q^k that solve the MDP, with returns scaled to [0, 1]."""
    best, spread = math.inf, values.optimal[0] - values.worst[0]
    for k, table in enumerate(q_tables(mdp, QTable(mdp, values.exploration)), 1):
        if k >= best or k > mdp.horizon:
            break
        if k == mdp.horizon or _greedy_is_optimal(*table, values.good):
            ratio = max(1.0, spread / _smallest_gap(*table))
            best = min(best, k + 2 * log_actions(mdp, ratio))
    return best


def simple_horizon(mdp: Unrolled, values: Values) -> tuple[float, list[Rollouts]]:
    """An upper bound on the effective horizon from gaps and variances, and the rollouts for each k tried."""
    best, results = float(mdp.horizon), []
    first_variances = _variance_bounds(mdp, values)
    variances, reached = first_variances.copy(), 1
    no_rewards = mdp._replace(rewards=np.zeros_like(mdp.rewards))
    for k, table in _hopeful_tables(mdp, QTable(mdp, values.exploration), values.good, wide=True):
        if k >= best:
            break
        _advance(no_rewards, first_variances, variances, reached, k)
        reached = k
        factor = 16 * math.log(2 * mdp.horizon * mdp.successors.shape[1] ** k)
        m, gap, variance = _hardest_node(mdp, table.values, values.good, variances, factor)
        if m < math.inf:
            results.append(Rollouts(k, int(m), gap, variance))
            best = min(best, k + log_actions(mdp, m))
    return best, results


def log_actions(mdp: Unrolled, number: float) -> float:
    """The logarithm to base A. With one action there is nothing to learn, and the number is always 1."""
    return math.log(number, mdp.successors.shape[1]) if number > 1 else 0.0


@inner
def _fill_row(mdp: Unrolled, values: Floats, node: int, row: Floats) -> float:
    """Put a node's Q-values in `row`, and return the largest."""
    best = -np.inf
    for action in range(len(row)):
        row[action] = q_value(mdp, values, node, action)
        best = max(best, row[action])
    return best


@inner
def _ties(value: float, best: float) -> bool:
    return value >= best - TIE * abs(best)


@inner
def _visit(mdp: Unrolled, node: int, action: int, visited: Bools) -> None:
    for branch in range(mdp.successors.shape[2]):
        visited[mdp.successors[node, action, branch]] = True


@kernel
def _back_up(mdp: Unrolled, values: Floats, k: int) -> None:
    """Turn the values of Q^(k-1) into those of Q^k. Going forwards, a node reads only values not yet changed.

    The last k - 3 steps already see to the end of the episode, so theirs stay as they are.
    """
    row = np.empty(mdp.successors.shape[1])
    for node in range(mdp.layers[max(0, len(mdp.layers) - 1 - max(0, k - 3))]):
        values[node] = _fill_row(mdp, values, node, row)


@kernel
def _look_ahead(mdp: Unrolled, values: Floats, k: int) -> None:
    """Turn the values of Q^1 into those of Q^k, with one backward sweep for each step that cannot see the end."""
    row, steps = np.empty(mdp.successors.shape[1]), len(mdp.layers) - 1
    for step in range(max(1, steps - k + 2)):
        for node in range(mdp.layers[min(step + k - 1, steps)] - 1, mdp.layers[step] - 1, -1):
            values[node] = _fill_row(mdp, values, node, row)


@kernel
def _greedy_is_optimal(mdp: Unrolled, values: Floats, good: Bools) -> bool:
    """Follow every greedy action from the start, and see whether all are optimal."""
    row, visited = np.empty(good.shape[1]), np.zeros(len(values), np.bool_)
    visited[0] = True
    for node in range(len(good)):
        if visited[node]:
            best = _fill_row(mdp, values, node, row)
            for action in range(len(row)):
                if _ties(row[action], best):
                    if not good[node, action]:
                        return False
                    _visit(mdp, node, action, visited)
    return True


@kernel
def _back_up_states(mdp: Unrolled, transitions: Ints, q: Floats, values: Floats) -> None:
    """Turn Q^k, by state and action, into Q^(k+1). `values` is room for its maxima, with a last 0 for `END`."""
    states, actions, branches = transitions.shape
    for state in range(states):
        best = -np.inf
        for action in range(actions):
            best = max(best, q[state, action])
        values[state] = best
    for state in range(states):
        for action in range(actions):
            total = 0.0
            for branch in range(branches):
                chance = mdp.probabilities[state, action, branch] if branches > 1 else 1.0
                total += chance * values[transitions[state, action, branch]]
            q[state, action] = mdp.rewards[state, action] + total


@kernel
def _stationary_greedy_is_optimal(
    mdp: Unrolled, q: Floats, k: int, good: Bools, marks: Ints, stack: Ints
) -> bool:
    """As `_greedy_is_optimal`, up to the last k steps. It goes depth first, and marks the nodes that it meets k."""
    stop = mdp.layers[min(mdp.horizon - k, len(mdp.layers) - 1)]
    stack[0], waiting = 0, 1
    while waiting:
        waiting -= 1
        node, best = stack[waiting], -np.inf
        for action in range(q.shape[1]):
            best = max(best, q[mdp.states[node], action])
        for action in range(q.shape[1]):
            if _ties(q[mdp.states[node], action], best):
                if not good[node, action]:
                    return False
                for branch in range(mdp.successors.shape[2]):
                    later = mdp.successors[node, action, branch]
                    if 0 <= later < stop and marks[later] != k:
                        stack[waiting], marks[later] = later, k
                        waiting += 1
    return True


@kernel
def _worst_greedy_return(mdp: Unrolled, values: Floats) -> float:
    row, returns = np.empty(mdp.successors.shape[1]), np.zeros(len(values))
    for node in range(len(mdp.states) - 1, -1, -1):
        best, worst = _fill_row(mdp, values, node, row), np.inf
        for action in range(len(row)):
            if _ties(row[action], best):
                worst = min(worst, q_value(mdp, returns, node, action))
        returns[node] = worst
    return float(returns[0])


@kernel
def _smallest_gap(mdp: Unrolled, values: Floats) -> float:
    """The least difference, over all nodes, between the best Q-value and the next distinct one."""
    row, gap = np.empty(mdp.successors.shape[1]), np.inf
    for node in range(len(mdp.states)):
        best = _fill_row(mdp, values, node, row)
        for action in range(len(row)):
            if not _ties(row[action], best):
                gap = min(gap, best - row[action])
    return gap


@kernel
def _variance_bounds(mdp: Unrolled, values: Values) -> Floats:
    """For each node, a bound on the variance of the exploration policy's return after any action."""
    bounds = np.zeros(len(values.optimal))
    for node in range(len(mdp.states)):
        for action in range(mdp.successors.shape[1]):
            low = q_value(mdp, values.worst, node, action)
            mean = q_value(mdp, values.exploration, node, action)
            bounds[node] = max(
                bounds[node], (mean - low) * (q_value(mdp, values.optimal, node, action) - low)
            )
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
        best, best_bad = _fill_row(mdp, values, node, row), -np.inf
        for action in range(len(row)):
            if not good[node, action]:
                best_bad = max(best_bad, row[action])
        if _ties(best_bad, best):
            return np.inf, 0.0, 0.0
        gap = best - best_bad
        m = max(1.0, np.ceil(variances[node] / gap / gap * factor))
        if m > hardest[0] or (m == hardest[0] and mdp.states[node] < state):
            hardest, state = (m, gap, variances[node]), mdp.states[node]
        for action in range(len(row)):
            if row[action] > best_bad:
                _visit(mdp, node, action, visited)
    return hardest
