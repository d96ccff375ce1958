"""Ruling out many lookaheads at once.

A lookahead k fails if the actions that Q^k favours lead from the start to a node where a bad action is as good as
any. The same short *path* often shows this for nearly every k. A forward sweep from one of its nodes gives that
node's Q^k for all k, where trying each k in turn would take a backward sweep for each.

A stochastic MDP has no such forward sweep, but it has many *certain* nodes, which every optimal policy may meet. A
lookahead fails if it favours a bad action at one of them, and one backward sweep tries each k at a step of its own.
"""

import numpy as np

from gdl.jit import kernel
from iggp.mdp.arrays import Bools, Floats, Ints
from iggp.mdp.solving.solvers import TIE
from iggp.mdp.solving.unrolled import Unrolled, q_value
from iggp.mdp.table import END


@kernel
def failing_path(mdp: Unrolled, values: Floats, good: Bools, wide: bool) -> Ints:
    """The nodes of a shortest path that refutes a Q-table, one for each step; or none.

    The path takes the best actions, or if `wide`, any that beat all the bad ones.
    """
    row, parents = np.empty(good.shape[1]), np.full(len(values), -1, np.int32)
    parents[0] = 0
    for step in range(len(mdp.layers) - 1):
        for node in range(mdp.layers[step], mdp.layers[step + 1]):
            if parents[node] < 0:
                continue
            best = best_bad = -np.inf
            for action in range(len(row)):
                row[action] = q_value(mdp, values, node, action)
                best = max(best, row[action])
                best_bad = best_bad if good[node, action] else max(best_bad, row[action])
            if best_bad >= best - TIE * abs(best):
                path = np.full(step + 1, node, np.int32)
                for place in range(step - 1, -1, -1):
                    path[place] = parents[path[place + 1]]
                return path
            for action in range(len(row)):
                if row[action] > best_bad if wide else row[action] >= best - TIE * abs(best):
                    parents[mdp.successors[node, action, 0]] = node
    return np.empty(0, np.int32)


def refuted_by(path: Ints, mdp: Unrolled, first: Floats, good: Bools, wide: bool) -> Bools:
    """For each k from 0 to the horizon, whether the path refutes Q^k. `first` holds the node values of Q^1.

    Sums in another order round differently, so only what holds by a margin counts.
    """
    refuted = np.ones(mdp.horizon + 1, np.bool_)
    for step, node in enumerate(path.tolist()):
        q = np.array([_all_lookaheads(mdp, first, step, node, action) for action in range(good.shape[1])])
        best, best_bad = q.max(axis=0), q.max(axis=0, where=~good[node, :, None], initial=-np.inf)
        margin = TIE / 2 * np.abs(best)
        if step == len(path) - 1:
            refuted &= best_bad >= best - margin
        else:
            onward = q[mdp.successors[node, :, 0] == path[step + 1]].max(axis=0)
            refuted &= onward > best_bad + margin if wide else onward >= best - margin
    return refuted


@kernel
def _all_lookaheads(mdp: Unrolled, first: Floats, step: int, node: int, action: int) -> Floats:
    """Q^k of one action of a node at this step, for k from 1 to the horizon. Entry 0 is not used."""
    q, gains = (
        np.zeros(mdp.horizon + 1),
        np.full(len(first), -np.inf),
    )  # the best return on the way to each node
    gains[mdp.successors[node, action, 0]] = mdp.rewards[mdp.states[node], action]
    last = len(mdp.layers) - 1
    for k in range(1, mdp.horizon + 1):
        best = gains[END]
        for later in range(mdp.layers[min(step + k, last)], mdp.layers[min(step + k + 1, last)]):
            gain = gains[later]
            if gain > -np.inf:
                best = max(best, gain + first[later])
                for onward in range(mdp.successors.shape[1]):
                    target = mdp.successors[later, onward, 0]
                    gains[target] = max(gains[target], gain + mdp.rewards[mdp.states[later], onward])
        q[k] = best
    return q


@kernel
def certain_nodes(mdp: Unrolled, good: Bools) -> Bools:
    """Marks for nodes that every optimal policy may meet: the start, and what all good actions of one may lead to."""
    certain = np.zeros(len(good) + 1, np.bool_)
    certain[0], (_, actions, branches) = True, mdp.successors.shape
    for node in range(len(good)):
        if certain[node]:
            for later in mdp.successors[node, np.argmax(good[node])]:
                shared = True
                for action in range(actions):
                    leads = not good[node, action]
                    for branch in range(branches):
                        leads |= mdp.successors[node, action, branch] == later
                    shared &= leads
                certain[later] |= shared
    return certain


@kernel
def refute_from(step: int, mdp: Unrolled, first: Floats, good: Bools, certain: Bools, refuted: Bools) -> None:
    """Back up the node values `first` from a step. Mark `refuted[i]` if after i backups a certain node fails."""
    values = first.copy()
    for backups in range(step):
        for node in range(mdp.layers[step - backups - 1], mdp.layers[step - backups]):
            best = best_bad = -np.inf
            for action in range(good.shape[1]):
                q = q_value(mdp, values, node, action)
                best, best_bad = max(best, q), best_bad if good[node, action] else max(best_bad, q)
            values[node] = best
            refuted[backups] |= certain[node] and best_bad >= best - TIE * abs(best)
