"""A bound on the probability that GORP fails to find an optimal policy.

A node's probability of failure is the worst mean of its actions' costs that the bounds of `concentration`
allow. A bad action costs 1, and a good one costs the probability of failure at the node that it leads to.
"""

import warnings
from typing import NamedTuple

import numpy as np

from gdl import GameWarning, LimitError
from gdl.jit import inner, kernel
from iggp.mdp.bridge import returns
from iggp.mdp.bridge.gorp_bounds import concentration
from iggp.mdp.bridge.gorp_bounds.concentration import COUNT, SLICES
from iggp.mdp.solving.unrolled import Unrolled, Values, iterate_values
from iggp.mdp.table import END
from iggp.runtime.arrays import Bools, Floats, Ints

JUMP = 0.01
"""Where the simple upper and lower sums at a node are this close, the upper is taken for its bound."""
METHODS = 4
_BENNETT, _BINOMIAL, _BERNSTEIN, _BERRY_ESSEEN = range(METHODS)
_FEW_SEQUENCES = 100  # with more, only Bennett's inequality is used
_MOST_TRIALS = 10**6  # of the binomial method
_CLOSE = 1e-9  # a chance of failure this near to the cheapest action's cost is not worth tightening


class ScaledMDP(NamedTuple):
    """An MDP with its rewards in the unit that the bounds expect, and all that they need to know of it."""

    mdp: Unrolled
    values: Values
    moments: Floats
    """The table of `returns.moments`, with shape (N + 1, 2)."""
    binary: bool
    """Whether every return is 0 or 1."""
    risky: Ints
    """Last first, the nodes that optimal play can reach and from which it can still meet a bad action."""


class _Sequences(NamedTuple):
    """Action sequences from one node. Those with the same end, reward and cost share an entry."""

    ends: Ints
    rewards: Floats
    costs: Floats
    counts: Floats


def scale(mdp: Unrolled, values: Values) -> ScaledMDP:
    """Prepare a deterministic `mdp`, whose nodes have these `values`, for the bounds.

    The rewards are scaled so that the least positive one is about 1 or more, or to 0 and 1 if they have two
    values. Raises `LimitError` if their range is too wide for that.
    """
    least = float(mdp.rewards.min(where=mdp.rewards > 0, initial=1.0))
    if max(1.0, mdp.rewards.max(), -mdp.rewards.min()) > 1e37 * least:
        raise LimitError("the rewards span more than 37 orders of magnitude, too many to scale in float32")
    if (unit := np.round(1 / np.float32(least))) != 1:
        mdp = mdp._replace(rewards=(mdp.rewards.astype(np.float32) * unit).astype(np.float64))
        values = iterate_values(mdp)
    prize = values.optimal.max()
    binary = bool(values.optimal[0] > 0 and ((mdp.rewards == 0) | (mdp.rewards == prize)).all())
    if binary and prize != 1:
        mdp = mdp._replace(rewards=mdp.rewards / prize)
        values = iterate_values(mdp)
    moments, exact = returns.moments(mdp)
    if not exact:
        warnings.warn(
            "there are too many distinct returns to list, so the bound on the effective horizon may be a little loose",
            GameWarning,
            stacklevel=2,
        )
    return ScaledMDP(mdp, values, moments, binary, _risky_nodes(mdp, values.good))


@kernel
def _risky_nodes(mdp: Unrolled, good: Bools) -> Ints:
    """List, last first, the nodes that `good` actions can reach and from which they can reach a bad action."""
    size, actions = good.shape
    reached, risky = np.zeros(size + 1, np.bool_), np.zeros(size + 1, np.bool_)
    reached[0] = True
    for node in range(size):
        for action in range(actions):
            if reached[node] and good[node, action]:
                reached[mdp.successors[node, action, 0]] = True
    nodes, found = np.empty(size, np.int32), 0
    for node in range(size - 1, -1, -1):
        if reached[node]:
            for action in range(actions):
                risky[node] |= not good[node, action] or risky[mdp.successors[node, action, 0]]
            nodes[found] = node
            found += risky[node]
    return nodes[:found]


@kernel
def failure_bound(scaled: ScaledMDP, k: int, m: float) -> float:
    """Return an upper bound on the probability that GORP(k, m) is not optimal in the MDP `scaled`."""
    size, actions = scaled.values.good.shape
    failure, costs, places = np.zeros(size + 1), np.empty(actions), np.zeros(size + 1, np.int32)
    (sequences, kinds, kind_of, bounds), scratch = _room(k, actions**k), np.empty((3, SLICES))
    for node in scaled.risky:
        least, failure[node] = _fill_costs(scaled, failure, node, costs)
        if failure[node] - least > _CLOSE:
            last = _enumerate(scaled.mdp, node, k, costs, sequences, places)
            found, best = _classify(scaled, last, actions**k <= _FEW_SEQUENCES, kinds, kind_of), np.inf
            for method in range(METHODS):
                if best > least + _CLOSE and _apply(method, scaled, k, m, kinds[:found], bounds, scratch):
                    best = min(best, _worst_mean(last, kind_of, bounds))
            failure[node] = best
    return float(failure[0])


@inner
def _fill_costs(scaled: ScaledMDP, failure: Floats, node: int, costs: Floats) -> tuple[float, float]:
    """Put the cost of each action of `node` in `costs`, and return the least and the greatest."""
    least, most = 1.0, 0.0
    for action in range(len(costs)):
        later = scaled.mdp.successors[node, action, 0]
        costs[action] = failure[later] if scaled.values.good[node, action] else 1.0
        least, most = min(least, costs[action]), max(most, costs[action])
    return least, most


@kernel
def _room(k: int, n: int) -> tuple[_Sequences, Floats, Ints, Floats]:
    """Empty arrays for n sequences of k actions, their kinds, the kind of each, and the kinds' bounds."""
    sequences = _Sequences(np.empty(k * n, np.int32), np.empty(k * n), np.empty(k * n), np.empty(k * n))
    return sequences, np.empty((n, COUNT + 1)), np.empty(n, np.int32), np.empty((2, n))


@kernel
def action_chances(scaled: ScaledMDP, k: int, m: float, nodes: Ints, places: Ints) -> Floats:
    """Bounds on the chance that GORP picks a sequence, as a mean over those that begin with each action.

    The shape is (nodes, METHODS, 2, A), with the lower bound first. A method that does not apply, or has nothing
    to add, gives 0 and 1. `places` is room for an int32 for each node of the MDP and `END`.
    """
    actions = scaled.values.good.shape[1]
    n = actions**k
    labels = np.arange(actions, dtype=np.float64)  # as costs, these keep the first actions apart
    sequences, kinds, kind_of, bounds = _room(k, n)
    chances, scratch = np.zeros((len(nodes), METHODS, 2, actions)), np.empty((3, SLICES))
    for row, node in enumerate(nodes):
        last = _enumerate(scaled.mdp, node, k, labels, sequences, places)
        found, settled = _classify(scaled, last, n <= _FEW_SEQUENCES, kinds, kind_of), False
        for method in range(METHODS):
            table = chances[row, method]
            if settled or not _apply(method, scaled, k, m, kinds[:found], bounds, scratch):
                table[1] = 1.0
                continue
            shortfall = 1.0
            for entry in range(len(last.ends)):
                shortfall -= last.counts[entry] * bounds[1, kind_of[entry]]
            for entry in range(len(last.ends)):
                action, share = int(last.costs[entry]), last.counts[entry] * actions / n
                table[0, action] += share * bounds[0, kind_of[entry]]
                table[1, action] += share * min(1.0, bounds[1, kind_of[entry]] + max(0.0, shortfall))
            settled = (table[1].sum() - table[1].max()) * n < _CLOSE
    return chances


@kernel
def partial_bound(scaled: ScaledMDP, k: int, nodes: Ints, chances: Floats, failure: Floats) -> float:
    """Return `failure_bound` for lookahead `k`, worked out on some of the nodes only.

    `nodes` is ascending, and `chances` holds their `action_chances`. `failure`, of shape (N + 1,), gives the
    probability of failure at all other nodes, and is filled in at these.
    """
    actions = scaled.values.good.shape[1]
    costs, counts = np.empty(actions), np.full(actions, float(actions ** (k - 1)))
    for row in range(len(nodes) - 1, -1, -1):
        node = nodes[row]
        _, failure[node] = _fill_costs(scaled, failure, node, costs)
        order = np.argsort(-costs).astype(np.int32)
        by_action = _Sequences(order, costs, costs[order], counts)
        for method in range(METHODS):
            failure[node] = min(failure[node], _worst_mean(by_action, order, chances[row, method]))
    return float(failure[0])


@kernel
def _enumerate(mdp: Unrolled, node: int, k: int, costs: Floats, room: _Sequences, places: Ints) -> _Sequences:
    """The sequences of k actions from a node, dearest first. `places` remembers each end's latest entry."""
    ends, rewards, prices, counts = room
    for place, action in enumerate(np.argsort(-costs)):
        ends[place], rewards[place] = mdp.successors[node, action, 0], mdp.rewards[mdp.states[node], action]
        prices[place], counts[place] = costs[action], 1.0
    start, stop = 0, len(costs)
    for _ in range(k - 1):
        used = stop
        for entry in range(start, stop):
            for action in range(len(costs)):
                end, reward = ends[entry], rewards[entry]
                if end != END:
                    reward += mdp.rewards[mdp.states[end], action]
                    end = mdp.successors[end, action, 0]
                twin, key = places[end], (end, reward, prices[entry])
                if stop <= twin < used and (ends[twin], rewards[twin], prices[twin]) == key:
                    counts[twin] += counts[entry]
                else:
                    ends[used], rewards[used], prices[used] = end, reward, prices[entry]
                    counts[used], places[end] = counts[entry], used
                    used += 1
        start, stop = stop, used
    return _Sequences(ends[start:stop], rewards[start:stop], prices[start:stop], counts[start:stop])


@inner
def _classify(scaled: ScaledMDP, sequences: _Sequences, merge: bool, kinds: Floats, kind_of: Ints) -> int:
    """Fill in the kinds of the sequences, and return their number."""
    values, moments, found = scaled.values, scaled.moments, 0
    for entry, end in enumerate(sequences.ends):
        reward = sequences.rewards[entry]
        mean, highest = reward + values.exploration[end], reward + values.optimal[end]
        row = mean, highest, reward + values.worst[end], moments[end, 0], moments[end, 1]
        kind = 0 if merge else found
        while (
            kind < found
            and (kinds[kind, 0], kinds[kind, 1], kinds[kind, 2], kinds[kind, 3], kinds[kind, 4]) != row
        ):
            kind += 1
        if kind == found:
            for column in range(COUNT):
                kinds[kind, column] = row[column]
            kinds[kind, COUNT] = 0.0
            found += 1
        kinds[kind, COUNT] += sequences.counts[entry]
        kind_of[entry] = kind
    return found


@kernel
def _apply(
    method: int, scaled: ScaledMDP, k: int, m: float, kinds: Floats, bounds: Floats, scratch: Floats
) -> bool:
    """Fill in the bounds of one method, if it applies, and say whether it does. The cheapest come first."""
    few = scaled.values.good.shape[1] ** k <= _FEW_SEQUENCES
    if method == _BENNETT:
        concentration.bennett(kinds, m, bounds)
    elif method == _BINOMIAL and scaled.binary and k == 1 and m <= _MOST_TRIALS:
        concentration.binomial(kinds, int(m), bounds)
    elif method == _BERNSTEIN and few:
        concentration.bernstein(kinds, m, bounds, scratch)
    elif method == _BERRY_ESSEEN and few:
        concentration.berry_esseen(kinds, m, bounds, scratch)
    else:
        return False
    return True


@inner
def _worst_mean(sequences: _Sequences, kind_of: Ints, bounds: Floats) -> float:
    """The largest mean cost of a pick whose probabilities lie within the bounds, or a sum that is near it."""
    costs, counts = sequences.costs, sequences.counts
    shortfall = spare = 1.0
    for entry in range(len(costs)):
        spare -= counts[entry] * bounds[0, kind_of[entry]]
        shortfall -= counts[entry] * bounds[1, kind_of[entry]]
    lower = upper = extra = 0.0
    for entry in range(len(costs)):
        least = counts[entry] * bounds[0, kind_of[entry]]
        most = counts[entry] * min(1.0, bounds[1, kind_of[entry]] + max(0.0, shortfall))
        share = max(0.0, min(spare, most - least))
        spare -= share
        lower += least * costs[entry]
        upper += most * costs[entry]
        extra += share * costs[entry]
    upper = min(upper, costs[0])
    return upper if upper - lower <= JUMP else lower + extra
