"""Episodes of uniformly random play, from each start state in turn, as a sample of states and steps.

With a limit on its moves, all of an episode is kept. With none, it is played to its end, and `KEPT_STEPS` of it are
kept, so that a long game gives no more examples than a short one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdl.game import Game
from gdl.jit import Ints
from gdl.play.playouts import Walk, random_walk
from gdl.play.sample import Sample, SampleBuilder
from gdl.search.examples.pool import Pool
from gdl.search.exploring.tree import Tree

MAX_MOVES = 10_000
"""Where an episode with no limit is given up."""
MAX_CIRCLING_MOVES = 1_000
"""The same for one that has come back to a state, in a game that therefore need never end."""
KEPT_STEPS = 100

_TRIES = 5  # episodes that are given up, with none that ended, before the rest are kept short
_SIDE_BY_SIDE = 256  # episodes


class Unfinished(NamedTuple):
    """How many episodes did not reach a terminal state."""

    cut_short: int
    stuck: int
    """In these a role had no legal move."""


def play_one_by_one(
    game: Game, count: int, limit: int | None, random: np.random.Generator
) -> tuple[Sample, Unfinished]:
    """Play `count` episodes of up to `limit` moves. The same generator gives the same ones on either engine."""
    builder, cut_short, stuck = SampleBuilder(), 0, 0
    for episode in range(count):
        is_hopeless = cut_short == episode >= _TRIES
        moves = limit or (KEPT_STEPS if is_hopeless else MAX_MOVES)
        steps = random_walk(game, game.starts[episode % len(game.starts)], random, moves)
        walk = list(steps if limit else _until_circling(steps))
        legal, terminal, _ = game.view(walk[-1][0])
        stuck += not (terminal or all(legal.values()))
        cut_short += not terminal and all(legal.values())
        for part in _kept(len(walk) - 1, limit, random):
            builder.add(walk[part.start : part.stop + 1])
    return builder.sample, Unfinished(cut_short, stuck)


def play_side_by_side(
    game: Game, count: int, limit: int | None, random: np.random.Generator
) -> tuple[Pool, Unfinished]:
    """Play other episodes of the same kind far more quickly, on the circuit."""
    pool, cut_short, stuck = Pool(game), 0, 0
    for first in range(0, count, _SIDE_BY_SIDE):
        tree = Tree(game)
        episodes = np.arange(min(_SIDE_BY_SIDE, count - first))
        paths = [tree.starts[(first + episodes) % len(tree.starts)]]
        moves: list[Ints] = []
        lengths = np.zeros(len(episodes), np.intp)
        while True:
            options = tree.options(paths[-1][episodes])
            is_over = options.counts == 0
            is_cut = np.full(len(episodes), len(moves) == (limit or MAX_MOVES))
            if not limit and len(moves) and len(moves) % MAX_CIRCLING_MOVES == 0:
                is_cut |= (np.diff(np.sort(np.array(paths)[:, episodes], axis=0), axis=0) == 0).any(axis=0)
            stuck += int((is_over & ~options.is_terminal).sum())
            cut_short += int((is_cut & ~is_over).sum())
            going = ~(is_over | is_cut)
            if not len(episodes := episodes[going]):
                break
            batch = tree.make_drawn(options.take(going), random.random((len(episodes), len(game.roles))))
            paths.append(paths[-1].copy())
            moves.append(np.zeros((len(lengths), len(game.roles)), np.int32))
            paths[-1][episodes], moves[-1][episodes], lengths[episodes] = (
                batch.targets,
                batch.moves,
                len(moves),
            )
        states, made = np.array(paths), np.array(moves, np.int32).reshape(-1, len(lengths), len(game.roles))
        for episode, length in enumerate(lengths.tolist()):
            for part in _kept(length, limit, random):
                rows = tree.rows[states[part.start : part.stop + 1, episode]]
                pool.states.add(rows)
                pool.add_steps(rows[:-1], made[part.start : part.stop, episode])
    return pool, Unfinished(cut_short, stuck)


def _until_circling(steps: Iterator[Walk]) -> Iterator[Walk]:
    """An episode, which stops early if it has come back to a state."""
    seen = set()
    for moves, (state, joint) in enumerate(steps):
        seen.add(state.facts)
        if len(seen) <= moves and moves % MAX_CIRCLING_MOVES == 0:
            yield state, None
            return
        yield state, joint


def _kept(steps: int, limit: int | None, random: np.random.Generator) -> list[range]:
    """Which steps of an episode to keep: all, or else the last and a run from a random place, which may wrap round."""
    if limit or steps <= KEPT_STEPS:
        return [range(steps)]
    last = steps - 1
    first = int(random.random() * last)
    stop = first + KEPT_STEPS - 1
    return list(filter(None, [range(stop - last), range(first, min(stop, last)), range(last, steps)]))
