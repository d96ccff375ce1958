"""State spaces, which number the states that a search reaches, and the breadth-first search over them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines import goals
from gdl.engines.circuit.evaluate import Packed, unpack
from gdl.engines.circuit.propnet import Propnet
from gdl.engines.circuit.state_sets import StateSet, count_joint_moves, list_joint_moves
from gdl.jit import Ints
from gdl.language.terms import Term
from gdl.state import State

Actions: TypeAlias = tuple[tuple[Term, ...], ...]
"""For each role, its moves in sorted order."""
Moves: TypeAlias = NDArray[Any]
"""Joint moves in a state space's own form, of shape (moves, roles)."""

_BATCH_BITS = 2**24  # bounds the memory that one batch of states or of moves takes


class Frontier(NamedTuple):
    """Some states of a state space that have been evaluated, and are ready to be expanded."""

    states: Ints
    """Their numbers, of shape (states,)."""
    outputs: Packed
    """What holds in each, of shape (states, words). Bit 0 is `terminal`, and the rest are the space's own."""
    counts: NDArray[np.float64]
    """How many joint moves each has, of shape (states,). A terminal state has none."""

    @property
    def is_terminal(self) -> NDArray[np.bool_]:
        """Which of the states are terminal, of shape (states,)."""
        return (self.outputs[:, 0] & 1).astype(np.bool_)

    def take(self, places: Ints | NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Frontier":
        """Return the frontier of the states in some places of this one."""
        return Frontier(self.states[places], self.outputs[places], self.counts[places])


class StateSpace(Protocol):
    """States that are numbered in the order found, from the start states on."""

    starts: Ints
    """The number of each start state, of shape (starts,)."""
    batch_size: int
    """How many states, or joint moves, are best handled at a time."""
    nbytes: int = 0
    """How much memory the states take, as far as that is counted."""

    def __len__(self) -> int: ...

    def frontier(self, states: Ints) -> Frontier:
        """Evaluate the states with these numbers, and return them as a frontier."""

    def goals(self, frontier: Frontier) -> NDArray[np.int16]:
        """Return the goal values in a frontier, of shape (states, roles), as `goals.of_states` does."""

    def joint_moves(self, frontier: Frontier) -> tuple[Ints, Moves]:
        """Return all of a frontier's joint moves, after the number of each one's state, of shape (moves,)."""

    def add_successors(self, sources: Ints, moves: Moves) -> Ints:
        """Make some joint moves, given as `joint_moves` lists them, and return the number of each state reached."""

    def export(self, moves: Moves) -> tuple[tuple[Term, ...], Actions, StateSet, Ints]:
        """Return the facts, the actions, the packed states, and `moves` as indices into those actions."""


class PackedSpace(StateSpace):
    """The state space of a propnet, from some start states. A move is an index in its role's actions."""

    def __init__(self, propnet: Propnet, starts: Sequence[State]) -> None:
        self.propnet, self.states = propnet, StateSet(len(propnet.facts))
        self.starts = self.states.add(propnet.pack(starts))
        self._wires = np.r_[propnet.terminal_wire, propnet.other_wires, propnet.legal_wires].astype(np.int32)
        self._bounds = propnet.role_starts + 1 + len(propnet.others)
        self.batch_size = max(512, _BATCH_BITS // (len(self._wires) + len(propnet.facts) + 256))

    def __len__(self) -> int:
        return len(self.states)

    def frontier(self, states: Ints) -> Frontier:
        """Run the circuit on some states. The outputs are `terminal`, the propnet's `others`, and the legal moves."""
        outputs = self.propnet.read(self.states.rows.take(states, axis=0), self._wires)
        counts = count_joint_moves(outputs, self._bounds)
        return Frontier(states, outputs, np.where(outputs[:, 0] & 1, 0, counts))

    def goals(self, frontier: Frontier) -> NDArray[np.int16]:
        """Return the goal values that a frontier's outputs show, of shape (states, roles)."""
        holds = unpack(frontier.outputs, self._bounds[0])[:, 1:]
        return goals.of_states(holds, self.propnet.goal_table, len(self.propnet.roles))

    def joint_moves(self, frontier: Frontier) -> tuple[Ints, Ints]:
        """Return the state and the moves of each joint move, for those states of a frontier whose count is not 0."""
        places, moves = list_joint_moves(frontier.outputs, self._bounds, frontier.counts.astype(np.int64))
        return frontier.states.take(places), moves

    def add_successors(self, sources: Ints, moves: Ints) -> Ints:
        """Run the circuit on some states with a joint move each, and return the numbers of the states reached."""
        targets = self.states.add(self.propnet.successors(self.states.rows.take(sources, axis=0), moves))
        self.nbytes = self.states.nbytes
        return targets

    def export(self, moves: Moves) -> tuple[tuple[Term, ...], Actions, StateSet, Ints]:
        """Return the propnet's facts and actions, the packed states, and `moves` as they are."""
        return self.propnet.facts, self.propnet.actions, self.states, moves


def breadth_first(space: StateSpace, size: int) -> Iterator[tuple[range, Iterator[Frontier]]]:
    """Yield each layer of a breadth-first search: the numbers of its states, and those states as frontiers.

    The caller adds the successors of every frontier to the space, and the new ones make the next layer.

    Args:
        space: A space that holds only the start states.
        size: The most states in a frontier, and about the most joint moves.
    """

    def frontiers(layer: range) -> Iterator[Frontier]:
        for first in layer[::size]:
            whole = space.frontier(np.arange(first, min(first + size, layer.stop), dtype=np.int32))
            cuts = []
            if whole.counts.sum() >= size:
                cuts = np.flatnonzero(np.diff(np.floor(whole.counts.cumsum() / size), prepend=0)).tolist()
            yield from map(whole.take, map(slice, [0, *cuts], [*cuts, None]))

    layer = range(len(space))
    while layer:
        yield layer, frontiers(layer)
        layer = range(layer.stop, len(space))
