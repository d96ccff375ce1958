"""Tabular Q-learning, for every study: the update, the epsilon-greedy choice, and a step in an MDP.

>>> learner = QLearner.of(np.ones((1, 2), bool), discount=1.0, rate=0.5)
>>> update(learner, 0, 1, 10.0, END)
>>> learner.q, choose(learner.q, learner.allowed, 0, False, 0.0)
(array([[0., 5.]]), 1)
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from gdl.jit import inner
from iggp.mdp import END, Outcomes
from iggp.runtime.arrays import Bools, Floats, Ints
from iggp.runtime.sampling import draw

Fields = tuple[Floats, Ints, Bools, float, float, float, float]
"""A `QLearner`, or its fields as a plain tuple, which Python passes to a kernel far more quickly."""


class QLearner(NamedTuple):
    """A table of action values with its settings, in a form that kernels take. The arrays have shape (S, A)."""

    q: Floats
    visits: Ints
    allowed: Bools
    """The pairs over which the maximum and the choice of an action range."""
    discount: float
    rate: float
    decay: float
    """The nth update of a pair has the step size `rate / n ** decay`."""
    floor: float = 0.0
    """The value of a state that has no allowed action."""

    @classmethod
    def of(cls, allowed: Bools, discount: float, *, rate: float = 1.0, decay: float = 0.0) -> Self:
        """Return a learner for the `allowed` pairs, with all its values at 0 and with the given settings."""
        q, visits = np.zeros(allowed.shape), np.zeros(allowed.shape, np.int64)
        return cls(q, visits, allowed, float(discount), float(rate), float(decay))

    def doubled(self) -> Self:
        """Return a copy with twice as many states. The new ones have no allowed action yet."""
        tables: list[Any] = [self.q, self.visits, self.allowed]
        q, visits, allowed = (np.concatenate([table, np.zeros_like(table)]) for table in tables)
        return self._replace(q=q, visits=visits, allowed=allowed)


@inner
def _best_value(q: Floats, allowed: Bools, state: int, floor: float) -> float:
    """Return the highest allowed value of a state, or `floor` if it has no allowed action."""
    best = -np.inf
    for action in range(q.shape[1]):
        if allowed[state, action]:
            best = max(best, q[state, action])
    return floor if best == -np.inf else best


@inner
def update(learner: Fields, state: int, action: int, reward: float, next_state: int) -> None:
    """Move the learner's value of a pair towards the reward plus the value of `next_state`, which may be `END`."""
    q, visits, allowed, discount, rate, decay, floor = learner
    later = 0.0 if next_state == END else _best_value(q, allowed, next_state, floor)
    visits[state, action] += 1
    step_size = rate * visits[state, action] ** -decay if decay else rate
    q[state, action] += step_size * (reward + discount * later - q[state, action])


@inner
def choose(q: Floats, allowed: Bools, state: int, explore: bool, uniform: float) -> int:
    """Choose an action in a state.

    Args:
        q: The action values, with shape (S, A).
        allowed: Which pairs may be chosen, with shape (S, A).
        state: The state.
        explore: Whether all the allowed actions are candidates, and not only the best.
        uniform: A number from 0 up to 1 that picks among the candidates. 0 picks the first.

    Returns:
        The action.
    """
    least, count = -np.inf if explore else _best_value(q, allowed, state, 0.0), 0
    for action in range(q.shape[1]):
        count += allowed[state, action] and q[state, action] >= least
    action, left = -1, int(uniform * count)
    while left >= 0 and count:
        action += 1
        left -= allowed[state, action] and q[state, action] >= least
    return action


@inner
def take_step(
    learner: QLearner, outcomes: Outcomes, state: int, epsilon: float, random_ties: bool, rng: Generator
) -> tuple[int, float, int]:
    """Take an epsilon-greedy step in an MDP, and learn from it.

    Args:
        learner: The learner. One whose rate is 0 keeps its values.
        outcomes: The MDP's tables.
        state: The state in which to act.
        epsilon: The chance of a uniformly random action.
        random_ties: Whether the best actions are equally likely. If not, the first of them is taken.
        rng: The source of randomness.

    Returns:
        The action, the reward and the next state.
    """
    explore = rng.random() < epsilon
    uniform = rng.random() if explore or random_ties else 0.0
    action = choose(learner.q, learner.allowed, state, explore, uniform)
    outcome = draw(outcomes.probabilities[state, action], rng.random())
    reward, next_state = outcomes.rewards[state, action, outcome], outcomes.states[state, action, outcome]
    update(learner, state, action, reward, next_state)
    return action, reward, next_state
