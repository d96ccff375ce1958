"""Samples of states and steps, and the episodes of uniformly random play, from each start in turn, that make one.

With a limit on its moves, all of an episode is kept. With none, it is played to its end, and `KEPT_STEPS` of it are
kept, so that a long game gives no more examples than a short one.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdl.engines.reasoner import Reasoner, Turn
from gdl.language.terms import Term
from gdl.state import State

MAX_MOVES = 10_000
"""Where an episode with no limit is given up."""
MAX_CIRCLING_MOVES = 1_000
"""The same for one that has come back to a state, in a game that therefore need never end."""
KEPT_STEPS = 100

_TRIES = 5  # episodes that are given up, with none that ended, before the rest are kept short


class Step(NamedTuple):
    """A move for each role, and the indices of the states before and after it."""

    state: int
    moves: tuple[Term, ...]
    successor: int


class Sample(NamedTuple):
    """Some states and steps, none of them twice. The states are examples of `STATE_TARGETS`, and the steps of the
    others.
    """

    states: list[State]
    steps: list[Step]


class SampleBuilder:
    """Collects the states and steps of episodes, each once, in the order in which they come after those of `start`."""

    def __init__(self, start: Sample | None = None) -> None:
        self.sample = Sample(list(start.states), list(start.steps)) if start else Sample([], [])
        self._numbers = {state.facts: number for number, state in enumerate(self.sample.states)}
        self._known = set(self.sample.steps)

    def add(self, walk: Iterable[Turn]) -> None:
        """Add a stretch of play: each state, with the joint move that leads to the next one."""
        states, steps = self.sample
        before, moves = 0, None
        for state, joint in walk:
            number = self._numbers.setdefault(state.facts, len(states))
            if number == len(states):
                states.append(state)
            if moves and (step := Step(before, tuple(moves.values()), number)) not in self._known:
                self._known.add(step)
                steps.append(step)
            before, moves = number, joint


class Unfinished(NamedTuple):
    """How many episodes did not reach a terminal state."""

    cut_short: int
    stuck: int
    """In these a role had no legal move."""


def play_episodes(
    reasoner: Reasoner, count: int, limit: int | None, random: np.random.Generator
) -> tuple[Sample, Unfinished]:
    """Play uniformly random episodes, one by one.

    Args:
        reasoner: The game's reasoner.
        count: How many episodes to play.
        limit: The most moves in one, or None to play each to its end.
        random: The source of all choices. The same generator gives the same episodes on every engine.

    Returns:
        The states and steps that were kept, and how many episodes did not end.
    """

    def walks() -> Iterator[list[Turn]]:
        has_ended = False
        for episode in range(count):
            moves = limit or (MAX_MOVES if has_ended or episode < _TRIES else KEPT_STEPS)
            steps = reasoner.random_walk(reasoner.starts[episode % len(reasoner.starts)], random, moves)
            yield (walk := list(steps if limit else _until_circling(steps)))
            has_ended = has_ended or not _can_go_on(reasoner, walk[-1][0])

    return sample_of(reasoner, walks(), limit, random)


def sample_of(
    reasoner: Reasoner, walks: Iterable[Sequence[Turn]], limit: int | None, random: np.random.Generator
) -> tuple[Sample, Unfinished]:
    """Return what `play_episodes` does, for episodes that have been played in any way."""
    builder, cut_short, stuck = SampleBuilder(), 0, 0
    for walk in walks:
        is_cut_short = _can_go_on(reasoner, walk[-1][0])
        cut_short += is_cut_short
        stuck += not (is_cut_short or reasoner.evaluate(walk[-1][0]).terminal)
        for part in kept_steps(len(walk) - 1, limit, random):
            builder.add(walk[part.start : part.stop + 1])
    return builder.sample, Unfinished(cut_short, stuck)


def goes_on(reasoner: Reasoner, states: Sequence[State], limit: int | None) -> bool:
    """Return whether to make another move in an episode that has had some `states`, and has a `limit` on its moves."""
    moves = len(states) - 1
    if not _can_go_on(reasoner, states[-1]) or moves == (limit or MAX_MOVES):
        return False
    return bool(limit or moves % MAX_CIRCLING_MOVES) or len({state.facts for state in states}) == len(states)


def _can_go_on(reasoner: Reasoner, state: State) -> bool:
    legal, terminal, _ = reasoner.evaluate(state)
    return not terminal and all(legal.values())


def _until_circling(steps: Iterator[Turn]) -> Iterator[Turn]:
    """An episode, which stops early if it has come back to a state."""
    seen = set()
    for moves, (state, joint) in enumerate(steps):
        seen.add(state.facts)
        if len(seen) <= moves and moves % MAX_CIRCLING_MOVES == 0:
            yield state, None
            return
        yield state, joint


def kept_steps(steps: int, limit: int | None, random: np.random.Generator) -> list[range]:
    """Return which of an episode's `steps` to keep, as runs.

    With a `limit` on its moves, or if they are few, those are all. Otherwise they are the last, and a run from a
    random place, which may wrap round.
    """
    if limit or steps <= KEPT_STEPS:
        return [range(steps)]
    last = steps - 1
    first = int(random.random() * last)
    stop = first + KEPT_STEPS - 1
    return list(filter(None, [range(stop - last), range(first, min(stop, last)), range(last, steps)]))
