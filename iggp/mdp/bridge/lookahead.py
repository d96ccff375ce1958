"""How far a greedy agent must look ahead to act optimally: k_min, and the effective planning window."""

import numpy as np

from gdl.jit import kernel
from iggp.mdp.bridge.pruning import candidate_tables
from iggp.mdp.bridge.q_tables import QTable, fill_row, greedy_is_optimal, ties
from iggp.mdp.solving.unrolled import Unrolled, q_value
from iggp.runtime.arrays import Bools, Floats, Ints


def least_lookahead(mdp: Unrolled, first: QTable, good: Bools) -> int:
    """Return the least k for which every greedy policy on Q^k takes only `good` actions, if Q^1 is `first`.

    It is at most the horizon T, since Q^T is the optimal table itself.
    """
    tables = candidate_tables(mdp, first, good, wide=False)
    return next((k for k, table in tables if greedy_is_optimal(table, good)), mdp.horizon)


def planning_window(mdp: Unrolled, transitions: Ints, first_rewards: Floats, good: Bools) -> int:
    """Return `least_lookahead` when Q^1 is `first_rewards`, of shape (S, A). `transitions` has shape (S, A, K).

    Q^k is then the same at every step that is more than k from the horizon, and optimal at the others. So it is
    kept by state and not by node, and a long horizon costs no more for each k than a short one.
    """
    by_state = mdp._replace(states=np.arange(len(transitions), dtype=np.int32), successors=transitions)
    table = QTable(by_state._replace(rewards=first_rewards), np.zeros(len(transitions) + 1))
    marks, stack = np.zeros(len(good) + 1, np.int32), np.empty(len(good), np.int32)
    for k in range(1, mdp.horizon):
        if _is_optimal_by_state(mdp, table, k, good, marks, stack):
            return k
        table = QTable(by_state, _maxima(*table))
    return mdp.horizon


@kernel
def _maxima(mdp: Unrolled, values: Floats) -> Floats:
    """Return the largest value in each row of a Q-table, and a last 0 for `END`."""
    maxima, row = np.zeros(len(values)), np.empty(mdp.successors.shape[1])
    for state in range(len(mdp.states)):
        maxima[state] = fill_row(mdp, values, state, row)
    return maxima


@kernel
def _is_optimal_by_state(mdp: Unrolled, q: QTable, k: int, good: Bools, marks: Ints, stack: Ints) -> bool:
    """Do as `greedy_is_optimal` does, up to the last k steps, for a table `q` that is kept by state.

    The search goes depth first, and marks the nodes that it meets with k, so `marks` need not be cleared.
    """
    stop, row = mdp.layers[min(mdp.horizon - k, len(mdp.layers) - 1)], np.empty(good.shape[1])
    stack[0], waiting = 0, 1
    while waiting:
        node, waiting = stack[waiting - 1], waiting - 1
        best = fill_row(q.mdp, q.values, mdp.states[node], row)
        for action in range(len(row)):
            if ties(row[action], best):
                if not good[node, action]:
                    return False
                for branch in range(mdp.successors.shape[2]):
                    later = mdp.successors[node, action, branch]
                    if 0 <= later < stop and marks[later] != k:
                        stack[waiting], marks[later] = later, k
                        waiting += 1
    return True


@kernel
def worst_greedy_return(mdp: Unrolled, values: Floats) -> float:
    """Return the mean return of the worst greedy policy on the Q-table with these node `values`."""
    row, returns = np.empty(mdp.successors.shape[1]), np.zeros(len(values))
    for node in range(len(mdp.states) - 1, -1, -1):
        best, worst = fill_row(mdp, values, node, row), np.inf
        for action in range(len(row)):
            if ties(row[action], best):
                worst = min(worst, q_value(mdp, returns, node, action))
        returns[node] = worst
    return float(returns[0])
