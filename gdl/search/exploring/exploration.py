"""A wide sample of a game's reachable states and moves, made once and then read any number of times."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdl.engines.circuit.evaluate import Packed
from gdl.engines.circuit.propnet import Propnet
from gdl.game import Game
from gdl.search.exploring.strategies import BATCH, beam, merged, nearest_first, random_play
from gdl.search.exploring.tree import Expansion, Tree

GATES_PER_MOVE = 20_000
"""About as many gates take as long as all else that is done for a move."""

_FACTS_PER_MOVE = 1_000
_ACTIONS_PER_MOVE = 2_000
_PLAYOUTS, _MAX_LENGTH = 512, 200  # that tell how long a usual game is
_SEEN = 20_000  # states in `Exploration.sample`


class Budget(NamedTuple):
    """How far to explore a tiny game. One whose moves cost more gets proportionally less."""

    breadth_first: int
    """States. A game with no more than these is explored completely."""
    random_play: int
    """Moves."""
    beam: int
    """Moves of the beam that seeks variety."""


class Lengths(NamedTuple):
    """How many moves a game takes."""

    usual: float
    """The mean, or 0 if not every game was seen to end."""
    longest: int


def move_cost(propnet: Propnet) -> float:
    """Return what it costs to make one move on a propnet, as a multiple of one in a tiny game."""
    gates, facts, actions = len(propnet.circuit.gates), len(propnet.facts), int(propnet.role_starts[-1])
    return 1 + gates / GATES_PER_MOVE + facts / _FACTS_PER_MOVE + actions / _ACTIONS_PER_MOVE


class Exploration:
    """Iterating gives expansions: breadth first, and unless that finds every state, from random play and a beam.

    They are made only as they are asked for, and are then kept. Every reader sees the same ones.

    Args:
        game: The game, which must have a propnet.
        budget: How far to explore it.
        seed: What decides the random moves.
    """

    def __init__(self, game: Game, budget: Budget, seed: int) -> None:
        self.game, self._budget, self._seed = game, budget, seed
        self._start()

    def __iter__(self) -> Iterator[Expansion]:
        place = 0
        while place < len(self._batches) or self._advance():
            yield self._batches[place]
            place += 1

    def sample(self) -> Packed:
        """Return some of the states that have been found, evenly spaced, packed into the shape (states, words)."""
        return self.tree.rows[:: 1 + len(self.tree) // _SEEN].copy()

    @cached_property
    def lengths(self) -> Lengths:
        """How long the game is in random play."""
        played = self.game.playouts(_PLAYOUTS, max_steps=_MAX_LENGTH)
        usual = float(played.lengths.mean()) if played.finished.all() else 0
        return Lengths(usual, max(1, int(played.lengths.max())))

    def _start(self) -> None:
        self.tree = Tree(self.game)
        """The states from the breadth-first search and from random play."""
        self.is_complete = False
        """Whether the batches are known to hold every reachable state and every joint move."""
        self._batches: list[Expansion] = []
        self._source = self._explore()

    def _advance(self) -> bool:
        """Make one more batch, if there is one."""
        try:
            batch = next(self._source, None)
        except BaseException:  # an interrupted generator would seem to have come to its end
            self._start()
            raise
        if batch is not None:
            self._batches.append(batch._replace(targets=batch.targets[:0].copy()))
        return batch is not None

    def _explore(self) -> Iterator[Expansion]:
        cost, random = move_cost(self.game.reasoner.propnet()), np.random.default_rng(self._seed)

        def nearest() -> Iterator[Expansion]:
            max_states = int(self._budget.breadth_first / max(1, cost - 0.5))
            self.is_complete = yield from nearest_first(self.tree, max_states, lambda: self.lengths.usual)

        yield from merged(nearest(), BATCH // 4)
        if not self.is_complete:
            yield from merged(random_play(self.tree, int(self._budget.random_play / cost), random), BATCH)
            varied = beam(Tree(self.game), self._budget.beam / cost, self.lengths.longest, None, random)
            yield from merged(varied if self._budget.beam else (), BATCH)
