"""Packed states that play has reached, each with the moves that lead to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed
from gdl.engines.circuit.state_sets import draw_joint_moves
from gdl.engines.spaces import Frontier, PackedSpace
from gdl.game import Game
from gdl.jit import Ints
from gdl.language.terms import Term
from gdl.state import State


class Trace(NamedTuple):
    """A way to play to a state, and perhaps a move made there. Moves are indices into the propnet's `actions`."""

    start: int
    """An index into `game.starts`."""
    moves: Ints
    """The joint moves from there, of shape (steps, roles)."""
    state: Packed
    """The state that they reach, of shape (words,)."""
    last_move: Ints | None = None
    """The joint move made in that state, of shape (roles,)."""

    def path(self, game: Game) -> list[dict[Term, Term]]:
        """Return the joint moves from the start to the state, in the terms of the trace's game."""
        return list(map(game.reasoner.propnet().joint_move, self.moves))

    def end(self, game: Game) -> tuple[State, dict[Term, Term] | None]:
        """Return the state that the trace reaches in its game, and the joint move made there, if any."""
        propnet = game.reasoner.propnet()
        joint = None if self.last_move is None else propnet.joint_move(self.last_move)
        return propnet.unpack(self.state[None])[0], joint


class Expansion(NamedTuple):
    """A batch of joint moves that were just made in a tree, with the states that are new to it."""

    tree: "Tree"
    sources: Ints
    """The number of the state that each move was made in, of shape (moves,)."""
    moves: Ints
    """The joint moves, of shape (moves, roles)."""
    targets: Ints
    """The number of the state that each led to, of shape (moves,)."""
    fresh: Ints
    """The numbers of the new states, of shape (states,)."""

    @staticmethod
    def join(parts: Sequence["Expansion"]) -> "Expansion":
        """Return several expansions of one tree as one."""
        return Expansion(parts[0].tree, *map(np.concatenate, zip(*(part[1:] for part in parts), strict=True)))


class Tree(PackedSpace):
    """A game's packed states in the order found, each with the move that first reached it.

    Raises:
        LimitError: If the game runs on the interpreter.
    """

    def __init__(self, game: Game) -> None:
        super().__init__(game.reasoner.propnet(), game.starts)
        self._arrivals = np.full((len(self), 1 + len(game.roles)), -1, np.int32)  # the parent, then the move

    @property
    def rows(self) -> Packed:
        """The packed states, of shape (states, words)."""
        return self.states.rows

    def roots(self) -> Expansion:
        """Return the start states, as an expansion with no moves."""
        none = self.starts[:0]
        return Expansion(self, none, self._arrivals[:0, 1:].copy(), none, np.unique(self.starts))

    def expand_some(self, frontier: Frontier, most: int, random: np.random.Generator) -> Expansion:
        """Make up to `most` joint moves in each state of a frontier, at random if it has more, and return the
        expansion.
        """
        few = frontier.counts <= most
        sources, moves = self.joint_moves(frontier._replace(counts=frontier.counts * few))
        many = frontier.take(np.repeat(np.flatnonzero(~few), most))
        draws = random.random((len(many.states), moves.shape[1]))
        drawn = draw_joint_moves(many.outputs, self._bounds, draws)
        return self.step(np.concatenate([sources, many.states]), np.concatenate([moves, drawn]))

    def expand_drawn(self, frontier: Frontier, draws: NDArray[np.float64]) -> Expansion:
        """Make one joint move in each state of a frontier, and return the expansion.

        `draws` has the shape (states, roles). Each is from [0, 1), and chooses among a role's legal moves.
        """
        return self.step(frontier.states, draw_joint_moves(frontier.outputs, self._bounds, draws))

    def trace(self, state: int, last_move: Ints | None = None) -> Trace:
        """Return the moves that first reached the state with this number, and with them a `last_move` to make there."""
        path, parents = [state], self._arrivals[:, 0]
        while (parent := parents.item(path[-1])) >= 0:
            path.append(parent)
        start = self.starts.tolist().index(path.pop())
        return Trace(start, self._arrivals[path[::-1], 1:], self.rows[state].copy(), last_move)

    def step(self, sources: Ints, moves: Ints) -> Expansion:
        """Make legal `moves`, of shape (moves, roles), in the states numbered `sources`, and return the expansion."""
        known = len(self)
        targets = self.add_successors(sources, moves)
        if len(self) > len(self._arrivals):
            room = np.empty((2 * len(self) - known, self._arrivals.shape[1]), np.int32)
            self._arrivals = np.concatenate([self._arrivals[:known], room])
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(np.append(known - 1, targets))))
        self._arrivals[known : len(self), 0] = sources[firsts]
        self._arrivals[known : len(self), 1:] = moves[firsts]
        return Expansion(self, sources, moves, targets, targets[firsts])
