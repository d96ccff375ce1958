"""Finding examples that test a game's rules: episodes of random play, and then the rare kinds that they lack."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from gdl.errors import LimitError
from gdl.game import Game
from gdl.search.examples.circuit_survey import survey_on_circuit
from gdl.search.examples.episodes import Unfinished, play_one_by_one, play_side_by_side
from gdl.search.examples.play_survey import survey_by_play
from gdl.search.examples.survey import Aim, Survey


class Found(NamedTuple):
    """The examples that were found, of which those of the episodes come first."""

    survey: Survey
    played_states: int
    played_steps: int
    unfinished: Unfinished


def find_examples(
    game: Game,
    episodes: int,
    limit: int | None,
    wanted: Callable[[int], Mapping[Aim, int]],
    random: np.random.Generator,
) -> Found:
    """Play episodes, and search for what they lack: on the circuit, or by more play if the game is too large for that.

    Args:
        game: The game.
        episodes: How many to play.
        limit: The most moves in one, or None to play each to its end.
        wanted: Given how many states the episodes have, says how many to find of each kind with each aim.
        random: The source of all choices.
    """
    if game.machine:
        pool, unfinished = play_side_by_side(game, episodes, limit, random)
        states, steps = len(pool.states), len(pool.origins)
        try:
            return Found(survey_on_circuit(game, pool, wanted(states), random), states, steps, unfinished)
        except LimitError:
            plain = pool.sample(np.arange(states), np.arange(steps))
    else:
        plain, unfinished = play_one_by_one(game, episodes, limit, random)
    survey = survey_by_play(game, plain, wanted(len(plain.states)), random)
    return Found(survey, len(plain.states), len(plain.steps), unfinished)
