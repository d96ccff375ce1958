"""How far a state seems from making a probe true: roughly, how many of its facts would have to change.

A fact costs 0 or 1 to make true, and 1 or 0 to make false. To make an atom true takes all the literals of its
cheapest rule, and to make it false takes the cheapest literal of each rule. A move costs what its legality does.

That says nothing of a counter that is far from its mark. So each fact also has a *level*: the fewest moves after
which it could hold, if no fact were ever lost. A *patient* guide charges for a fact the gap in levels from the
one that holds in its place, and among equals prefers states whose facts have high levels.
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
from gdl.search.exploring.strategies import Guide
from gdl.search.guided.gauge import Gauge
from gdl.state import State

_UNUSED, _OF_ALWAYS = 0, 1  # the places of an atom that the root does not read, and of a fact of the program
_MAX_LEVEL = 200
_NEVER = 2**16 - 1
_WEIGHT = 2  # of a patient guide's cost, against the levels of a state's facts
_PASSES = 4  # over atoms that depend on each other
_FACT_COST = 2  # literals that take as long as setting up one atom

Costs = NDArray[np.float32]


class _Route(NamedTuple):
    """What a guide needs of the atoms that its root depends on, each of which has a *place*."""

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
    kin: Ints
    """For each fact, the start and the stop of the facts that can stand in for it."""
    levels: Ints


class Guides:
    """Makes a guide for any probe of a gauge."""

    def __init__(self, gauge: Gauge, origins: Sequence[State]) -> None:
        self._gauge, self._origins = gauge, origins
        starts, literals = gauge.program.bodies
        legal = gauge.program.arguments(LEGAL)
        pairs = sorted(
            (atom, legal[move]) for move, atom in gauge.program.arguments(DOES).items() if move in legal
        )
        moves, conditions = np.array(pairs, np.int32).reshape(-1, 2).T
        free = len(starts) - 1  # a new atom that costs nothing either way: that the move is chosen
        added = np.column_stack(
            [np.where(conditions, conditions, free), np.full_like(moves, free), 0 * moves]
        )
        starts = np.append(starts, starts[-1])
        self._bodies = Bodies(
            (starts + 3 * np.searchsorted(moves, np.arange(len(starts)))).astype(np.int32),
            np.insert(literals, np.repeat(starts[moves], 3), added.ravel()),
        )

    def towards(self, probe: int, patient: bool = False) -> tuple[Guide, int]:
        """The guide for a probe that has a ground instance, and how many literals it reads for each state."""
        route = self._route(int(self._gauge.atoms[probe]), patient)
        costs = new_wires(2 * len(route.initial))

        def guide(states: Packed) -> Costs:
            result = np.empty(len(states), np.float32)
            _distances(route, states, costs, costs.view(np.uint16), result)
            return _WEIGHT * result - _totals(states, route.levels) if patient else result

        return guide, int((route.steps[:, 2] - route.steps[:, 1]).sum()) + _FACT_COST * len(route.initial)

    def _route(self, root: int, patient: bool) -> _Route:
        starts, literals = self._bodies
        order = components(self._bodies, np.array([root], np.int32))
        places = np.full(len(starts) - 1, _UNUSED, np.int32)
        places[order.atoms], places[ALWAYS] = _OF_ALWAYS + 1 + np.arange(len(order.atoms)), _OF_ALWAYS
        of_facts = places[self._gauge.inputs[: len(self._kin)]]
        kin = (
            self._kin
            if patient
            else np.arange(len(of_facts), dtype=np.int32)[:, None] + np.array([0, 1], np.int32)
        )
        levels = self._levels if patient else np.zeros(len(kin), np.int32)
        used = np.append(0, np.cumsum(of_facts != _UNUSED))

        initial = np.full(places.max() + 1, _NEVER, np.uint16)  # a derived atom starts as false
        initial[of_facts], initial[[_OF_ALWAYS, places[-1]]] = np.maximum(1, levels), 0
        sizes = np.diff(order.starts)
        passes = np.repeat(np.arange(len(sizes)), np.minimum(sizes, _PASSES))  # a component for each
        ends = np.cumsum(sizes[passes])
        atoms = order.atoms[
            np.arange(sizes[passes].sum()) + np.repeat(order.starts[passes + 1] - ends, sizes[passes])
        ]
        atoms = atoms[starts[atoms] < starts[atoms + 1]]
        return _Route(
            steps=np.column_stack([places[atoms], starts[atoms], starts[atoms + 1]]),
            rows=np.where(literals, 2 * places[np.abs(literals)] + (literals < 0), -1).astype(np.int32),
            root=int(places[root]),
            initial=np.repeat(initial, 4).view(np.uint64),
            places=of_facts,
            relevant=pack((used[kin[:, 1]] > used[kin[:, 0]])[None])[0],
            kin=kin,
            levels=levels,
        )

    @cached_property
    def _kin(self) -> Ints:
        """Facts that differ in their last argument alone, which are neighbours in sorted order."""
        groups = groupby(self._gauge.machine.facts, lambda fact: (fact.symbol, fact.args[:-1]))
        sizes = np.array([len(list(group)) for _, group in groups], np.int32)
        return np.repeat(np.column_stack([np.cumsum(sizes) - sizes, np.cumsum(sizes)]), sizes, axis=0).astype(
            np.int32
        )

    @cached_property
    def _levels(self) -> Ints:
        machine, following = self._gauge.machine, self._gauge.program.arguments(NEXT)
        derived = np.flatnonzero([(fact,) in following for fact in machine.facts])
        heads = np.array([following[machine.facts[fact],] for fact in derived], np.int32)
        order = components(self._bodies, heads)
        levels = np.where(machine.features(self._origins).any(axis=0), 0, _MAX_LEVEL).astype(np.int32)
        possible = np.zeros(len(self._bodies.starts) - 1, np.bool_)
        possible[[ALWAYS, -1]] = True
        for level in range(1, _MAX_LEVEL):
            possible[self._gauge.inputs[: len(levels)]] = levels < level
            _relax(self._bodies, order.atoms, possible)
            new = derived[possible[heads] & (levels[derived] > level)]
            if not len(new):
                break
            levels[new] = level
        return levels


def resemblance(target: Packed) -> Guide:
    """The guide towards one state: how many facts differ."""
    return lambda states: np.bitwise_count(states ^ target).sum(axis=1, dtype=np.float32)


@inner
def _distances(
    route: _Route, states: Packed, costs: Wires, numbers: NDArray[np.uint16], result: Costs
) -> None:
    """Find the cost of making the root true in each state. `numbers` is the memory of `costs`.

    The atom in place `p` has its cost of being true in row `2 * p`, and that of being false in the next.
    """
    for first in range(0, len(states), NUMBERS):
        for place in range(len(route.initial)):
            store(costs, 2 * place, every_word(route.initial[place]))
            store(costs, 2 * place + 1, every(place == _OF_ALWAYS))
        lanes = min(NUMBERS, len(states) - first)
        for lane in range(lanes):
            for word in range(states.shape[1]):
                bits = states[first + lane, word] & route.relevant[word]
                while bits:
                    fact = 64 * word + lowest_bit(bits)
                    bits &= bits - np.uint64(1)
                    for other in range(route.kin[fact, 0], route.kin[fact, 1]):
                        gap, row = (
                            max(1, abs(route.levels[other] - route.levels[fact])),
                            2 * route.places[other],
                        )
                        numbers[row, lane] = min(numbers[row, lane], gap)
                    numbers[2 * route.places[fact], lane], numbers[2 * route.places[fact] + 1, lane] = 0, 1
        for step in range(len(route.steps)):
            place, start, stop = route.steps[step, 0], route.steps[step, 1], route.steps[step, 2]
            true, false, all_true, one_false = every(True), every(False), every(False), every(True)
            for at in range(start, stop):
                row = route.rows[at]
                if row >= 0:
                    all_true = sums(all_true, load(costs, row))
                    one_false = minima(one_false, load(costs, row ^ 1))
                else:
                    true, false = minima(true, all_true), sums(false, one_false)
                    all_true, one_false = every(False), every(True)
            store(costs, 2 * place, true)
            store(costs, 2 * place + 1, false)
        for lane in range(lanes):
            result[first + lane] = numbers[2 * route.root, lane]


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
