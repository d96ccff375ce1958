"""The tighter bound on the effective horizon: how many rollouts keep GORP's chance of failing below half.

A node's chance of failure is the worst mean of its actions' costs that the bounds of `selection` allow. A
bad action costs 1, and a good one the chance of failure at the node that it leads to.
"""

import warnings
from typing import NamedTuple

import numpy as np

from gdl import GameWarning, LimitError
from gdl.jit import inner, kernel
from iggp.mdp.arrays import Bools, Floats, Ints
from iggp.mdp.bridge import returns
from iggp.mdp.bridge.selection import COUNT, SLICES, bennett, bernstein, berry_esseen, binomial
from iggp.mdp.solving.unrolled import Unrolled, Values, iterate_values
from iggp.mdp.table import END

METHODS = 4
_BENNETT, _BINOMIAL, _BERNSTEIN, _BERRY_ESSEEN = range(METHODS)
_FEW_SEQUENCES = 100  # with more, only Bennett's inequality is used
_MOST_TRIALS = 10**6  # of the binomial method
_CLOSE = 1e-9  # a chance of failure this near to the cheapest action's cost is not worth tightening


class Problem(NamedTuple):
    """An MDP with its rewards in the unit that the bounds expect, and all that they need to know of it."""

    mdp: Unrolled
    values: Values
    moments: Floats
    """From `returns.moments`."""
    binary: bool
    risky: Ints
    """Last first, the nodes that optimal play can reach and from which it can still meet a bad action."""


class _Sequences(NamedTuple):
    """Action sequences from one node. Those with the same end, reward and cost share an entry."""

    ends: Ints
    rewards: Floats
    costs: Floats
    counts: Floats


def prepare(mdp: Unrolled, values: Values) -> Problem:
    """Scale the rewards so that the least positive one is about 1 or more; 0 and 1 if they have two values."""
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
    return Problem(mdp, values, moments, binary, _risky_nodes(mdp, values.good))


@kernel
def _risky_nodes(mdp: Unrolled, good: Bools) -> Ints:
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
def failure_bound(problem: Problem, k: int, m: float) -> float:
    """An upper bound on the probability that GORP(k, m) is not optimal."""
    size, actions = problem.values.good.shape
    failure, costs, places = np.zeros(size + 1), np.empty(actions), np.zeros(size + 1, np.int32)
    n = actions**k
    sequences, kinds, kind_of, bounds = _room(k, n)
    for node in problem.risky:
        least, most = 1.0, 0.0
        for action in range(actions):
            good = problem.values.good[node, action]
            costs[action] = failure[problem.mdp.successors[node, action, 0]] if good else 1.0
            least, most = min(least, costs[action]), max(most, costs[action])
        failure[node] = most
        if most - least > _CLOSE:
            last = _enumerate(problem.mdp, node, k, costs, sequences, places)
            found = _classify(problem, last, n <= _FEW_SEQUENCES, kinds, kind_of)
            failure[node] = _tightest(problem, k, m, last, kinds[:found], kind_of, bounds)
    return float(failure[0])


@kernel
def _room(k: int, n: int) -> tuple[_Sequences, Floats, Ints, Floats]:
    """Empty arrays for n sequences of k actions, their kinds, the kind of each, and the kinds' bounds."""
    sequences = _Sequences(np.empty(k * n, np.int32), np.empty(k * n), np.empty(k * n), np.empty(k * n))
    return sequences, np.empty((n, COUNT + 1)), np.empty(n, np.int32), np.empty((2, n))


@kernel
def action_chances(problem: Problem, k: int, m: float, nodes: Ints, places: Ints) -> Floats:
    """Bounds on the chance that GORP picks a sequence, as a mean over those that begin with each action.

    The shape is (nodes, METHODS, 2, A), with the lower bound first. A method that does not apply, or has nothing
    to add, gives 0 and 1. `places` is room for an int32 for each node of the MDP and `END`.
    """
    actions = problem.values.good.shape[1]
    n, labels = (
        actions**k,
        np.arange(actions, dtype=np.float64),
    )  # as costs, the labels keep the first actions apart
    sequences, kinds, kind_of, bounds = _room(k, n)
    chances, scratch = np.zeros((len(nodes), METHODS, 2, actions)), np.empty((3, SLICES))
    for row, node in enumerate(nodes):
        last = _enumerate(problem.mdp, node, k, labels, sequences, places)
        found, settled = _classify(problem, last, n <= _FEW_SEQUENCES, kinds, kind_of), False
        for method in range(METHODS):
            table = chances[row, method]
            if settled or not _apply(method, problem, k, m, kinds[:found], bounds, scratch):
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
def partial_bound(problem: Problem, k: int, nodes: Ints, chances: Floats, failure: Floats) -> float:
    """`failure_bound` from the `action_chances` of some ascending nodes. `failure` holds that of the others."""
    actions = problem.values.good.shape[1]
    costs, counts = np.empty(actions), np.full(actions, float(actions ** (k - 1)))
    for row in range(len(nodes) - 1, -1, -1):
        node = nodes[row]
        for action in range(actions):
            good = problem.values.good[node, action]
            costs[action] = failure[problem.mdp.successors[node, action, 0]] if good else 1.0
        order = np.argsort(-costs).astype(np.int32)
        by_action = _Sequences(order, costs, costs[order], counts)
        failure[node] = costs[order[0]]
        for method in range(METHODS):
            failure[node] = min(failure[node], _worst_mean(by_action, order, chances[row, method]))
    return float(failure[0])


@kernel
def _enumerate(mdp: Unrolled, node: int, k: int, costs: Floats, room: _Sequences, places: Ints) -> _Sequences:
    """The sequences of k actions from a node, dearest first. `places` remembers each end's latest entry."""
    ends, rewards, prices, counts = room
    for action in range(len(costs)):  # an insertion sort
        place = action
        while place and prices[place - 1] < costs[action]:
            ends[place], rewards[place], prices[place] = (
                ends[place - 1],
                rewards[place - 1],
                prices[place - 1],
            )
            place -= 1
        ends[place], rewards[place] = mdp.successors[node, action, 0], mdp.rewards[mdp.states[node], action]
        prices[place], counts[action] = costs[action], 1.0
    start, stop = 0, len(costs)
    for _ in range(k - 1):
        used = stop
        for entry in range(start, stop):
            for action in range(len(costs)):
                end, reward = ends[entry], rewards[entry]
                if end != END:
                    reward += mdp.rewards[mdp.states[end], action]
                    end = mdp.successors[end, action, 0]
                twin = places[end]
                if stop <= twin < used and (ends[twin], rewards[twin], prices[twin]) == (
                    end,
                    reward,
                    prices[entry],
                ):
                    counts[twin] += counts[entry]
                else:
                    ends[used], rewards[used], prices[used] = end, reward, prices[entry]
                    counts[used], places[end] = counts[entry], used
                    used += 1
        start, stop = stop, used
    return _Sequences(ends[start:stop], rewards[start:stop], prices[start:stop], counts[start:stop])


@inner
def _classify(problem: Problem, sequences: _Sequences, merge: bool, kinds: Floats, kind_of: Ints) -> int:
    """Fill in the kinds of the sequences, and return their number."""
    values, moments, found = problem.values, problem.moments, 0
    for entry, end in enumerate(sequences.ends):
        reward = sequences.rewards[entry]
        means = reward + values.exploration[end], reward + values.optimal[end], reward + values.worst[end]
        row = (means[0], means[1], means[2], moments[end, 0], moments[end, 1])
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
def _tightest(
    problem: Problem, k: int, m: float, sequences: _Sequences, kinds: Floats, kind_of: Ints, bounds: Floats
) -> float:
    """The least chance of failure that any method proves."""
    best, scratch = np.inf, np.empty((3, SLICES))
    for method in range(METHODS):
        if best > sequences.costs[-1] + _CLOSE and _apply(method, problem, k, m, kinds, bounds, scratch):
            best = min(best, _worst_mean(sequences, kind_of, bounds))
    return best


@kernel
def _apply(
    method: int, problem: Problem, k: int, m: float, kinds: Floats, bounds: Floats, scratch: Floats
) -> bool:
    """Fill in the bounds of one method, if it applies, and say whether it does. The cheapest come first."""
    few = problem.values.good.shape[1] ** k <= _FEW_SEQUENCES
    if method == _BENNETT:
        bennett(kinds, m, bounds)
    elif method == _BINOMIAL and problem.binary and k == 1 and m <= _MOST_TRIALS:
        binomial(kinds, int(m), bounds)
    elif method == _BERNSTEIN and few:
        bernstein(kinds, m, bounds, scratch)
    elif method == _BERRY_ESSEEN and few:
        berry_esseen(kinds, m, bounds, scratch)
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
    return upper if upper - lower <= 0.01 else lower + extra
