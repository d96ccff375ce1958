"""The tighter bound on the effective horizon: how many rollouts keep GORP's chance of failing below half.

A node's chance of failure is the worst mean of its actions' costs that the bounds of `selection` allow. A
bad action costs 1, and a good one the chance of failure at the node that it leads to.
"""

import math
import warnings
from typing import NamedTuple

import numpy as np

from gdl.errors import GameWarning, LimitError
from gdl.jit import inner, kernel
from iggp.mdp import returns
from iggp.mdp.arrays import Bools, Floats, Ints
from iggp.mdp.selection import COUNT, SLICES, bennett, bernstein, berry_esseen, binomial
from iggp.mdp.table import END
from iggp.mdp.unrolled import Unrolled, Values, iterate_values

MOST_ROLLOUTS = 10**100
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


def rollouts_needed(problem: Problem, k: int) -> int | None:
    """The least m that is proved enough for lookahead k, to 1%, if there is one."""
    low, high = 0, MOST_ROLLOUTS
    if failure_bound(problem, k, float(high)) > 0.5:
        return None
    while high > low + 1 and 100 * (high - low) > high:
        m = math.isqrt(high * (low + 1))
        low, high = (low, m) if failure_bound(problem, k, float(m)) <= 0.5 else (m, high)
    return high


def may_lower(problem: Problem, k: int, horizon: float) -> bool:
    """Whether lookahead k might prove less than this horizon: one evaluation, in place of a search's 16.

    The bound falls as m grows, but for small steps, and for one large step where the binomial method stops.
    """
    if k >= horizon or k == 1:
        return k < horizon
    digits = min(100.0, (horizon - k) * math.log10(max(2, problem.values.good.shape[1])))
    return failure_bound(problem, k, float(math.ceil(10**digits))) <= 0.55


def is_quick(problem: Problem, k: int) -> bool:
    """Whether the search for lookahead k takes no more than a few seconds."""
    return bool(len(problem.risky) * problem.values.good.shape[1] ** k <= 500_000)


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
    sequences = _Sequences(np.empty(k * n, np.int32), np.empty(k * n), np.empty(k * n), np.empty(k * n))
    kinds, kind_of, bounds = np.empty((n, COUNT + 1)), np.empty(n, np.int32), np.empty((2, n))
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
    floor = sequences.costs[-1] + _CLOSE
    bennett(kinds, m, bounds)
    best = _worst_mean(sequences, kind_of, bounds)
    if best > floor and problem.binary and k == 1 and m <= _MOST_TRIALS:
        binomial(kinds, int(m), bounds)
        best = min(best, _worst_mean(sequences, kind_of, bounds))
    if problem.values.good.shape[1] ** k <= _FEW_SEQUENCES:
        scratch = np.empty((3, SLICES))
        if best > floor:
            bernstein(kinds, m, bounds, scratch)
            best = min(best, _worst_mean(sequences, kind_of, bounds))
        if best > floor:
            berry_esseen(kinds, m, bounds, scratch)
            best = min(best, _worst_mean(sequences, kind_of, bounds))
    return best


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
