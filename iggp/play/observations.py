"""What a role may observe of a game, as an array: all the facts, or with hidden information only what it knows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import Game, Term
from iggp.play.players import InformationState
from iggp.runtime.arrays import Bools, Ints
from iggp.runtime.errors import InputError, unknown

VIEWS = "facts", "planes"


class Observer:
    """The observations of one role in each of `count` games.

    With hidden information, an observation has four parts: the role's percepts since its last choice, all its
    percepts so far, its last choice, and all its moves so far. So histories that the role cannot tell apart give the
    same observation. The converse can fail, since the order of older events is not kept.

    Args:
        game: The game.
        role: The role.
        count: How many games there are.
        view: "facts", or "planes" for those of `Game.board`.

    Raises:
        InputError: If the view is unknown, or planes are asked for where there is no board that the role may see.
    """

    def __init__(self, game: Game, role: Term, count: int, view: str = "facts") -> None:
        if view not in VIEWS:
            raise unknown("kind of observation", view, VIEWS)
        facts, moves, percepts = game.reasoner.numbering
        self._board, self._is_hidden = game.board if view == "planes" else None, game.has_percepts
        if view == "planes" and (game.has_percepts or not game.board):
            reason = "its state is hidden" if game.has_percepts else "its facts form no board"
            raise InputError(f"{game.rulebook.name} cannot be observed as planes, since {reason}")
        self._moves, self._percepts = moves[role], percepts.get(role)
        seen, own = percepts[role].terms if percepts else (), moves[role].terms
        parts = {"sees": seen, "saw": seen, "chose": own, "did": own}
        remembered = tuple(Term(name, [term]) for name, terms in parts.items() for term in terms)
        self.features = remembered if game.has_percepts else facts.terms
        """What each entry of a flat observation says, such as `(cell 1 1 x)` or `(saw (card king))`."""
        self.memory = np.zeros((count, len(remembered) if game.has_percepts else 0), np.bool_)
        """What the role remembers of each game, of shape (count, features). It is empty if nothing is hidden."""
        bounds = np.cumsum([0, *map(len, parts.values())]).tolist()
        self._sees, self._saw, self._chose, self._did = map(slice, bounds, bounds[1:])
        self.shape = self.observe(np.zeros((count, len(facts)), np.bool_), slice(1)).shape[1:]
        """That of one observation."""

    def remember(self, moved: Bools, chose: Bools, actions: Ints, percepts: Bools | None) -> None:
        """Take in a step of some games.

        Args:
            moved: Which games moved, of shape (count,).
            chose: In which of those the role chose its move, and was not passed over.
            actions: Its move in each game, of shape (count,).
            percepts: What it saw in each, of shape (count, its percepts), or None if the game has no percepts.
        """
        if self._is_hidden:
            self.memory[chose, self._sees] = self.memory[chose, self._chose] = False
            self.memory[:, self._chose][chose, actions[chose]] = self.memory[:, self._did][
                moved, actions[moved]
            ] = True
        if percepts is not None:
            self.memory[:, self._sees] |= percepts
            self.memory[:, self._saw] |= percepts

    def recall(self, known: Sequence[InformationState]) -> NDArray[np.int8]:
        """Return the observations of `count` information states, by remembering each history from its start."""
        self.memory[:] = False
        for step in range(max(len(each.history) for each in known)):
            moved = np.array([step < len(each.history) for each in known])
            chose, actions = np.zeros_like(moved), np.zeros(len(known), np.int64)
            percepts: list[tuple[Term, ...]] = [()] * len(known)
            for row in np.flatnonzero(moved).tolist():
                move, percepts[row] = known[row].history[step]
                chose[row], actions[row] = known[row].had_choice[step], self._moves[move]
            self.remember(moved, chose, actions, self._percepts.holding(percepts) if self._percepts else None)
        return self.memory.astype(np.int8)

    def observe(self, facts: Bools, games: Any = slice(None)) -> NDArray[np.int8]:
        """Return the observations of some games, by default all, given the `facts` of all, of shape (count, facts)."""
        seen = self.memory[games].copy() if self._is_hidden else facts[games]
        return (self._board.planes(seen) if self._board else seen).view(np.int8)
