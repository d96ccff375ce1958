"""Episodes whose moves a player chooses, kept from repeating each other.

An episode that repeats another is played again with its first choice made at random, then with its first two, and so
on. So a player that varies its own play makes every choice, and one that never does still gives variety.
"""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from gdl import Game, goes_on, sample_of
from iggp.dataset.generate.sampling import Played, Settings
from iggp.play.matches import Episode
from iggp.play.players import Player
from iggp.play.registry import PLAYERS, PlayerSpec, player
from iggp.runtime.errors import InputError
from iggp.runtime.seeds import seed_for

_AT_A_TIME = 256  # episodes that are played side by side, so that the player can choose for them all at once


def player_name(spec: PlayerSpec) -> str:
    """Return what the manifest calls a player. Raises `InputError` if it is unknown, or its seed does not decide it."""
    made = player(spec)
    if not made.is_repeatable:
        raise InputError(
            f"the player {made.name} is limited by time, so the same seed would not give the same dataset: "
            "limit it by work, as in mcts:simulations=1000"
        )
    return spec if isinstance(spec, str) else f"python:{made.name}"


def is_our_player(name: str) -> bool:
    """Return whether a name in the manifest is that of one of our players, so that it alone says how they move."""
    return name.partition(":")[0].strip().lower() in PLAYERS


def play_with(game: Game, spec: PlayerSpec, settings: Settings, random: np.random.Generator) -> Played:
    """Play the episodes that the settings ask for, from each start state in turn, and return what is kept of them.

    Args:
        game: The game.
        spec: The player of every role but chance. In a game with hidden information it gets information states.
        settings: The dataset's settings.
        random: The source of all choices that are not the player's.

    Raises:
        InputError: If the player may not play this game.
    """
    own = player(spec, seed=seed_for(settings.seed, "player"))
    own.check(game)
    walks = (list(zip_longest(each.states, each.moves)) for each in _different(game, own, settings, random))
    return sample_of(game.reasoner, walks, settings.max_steps, random)


class _CountedEpisode(Episode):
    """An episode that knows in how many of its steps a role other than chance had a choice."""

    choices = 0


def _different(game: Game, own: Player, settings: Settings, random: np.random.Generator) -> Iterator[Episode]:
    """The episodes. One repeats another only if all its choices were made at random."""
    starts = [game.starts[number % len(game.starts)] for number in range(settings.episodes)]
    seen, opening = set(), 0
    while starts:
        again = []
        for first in range(0, len(starts), _AT_A_TIME):
            episodes = going = [_CountedEpisode(game, start) for start in starts[first : first + _AT_A_TIME]]
            while going := [
                each for each in going if goes_on(game.reasoner, each.states, settings.max_steps)
            ]:
                _advance(game, own, going, opening, random)
            for episode in episodes:
                course = episode.states[0].facts, *(tuple(joint.values()) for joint in episode.moves)
                if course in seen and episode.choices > opening:
                    again.append(episode.states[0])
                else:
                    seen.add(course)
                    yield episode
        starts, opening = again, opening + 1


def _advance(
    game: Game, own: Player, episodes: list[_CountedEpisode], opening: int, random: np.random.Generator
) -> None:
    """Make one joint move in each episode. It is random in one that has had fewer choices than the `opening`."""
    legal = [game.legal(each.states[-1]) for each in episodes]
    joints = [
        {
            role: moves[int(share * len(moves))]
            for (role, moves), share in zip(options.items(), shares, strict=True)
        }
        for options, shares in zip(
            legal, random.random((len(episodes), len(game.roles))).tolist(), strict=True
        )
    ]
    asked = [number for number, each in enumerate(episodes) if each.choices >= opening]
    deciding = [role for role in game.roles if role != game.chance]
    for role in deciding:
        for number, move in zip(
            asked, own.moves(game, [episodes[n].known_to(role) for n in asked], role), strict=True
        ):
            joints[number][role] = move
    for episode, options, joint in zip(episodes, legal, joints, strict=True):
        episode.choices += any(len(options[role]) > 1 for role in deciding)
        episode.step(joint)
