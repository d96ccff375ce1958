"""Episodes that somebody else plays, under the limits that `play_episodes` sets for random ones."""

from collections.abc import Iterable, Sequence

import numpy as np

from gdl.engines.reasoner import Turn
from gdl.game import Game
from gdl.play.sample import MAX_CIRCLING_MOVES, MAX_MOVES, Sample, SampleBuilder, Unfinished, kept_steps
from gdl.state import State


def goes_on(game: Game, states: Sequence[State], limit: int | None) -> bool:
    """Return whether to make another move in an episode that has had some `states`, and has a `limit` on its moves."""
    legal, terminal, _ = game.reasoner.evaluate(states[-1])
    moves = len(states) - 1
    if terminal or not all(legal.values()) or moves == (limit or MAX_MOVES):
        return False
    return bool(limit or moves % MAX_CIRCLING_MOVES) or len({state.facts for state in states}) == len(states)


def sample_of(
    game: Game, walks: Iterable[Sequence[Turn]], limit: int | None, random: np.random.Generator
) -> tuple[Sample, Unfinished]:
    """Return the states and steps to keep of some episodes, and how many did not end, as `play_episodes` does."""
    builder, cut_short, stuck = SampleBuilder(), 0, 0
    for walk in walks:
        legal, terminal, _ = game.reasoner.evaluate(walk[-1][0])
        stuck += not (terminal or all(legal.values()))
        cut_short += not terminal and all(legal.values())
        for part in kept_steps(len(walk) - 1, limit, random):
            builder.add(walk[part.start : part.stop + 1])
    return builder.sample, Unfinished(cut_short, stuck)
