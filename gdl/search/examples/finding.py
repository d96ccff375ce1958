"""Finding examples that test a game's rules: episodes of random play, and then the rare kinds that they lack."""

from collections.abc import Callable, Mapping

import numpy as np

from gdl.errors import LimitError
from gdl.game import Game
from gdl.play.sample import Sample, Unfinished, play_episodes
from gdl.search.examples.by_play import find_by_play
from gdl.search.examples.by_search import find_by_search
from gdl.search.examples.candidates import Aim, Candidates
from gdl.search.examples.pool import Pool, play_side_by_side


def find_examples(
    game: Game,
    episodes: int,
    limit: int | None,
    wanted: Callable[[int], Mapping[Aim, int]],
    random: np.random.Generator,
    played: tuple[Sample, Unfinished] | None = None,
) -> Candidates:
    """Play episodes, and search for what they lack: on the circuit, or by more play if the game is too large for that.

    Args:
        game: The game.
        episodes: How many to play.
        limit: The most moves in one, or None to play each to its end.
        wanted: Given how many states the episodes have, says how many to find of each kind with each aim.
        random: The source of all choices.
        played: The episodes, if they have been played already. By default they are uniformly random.

    Returns:
        The examples to choose from, of which those of the episodes come first.
    """
    found = None
    try:
        if played:
            pool, unfinished = Pool(game), played[1]
            pool.add_sample(played[0])
        else:
            pool, unfinished = play_side_by_side(game, episodes, limit, random)
    except LimitError:  # the game has no propnet
        plain, unfinished = played or play_episodes(game.reasoner, episodes, limit, random)
        states, steps = len(plain.states), len(plain.steps)
    else:
        states, steps = len(pool.states), len(pool.origins)
        try:
            found = find_by_search(game, pool, wanted(states), random)
        except LimitError:  # the probes are too large to ground
            plain = pool.sample(np.arange(states), np.arange(steps))
    found = found or find_by_play(game, plain, wanted(states), random)
    return found._replace(played_states=states, played_steps=steps, unfinished=unfinished)
