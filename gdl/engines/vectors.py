"""Many games of the same rules, each in a state of its own, as an engine holds them."""

from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines import goals
from gdl.language.terms import Term
from gdl.state import State

if TYPE_CHECKING:
    from gdl.engines.reasoner import Reasoner

Truths: TypeAlias = NDArray[np.bool_]


class Observed(NamedTuple):
    """What holds in each of some games."""

    facts: Truths
    """Of shape (games, facts)."""
    legal: list[Truths]
    """For each role, which moves are legal, of shape (games, its moves)."""
    unplayable: int
    """The first game that is over or in which a role has no move, or -1 if there is none."""


class Stepped(NamedTuple):
    """What came of a joint move in each of some games."""

    terminal: Truths
    """Whether it led to a terminal state, of shape (games,)."""
    goals: NDArray[np.int16]
    """The goal values in that state if it did, and else 0, of shape (games, roles)."""
    percepts: list[Truths]
    """For each role, which percepts it has, of shape (games, its percepts). Empty if the game has no `sees`.

    The rows of games that did not move mean nothing.
    """


class StateVector(Protocol):
    """Games that are all stepped at once. Terms are numbered as in `Reasoner.numbering`."""

    def place(self, facts: Truths, where: Truths) -> None:
        """Put the games that `where` marks in the states of their rows of `facts`, of shape (games, facts)."""

    def observe(self) -> Observed:
        """Return the facts and the legal moves of every game."""

    def first_illegal(self, actions: NDArray[np.int64], moving: Truths) -> int:
        """Return the flat index of the first action of a `moving` game that is not legal, or -1 if there is none."""

    def step(self, actions: NDArray[np.int64], moving: Truths, last: Truths) -> Stepped:
        """Make legal joint moves. A game that ends goes back to the first start state.

        Args:
            actions: Indices into each role's moves, of shape (games, roles).
            moving: Which games move, of shape (games,). The others stay as they are.
            last: Those of them that end with this move, whether or not it leads to a terminal state.
        """

    def reached(self) -> Truths:
        """Return the facts that the latest step led to, before any game went back, of shape (games, facts)."""


class SteppedVector(StateVector):
    """A vector of `count` games that a reasoner steps one by one."""

    def __init__(self, reasoner: "Reasoner", count: int) -> None:
        self._reasoner, self._roles = reasoner, reasoner.roles
        self._facts, self._moves, self._percepts = reasoner.numbering
        self._states = self._reached = [reasoner.starts[0]] * count

    def place(self, facts: Truths, where: Truths) -> None:
        """Replace the states of some games."""
        self._states = self._states.copy()
        for game in np.flatnonzero(where):
            self._states[game] = State(self._facts.held(facts[game]))

    def observe(self) -> Observed:
        """Evaluate each game's state."""
        found = list(map(self._reasoner.evaluate, self._states))
        legal = [moves.holding(each.legal[role] for each in found) for role, moves in self._moves.items()]
        faults = (game for game, each in enumerate(found) if each.terminal or not all(each.legal.values()))
        return Observed(self._facts.holding(self._states), legal, next(faults, -1))

    def first_illegal(self, actions: NDArray[np.int64], moving: Truths) -> int:
        """Look up each action among the legal moves of its role."""
        for game in np.flatnonzero(moving).tolist():
            legal = self._reasoner.evaluate(self._states[game]).legal
            for place, (role, moves) in enumerate(self._moves.items()):
                if actions[game, place] not in map(moves.get, legal[role]):
                    return int(game * len(self._roles) + place)
        return -1

    def step(self, actions: NDArray[np.int64], moving: Truths, last: Truths) -> Stepped:
        """Take a single step in each game that moves."""
        reasoner, roles = self._reasoner, self._roles
        terminal, values = np.zeros(len(moving), np.bool_), np.zeros(actions.shape, np.int16)
        self._reached, seen = self._states.copy(), [tuple[Term, ...]()] * len(moving)
        for game in np.flatnonzero(moving):
            joint = {
                role: self._moves[role].terms[action]
                for role, action in zip(roles, actions[game], strict=True)
            }
            seen[game] = reasoner.sees(self._states[game], joint) if self._percepts else ()
            self._reached[game] = reasoner.successor(self._states[game], joint)
            _, terminal[game], others = reasoner.evaluate(self._reached[game])
            values[game] = goals.of_state(others, roles) if terminal[game] else 0
        ended = zip(self._reached, terminal | last, strict=True)
        self._states = [reasoner.starts[0] if has_ended else state for state, has_ended in ended]
        percepts = [
            own.holding([atom.args[1] for atom in atoms if atom.args[0] == role] for atoms in seen)
            for role, own in self._percepts.items()
        ]
        return Stepped(terminal, values, percepts)

    def reached(self) -> Truths:
        """Return the facts of the states that the latest step led to."""
        return self._facts.holding(self._reached)
