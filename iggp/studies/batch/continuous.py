"""Continuous BCQ, and the baselines that go with it: cloning, VAE cloning and discretised DQN.

Each takes `bounds`, the lowest and the highest action, and otherwise finds them in its batch: see `ActionRange`.
"""

from abc import ABC, abstractmethod
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from iggp.runtime.errors import InputError
from iggp.studies.deep.core import DISCOUNT, Array, Layers, Replay, TargetNetwork, descend, network, tensor

_MINIBATCH = 100
_LEVELS = 10
_ACTING_CANDIDATES, _TARGET_CANDIDATES = 100, 10

Bounds: TypeAlias = tuple[ArrayLike, ArrayLike]
"""The lowest and the highest action. Each is one number, or has one for each dimension."""


class ActionRange:
    """The range of a learner's actions, which its networks see scaled to lie from -1 to 1.

    All actions come with shape (N, dimensions).

    Args:
        dimensions: How many numbers an action has.
        bounds: The lowest and the highest action. Without them, the range is that of the actions observed so far.

    Raises:
        InputError: If the bounds are not finite, not in order, or not of the actions' shape.
    """

    def __init__(self, dimensions: int, bounds: Bounds | None = None) -> None:
        self._is_given, self._has_observed = bounds is not None, False
        try:
            ends = (-1, 1) if bounds is None else bounds
            low, high = (np.full(dimensions, end, np.float32) for end in ends)
        except (TypeError, ValueError):
            raise InputError(f"bounds must be (low, high), each 1 or {dimensions} numbers") from None
        if not (np.isfinite([low, high]).all() and (low <= high).all()):
            raise InputError(f"bounds must be finite, with the lower first, unlike {bounds}")
        self._low, self._high = torch.from_numpy(low), torch.from_numpy(high)

    def observe(self, actions: Tensor) -> Tensor:
        """Take in some training actions, and return them scaled. One outside given bounds raises an `InputError`."""
        low, high = actions.float().aminmax(dim=0)
        if self._is_given or self._has_observed:
            low, high = low.minimum(self._low), high.maximum(self._high)
        if self._is_given and not (low.equal(self._low) and high.equal(self._high)):
            bounds = f"{self._low.tolist()} to {self._high.tolist()}"
            raise InputError(f"the batch has actions outside the bounds {bounds}")
        self._low, self._high, self._has_observed = low, high, True
        return self.scale(actions)

    def scale(self, actions: Tensor) -> Tensor:
        """Return the actions as the networks see them. A dimension that has only one value keeps its unit."""
        middle, radius = self._middle_and_radius()
        return (actions - middle) / radius.where(radius > 0, 1)

    def restore(self, scaled: Tensor) -> Array:
        """Return the actions that the networks' outputs stand for."""
        middle, radius = self._middle_and_radius()
        return (middle + radius * scaled).clamp(self._low, self._high).numpy()

    def _middle_and_radius(self) -> tuple[Tensor, Tensor]:
        return (self._high + self._low) / 2, (self._high - self._low) / 2


def _adam(module: nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam(module.parameters(), lr=1e-3, fused=True)


def _join(*parts: Tensor) -> Tensor:
    return torch.cat(parts, dim=1)


class _ContinuousLearner(ABC):
    """What the four learners share: the range of their actions, and the loop over minibatches."""

    range: ActionRange

    def train(self, replay: Replay, updates: int) -> None:
        """Make a number of updates from `replay`. Raises `InputError` if an action is outside the bounds."""
        for _ in range(updates):
            sample = replay.sample(_MINIBATCH)
            self.update(sample._replace(actions=self.range.observe(sample.actions)))

    @abstractmethod
    def update(self, sample: ReplayBufferSamples) -> None:
        """Learn from one minibatch, whose actions are scaled."""

    def value(self, observations: Array, actions: Array) -> Array:
        """Return NaN for each of N pairs, with shape (N,), since this learner estimates no values."""
        return np.full(len(actions), np.nan)


class VAECloning(_ContinuousLearner):
    """A variational autoencoder of the batch's actions, given the observation. It acts by generating one.

    Its arguments are those of `BCQ`.
    """

    def __init__(
        self, inputs: int, outputs: int, *, hidden: Layers = (750, 750), bounds: Bounds | None = None
    ) -> None:
        self.range = ActionRange(outputs, bounds)
        self._latent = 2 * outputs
        self._encoder = network(inputs + outputs, hidden, 2 * self._latent)
        self._decoder = network(inputs + self._latent, hidden, outputs).append(nn.Tanh())
        self._optimiser = _adam(nn.ModuleList([self._encoder, self._decoder]))

    def update(self, sample: ReplayBufferSamples) -> None:
        """Take one step on the reconstruction error plus half the KL divergence, each a mean over dimensions."""
        observations, actions, *_ = sample
        mean, log_std = self._encoder(_join(observations, actions)).chunk(2, dim=1)
        log_std = log_std.clamp(-4, 15)
        std = log_std.exp()
        rebuilt = self._decoder(_join(observations, mean + std * torch.randn_like(std)))
        divergence = ((mean.square() + std.square() - 1) / 2 - log_std).mean()
        descend(self._optimiser, mse_loss(rebuilt, actions) + 0.5 * divergence)

    @torch.no_grad()
    def generate(self, observations: Tensor) -> Tensor:
        """Draw scaled actions, with shape (N, outputs), for observations of shape (N, inputs)."""
        latent = torch.randn(len(observations), self._latent).clamp_(-0.5, 0.5)
        actions: Tensor = self._decoder(_join(observations, latent))
        return actions

    def act(self, observations: Array) -> Array:
        """Return generated actions, with shape (N, outputs), for observations of shape (N, inputs)."""
        return self.range.restore(self.generate(tensor(observations)))


class _ActorCritics(nn.Module):
    """The part of BCQ that has a target copy: the perturbation and the two critics."""

    def __init__(self, width: int, outputs: int, hidden: Layers, reach: float) -> None:
        super().__init__()
        self.nudge = network(width, hidden, outputs).append(nn.Tanh())
        self.critics = nn.ModuleList(network(width, hidden, 1) for _ in range(2))
        self.reach = reach

    def perturb(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Return the actions, with shape (N, outputs), each moved by at most `reach`."""
        return actions.add(self.nudge(_join(observations, actions)), alpha=self.reach).clamp(-1, 1)

    def q(self, observations: Tensor, actions: Tensor, critics: int = 2) -> list[Tensor]:
        """Return the values of N pairs by each of the first `critics` critics, each with shape (N, 1)."""
        pairs = _join(observations, actions)
        return [critic(pairs) for critic in list(self.critics)[:critics]]


class BCQ(_ContinuousLearner):
    """Batch-constrained Q-learning, which plays the best of some generated and slightly perturbed actions.

    Args:
        inputs: How many numbers an observation has.
        outputs: How many numbers an action has.
        hidden: The widths of the hidden layers of the critics and the perturbation.
        vae_hidden: The widths of the hidden layers of the model that generates actions.
        reach: The largest perturbation, as a share of half the range of the actions.
        bounds: The lowest and the highest action. By default it keeps to the range that it has trained on.

    Raises:
        InputError: If the bounds are malformed.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        hidden: Layers = (400, 300),
        vae_hidden: Layers = (750, 750),
        reach: float = 0.05,
        bounds: Bounds | None = None,
    ) -> None:
        self.vae = VAECloning(inputs, outputs, hidden=vae_hidden, bounds=bounds)
        self.range = self.vae.range
        self._online = _ActorCritics(inputs + outputs, outputs, hidden, reach)
        self._target = TargetNetwork(self._online)
        self._critic_optimiser, self._nudge_optimiser = _adam(self._online.critics), _adam(self._online.nudge)

    def update(self, sample: ReplayBufferSamples) -> None:
        """Learn from one minibatch, and move the target networks."""
        observations, actions, following, ends, rewards, *_ = sample
        self.vae.update(sample)
        target = rewards + DISCOUNT * (1 - ends) * self._next_values(following)
        first, second = self._online.q(observations, actions)
        descend(self._critic_optimiser, mse_loss(first, target) + mse_loss(second, target))
        perturbed = self._online.perturb(observations, self.vae.generate(observations))
        descend(self._nudge_optimiser, -self._online.q(observations, perturbed, 1)[0].mean())
        self._target.follow()

    @torch.no_grad()
    def act(self, observations: Array) -> Array:
        """Return the best of 100 candidate actions, with shape (N, outputs), for observations (N, inputs)."""
        repeated, candidates = self._candidates(self._online, tensor(observations), _ACTING_CANDIDATES)
        rows = len(observations)
        best = self._online.q(repeated, candidates, 1)[0].view(rows, -1).argmax(dim=1)
        return self.range.restore(candidates.view(rows, _ACTING_CANDIDATES, -1)[torch.arange(rows), best])

    @torch.no_grad()
    def value(self, observations: Array, actions: Array) -> Array:
        """Return the first critic's value of each of N observations with its action, with shape (N,)."""
        return self._online.q(tensor(observations), self.range.scale(tensor(actions)), 1)[0].numpy()[:, 0]

    @torch.no_grad()
    def _next_values(self, observations: Tensor) -> Tensor:
        """Return soft clipped double Q at the best of 10 actions: three parts the lower critic to one the higher."""
        target = self._target.network
        first, second = target.q(*self._candidates(target, observations, _TARGET_CANDIDATES))
        soft = 0.75 * torch.minimum(first, second) + 0.25 * torch.maximum(first, second)
        return soft.view(len(observations), -1).amax(dim=1, keepdim=True)

    def _candidates(self, networks: _ActorCritics, observations: Tensor, count: int) -> tuple[Tensor, Tensor]:
        repeated = observations.repeat_interleave(count, dim=0)
        return repeated, networks.perturb(repeated, self.vae.generate(repeated))


class Cloning(_ContinuousLearner):
    """Regression from an observation to the batch's action. Its arguments are those of `BCQ`."""

    def __init__(
        self, inputs: int, outputs: int, *, hidden: Layers = (400, 300), bounds: Bounds | None = None
    ) -> None:
        self.range = ActionRange(outputs, bounds)
        self._policy = network(inputs, hidden, outputs).append(nn.Tanh())
        self._optimiser = _adam(self._policy)

    def update(self, sample: ReplayBufferSamples) -> None:
        """Take one step on the squared error of a minibatch."""
        descend(self._optimiser, mse_loss(self._policy(sample.observations), sample.actions))

    @torch.no_grad()
    def act(self, observations: Array) -> Array:
        """Return the predicted actions, with shape (N, outputs), for observations of shape (N, inputs)."""
        return self.range.restore(self._policy(tensor(observations)))


class DiscretisedDQN(_ContinuousLearner):
    """DQN with 10 levels for each dimension of the action. Q is the mean over the dimensions' own values.

    The DQN of stable-baselines3 cannot serve here, since it would need an output for every combination. Its
    arguments are those of `BCQ`.
    """

    def __init__(
        self, inputs: int, outputs: int, *, hidden: Layers = (400, 300), bounds: Bounds | None = None
    ) -> None:
        self.range = ActionRange(outputs, bounds)
        self._q = network(inputs, hidden, outputs * _LEVELS).append(nn.Unflatten(1, (outputs, _LEVELS)))
        self._target, self._optimiser = TargetNetwork(self._q), _adam(self._q)

    def update(self, sample: ReplayBufferSamples) -> None:
        """Learn from one minibatch, and move the target networks."""
        observations, actions, following, ends, rewards, *_ = sample
        with torch.no_grad():
            later = self._target.network(following).amax(dim=2).mean(dim=1, keepdim=True)
        errors = self._values(observations, actions) - rewards - DISCOUNT * (1 - ends) * later
        descend(self._optimiser, errors.square().mean())
        self._target.follow()

    @torch.no_grad()
    def act(self, observations: Array) -> Array:
        """Return the best level of each dimension, with shape (N, outputs), for observations (N, inputs)."""
        return self.range.restore(self._q(tensor(observations)).argmax(dim=2) * 2 / (_LEVELS - 1) - 1)

    @torch.no_grad()
    def value(self, observations: Array, actions: Array) -> Array:
        """Return the value of each of N observations with its action, with shape (N,)."""
        return self._values(tensor(observations), self.range.scale(tensor(actions))).mean(dim=1).numpy()

    def _values(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Return each dimension's value at the level that is nearest to the action, with shape (N, outputs)."""
        levels = ((actions.clamp(-1, 1) + 1) / 2 * (_LEVELS - 1)).round().long()
        return torch.gather(self._q(observations), 2, levels[:, :, None])[:, :, 0]
