"""Random play: uniform playouts, many at a time, and a bias that takes play to other states."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines import goals
from gdl.engines.reasoner import Reasoner
from gdl.errors import PlayError, check_counts
from gdl.state import State

_SPREADS = np.array([1, 1 / 2, 1 / 4, 1 / 16, 0])  # shares of its legal moves that a role may favour
_STRAY = 0.1  # how often a role ignores its favourites


@dataclass(frozen=True, eq=False)
class Playouts:
    """How some playouts ended."""

    lengths: NDArray[np.int32]
    """How many joint moves were made, of shape (playouts,)."""
    goals: NDArray[np.float64]
    """The goal values in the last state, of shape (playouts, roles). NaN where a role has none, or several."""
    finished: NDArray[np.bool_]
    """Whether the last state is terminal, of shape (playouts,). If not, the steps ran out or a role had no move."""

    def __len__(self) -> int:
        return len(self.lengths)


def playouts(reasoner: Reasoner, starts: Sequence[State], count: int, seed: int, max_steps: int) -> Playouts:
    """Return `count` uniformly random playouts from some states in turn, as `Game.playouts` describes them."""
    check_counts({"the number of playouts": count, "the seed": seed, "max_steps": max_steps})
    if not starts or not all(isinstance(start, State) for start in starts):
        raise PlayError("`states` takes a list of one or more states, such as Game.state makes")
    endings = goals.Endings.empty(count, len(reasoner.roles))
    reasoner.play(starts, endings, seed, min(max_steps, 2**31 - 1))
    return Playouts(endings.lengths, goals.as_floats(endings.goals), endings.finished)


class MoveBias(NamedTuple):
    """How roles favour moves that are close in sorted order, such as those of one kind or in one corner.

    Such play reaches states that uniform play would not. The arrays have the shape (roles,) or (games, roles).
    """

    starts: NDArray[np.float64]
    """Where the favoured moves start, as a share of the legal ones."""
    spreads: NDArray[np.float64]
    """What share of the legal moves they are."""

    @staticmethod
    def at_random(shape: tuple[int, ...], random: np.random.Generator) -> "MoveBias":
        """Return biases of a given shape, drawn from `random`. Each has any strength, from none to one favourite
        move.
        """
        starts, draws = random.random((2, *shape))
        return MoveBias(starts, _SPREADS[(len(_SPREADS) * draws).astype(np.intp)])

    def draw(self, random: np.random.Generator) -> NDArray[np.float64]:
        """Return numbers from [0, 1) in the shape of the bias, drawn from `random`. Each chooses a legal move."""
        strays, draws = random.random((2, *self.starts.shape))
        shares: NDArray[np.float64] = (self.starts + np.where(strays < _STRAY, 1, self.spreads) * draws) % 1
        return shares
