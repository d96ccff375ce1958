"""Packed states that play has reached, each with the moves that lead to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed, pack, unpack
from gdl.engines.circuit.machine import Machine
from gdl.engines.circuit.state_sets import StateSet, count_joint_moves, draw_joint_moves, list_joint_moves
from gdl.errors import LimitError
from gdl.game import Game
from gdl.jit import Ints
from gdl.language.terms import Term
from gdl.state import State


def machine_of(game: Game) -> Machine:
    if game.machine is None:
        raise LimitError(
            f"{game.rulebook.name} runs on the interpreter, and searching needs the circuit engine"
        )
    return game.machine


class Line(NamedTuple):
    """A way to play to a state, and perhaps a move made there. Moves are indices into the machine's `actions`."""

    start: int
    """An index into `game.starts`."""
    moves: Ints
    state: Packed
    then: Ints | None = None

    def path(self, game: Game) -> list[dict[Term, Term]]:
        """The joint moves from the start to the state."""
        return [_joint(game, move) for move in self.moves]

    def end(self, game: Game) -> tuple[State, dict[Term, Term] | None]:
        """The state, and the joint move made there."""
        facts = machine_of(game).facts
        state = State(tuple(map(facts.__getitem__, np.flatnonzero(unpack(self.state, len(facts))).tolist())))
        return state, None if self.then is None else _joint(game, self.then)


def _joint(game: Game, indices: Ints) -> dict[Term, Term]:
    roles = zip(game.roles, machine_of(game).actions, indices.tolist(), strict=True)
    return {role: moves[index] for role, moves, index in roles}


class Options(NamedTuple):
    """The legal moves of some states of a tree."""

    states: Ints
    views: Packed
    counts: NDArray[np.float64]
    """How many joint moves each has: none if it is terminal."""

    @property
    def is_terminal(self) -> NDArray[np.bool_]:
        """Which of the states are terminal."""
        return (self.views[:, 0] & 1).astype(np.bool_)

    def take(self, places: Ints | NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Options":
        return Options(self.states[places], self.views[places], self.counts[places])


class Batch(NamedTuple):
    """Joint moves that were just made, and the states that are new to the tree."""

    tree: "Tree"
    sources: Ints
    moves: Ints
    targets: Ints
    fresh: Ints

    @staticmethod
    def join(parts: Sequence["Batch"]) -> "Batch":
        """Several batches of one tree as one."""
        return Batch(parts[0].tree, *map(np.concatenate, zip(*(part[1:] for part in parts), strict=True)))


class Tree:
    """States are numbered in the order found, from the start states on."""

    def __init__(self, game: Game) -> None:
        self.machine = machine_of(game)
        self._states = StateSet(len(self.machine.facts))
        self.starts = self._states.add(pack(self.machine.features(game.starts)))
        self._wires = np.array([self.machine.terminal_wire, *self.machine.legal_wires.tolist()], np.int32)
        self._bounds = self.machine.role_starts + 1
        self._arrivals = np.full((len(self), 1 + len(game.roles)), -1, np.int32)  # the parent, then the move

    def __len__(self) -> int:
        return len(self._states)

    @property
    def rows(self) -> Packed:
        return self._states.rows

    def opening(self) -> Batch:
        """The start states, as a batch with no moves."""
        none = self.starts[:0]
        return Batch(self, none, self._arrivals[:0, 1:].copy(), none, np.unique(self.starts))

    def options(self, states: Ints) -> Options:
        views = self.machine.read(self.rows[states], self._wires)
        return Options(states, views, np.where(views[:, 0] & 1, 0, count_joint_moves(views, self._bounds)))

    def make_all(self, options: Options) -> Batch:
        """Make every joint move."""
        places, moves = list_joint_moves(options.views, self._bounds, options.counts.astype(np.int64))
        return self.make(options.states[places], moves)

    def make_some(self, options: Options, most: int, random: np.random.Generator) -> Batch:
        """Make every joint move of a state that has up to `most`, and that many at random in the others."""
        few = options.counts <= most
        places, moves = list_joint_moves(options.views, self._bounds, (options.counts * few).astype(np.int64))
        many = np.repeat(np.flatnonzero(~few), most)
        drawn = draw_joint_moves(
            options.views[many], self._bounds, random.random((len(many), moves.shape[1]))
        )
        return self.make(options.states[np.concatenate([places, many])], np.concatenate([moves, drawn]))

    def make_drawn(self, options: Options, draws: NDArray[np.float64]) -> Batch:
        """Make one joint move in each state. `draws[i, r]`, from [0, 1), chooses among role r's legal moves."""
        return self.make(options.states, draw_joint_moves(options.views, self._bounds, draws))

    def line(self, state: int, then: Ints | None = None) -> Line:
        """The moves that first reached a state."""
        path, parents = [state], self._arrivals[:, 0]
        while (parent := parents.item(path[-1])) >= 0:
            path.append(parent)
        start = self.starts.tolist().index(path.pop())
        return Line(start, self._arrivals[path[::-1], 1:], self.rows[state].copy(), then)

    def make(self, sources: Ints, moves: Ints) -> Batch:
        """Make one joint move, which must be legal, in each of some states."""
        known = len(self)
        targets = self._states.add(self.machine.successors(self.rows[sources], moves))
        if len(self) > len(self._arrivals):
            room = np.empty((2 * len(self) - known, self._arrivals.shape[1]), np.int32)
            self._arrivals = np.concatenate([self._arrivals[:known], room])
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(np.append(known - 1, targets))))
        self._arrivals[known : len(self), 0] = sources[firsts]
        self._arrivals[known : len(self), 1:] = moves[firsts]
        return Batch(self, sources, moves, targets, targets[firsts])
