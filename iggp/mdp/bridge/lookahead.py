"""How far a greedy agent must look ahead to act optimally: k_min, and the effective planning window."""

import numpy as np

from gdl.jit import kernel
from iggp.mdp.arrays import Bools, Floats, Ints
from iggp.mdp.bridge.pruning import candidate_tables
from iggp.mdp.bridge.q_tables import QTable, fill_row, greedy_is_optimal, ties
from iggp.mdp.solving.unrolled import Unrolled, q_value


def least_lookahead(mdp: Unrolled, first: QTable, good: Bools) -> int:
    """Return the least k for which every greedy policy on Q^k takes only `good` actions, if Q^1 is `first`.

    It is at most the horizon T, since Q^T is the optimal table itself.
    """
    tables = candidate_tables(mdp, first, good, wide=False)
    return next((k for k, table in tables if greedy_is_optimal(table, good)), mdp.horizon)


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
    """As `greedy_is_optimal`, up to the last k steps. It goes depth first, and marks the nodes that it meets k."""
    stop = mdp.layers[min(mdp.horizon - k, len(mdp.layers) - 1)]
    stack[0], waiting = 0, 1
    while waiting:
        waiting -= 1
        node, best = stack[waiting], -np.inf
        for action in range(q.shape[1]):
            best = max(best, q[mdp.states[node], action])
        for action in range(q.shape[1]):
            if ties(q[mdp.states[node], action], best):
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
