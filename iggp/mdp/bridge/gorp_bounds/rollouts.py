"""The search for the fewest rollouts that keep the bound on GORP's chance of failing below half.

Ties can let optimal play reach nearly every node, but GORP is likely to meet few of them. So the bound is first
worked out on a *beam*, the likeliest nodes of each step. Counting all other nodes as failures gives an upper bound,
and counting them as successes a lower one. The beam is widened only while the two disagree.
"""

import math

import numpy as np

from gdl.jit import kernel
from iggp.mdp.bridge.gorp_bounds import failure_probability as failure
from iggp.mdp.bridge.gorp_bounds.failure_probability import JUMP, METHODS, ScaledMDP, action_chances
from iggp.runtime.arrays import Bools, Floats, Ints

MOST_ROLLOUTS = 10**100
_WIDENING = 4
_UNLIKELY = 1e-9  # a node with less relative weight stays out of every beam
_MOST_FAILURE = 0.5
_NEARLY = 0.55  # a looser limit, since the bound does not always fall as m grows
_QUICK_SEQUENCES = 500_000


def rollouts_needed(scaled: ScaledMDP, k: int) -> int | None:
    """Return the least m, to within 1%, that is proved enough for lookahead `k` in `scaled`, or None if none is."""
    low, high = 0, MOST_ROLLOUTS
    if not is_within(scaled, k, float(high), _MOST_FAILURE):
        return None
    while high > low + 1 and 100 * (high - low) > high:
        m = math.isqrt(high * (low + 1))
        low, high = (low, m) if is_within(scaled, k, float(m), _MOST_FAILURE) else (m, high)
    return high


def may_lower(scaled: ScaledMDP, k: int, horizon: float) -> bool:
    """Whether lookahead k might prove less than this horizon: one evaluation, in place of a search's 16.

    The bound falls as m grows, but for small steps, and for one large step where the binomial method stops.
    """
    if k >= horizon or k == 1:
        return k < horizon
    digits = min(100.0, (horizon - k) * math.log10(max(2, scaled.values.good.shape[1])))
    return is_within(scaled, k, float(math.ceil(10**digits)), _NEARLY)


def is_quick(scaled: ScaledMDP, k: int) -> bool:
    """Return whether the search for lookahead `k` in `scaled` takes no more than a few seconds."""
    return bool(len(scaled.risky) * scaled.values.good.shape[1] ** k <= _QUICK_SEQUENCES)


def is_within(scaled: ScaledMDP, k: int, m: float, limit: float) -> bool:
    """Return whether the probability that GORP(k, m) fails in `scaled` is proved to be at most `limit`."""
    risky = np.zeros(len(scaled.values.optimal), np.bool_)
    risky[scaled.risky] = True
    width, spent, size = 1, 0, 1
    while 2 * (spent + size) <= len(scaled.risky):  # past that, it is cheaper to take every node
        nodes, chances = _beam(scaled, k, m, risky, width)
        upper = failure.partial_bound(scaled, k, nodes, chances, risky.astype(np.float64))
        if upper <= limit:
            return True
        lower = failure.partial_bound(scaled, k, nodes, chances, np.zeros(len(risky)))
        if lower > limit + min(JUMP, upper - lower):
            return False
        if len(nodes) <= size // _WIDENING:
            break
        width, spent, size = _WIDENING * width, spent + len(nodes), _WIDENING * len(nodes)
    return failure.failure_bound(scaled, k, m) <= limit


@kernel
def _beam(scaled: ScaledMDP, k: int, m: float, risky: Bools, width: int) -> tuple[Ints, Floats]:
    """Up to `width` risky nodes of each step, in ascending order, and their `action_chances`.

    A node's weight sums the bounds on the chances of the paths to it, relative to the step before. Of equal
    weights, the node where exploring earns least comes first, as the likeliest to show a failure.
    """
    mdp, values, actions = scaled.mdp, scaled.values, scaled.values.good.shape[1]
    room = min(len(scaled.risky), width * len(mdp.layers))
    nodes, chances = np.empty(room, np.int32), np.empty((room, METHODS, 2, actions))
    weights, places = np.zeros(len(risky)), np.zeros(len(risky), np.int32)
    waiting, each = np.zeros(width * actions, np.int32), actions ** (k - 1)
    weights[0], used, found = 1.0, 0, 1
    while found:
        ranks = 1e-12 * values.exploration[waiting[:found]] - np.log(weights[waiting[:found]])
        kept = np.sort(waiting[np.argsort(ranks)[:width]])
        heaviest = weights[kept].max()
        tables, found = action_chances(scaled, k, m, kept, places), 0
        for row, node in enumerate(kept):
            nodes[used] = node
            chances[used].reshape(-1)[:] = tables[row].reshape(-1)
            used += 1
            for action in range(actions):
                later, chance = mdp.successors[node, action, 0], 1.0
                for method in range(METHODS):
                    least, most = tables[row, method, 0], tables[row, method, 1]
                    chance = min(chance, each * most[action], 1 - each * (least.sum() - least[action]))
                weight = chance * weights[node] / heaviest
                if values.good[node, action] and risky[later] and weight > _UNLIKELY:
                    if weights[later] == 0:
                        waiting[found] = later
                        found += 1
                    weights[later] += weight
    return nodes[:used], chances[:used]
