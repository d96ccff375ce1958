"""Packed states and steps to choose examples from."""

from collections.abc import Iterable

import numpy as np

from gdl.engines.circuit.evaluate import Packed, unpack
from gdl.engines.circuit.state_sets import StateSet
from gdl.game import Game
from gdl.jit import Ints
from gdl.play.sample import Sample, Step
from gdl.search.examples.survey import Indices
from gdl.search.exploring.tree import machine_of
from gdl.search.guided.hunt import Find
from gdl.state import State

_WORDS = 1 << 18  # that are unpacked at a time


class Pool:
    """Packed states and steps, none of them twice, numbered in the order in which they were added."""

    def __init__(self, game: Game) -> None:
        self._machine = machine_of(game)
        self.states = StateSet(len(self._machine.facts))
        self._steps = StateSet(64 * (1 + len(game.roles)))  # each is a state's number, and then the moves

    @property
    def origins(self) -> Indices:
        """The number of each step's state."""
        return self._steps.rows[:, 0].astype(np.intp)

    def steps(self) -> tuple[Packed, Ints]:
        """The state and the joint move of each step."""
        return self.states.rows[self.origins], self._steps.rows[:, 1:].astype(np.int32)

    def add_steps(self, states: Packed, moves: Ints) -> None:
        """Add some states, each with a joint move."""
        self._steps.add(np.column_stack([self.states.add(states), moves]).astype(np.uint64))

    def add_finds(self, finds: Iterable[Find]) -> None:
        """Add what a hunt found."""
        states, sources, moves = [], [], []
        for tree, state, then in finds:
            states.append(tree.rows[state])
            if then is not None:
                sources.append(states[-1])
                moves.append(then)
        if states:
            self.states.add(np.array(states))
        if moves:
            self.add_steps(np.array(sources), np.array(moves))

    def sample(self, states: Indices, steps: Indices) -> Sample:
        """A sample of some states and of some steps from them, in order. Any other successors come last."""
        machine, (sources, moves) = self._machine, self.steps()
        numbers = self.states.add(machine.successors(sources[steps], moves[steps]))
        places = {
            state: place for place, state in enumerate(dict.fromkeys([*states.tolist(), *numbers.tolist()]))
        }
        rows = self.states.rows[list(places)]
        facts = np.fromiter(machine.facts, object, len(machine.facts))
        parts = np.array_split(rows, 1 + rows.size // _WORDS)
        actions = (
            map(each.__getitem__, column)
            for each, column in zip(machine.actions, moves[steps].T.tolist(), strict=True)
        )
        before, after = (map(places.__getitem__, each.tolist()) for each in (self.origins[steps], numbers))
        return Sample(
            [State(tuple(facts[holds].tolist())) for part in parts for holds in unpack(part, len(facts))],
            list(map(Step, before, zip(*actions, strict=True), after)),
        )
