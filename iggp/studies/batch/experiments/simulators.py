"""Gymnasium environments as the study uses them: exploring in one, and measuring a policy in several."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.random import Generator
from numpy.typing import NDArray

from iggp.runtime.errors import InputError
from iggp.studies.batch.regimes import Regime

Array: TypeAlias = NDArray[Any]
Policy: TypeAlias = Callable[[Array], Array]
"""From rows of observations to their actions."""

_DEFAULT_LIMIT = 1000


class Simulator:
    """The Gymnasium environment `name`, without its time limit, and with continuous actions scaled from -1 to 1.

    An observation has shape (inputs,). An action has shape (outputs,) or, if `discrete`, is an index below
    `outputs`.

    Raises:
        InputError: If Gymnasium cannot make the environment, or its spaces are of other kinds.
    """

    def __init__(self, name: str) -> None:
        try:
            self._env = gymnasium.make(name, max_episode_steps=-1, disable_env_checker=True)
            self.limit = gymnasium.spec(name).max_episode_steps or _DEFAULT_LIMIT
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"Gymnasium cannot make {name!r}: {error}") from error
        observations, actions = self._env.observation_space, self._env.action_space
        if not isinstance(observations, spaces.Box) or len(observations.shape) != 1:
            raise InputError(f"{name} must have vectors as its observations, not {observations}")
        self.inputs, self.discrete = observations.shape[0], isinstance(actions, spaces.Discrete)
        if isinstance(actions, spaces.Discrete):
            self.outputs, self._middle, self._bound = int(actions.n), np.array(actions.start), np.array(1)
        elif isinstance(actions, spaces.Box) and len(actions.shape) == 1 and actions.is_bounded():
            self.outputs = actions.shape[0]
            self._middle, self._bound = (actions.high + actions.low) / 2, (actions.high - actions.low) / 2
        else:
            raise InputError(f"{name} must have discrete actions or bounded vectors, not {actions}")

    def reset(self, seed: int) -> Array:
        """Start an episode from a seed, and return its first observation."""
        return np.array(self._env.reset(seed=seed)[0], np.float32)

    def step(self, action: Array) -> tuple[Array, float, bool]:
        """Take an action, and return the observation, the reward and whether the episode is terminated."""
        observation, reward, ended, *_ = self._env.step(self._middle + self._bound * action)
        return np.array(observation, np.float32), float(reward), bool(ended)

    def random_action(self, rng: Generator) -> Array:
        """Draw a uniform action from `rng`."""
        if self.discrete:
            return np.array(rng.integers(self.outputs))
        return rng.uniform(-1, 1, self.outputs).astype(np.float32)

    def explore(self, action: Array, regime: Regime, rng: Generator) -> Array:
        """Return an action after the regime's noise, which is drawn from `rng`."""
        if rng.random() < (regime.epsilon if self.discrete else regime.uniform):
            return self.random_action(rng)
        return action if self.discrete else rng.normal(action, regime.noise).clip(-1, 1).astype(np.float32)


def roll_out(
    simulators: Sequence[Simulator], observations: list[Array], policy: Policy, steps: int, discount: float
) -> Array:
    """Play a policy in N simulators side by side, each from where it stands.

    Args:
        simulators: At least N simulators, of which the first N play.
        observations: The present observation of each of those N.
        policy: The policy.
        steps: The most steps to play.
        discount: The discount.

    Returns:
        The discounted returns, with shape (N,).
    """
    totals, live = np.zeros(len(observations)), dict(enumerate(observations))
    for step in range(steps):
        if not live:
            break
        for index, action in zip(list(live), policy(np.array(list(live.values()))), strict=True):
            live[index], reward, ended = simulators[index].step(action)
            totals[index] += discount**step * reward
            if ended:
                del live[index]
    return totals
