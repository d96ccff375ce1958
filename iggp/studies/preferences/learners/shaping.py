"""Tabular Q-learning on the true reward or on a learned table, to see how well each is shaped.

saved = area_above(learning_curve(world, rng)) - area_above(learning_curve(world, rng, rewards=g))
"""

import numpy as np
from numpy.random import Generator

from gdl.jit import kernel
from iggp.mdp import END, Outcomes
from iggp.runtime.arrays import Floats, Ints
from iggp.studies.preferences.world import World
from iggp.studies.q_learning import QLearner, take_step

EPISODES = 1600
INTERVAL = 20
_MAX_STEPS = 1000
_RATE = 0.5
_FIRST_EPSILON, _EPSILON_DECAY = 0.4, 0.99


def learning_curve(
    world: World,
    rng: Generator,
    *,
    rewards: Floats | None = None,
    episodes: int = EPISODES,
    decay_by_episode: bool = False,
) -> Floats:
    """Run Q-learning in a world, and score its greedy policy as it goes.

    Args:
        world: The world.
        rng: The source of randomness.
        rewards: What to learn from in place of the true reward, with shape (S, A).
        episodes: How many episodes to play.
        decay_by_episode: Whether the chance of exploring falls after each episode, and not after each step.

    Returns:
        The scaled return, clipped to [-1, 1], at first and after every `INTERVAL` episodes.
    """
    outcomes = world.mdp.outcomes
    if rewards is not None:
        outcomes = outcomes._replace(rewards=np.repeat(rewards[:, :, None], outcomes.states.shape[2], axis=2))
    learner, epsilon = QLearner.of(world.mdp.legal, world.discount, rate=_RATE), _FIRST_EPSILON
    policy = world.greedy(learner.q)
    curve = [world.scaled_return(policy)]
    for _ in range(episodes // INTERVAL):
        epsilon = _play(learner, outcomes, rng.choice(world.starts, INTERVAL), epsilon, decay_by_episode, rng)
        policy, earlier = world.greedy(learner.q), policy
        curve.append(curve[-1] if np.array_equal(policy, earlier) else world.scaled_return(policy))
    return np.clip(curve, -1, 1)


def area_above(curve: Floats) -> float:
    """Return the area between a curve and 1, with unit spacing. It is 0 for a learner that starts optimal."""
    return float(np.trapezoid(1 - curve))


@kernel
def _play(
    learner: QLearner, outcomes: Outcomes, starts: Ints, epsilon: float, by_episode: bool, rng: Generator
) -> float:
    """Learn over an episode from each start, and return the new `epsilon`, which falls at every step or episode."""
    for state in starts:
        for _ in range(_MAX_STEPS):
            _, _, state = take_step(learner, outcomes, state, epsilon, False, rng)
            if not by_episode:
                epsilon = epsilon * _EPSILON_DECAY if epsilon > 1e-300 else 0.0  # subnormal numbers are slow
            if state == END:
                break
        if by_episode:
            epsilon *= _EPSILON_DECAY
    return epsilon
