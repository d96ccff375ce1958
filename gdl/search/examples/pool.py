"""Packed states and steps to choose examples from."""

import itertools
from collections.abc import Iterable
from operator import getitem

import numpy as np

from gdl.engines.circuit.evaluate import Packed
from gdl.engines.circuit.propnet import Propnet
from gdl.engines.circuit.state_sets import StateSet
from gdl.game import Game
from gdl.jit import Ints
from gdl.play.sample import MAX_CIRCLING_MOVES, MAX_MOVES, Sample, Step, Unfinished, kept_steps
from gdl.search.examples.candidates import Indices
from gdl.search.exploring.tree import Tree
from gdl.search.guided.witnesses import Witness

_SIDE_BY_SIDE = 256  # episodes


class Pool:
    """Packed states and steps, none of them twice, numbered in the order in which they were added."""

    def __init__(self, game: Game) -> None:
        self._propnet = game.reasoner.propnet()
        self.states = StateSet(len(self._propnet.facts))
        self._steps = StateSet(64 * (1 + len(game.roles)))  # each is a state's number, and then the moves

    @property
    def origins(self) -> Indices:
        """The number of each step's state, of shape (steps,)."""
        return self._steps.rows[:, 0].astype(np.intp)

    def steps(self) -> tuple[Packed, Ints]:
        """Return each step's packed state, of shape (steps, words), and its joint move, of shape (steps, roles)."""
        return self.states.rows[self.origins], self._steps.rows[:, 1:].astype(np.int32)

    def add_steps(self, states: Packed, moves: Ints) -> None:
        """Add packed states, of shape (steps, words), each with a joint move, of shape (steps, roles)."""
        self._steps.add(np.column_stack([self.states.add(states), moves]).astype(np.uint64))

    def add_sample(self, sample: Sample) -> None:
        """Add the states of a sample of play, and then its steps."""
        self.states.add(self._propnet.pack(sample.states))
        self.add_steps(*packed_steps(self._propnet, sample))

    def add_witnesses(self, witnesses: Iterable[Witness]) -> None:
        """Add the states of some witnesses, and the steps of those that have a move."""
        states, sources, moves = [], [], []
        for tree, state, last_move in witnesses:
            states.append(tree.rows[state])
            if last_move is not None:
                sources.append(states[-1])
                moves.append(last_move)
        if states:
            self.states.add(np.array(states))
        if moves:
            self.add_steps(np.array(sources), np.array(moves))

    def sample(self, states: Indices, steps: Indices) -> Sample:
        """Return a sample of the states and steps with some numbers, in order. Any other successors come last."""
        propnet, (sources, moves) = self._propnet, self.steps()
        numbers = self.states.add(propnet.successors(sources[steps], moves[steps]))
        places = dict(zip(dict.fromkeys([*states.tolist(), *numbers.tolist()]), itertools.count()))
        columns = zip(propnet.actions, moves[steps].T.tolist(), strict=True)
        joints = zip(*(map(actions.__getitem__, column) for actions, column in columns), strict=True)
        before, after = (map(places.__getitem__, each.tolist()) for each in (self.origins[steps], numbers))
        return Sample(propnet.unpack(self.states.rows[list(places)]), list(map(Step, before, joints, after)))


def packed_steps(propnet: Propnet, sample: Sample) -> tuple[Packed, Ints]:
    """Return the steps of a sample of play in the form that `Pool.steps` has."""
    numbers = [dict(zip(actions, itertools.count())) for actions in propnet.actions]
    moves = np.array([list(map(getitem, numbers, step.moves)) for step in sample.steps], np.int32)
    origins = np.array([step.state for step in sample.steps], np.intp)
    return propnet.pack(sample.states)[origins], moves.reshape(-1, len(numbers))


def play_side_by_side(
    game: Game, count: int, limit: int | None, random: np.random.Generator
) -> tuple[Pool, Unfinished]:
    """Play episodes as `play_episodes` does, but many at a time, and return their pool and how many did not end.

    Raises:
        LimitError: If the game runs on the interpreter. Nothing has then been drawn from `random`.
    """
    pool, cut_short, stuck = Pool(game), 0, 0
    for first in range(0, count, _SIDE_BY_SIDE):
        tree = Tree(game)
        episodes = np.arange(min(_SIDE_BY_SIDE, count - first))
        paths = [tree.starts[(first + episodes) % len(tree.starts)]]
        moves: list[Ints] = []
        lengths = np.zeros(len(episodes), np.intp)
        while True:
            frontier = tree.frontier(paths[-1][episodes])
            is_over = frontier.counts == 0
            is_cut = np.full(len(episodes), len(moves) == (limit or MAX_MOVES))
            if not limit and len(moves) and len(moves) % MAX_CIRCLING_MOVES == 0:
                is_cut |= (np.diff(np.sort(np.array(paths)[:, episodes], axis=0), axis=0) == 0).any(axis=0)
            stuck += int((is_over & ~frontier.is_terminal).sum())
            cut_short += int((is_cut & ~is_over).sum())
            going = ~(is_over | is_cut)
            if not len(episodes := episodes[going]):
                break
            batch = tree.expand_drawn(frontier.take(going), random.random((len(episodes), len(game.roles))))
            paths.append(paths[-1].copy())
            moves.append(np.zeros((len(lengths), len(game.roles)), np.int32))
            paths[-1][episodes], moves[-1][episodes] = batch.targets, batch.moves
            lengths[episodes] = len(moves)
        states, made = np.array(paths), np.array(moves, np.int32).reshape(-1, len(lengths), len(game.roles))
        for episode, length in enumerate(lengths.tolist()):
            for part in kept_steps(length, limit, random):
                rows = tree.rows[states[part.start : part.stop + 1, episode]]
                pool.states.add(rows)
                pool.add_steps(rows[:-1], made[part.start : part.stop, episode])
    return pool, Unfinished(cut_short, stuck)
