"""Ruling out many lookaheads at once.

A lookahead k fails if the actions that Q^k favours lead from the start to a node where a bad action is as good as
any. The same short *path* often shows this for nearly every k. A forward sweep from one of its nodes gives that
node's Q^k for all k, where trying each k in turn would take a backward sweep for each.

A stochastic MDP has no such forward sweep, but it has many *certain* nodes, which every optimal policy may meet. A
lookahead fails if it favours a bad action at one of them, and one backward sweep tries each k at a step of its own.
"""

from collections.abc import Iterator

import numpy as np

from gdl.jit import kernel
from iggp.mdp.bridge.q_tables import QTable, advance, back_up, best_and_bad, failing_path, ties
from iggp.mdp.solving.solvers import TIE
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END
from iggp.runtime.arrays import Bools, Floats, Ints

_SWEEPS_BETWEEN_REFUTATIONS = 17  # a prime, so that short periods in k do not hide a path


def candidate_tables(mdp: Unrolled, first: QTable, good: Bools, wide: bool) -> Iterator[tuple[int, QTable]]:
    """Yield each k below the horizon with its Q^k, but for some on which greedy play is known to fail.

    Refuting takes no more sweeps than the tables so far have, so at worst it doubles the work.

    Args:
        mdp: The unrolled MDP.
        first: The table Q^1.
        good: The optimal actions of each node, with shape (N, A).
        wide: Whether play may take any action that beats all the bad ones, and not only the best.
    """
    if mdp.successors.shape[2] > 1:
        yield from _stochastic_candidates(mdp, first, good)
        return
    values, reached, sweeps = first.values.copy(), 1, 0
    refuted = np.zeros(mdp.horizon + 1, np.bool_)
    for k in range(1, mdp.horizon):
        if refuted[k]:
            continue
        advance(mdp, first.values, values, reached, k)
        reached, sweeps = k, sweeps + 1
        yield k, QTable(mdp, values)
        if sweeps % _SWEEPS_BETWEEN_REFUTATIONS == 0:
            path = failing_path(mdp, values, good, wide)
            if 0 < len(path) * good.shape[1] <= min(sweeps, mdp.horizon - k):
                refuted |= _refuted_by(path, mdp, first.values, good, wide)
                sweeps = 0


def _stochastic_candidates(mdp: Unrolled, first: QTable, good: Bools) -> Iterator[tuple[int, QTable]]:
    """`candidate_tables` in a stochastic MDP. Refuting takes at most half as many sweeps as the tables would."""
    yield 1, first
    second = first.values.copy()  # Q^1 may have rewards of its own, so the later tables start from Q^2
    back_up(first.mdp, second, 2)
    values, reached, sweeps, steps = second.copy(), 2, 0, len(mdp.layers) - 1
    certain, refuted = _certain_nodes(mdp, good), np.zeros(mdp.horizon + 1, np.bool_)
    step = steps - 1
    for k in range(2, mdp.horizon):
        cost = min(k - reached, max(1, steps - k))
        while not refuted[k] and step >= max(k - 1, steps - (sweeps + cost) // 2):
            _refute_from(step, mdp, second, good, certain, refuted[2:])
            step -= 1
        if not refuted[k]:
            advance(mdp, second, values, reached - 1, k - 1)
            reached, sweeps = k, sweeps + cost
            yield k, QTable(mdp, values)


def _refuted_by(path: Ints, mdp: Unrolled, first: Floats, good: Bools, wide: bool) -> Bools:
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
    q = np.zeros(mdp.horizon + 1)
    gains = np.full(len(first), -np.inf)  # the best return on the way to each node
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
def _certain_nodes(mdp: Unrolled, good: Bools) -> Bools:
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
def _refute_from(
    step: int, mdp: Unrolled, first: Floats, good: Bools, certain: Bools, refuted: Bools
) -> None:
    """Back up the node values `first` from a step. Mark `refuted[i]` if after i backups a certain node fails."""
    values, row = first.copy(), np.empty(good.shape[1])
    for backups in range(step):
        for node in range(mdp.layers[step - backups - 1], mdp.layers[step - backups]):
            values[node], best_bad = best_and_bad(mdp, values, good, node, row)
            refuted[backups] |= certain[node] and ties(best_bad, values[node])
