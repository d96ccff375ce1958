"""Pairs of segments: drawn at random from a world, and labelled by a model of preference.

segments = sample_segments(world, 3000, rng, absorbing=False)
pairs = Pairs(segments, label(world, segments, model="regret", noise=rng))
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from iggp.mdp import END
from iggp.runtime.arrays import Floats, Ints, integers
from iggp.runtime.errors import InputError, unknown
from iggp.studies.preferences.world import World

MODELS = "regret", "partial-return", "regret-shortcut"
LENGTH = 3
_RAREST = 0.01  # the least share of segments without padding at which the others are still redrawn


class Segments(NamedTuple):
    """The steps of n pairs of segments, as arrays of shape (n, 2, length).

    A segment that ends early is padded with absorbing transitions, whose state is `END`.
    """

    states: Ints
    actions: Ints

    def total(self, table: Floats) -> Floats:
        """Return the sum of an (S, A) table over each segment, with shape (n, 2). Padding adds nothing."""
        return np.asarray(np.where(self.states == END, 0, table[self.states, self.actions]).sum(axis=-1))


class Pairs(NamedTuple):
    """Labelled pairs of segments.

    Attributes:
        segments: The two segments of each of n pairs.
        labels: For each pair, the probability that its first segment is preferred, with shape (n,).
    """

    segments: Segments
    labels: Floats

    @property
    def ties(self) -> float:
        """The share of pairs in which neither segment is preferred."""
        return float(np.mean(self.labels == 0.5))


def sample_segments(
    world: World, count: int, rng: Generator, *, length: int = LENGTH, absorbing: bool = True
) -> Segments:
    """Draw pairs of uniformly random walks, each from a uniformly random state.

    Args:
        world: The world to walk in.
        count: How many pairs to draw.
        rng: The source of randomness.
        length: The steps in a segment.
        absorbing: Whether a walk that ends early is padded. If not, it is drawn again.

    Returns:
        The segments, as arrays of shape (count, 2, length).

    Raises:
        InputError: If `count` or `length` is below 1, or nearly every walk would have to be drawn again.
    """
    for name, number in ("count", count), ("length", length):
        integers(name, number, (), range(1, 2**31))
    if not absorbing and longest_unpadded(world, length) < length:
        raise InputError(f"nearly every segment ends before {length} steps: choose a shorter length")
    found = np.empty((2, 0, length), np.int64)
    while found.shape[1] < 2 * count:
        walks = _walks(world, 2 * count, length, rng)
        found = np.concatenate([found, walks if absorbing else walks[:, walks[0, :, -1] != END]], axis=1)
    return Segments(*found[:, : 2 * count].reshape(2, count, 2, length))


def longest_unpadded(world: World, limit: int) -> int:
    """Return the greatest length, up to `limit`, at which at least 1% of a world's segments need no padding."""
    matrix, uniform = world.mdp.transition_matrix(), world.mdp.uniform_policy()
    lasting = np.ones(world.mdp.num_states)
    for length in range(1, limit):
        lasting = (uniform * (matrix @ lasting).reshape(world.shape)).sum(axis=1)
        if lasting[world.live].mean() < _RAREST:
            return length
    return limit


def label(
    world: World, segments: Segments, *, model: str = "regret", noise: Generator | None = None
) -> Floats:
    """Label pairs of segments by a model of preference.

    Args:
        world: The world of the segments.
        segments: The segments of n pairs.
        model: One of `MODELS`, which says how a segment is scored.
        noise: If it is given, each label is a draw of 0 or 1, with the difference of the scores as its log-odds.

    Returns:
        The labels, with shape (n,). Without noise, a label is 1 if the first segment scores higher, 0 if the second
        does, and 0.5 for a tie.

    Raises:
        InputError: If the model is unknown.
    """
    scores = segments.total(_step_scores(world, model))
    lead = np.round(scores[:, 0] - scores[:, 1], 2 if model == "regret-shortcut" else 6)
    if noise is None:
        return np.asarray((np.sign(lead) + 1) / 2)
    return np.asarray(noise.random(len(lead)) < expit(lead), np.float64)


def _step_scores(world: World, model: str) -> Floats:
    if model == "regret":
        return world.advantages
    if model == "partial-return":
        return world.mdp.expected_rewards
    if model == "regret-shortcut":
        after = (world.mdp.transition_matrix() @ world.optimal.v).reshape(world.shape)
        return np.asarray(world.mdp.expected_rewards + after - world.optimal.v[:, None])
    raise unknown("preference model", model, MODELS)


def _walks(world: World, count: int, length: int, rng: Generator) -> Ints:
    """Return the states and the actions of uniformly random walks, with shape (2, count, length)."""
    walks = np.empty((2, count, length), np.int64)
    states = rng.choice(world.live, count)
    for step in range(length):
        actions = np.where(states == END, 0, rng.integers(world.mdp.legal_counts[states]))
        walks[:, :, step] = states, actions
        states = np.where(states == END, END, world.mdp.sample(states, actions, rng)[0])
    return walks
