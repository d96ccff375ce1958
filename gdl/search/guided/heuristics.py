"""How far a state seems from making a probe true: roughly, how many of its facts would have to change.

A fact costs 0 or 1 to make true, and 1 or 0 to make false. To make an atom true takes all the literals of its
cheapest rule, and to make it false takes the cheapest literal of each rule. A move costs what its legality does.

That says nothing of a counter that is far from its mark. So each fact also has a *level*, as in a relaxed planning
graph: the fewest moves after which it could hold, if no fact were ever lost. A heuristic *by level* charges for a
fact the gap in levels from the one that holds in its place, and among equals prefers states with high levels.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed, pack
from gdl.engines.circuit.lanes import (
    NUMBERS,
    Wires,
    every,
    every_word,
    load,
    lowest_bit,
    minima,
    new_wires,
    store,
    sums,
)
from gdl.ground.program import ALWAYS, Bodies, components
from gdl.jit import Ints, inner, kernel
from gdl.language.rules import DOES, LEGAL, NEXT
from gdl.search.exploring.strategies import Heuristic
from gdl.search.guided.monitor import Monitor
from gdl.state import State

_UNUSED, _OF_ALWAYS = 0, 1  # the places of an atom that the root does not read, and of a fact of the program
_MAX_LEVEL = 200
_NEVER = 2**16 - 1
_WEIGHT = 2  # of the cost in a heuristic by level, against the levels of a state's facts
_PASSES = 4  # over atoms that depend on each other
_FACT_COST = 2  # literals that take as long as setting up one atom

Costs = NDArray[np.float32]
_Numbers = NDArray[np.uint16]


class _CostNetwork(NamedTuple):
    """What a heuristic needs of the atoms that its root depends on, each of which has a *place*."""

    steps: Ints
    """A row for each atom to evaluate, in order: its place, and the start and the stop of its `rows`."""
    rows: Ints
    """For each literal, the row of its cost. Each body ends with -1."""
    root: int
    initial: NDArray[np.uint64]
    """For each place, the cost of making its atom true with no help, four times over."""
    places: Ints
    """The place of each fact."""
    relevant: Packed
    """The facts that are read, or that stand in for one that is."""
    siblings: Ints
    """For each fact, the start and the stop of the facts that can stand in for it."""
    levels: Ints


class Heuristics:
    """Makes a heuristic for any probe of a monitor. Levels are counted from the states `origins`."""

    def __init__(self, monitor: Monitor, origins: Sequence[State]) -> None:
        self._monitor, self._origins = monitor, origins
        starts, literals = monitor.program.bodies
        legal = monitor.program.arguments(LEGAL)
        does = monitor.program.arguments(DOES)
        pairs = sorted((atom, legal[move]) for move, atom in does.items() if move in legal)
        moves, conditions = np.array(pairs, np.int32).reshape(-1, 2).T
        free = len(starts) - 1  # a new atom that costs nothing either way: that the move is chosen
        conditions = np.where(conditions, conditions, free)
        added = np.column_stack([conditions, np.full_like(moves, free), 0 * moves])
        starts = np.append(starts, starts[-1])
        self._bodies = Bodies(
            (starts + 3 * np.searchsorted(moves, np.arange(len(starts)))).astype(np.int32),
            np.insert(literals, np.repeat(starts[moves], 3), added.ravel()),
        )

    def towards(self, probe: int, by_level: bool = False) -> tuple[Heuristic, int]:
        """Return the heuristic for a probe that has a ground instance, and how many literals it reads for each
        state.
        """
        network = self._network(int(self._monitor.atoms[probe]), by_level)
        costs = new_wires(2 * len(network.initial))

        def heuristic(states: Packed) -> Costs:
            result = np.empty(len(states), np.float32)
            _distances(network, states, costs, costs.view(np.uint16), result)
            return _WEIGHT * result - _totals(states, network.levels) if by_level else result

        _, starts, stops = network.steps.T
        return heuristic, int((stops - starts).sum()) + _FACT_COST * len(network.initial)

    def _network(self, root: int, by_level: bool) -> _CostNetwork:
        """Return the atoms that `root` depends on, laid out for `_distances`. Those of a cycle are evaluated several
        times.
        """
        starts, literals = self._bodies
        order = components(self._bodies, np.array([root], np.int32))
        places = np.full(len(starts) - 1, _UNUSED, np.int32)
        places[order.atoms], places[ALWAYS] = _OF_ALWAYS + 1 + np.arange(len(order.atoms)), _OF_ALWAYS
        of_facts = places[self._monitor.inputs[: len(self._siblings)]]
        alone = np.arange(len(of_facts), dtype=np.int32)[:, None] + np.array([0, 1], np.int32)
        siblings = self._siblings if by_level else alone
        levels = self._levels if by_level else np.zeros(len(siblings), np.int32)
        used = np.append(0, np.cumsum(of_facts != _UNUSED))

        initial = np.full(places.max() + 1, _NEVER, np.uint16)  # a derived atom starts as false
        initial[of_facts], initial[[_OF_ALWAYS, places[-1]]] = np.maximum(1, levels), 0
        sizes = np.diff(order.starts)
        passes = np.repeat(np.arange(len(sizes)), np.minimum(sizes, _PASSES))  # a component for each
        ends = np.cumsum(sizes[passes])
        shifts = np.repeat(order.starts[passes + 1] - ends, sizes[passes])
        atoms = order.atoms[np.arange(len(shifts)) + shifts]
        atoms = atoms[starts[atoms] < starts[atoms + 1]]
        return _CostNetwork(
            steps=np.column_stack([places[atoms], starts[atoms], starts[atoms + 1]]),
            rows=np.where(literals, 2 * places[np.abs(literals)] + (literals < 0), -1).astype(np.int32),
            root=int(places[root]),
            initial=np.repeat(initial, 4).view(np.uint64),
            places=of_facts,
            relevant=pack((used[siblings[:, 1]] > used[siblings[:, 0]])[None])[0],
            siblings=siblings,
            levels=levels,
        )

    @cached_property
    def _siblings(self) -> Ints:
        """Facts that differ in their last argument alone, which are neighbours in sorted order."""
        groups = groupby(self._monitor.propnet.facts, lambda fact: (fact.symbol, fact.args[:-1]))
        sizes = np.array([len(list(group)) for _, group in groups], np.int32)
        stops = np.cumsum(sizes, dtype=np.int32)
        return np.repeat(np.column_stack([stops - sizes, stops]), sizes, axis=0)

    @cached_property
    def _levels(self) -> Ints:
        propnet, following = self._monitor.propnet, self._monitor.program.arguments(NEXT)
        derived = np.flatnonzero([(fact,) in following for fact in propnet.facts])
        heads = np.array([following[propnet.facts[fact],] for fact in derived], np.int32)
        order = components(self._bodies, heads)
        levels = np.where(propnet.columns.holding(self._origins).any(axis=0), 0, _MAX_LEVEL).astype(np.int32)
        possible = np.zeros(len(self._bodies.starts) - 1, np.bool_)
        possible[[ALWAYS, -1]] = True
        for level in range(1, _MAX_LEVEL):
            possible[self._monitor.inputs[: len(levels)]] = levels < level
            _relax(self._bodies, order.atoms, possible)
            new = derived[possible[heads] & (levels[derived] > level)]
            if not len(new):
                break
            levels[new] = level
        return levels


def resemblance(target: Packed) -> Heuristic:
    """Return the heuristic towards one packed state, of shape (1, words), which is how many facts differ from it."""
    return lambda states: np.bitwise_count(states ^ target).sum(axis=1, dtype=np.float32)


@inner
def _distances(network: _CostNetwork, states: Packed, costs: Wires, numbers: _Numbers, result: Costs) -> None:
    """Find the cost of making the root true in each state. `numbers` is the memory of `costs`.

    The atom in place `p` has its cost of being true in row `2 * p`, and that of being false in the next.
    """
    for first in range(0, len(states), NUMBERS):
        for place in range(len(network.initial)):
            store(costs, 2 * place, every_word(network.initial[place]))
            store(costs, 2 * place + 1, every(place == _OF_ALWAYS))
        lanes = min(NUMBERS, len(states) - first)
        for lane in range(lanes):
            for word in range(states.shape[1]):
                bits = states[first + lane, word] & network.relevant[word]
                while bits:
                    fact = 64 * word + lowest_bit(bits)
                    bits &= bits - np.uint64(1)
                    for other in range(network.siblings[fact, 0], network.siblings[fact, 1]):
                        gap = max(1, abs(network.levels[other] - network.levels[fact]))
                        row = 2 * network.places[other]
                        numbers[row, lane] = min(numbers[row, lane], gap)
                    row = 2 * network.places[fact]
                    numbers[row, lane], numbers[row + 1, lane] = 0, 1
        for step in range(len(network.steps)):
            place, start, stop = network.steps[step, 0], network.steps[step, 1], network.steps[step, 2]
            true, false, all_true, one_false = every(True), every(False), every(False), every(True)
            for at in range(start, stop):
                row = network.rows[at]
                if row >= 0:
                    all_true = sums(all_true, load(costs, row))
                    one_false = minima(one_false, load(costs, row ^ 1))
                else:
                    true, false = minima(true, all_true), sums(false, one_false)
                    all_true, one_false = every(False), every(True)
            store(costs, 2 * place, true)
            store(costs, 2 * place + 1, false)
        for lane in range(lanes):
            result[first + lane] = numbers[2 * network.root, lane]


@kernel
def _relax(bodies: Bodies, atoms: Ints, possible: NDArray[np.bool_]) -> None:
    """Mark each atom as possible once the positive literals of one of its rules are."""
    changed = True
    while changed:
        changed = False
        for atom in atoms:
            able = True
            for at in range(bodies.starts[atom], bodies.starts[atom + 1] if not possible[atom] else 0):
                literal = bodies.literals[at]
                if literal == 0 and able:
                    possible[atom] = changed = True
                able = literal == 0 or (able and (literal < 0 or possible[literal]))


@kernel
def _totals(states: Packed, weights: Ints) -> Costs:
    """The sum of the weights of each state's facts."""
    totals = np.zeros(len(states), np.float32)
    for row in range(len(states)):
        for word in range(states.shape[1]):
            bits = states[row, word]
            while bits:
                totals[row] += weights[64 * word + lowest_bit(bits)]
                bits &= bits - np.uint64(1)
    return totals
