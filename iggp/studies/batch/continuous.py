"""Continuous BCQ, and the baselines that go with it: cloning, VAE cloning and discretised DQN.

Each takes `bounds`, the lowest and the highest action, and otherwise finds them in its batch: see `ActionRange`.
"""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from iggp.studies.batch.action_range import ActionRange, Bounds
from iggp.studies.deep.core import DISCOUNT, Array, Layers, Replay, descend, follow, network, tensor

_MINIBATCH = 100
_LEVELS = 10


def _adam(module: nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam(module.parameters(), lr=1e-3, fused=True)


def _join(*parts: Tensor) -> Tensor:
    return torch.cat(parts, dim=1)


class VAECloning:
    """A variational autoencoder of the batch's actions, given the observation. It acts by generating one."""

    def __init__(
        self, inputs: int, outputs: int, hidden: Layers = (750, 750), *, bounds: Bounds | None = None
    ) -> None:
        self.range = ActionRange(outputs, bounds)
        self._latent = 2 * outputs
        self._encoder = network(inputs + outputs, hidden, 2 * self._latent)
        self._decoder = network(inputs + self._latent, hidden, outputs).append(nn.Tanh())
        self._optimiser = _adam(nn.ModuleList([self._encoder, self._decoder]))

    def fit(self, observations: Tensor, actions: Tensor) -> None:
        """One step on the reconstruction error plus half the KL divergence, each a mean over dimensions."""
        mean, log_std = self._encoder(_join(observations, actions)).chunk(2, dim=1)
        log_std = log_std.clamp(-4, 15)
        std = log_std.exp()
        rebuilt = self._decoder(_join(observations, mean + std * torch.randn_like(std)))
        divergence = ((mean.square() + std.square() - 1) / 2 - log_std).mean()
        descend(self._optimiser, mse_loss(rebuilt, actions) + 0.5 * divergence)

    @torch.no_grad()
    def generate(self, observations: Tensor) -> Tensor:
        latent = torch.randn(len(observations), self._latent).clamp_(-0.5, 0.5)
        actions: Tensor = self._decoder(_join(observations, latent))
        return actions

    def train(self, replay: Replay, updates: int) -> None:
        for _ in range(updates):
            sample = replay.sample(_MINIBATCH)
            self.fit(sample.observations, self.range.observe(sample.actions))

    def act(self, observations: Array) -> Array:
        return self.range.restore(self.generate(tensor(observations)))

    def value(self, observations: Array, actions: Array) -> Array:
        return np.full(len(actions), np.nan)


class _Networks(nn.Module):
    """The part of BCQ that has a target copy: the perturbation and the two critics."""

    def __init__(self, width: int, outputs: int, hidden: Layers, reach: float) -> None:
        super().__init__()
        self.nudge = network(width, hidden, outputs).append(nn.Tanh())
        self.critics = nn.ModuleList(network(width, hidden, 1) for _ in range(2))
        self.reach = reach

    def perturb(self, observations: Tensor, actions: Tensor) -> Tensor:
        return actions.add(self.nudge(_join(observations, actions)), alpha=self.reach).clamp(-1, 1)

    def q(self, observations: Tensor, actions: Tensor, critics: int = 2) -> list[Tensor]:
        pairs = _join(observations, actions)
        return [critic(pairs) for critic in list(self.critics)[:critics]]


class BCQ:
    """Batch-constrained Q-learning: the best of some generated actions, each perturbed by at most `reach`.

    `reach` is a share of half the range of the actions.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        hidden: Layers = (400, 300),
        vae_hidden: Layers = (750, 750),
        reach: float = 0.05,
        *,
        bounds: Bounds | None = None,
    ) -> None:
        self.vae = VAECloning(inputs, outputs, vae_hidden, bounds=bounds)
        self.range = self.vae.range
        self._online = _Networks(inputs + outputs, outputs, hidden, reach)
        self._target = copy.deepcopy(self._online)
        self._copies = list(self._target.parameters()), list(self._online.parameters())
        self._critic_optimiser, self._nudge_optimiser = _adam(self._online.critics), _adam(self._online.nudge)

    def train(self, replay: Replay, updates: int) -> None:
        for _ in range(updates):
            observations, actions, following, ends, rewards, *_ = replay.sample(_MINIBATCH)
            actions = self.range.observe(actions)
            self.vae.fit(observations, actions)
            target = rewards + DISCOUNT * (1 - ends) * self._next_values(following)
            first, second = self._online.q(observations, actions)
            descend(self._critic_optimiser, mse_loss(first, target) + mse_loss(second, target))
            perturbed = self._online.perturb(observations, self.vae.generate(observations))
            descend(self._nudge_optimiser, -self._online.q(observations, perturbed, 1)[0].mean())
            follow(*self._copies)

    @torch.no_grad()
    def act(self, observations: Array) -> Array:
        repeated, candidates = self._candidates(self._online, tensor(observations), 100)
        rows = len(observations)
        best = self._online.q(repeated, candidates, 1)[0].view(rows, -1).argmax(dim=1)
        return self.range.restore(candidates.view(rows, 100, -1)[torch.arange(rows), best])

    @torch.no_grad()
    def value(self, observations: Array, actions: Array) -> Array:
        return self._online.q(tensor(observations), self.range.scale(tensor(actions)), 1)[0].numpy()[:, 0]

    @torch.no_grad()
    def _next_values(self, observations: Tensor) -> Tensor:
        """Soft clipped double Q: three parts the lower critic to one the higher, at the best of 10 actions."""
        first, second = self._target.q(*self._candidates(self._target, observations, 10))
        soft = 0.75 * torch.minimum(first, second) + 0.25 * torch.maximum(first, second)
        return soft.view(len(observations), -1).amax(dim=1, keepdim=True)

    def _candidates(self, networks: _Networks, observations: Tensor, count: int) -> tuple[Tensor, Tensor]:
        repeated = observations.repeat_interleave(count, dim=0)
        return repeated, networks.perturb(repeated, self.vae.generate(repeated))


class Cloning:
    """Regression from an observation to the batch's action."""

    def __init__(
        self, inputs: int, outputs: int, hidden: Layers = (400, 300), *, bounds: Bounds | None = None
    ) -> None:
        self.range = ActionRange(outputs, bounds)
        self._policy = network(inputs, hidden, outputs).append(nn.Tanh())
        self._optimiser = _adam(self._policy)

    def train(self, replay: Replay, updates: int) -> None:
        for _ in range(updates):
            sample = replay.sample(_MINIBATCH)
            actions = self.range.observe(sample.actions)
            descend(self._optimiser, mse_loss(self._policy(sample.observations), actions))

    @torch.no_grad()
    def act(self, observations: Array) -> Array:
        return self.range.restore(self._policy(tensor(observations)))

    def value(self, observations: Array, actions: Array) -> Array:
        return np.full(len(actions), np.nan)


class DiscretisedDQN:
    """DQN with 10 levels for each dimension of the action. Q is the mean over the dimensions' own values.

    The DQN of stable-baselines3 cannot serve here, since it would need an output for every combination.
    """

    def __init__(
        self, inputs: int, outputs: int, hidden: Layers = (400, 300), *, bounds: Bounds | None = None
    ) -> None:
        self.range = ActionRange(outputs, bounds)
        self._q = network(inputs, hidden, outputs * _LEVELS).append(nn.Unflatten(1, (outputs, _LEVELS)))
        self._target, self._optimiser = copy.deepcopy(self._q), _adam(self._q)
        self._copies = list(self._target.parameters()), list(self._q.parameters())

    def train(self, replay: Replay, updates: int) -> None:
        for _ in range(updates):
            observations, actions, following, ends, rewards, *_ = replay.sample(_MINIBATCH)
            actions = self.range.observe(actions)
            with torch.no_grad():
                later = self._target(following).amax(dim=2).mean(dim=1, keepdim=True)
            errors = self._values(observations, actions) - rewards - DISCOUNT * (1 - ends) * later
            descend(self._optimiser, errors.square().mean())
            follow(*self._copies)

    @torch.no_grad()
    def act(self, observations: Array) -> Array:
        return self.range.restore(self._q(tensor(observations)).argmax(dim=2) * 2 / (_LEVELS - 1) - 1)

    @torch.no_grad()
    def value(self, observations: Array, actions: Array) -> Array:
        return self._values(tensor(observations), self.range.scale(tensor(actions))).mean(dim=1).numpy()

    def _values(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Each dimension's value at the level that is nearest to the action."""
        levels = ((actions.clamp(-1, 1) + 1) / 2 * (_LEVELS - 1)).round().long()
        return torch.gather(self._q(observations), 2, levels[:, :, None])[:, :, 0]
