"""Episodes whose moves a player chooses, kept from repeating each other."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from gdl.engines.reasoner import Turn
from gdl.game import Game
from gdl.language.terms import Term
from gdl.play.sample import MAX_CIRCLING_MOVES, MAX_MOVES, Sample, SampleBuilder, Unfinished, kept_steps
from gdl.state import State

Chooser: TypeAlias = Callable[[Sequence[State], Term], Sequence[Term]]
"""Gives a role's move in each of some states."""


def play_chosen(
    game: Game, choose: Chooser, count: int, limit: int | None, random: np.random.Generator
) -> tuple[Sample, Unfinished]:
    """Play episodes side by side, from each start state in turn, with one player in every role but chance.

    An episode that repeats another is played again with its first choice made at random, then with its first two,
    and so on. So a player that varies its own play makes every choice, and one that never does still gives variety.

    Args:
        game: The game.
        choose: The player. It is asked only where a role has several moves.
        count: How many episodes to play.
        limit: The most moves in one, or None to play each to its end.
        random: The source of all other choices.

    Returns:
        The states and steps that were kept, as in `play_episodes`, and how many episodes did not end.
    """
    builder, seen, cut_short, stuck = SampleBuilder(), set(), 0, 0
    starts, opening = [game.starts[number % len(game.starts)] for number in range(count)], 0
    while starts:
        episodes = going = [_Episode(start) for start in starts]
        while going := [each for each in going if each.goes_on(game, limit)]:
            _advance(game, choose, going, opening, random)
        starts = []
        for episode in episodes:
            walk = [*episode.turns, (episode.state, None)]
            course = walk[0][0].facts, *(tuple(joint.values()) for _, joint in walk if joint)
            if course in seen and episode.choices > opening:
                starts.append(walk[0][0])
                continue
            seen.add(course)
            legal, terminal, _ = game.reasoner.evaluate(episode.state)
            stuck += not (terminal or all(legal.values()))
            cut_short += not terminal and all(legal.values())
            for part in kept_steps(len(walk) - 1, limit, random):
                builder.add(walk[part.start : part.stop + 1])
        opening += 1
    return builder.sample, Unfinished(cut_short, stuck)


class _Episode:
    """An episode so far, and in how many of its steps a role other than chance had a choice."""

    def __init__(self, start: State) -> None:
        self.state, self.choices = start, 0
        self.turns: list[Turn] = []

    def goes_on(self, game: Game, limit: int | None) -> bool:
        legal, terminal, _ = game.reasoner.evaluate(self.state)
        moves = len(self.turns)
        if terminal or not all(legal.values()) or moves == (limit or MAX_MOVES):
            return False
        return (
            bool(limit or moves % MAX_CIRCLING_MOVES)
            or len({state.facts for state, _ in self.turns}) == moves
        )


def _advance(
    game: Game, choose: Chooser, episodes: Sequence[_Episode], opening: int, random: np.random.Generator
) -> None:
    """Make one joint move in each episode. It is random in one that has made fewer choices than the `opening`."""
    legal = [game.reasoner.evaluate(each.state).legal for each in episodes]
    joints = [
        {
            role: moves[int(share * len(moves))]
            for (role, moves), share in zip(own.items(), shares, strict=True)
        }
        for own, shares in zip(legal, random.random((len(episodes), len(game.roles))).tolist(), strict=True)
    ]
    players = [role for role in game.roles if role != game.chance]
    for role in players:
        if asked := [
            n for n, each in enumerate(episodes) if each.choices >= opening and len(legal[n][role]) > 1
        ]:
            for number, move in zip(asked, choose([episodes[n].state for n in asked], role), strict=True):
                joints[number][role] = move
    for episode, own, joint in zip(episodes, legal, joints, strict=True):
        episode.turns.append((episode.state, joint))
        episode.choices += any(len(own[role]) > 1 for role in players)
        episode.state = game.next(episode.state, joint)
