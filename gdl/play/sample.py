"""Some of a game's states, and some steps between them, with what the rules derive in them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, count
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import pack, unpack
from gdl.language.rules import GOAL, LEGAL, TERMINAL
from gdl.language.terms import Term, in_order
from gdl.state import State

if TYPE_CHECKING:
    from gdl.game import Game

Item = TypeVar("Item", bound=Hashable)

_CELLS = 1 << 24  # truth values held at a time


class Step(NamedTuple):
    """A move for each role, and the indices of the states before and after it."""

    state: int
    moves: tuple[Term, ...]
    successor: int


class Sample(NamedTuple):
    """The examples of `goal`, `legal` and `terminal` are the states, and those of `next` the steps. None repeats."""

    states: list[State]
    steps: list[Step]


class SampleBuilder:
    """Collects the states and steps of episodes, each once, in the order in which they first come."""

    def __init__(self, start: Sample | None = None) -> None:
        self.sample = Sample(list(start.states), list(start.steps)) if start else Sample([], [])
        self._numbers = {state.facts: number for number, state in enumerate(self.sample.states)}
        self._known = set(self.sample.steps)

    def add(self, walk: Iterable[tuple[State, dict[Term, Term] | None]]) -> None:
        """Add a stretch of play: each state, with the joint move that leads to the next one."""
        states, steps = self.sample
        before, moves = 0, None
        for state, joint in walk:
            number = self._numbers.setdefault(state.facts, len(states))
            if number == len(states):
                states.append(state)
            if moves and (step := Step(before, tuple(moves.values()), number)) not in self._known:
                self._known.add(step)
                steps.append(step)
            before, moves = number, joint


class Rows(NamedTuple, Generic[Item]):
    """Lists of items, as indices into the distinct ones."""

    items: Sequence[Item]
    sizes: NDArray[np.int64]
    indices: NDArray[np.int32]
    """Those of all the lists, one after another."""

    @staticmethod
    def of(lists: Sequence[Sequence[Item]]) -> "Rows[Item]":
        """The same lists in this form."""
        columns: dict[Item, int] = defaultdict(count().__next__)
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        indices = np.fromiter(map(columns.__getitem__, chain.from_iterable(lists)), np.int32, sizes.sum())
        return Rows(list(columns), sizes, indices)


def derive_all(game: "Game", states: Sequence[State]) -> dict[str, Rows[Term]]:
    """The sorted atoms of `goal`, `legal` and `terminal` in each of some reachable states."""
    targets = GOAL[0], LEGAL[0], TERMINAL[0]
    if not (machine := game.machine):
        return {target: Rows.of([game.derive(target, state) for state in states]) for target in targets}
    moves = [Term(LEGAL[0], move.args) for move in machine.inputs[len(machine.facts) :]]
    atoms = [Term(TERMINAL[0]), *moves, *machine.others]
    wires = dict(zip(atoms, [machine.terminal_wire, *machine.legal_wires, *machine.other_wires], strict=True))
    step = 1 + _CELLS // (len(machine.facts) + len(wires))
    packed = [pack(machine.features(states[first : first + step])) for first in range(0, len(states), step)]
    derived = {}
    for target in targets:
        atoms = [atom for atom in in_order(wires) if atom.name == target]
        outputs = np.array([wires[atom] for atom in atoms], np.int32)
        sizes, indices = [], []
        for part in packed:
            rows, columns = np.divmod(
                np.flatnonzero(unpack(machine.read(part, outputs), len(atoms))), len(atoms) or 1
            )
            sizes.append(np.bincount(rows, minlength=len(part)))
            indices.append(columns.astype(np.int32))
        derived[target] = Rows(atoms, np.concatenate(sizes), np.concatenate(indices))
    return derived
