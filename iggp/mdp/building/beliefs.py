"""What the agent can believe in a game with hidden information, found by Bayes' rule in exact arithmetic.

A *belief* gives each world a whole number that is in proportion to its probability. The numbers have no common
factor, so that equal beliefs are equal tuples. A *signal* is all that the agent learns from one joint move: its
percepts and its next legal moves, or else that the game is over and its goal value.
"""

from array import array
from collections import defaultdict
from collections.abc import Hashable
from math import gcd, lcm
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from gdl import LimitError, memory
from iggp.mdp.building.opponents import Opposition
from iggp.mdp.building.worlds import Worlds, percepts_on
from iggp.runtime.arrays import Bytes, Floats, Ints
from iggp.runtime.jobs import Progress

MAX_STATES = 1_000_000
"""How many information states a game may have, unless its caller says."""

_Belief: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]
"""Some worlds in ascending order, and the number of each."""

_MAX_BITS = 1000  # in a belief's numbers, so that no probability is too small for a float
_BYTES_A_LINK, _BYTES_A_BELIEF, _BYTES_A_MEMBER, _BYTES_AN_OUTCOME = 150, 300, 80, 40
_ADVICE = "A higher limit on states may help, but where play can go round a cycle they may have no end"


class Beliefs(NamedTuple):
    """The B beliefs that the agent can come to hold, of which belief 0 is its first."""

    states: sparse.csr_array
    """The probability that each belief gives to each of the graph's N states, with shape (B, N)."""
    steps: sparse.csr_array
    """The probability of each next belief, in a row for each legal move under each belief.

    There is an entry for each signal, so a row can have several for one belief.
    """
    percepts: Bytes
    """What the agent sees with each entry of `steps`, as `percepts_on` gives it."""


class Budget:
    """Reports progress, and refuses information states that are over a `limit`, or too many for the memory."""

    def __init__(self, limit: int, progress: Progress | None) -> None:
        self.limit, self._progress, self._room = limit, progress, memory.free_bytes() // 3

    def spend(self, size: int, done: int, found: int) -> None:
        """Count `size` more bytes, when `done` of the states `found` have been expanded. May raise `LimitError`."""
        self._room -= size
        if found > self.limit:
            raise LimitError(
                f"the role has more information states than the limit of {self.limit:,}. {_ADVICE}"
            )
        if self._room < 0:
            raise LimitError(f"the role has more information states than fit in memory: {found:,} so far")
        if self._progress:
            self._progress(done, found)


def find_beliefs(opposition: Opposition, worlds: Worlds, budget: Budget) -> Beliefs:
    """Return the agent's beliefs, breadth first. Raises `LimitError` if they pass the `budget`, or have no end."""
    graph, joint = opposition.graph, opposition.joint
    memory.require(_BYTES_A_LINK * len(worlds.edges), f"following {len(worlds.edges):,} hidden joint moves")
    signals, percepts = _signals(opposition, worlds)
    links = list(zip(signals, worlds.targets.tolist(), strict=True))
    moves, firsts = joint.counts[worlds.states, joint.agent].tolist(), worlds.offsets.tolist()
    widths = (np.diff(worlds.offsets) // np.maximum(1, moves)).tolist()

    beliefs: list[_Belief] = [((0,), (1,))]
    numbers = {beliefs[0]: 0}
    offsets, targets, chances, heard = array("q", [0]), array("i"), array("d"), array("i")
    for done, (members, weights) in enumerate(beliefs):
        scale, size = lcm(*(widths[world] for world in members)), 0
        total = scale * sum(weights)
        if total.bit_length() > _MAX_BITS:
            raise LimitError(
                f"the role's exact beliefs need numbers of over {_MAX_BITS:,} bits. Where play can go round a cycle "
                "they may have no end, so that no table can hold them: use iggp.mdp.GameVectorEnv"
            )
        for move in range(moves[members[0]]):
            by_signal: dict[int, dict[int, int]] = defaultdict(dict)
            for world, weight in zip(members, weights, strict=True):
                width = widths[world]
                share, first = weight * scale // width, firsts[world] + move * width
                for signal, target in links[first : first + width]:
                    shares = by_signal[signal]
                    shares[target] = shares.get(target, 0) + share
            for signal, shares in by_signal.items():
                after = _normalised(shares)
                targets.append(numbers.setdefault(after, len(beliefs)))
                chances.append(sum(shares.values()) / total)
                heard.append(signal)
                size += _BYTES_AN_OUTCOME + percepts.shape[1]
                if targets[-1] == len(beliefs):
                    beliefs.append(after)
                    size += _BYTES_A_BELIEF + len(shares) * (_BYTES_A_MEMBER + total.bit_length() // 8)
            offsets.append(len(targets))
        budget.spend(size, done + 1, len(beliefs))
    steps = sparse.csr_array(
        tuple(map(np.array, (chances, targets, offsets))), (len(offsets) - 1, len(beliefs))
    )
    return Beliefs(_over_states(beliefs, worlds.states, len(graph)), steps, percepts[np.array(heard)])


def expected(beliefs: sparse.csr_array, values: Floats) -> Floats:
    """Return the mean of the states' `values` under each belief. It is exact where the belief is sure of it."""
    firsts, counts = beliefs.indptr[:-1], np.diff(beliefs.indptr)
    bases = values[beliefs.indices[firsts]]
    return np.asarray(
        bases + np.add.reduceat(beliefs.data * (values[beliefs.indices] - bases.repeat(counts)), firsts)
    )


def _normalised(shares: dict[int, int]) -> _Belief:
    members, factor = tuple(sorted(shares)), gcd(*shares.values())
    return members, tuple([shares[world] // factor for world in members])


def _signals(opposition: Opposition, worlds: Worlds) -> tuple[list[int], Bytes]:
    """A number for each link's signal, and the percepts of each signal. Those of an ending do not matter."""
    graph, joint, goals, _ = opposition
    own, offsets, known = (
        graph.moves[worlds.edges, joint.agent],
        worlds.offsets.tolist(),
        dict[Hashable, int](),
    )
    arrivals = [
        known.setdefault(frozenset(own[first:last].tolist()) or goal, len(known))
        for first, last, goal in zip(offsets, offsets[1:], goals[worlds.states].tolist(), strict=False)
    ]
    percepts = percepts_on(graph, joint.agent, worlds.edges)
    percepts[graph.terminal[graph.targets[worlds.edges]]] = 0
    numbers: dict[tuple[int, bytes], int] = {}
    signals = [
        numbers.setdefault((arrivals[target], seen.tobytes()), len(numbers))
        for target, seen in zip(worlds.targets.tolist(), percepts, strict=True)
    ]
    return signals, percepts[np.unique(signals, return_index=True)[1]]


def _over_states(beliefs: list[_Belief], states: Ints, size: int) -> sparse.csr_array:
    """The beliefs as probabilities of `size` states, given the state of each world."""
    offsets, worlds, chances = array("q", [0]), array("i"), array("d")
    for members, weights in beliefs:
        total = sum(weights)
        worlds.extend(members)
        chances.extend([weight / total for weight in weights])
        offsets.append(len(worlds))
    matrix = sparse.csr_array(
        (np.array(chances), states[np.array(worlds)], np.array(offsets)), (len(beliefs), size)
    )
    matrix.sum_duplicates()
    return matrix
