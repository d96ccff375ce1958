"""The distribution of the exploration policy's return from each node of a deterministic MDP.

Distributions are mixed one step at a time from the last, and only two steps' are held at once.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdl import LimitError
from gdl.jit import inner, kernel
from iggp.mdp.solving.unrolled import Unrolled, explored, q_value, unroll
from iggp.mdp.table import END, EPSILON, MDP
from iggp.runtime.arrays import Floats, Ints
from iggp.runtime.errors import InputError

MAX_ATOMS = 20_000_000
"""The most distinct returns that the nodes of one step may have between them."""
_ATOMS_IN_ALL, _ATOMS_A_NODE = 30_000_000, 8  # what `moments` may spend, over all steps


class Moments(NamedTuple):
    """What Berry-Esseen's inequality needs to know of the return from each node."""

    table: Floats
    """The standard deviation and the third absolute central moment, with shape (N + 1, 2)."""
    exact: bool
    """Whether the table is exact. If not, the third moments of the earlier steps are upper bounds."""


class _StepReturns(NamedTuple):
    """The i-th node from `first` has the ascending returns `offsets[i]:offsets[i + 1]`, with their chances."""

    first: int
    offsets: Ints
    returns: Floats
    chances: Floats


def return_distribution(mdp: MDP, policy: ArrayLike | None = None) -> tuple[Floats, Floats]:
    """Work out the distribution of the return that exploring from the start gives.

    Args:
        mdp: A deterministic MDP with a horizon.
        policy: An exploration policy of shape (T, S + 1, A). By default the legal actions are equally likely.

    Returns:
        The possible returns in ascending order, and the probability of each.

    Raises:
        InputError: If the MDP is stochastic or has no horizon, or the policy does not suit it.
        LimitError: If one step has more than `MAX_ATOMS` distinct returns.
    """
    if not mdp.deterministic:
        raise InputError("return distributions need a deterministic MDP")
    start = next(layer for layer in _steps(unroll(mdp, policy)) if layer.first == 0)
    return start.returns, start.chances


def moments(mdp: Unrolled) -> Moments:
    """The moments of the return from each node, in time that is linear in the nodes.

    The distinct returns can multiply with each step. Once they are too many to list, the third moment is bounded
    by the second and the fourth, which need no list.
    """
    table, done = np.zeros((len(mdp.states) + 1, 2)), len(mdp.states)
    spare = _ATOMS_IN_ALL + _ATOMS_A_NODE * len(mdp.states)
    with suppress(LimitError):
        for layer in _steps(mdp):
            _fill_moments(layer, table[layer.first :])
            done, spare = layer.first, spare - len(layer.returns)
            if spare < 0:
                break
    if done:
        _bound_moments(mdp, table[:done])
    return Moments(table, exact=not done)


@kernel
def _bound_moments(mdp: Unrolled, table: Floats) -> None:
    """Fill in the first nodes' moments. By Cauchy and Schwarz, E|X|^3 is at most sqrt(E X^2 * E X^4)."""
    size = len(mdp.states) + 1
    means, seconds, thirds, fourths = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    for node in range(size - 2, -1, -1):
        count = mdp.legal_counts[mdp.states[node]]
        first, shift = q_value(mdp, means, node, 0), 0.0  # measured from one action, a sure return is exact
        for action in range(count):
            shift += explored(mdp, node, action) * (q_value(mdp, means, node, action) - first)
        means[node] = first + shift
        for action in range(count):
            chance, later = explored(mdp, node, action), mdp.successors[node, action, 0]
            gap = q_value(mdp, means, node, action) - means[node]
            seconds[node] += chance * (seconds[later] + gap**2)
            thirds[node] += chance * (thirds[later] + 3 * seconds[later] * gap + gap**3)
            fourths[node] += chance * (
                fourths[later] + 4 * thirds[later] * gap + 6 * seconds[later] * gap**2 + gap**4
            )
        if node < len(table):
            table[node, 0] = np.sqrt(seconds[node])
            table[node, 1] = table[node, 0] * np.sqrt(fourths[node])


def _steps(mdp: Unrolled) -> Iterator[_StepReturns]:
    layer = _StepReturns(len(mdp.states), np.zeros(1, np.int64), np.zeros(0), np.zeros(0))
    for first in mdp.layers[-2::-1].tolist():
        room = min(MAX_ATOMS, _atoms_before_merging(mdp, first, layer))
        layer = _mix(mdp, first, layer, room)
        if len(layer.returns) == 0:
            raise LimitError(f"the states of one step have more than {MAX_ATOMS:,} distinct returns")
        yield layer


@inner
def _span(later: _StepReturns, node: int) -> tuple[int, int]:
    """Where a node's atoms lie. `END` has one atom, a certain 0, at the imagined place -1."""
    if node == END:
        return -1, 0
    return later.offsets[node - later.first], later.offsets[node - later.first + 1]


@kernel
def _atoms_before_merging(mdp: Unrolled, first: int, later: _StepReturns) -> int:
    total = 0
    for node in range(first, later.first):
        for action in range(mdp.legal_counts[mdp.states[node]]):
            start, stop = _span(later, mdp.successors[node, action, 0])
            total += stop - start
    return total


@kernel
def _mix(mdp: Unrolled, first: int, later: _StepReturns, room: int) -> _StepReturns:
    """The step before `later`, by merging each node's successors' sorted atoms. Empty if out of room."""
    offsets, returns, chances = np.zeros(later.first - first + 1, np.int64), np.empty(room), np.empty(room)
    actions = mdp.successors.shape[1]
    places, stops, heads = np.empty(actions, np.int64), np.empty(actions, np.int64), np.empty(actions)
    used = 0
    for node in range(first, later.first):
        state, start = mdp.states[node], used
        count, left = mdp.legal_counts[state], 0
        for action in range(count):
            places[action], stops[action] = _span(later, mdp.successors[node, action, 0])
            onward = later.returns[places[action]] if stops[action] else 0.0
            heads[action] = mdp.rewards[state, action] + onward
            left += stops[action] - places[action]
        for _ in range(left):
            lowest = 0
            for action in range(1, count):
                lowest = action if heads[action] < heads[lowest] else lowest
            place = places[lowest]
            chance = explored(mdp, node, lowest) * (later.chances[place] if place >= 0 else 1.0)
            if used > start and heads[lowest] - returns[used - 1] < EPSILON:
                chances[used - 1] += chance
            elif chance > 0:
                if used == room:
                    return _StepReturns(first, offsets, returns[:0], chances[:0])
                returns[used], chances[used] = heads[lowest], chance
                used += 1
            places[lowest] += 1
            more = place + 1 < stops[lowest]
            heads[lowest] = mdp.rewards[state, lowest] + later.returns[place + 1] if more else np.inf
        offsets[node - first + 1] = used
    return _StepReturns(first, offsets, returns[:used], chances[:used])


@kernel
def _fill_moments(layer: _StepReturns, result: Floats) -> None:
    for node in range(len(layer.offsets) - 1):
        start, stop = layer.offsets[node], layer.offsets[node + 1]
        if stop - start == 1:
            continue
        total = mean = second = third = 0.0
        for atom in range(start, stop):
            total += layer.chances[atom]
            mean += layer.chances[atom] * layer.returns[atom]
        for atom in range(start, stop):
            distance = abs(layer.returns[atom] - mean / total)
            second += layer.chances[atom] * distance**2
            third += layer.chances[atom] * distance**3
        result[node, 0], result[node, 1] = np.sqrt(second / total), third / total
