"""Uniformly random play, many games at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines import goals
from gdl.engines.circuit import playouts as on_circuit
from gdl.errors import PlayError
from gdl.language.terms import Term
from gdl.state import State

if TYPE_CHECKING:
    from gdl.game import Game

Walk: TypeAlias = tuple[State, dict[Term, Term] | None]
"""A state of a playout with the joint move made there, which is None in the last."""

_SPREADS = np.array([1, 1 / 2, 1 / 4, 1 / 16, 0])  # shares of its legal moves that a role may favour
_STRAY = 0.1  # how often a role ignores its favourites


@dataclass(frozen=True, eq=False)
class Playouts:
    """How some playouts ended. Each array has a row for each."""

    lengths: NDArray[np.int32]
    """Joint moves made."""
    goals: NDArray[np.float64]
    """Each role's goal in the last state, in the order of `game.roles`. NaN where it has none, or several."""
    finished: NDArray[np.bool_]
    """Whether the last state is terminal. If not, the step limit was reached or a role had no legal move."""

    def __len__(self) -> int:
        return len(self.lengths)


def playouts(game: "Game", count: int, seed: int, max_steps: int) -> Playouts:
    if min(count, seed, max_steps) < 0:
        raise PlayError("the number of playouts, the seed and max_steps cannot be negative")
    values = np.full((count, len(game.roles)), goals.NO_GOAL, np.int16)
    results = on_circuit.Results(np.zeros(count, np.int32), values, np.zeros(count, np.bool_))
    if game.machine:
        on_circuit.play(
            game.machine, game.machine.features(game.starts), results, seed, min(max_steps, 2**31 - 1)
        )
    else:
        random = np.random.default_rng(seed)
        for index in range(count):
            steps = list(random_walk(game, game.starts[index % len(game.starts)], random, max_steps))
            view = game.view(steps[-1][0])
            results.lengths[index], results.finished[index] = len(steps) - 1, view.terminal
            values[index] = goals.of_state(view.others, game.roles)
    return Playouts(results.lengths, goals.as_floats(values), results.finished)


class Bias(NamedTuple):
    """How roles favour moves that are close in sorted order, such as those of one kind or in one corner.

    Such play reaches states that uniform play would not. The arrays have a number for each role, or for each game
    and role.
    """

    starts: NDArray[np.float64]
    """Where the favoured moves start, as a share of the legal ones."""
    spreads: NDArray[np.float64]
    """What share of the legal moves they are."""

    @staticmethod
    def at_random(shape: tuple[int, ...], random: np.random.Generator) -> "Bias":
        """A bias of any strength, from none to a single favourite move."""
        return Bias(random.random(shape), _SPREADS[(len(_SPREADS) * random.random(shape)).astype(np.intp)])

    def draw(self, random: np.random.Generator) -> NDArray[np.float64]:
        """Numbers from [0, 1), each of which chooses a legal move."""
        strays, draws = random.random((2, *self.starts.shape))
        shares: NDArray[np.float64] = (self.starts + np.where(strays < _STRAY, 1, self.spreads) * draws) % 1
        return shares


def random_walk(
    game: "Game", state: State, random: np.random.Generator, max_steps: int, bias: "Bias | None" = None
) -> Iterator[Walk]:
    """Each state of one playout with the joint move made there, which is None in the last.

    The same generator gives the same walk on either engine.
    """
    for _ in range(max_steps):
        legal, terminal, _ = game.view(state)
        if terminal or not all(legal.values()):
            break
        draws = (bias.draw(random) if bias else random.random(len(legal))).tolist()
        joint = {
            role: moves[int(draw * len(moves))]
            for draw, (role, moves) in zip(draws, legal.items(), strict=True)
        }
        yield state, joint
        state = game.next(state, joint)
    yield state, None
