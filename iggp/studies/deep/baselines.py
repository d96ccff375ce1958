"""DDPG and DQN from stable-baselines3, fed from our buffer so that they can also learn without acting."""

from typing import Any

import gymnasium
import numpy as np
import stable_baselines3 as sb3
import torch
from gymnasium import spaces
from stable_baselines3.common.logger import Logger

from iggp.studies.deep.core import DISCOUNT, TAU, Array, Layers, Replay, TargetNetwork, tensor


class _Spaces(gymnasium.Env[Any, Any]):
    """All that a model needs to know of an environment that it never steps."""

    def __init__(self, inputs: int, actions: spaces.Space[Any]) -> None:
        self.observation_space, self.action_space = spaces.Box(-np.inf, np.inf, (inputs,)), actions


def _options(hidden: Layers) -> dict[str, Any]:
    policy = {"net_arch": list(hidden), "optimizer_kwargs": {"fused": True}}
    return {"policy_kwargs": policy, "gamma": DISCOUNT, "buffer_size": 1, "device": "cpu"}


class DDPG:
    """An actor and a critic, trained by Adam at 1e-3 on minibatches of 100.

    Args:
        inputs: How many numbers an observation has.
        outputs: How many numbers an action has.
        hidden: The widths of the hidden layers.
    """

    def __init__(self, inputs: int, outputs: int, *, hidden: Layers = (400, 300)) -> None:
        env = _Spaces(inputs, spaces.Box(-1, 1, (outputs,)))
        self.model = sb3.DDPG("MlpPolicy", env, learning_rate=1e-3, tau=TAU, **_options(hidden))
        self.model.set_logger(Logger(None, []))

    def train(self, replay: Replay, updates: int) -> None:
        """Make a number of updates, each on a minibatch from `replay`."""
        self.model.replay_buffer = replay  # type: ignore[assignment]
        self.model.train(updates, batch_size=100)

    @torch.no_grad()
    def act(self, observations: Array) -> Array:
        """Return the actor's actions, with shape (N, outputs), for observations of shape (N, inputs)."""
        return np.asarray(self.model.actor.mu(tensor(observations).float()).numpy())

    @torch.no_grad()
    def value(self, observations: Array, actions: Array) -> Array:
        """Return the critic's value of each of N observations with its action, with shape (N,)."""
        return np.asarray(self.model.critic.q1_forward(tensor(observations), tensor(actions)).numpy()[:, 0])


class DQN:
    """A Q-network, trained by Adam at 3e-4 on minibatches of 64, with a target that follows it smoothly.

    Args:
        inputs: How many numbers an observation has.
        actions: How many actions there are.
        hidden: The widths of the hidden layers.
    """

    def __init__(self, inputs: int, actions: int, *, hidden: Layers = (256, 256)) -> None:
        env = _Spaces(inputs, spaces.Discrete(actions))
        self.model = sb3.DQN("MlpPolicy", env, learning_rate=3e-4, **_options(hidden))
        self.model.set_logger(Logger(None, []))
        self._target = TargetNetwork(self.model.q_net, self.model.q_net_target)

    def train(self, replay: Replay, updates: int) -> None:
        """Make a number of updates, each on a minibatch from `replay`."""
        self.model.replay_buffer = replay  # type: ignore[assignment]
        for _ in range(updates):
            self.model.train(1, batch_size=64)
            self._target.follow()

    def act(self, observations: Array) -> Array:
        """Return the greedy actions, with shape (N,), for observations of shape (N, inputs)."""
        return np.asarray(self._q(observations).argmax(axis=1))

    def value(self, observations: Array, actions: Array) -> Array:
        """Return the value of each of N observations with its action, with shape (N,)."""
        return np.asarray(self._q(observations)[np.arange(len(actions)), actions])

    @torch.no_grad()
    def _q(self, observations: Array) -> Array:
        return np.asarray(self.model.q_net.q_net(tensor(observations).float()).numpy())
