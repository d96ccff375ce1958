"""What every player can do, and the two simplest: one that moves at random, and one that calls a function."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdl import Game, PlayError, State, Term, random_actions
from iggp.play.roles import agent
from iggp.runtime.arrays import Bools, Ints
from iggp.runtime.errors import InputError


class InformationState(NamedTuple):
    """All that a role knows in a game with hidden information. A player is given this in place of the state."""

    legal: tuple[Term, ...]
    """The role's legal moves now."""
    history: tuple[tuple[Term, tuple[Term, ...]], ...]
    """For each step so far, the role's own move and its percepts."""
    had_choice: tuple[bool, ...] = ()
    """For each step so far, whether the role had more than one legal move."""


Situation = State | InformationState


def legal_moves(game: Game, situation: Situation, role: Term) -> tuple[Term, ...]:
    """Return a role's legal moves in a state, or in its information state."""
    return situation.legal if isinstance(situation, InformationState) else game.legal(situation)[role]


class Player(ABC):
    """Something that chooses moves, in any game that it can play. Get one from `iggp.player`.

    A subclass defines `choose`. One that works on arrays defines `choose_actions` too.

    Args:
        name: What results call it.
        seed: What decides its random choices.
    """

    is_repeatable = True
    """Whether the same seed gives the same moves. It does not if the player is limited by time."""
    reads_state = False
    """Whether it needs the whole state, and so cannot play a game with hidden information."""

    def __init__(self, name: str, seed: int = 0) -> None:
        self.name, self.random = name, np.random.default_rng(seed)

    def __repr__(self) -> str:
        return f"<Player {self.name}>"

    def check(self, game: Game) -> None:
        """Check that the player can play a game.

        Args:
            game: The game.

        Raises:
            InputError: If the player would act on facts that its role cannot know.
        """
        if self.reads_state and game.has_percepts:
            raise InputError(
                f"{self.name} reads the whole state, which no role of {game.rulebook.name} may know, since the "
                "game has hidden information: use the player 'random', or a function of your own"
            )

    def move(self, game: Game, state: Situation, role: str) -> Term:
        """Choose a move for a role.

        Args:
            game: The game.
            state: A state that is not terminal, or the role's information state.
            role: Any role but chance.

        Returns:
            One of the role's legal moves.

        Raises:
            InputError: If the role is unknown, or the player may not play a game with hidden information.
            PlayError: If the game is over, the role has no move, or a function gives a move that is not legal.
            LimitError: If the game is too large for this player.
        """
        return self.moves(game, [state], role)[0]

    def moves(self, game: Game, states: Sequence[Situation], role: str) -> list[Term]:
        """Choose a move in each of some states, which is faster than asking one by one. The errors are those of `move`.

        Args:
            game: The game.
            states: States that are not terminal, or the role's information states.
            role: Any role but chance.

        Returns:
            A legal move for each state.
        """
        self.check(game)
        name = agent(game, role)
        legal = [legal_moves(game, state, name) for state in states]
        for state, options in zip(states, legal, strict=True):
            if not options or (isinstance(state, State) and game.is_terminal(state)):
                raise PlayError(f"{name} has no move to make in the state {state}")
        open_states = [state for state, options in zip(states, legal, strict=True) if len(options) > 1]
        chosen = iter(self.choose(game, open_states, name) if open_states else ())
        return [next(chosen) if len(options) > 1 else options[0] for options in legal]

    def actions(self, game: Game, observation: Bools, legal: Bools, role: str) -> Ints:
        """Choose a move in each copy of a vector game. The errors are those of `move`.

        Args:
            game: The game.
            observation: Which facts hold in each copy, of shape (n, facts).
            legal: Which of the role's moves are legal in each copy, of shape (n, its moves).
            role: Any role but chance.

        Returns:
            The index of each move, of shape (n,).
        """
        self.check(game)
        actions, rows = legal.argmax(axis=1), np.flatnonzero(np.count_nonzero(legal, axis=1) > 1)
        if len(rows):
            actions[rows] = self.choose_actions(game, observation[rows], legal[rows], agent(game, role))
        return np.asarray(actions)

    @abstractmethod
    def choose(self, game: Game, states: Sequence[Situation], role: Term) -> list[Term]:
        """Make the player's real choices. A subclass defines this, and users call `move` or `moves`.

        Args:
            game: The game.
            states: States, or information states, in each of which the role has several legal moves.
            role: The role, as the rules spell it.

        Returns:
            A legal move for each state.
        """

    def choose_actions(self, game: Game, observation: Bools, legal: Bools, role: Term) -> Ints:
        """Make the real choices for `actions`, whose arguments and result it has.

        By default it turns the arrays into states and calls `choose`. A subclass that works on arrays can do better.

        Raises:
            InputError: If the game has hidden information, since the arrays hold no histories.
        """
        if game.has_percepts:
            raise InputError(
                f"{self.name} needs information states, which only a match keeps: see iggp.match"
            )
        facts, moves, _ = game.reasoner.numbering
        chosen = self.choose(game, [State(facts.held(row)) for row in observation], role)
        return np.array([moves[role][move] for move in chosen])


class RandomPlayer(Player):
    """Takes each legal move with equal probability."""

    def choose(self, game: Game, states: Sequence[Situation], role: Term) -> list[Term]:
        """Draw a move for each state."""
        draws = zip(
            (legal_moves(game, state, role) for state in states), self.random.random(len(states)), strict=True
        )
        return [legal[int(share * len(legal))] for legal, share in draws]

    def choose_actions(self, game: Game, observation: Bools, legal: Bools, role: Term) -> Ints:
        """Draw an action from each row of `legal`."""
        return random_actions(legal, self.random)


class FunctionPlayer(Player):
    """Calls `function(game, state, role)`, which returns a move or its KIF text. A forced move is made without it."""

    def __init__(self, function: Callable[[Game, Any, Term], str], name: str) -> None:
        super().__init__(name)
        self._function = function

    def choose(self, game: Game, states: Sequence[Situation], role: Term) -> list[Term]:
        """Call the function on each state, and check its moves."""
        moves = [game.term(self._function(game, state, role)) for state in states]
        for state, move in zip(states, moves, strict=True):
            if move not in legal_moves(game, state, role):
                raise PlayError(
                    f"{self.name} chose {move}, which is not legal for {role} in the state {state}"
                )
        return moves
