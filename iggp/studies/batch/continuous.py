"""Continuous BCQ, and the baselines that go with it: cloning, VAE cloning and discretised DQN.

Each takes `bounds`, the lowest and the highest action, and otherwise finds them in its batch: see `ActionRange`.
"""

from abc import ABC, abstractmethod
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
import torch
from numpy.typing import ArrayLike
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from iggp.runtime.errors import InputError
from iggp.runtime.options import Count, Discount, NonNegative, checked
from iggp.studies.batch.transitions import Batch
from iggp.studies.deep.core import DISCOUNT, Array, Layers, Optimiser, Perceptron, Replay, TargetNetwork
from iggp.studies.deep.inputs import Observations, matrix, split
from iggp.studies.deep.storage import Storable

_MINIBATCH, _RATE = 100, 1e-3
_LEVELS = 10
_ACTING_CANDIDATES, _TARGET_CANDIDATES = 100, 10

Bounds: TypeAlias = tuple[ArrayLike, ArrayLike]
"""The lowest and the highest action. Each is one number, or has one for each dimension."""
_Reach: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=2)]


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
        self._is_given, self._has_observed = bounds is not None, torch.tensor(False)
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
        self._low, self._high = low, high
        self._has_observed.fill_(True)
        return self.scale(actions)

    def given(self) -> list[list[float]] | None:
        """Return the lowest and the highest action, if they were given."""
        return [self._low.tolist(), self._high.tolist()] if self._is_given else None

    def tensors(self) -> list[Tensor]:
        """Return all that observing changes."""
        return [self._low, self._high, self._has_observed]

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


def _join(*parts: Tensor) -> Tensor:
    return torch.cat(parts, dim=1)


class _ContinuousLearner(ABC):
    """What the four learners share: the range of their actions, their checks, and the loop over minibatches."""

    def __init__(self, inputs: int, outputs: int, bounds: Bounds | None) -> None:
        self.inputs, self.outputs = checked("inputs", inputs, Count), checked("outputs", outputs, Count)
        self.range = ActionRange(outputs, bounds)

    def train(self, batch: Batch | Replay, updates: int) -> None:
        """Learn from a batch. The minibatches are drawn by torch's own random generator.

        Args:
            batch: The transitions. Observations may have any numeric type, and are flattened.
            updates: How many minibatches to learn from.

        Raises:
            InputError: If the batch does not fit the learner, or has an action outside the bounds.
        """
        updates = checked("updates", updates, NonNegative)
        replay = self._replay(batch) if isinstance(batch, Batch) else batch
        for _ in range(updates):
            before, actions, after, ends, rewards, *_ = replay.sample(_MINIBATCH)
            actions = self.range.observe(actions)
            self.update(ReplayBufferSamples(before.float(), actions, after.float(), ends, rewards))

    def _replay(self, batch: Batch) -> Replay:
        rewards, terminals = batch.outcomes()
        before = self._seen(batch.states, "states", len(rewards))
        after = self._seen(batch.next_states, "next_states", len(rewards))
        actions = matrix("actions", batch.actions, self.outputs, len(rewards))
        self.range.observe(torch.from_numpy(actions))
        return Replay([before.numpy(), actions, rewards, after.numpy(), terminals])

    def _seen(
        self, observations: Observations, name: str = "observations", count: int | None = None
    ) -> Tensor:
        return torch.from_numpy(matrix(name, split(name, observations)[0], self.inputs, count))

    def _pairs(self, observations: Observations, actions: Array) -> tuple[Tensor, Tensor]:
        """Return N observations and their actions, as the networks see them."""
        seen = self._seen(observations)
        return seen, self.range.scale(torch.from_numpy(matrix("actions", actions, self.outputs, len(seen))))

    @abstractmethod
    def update(self, sample: ReplayBufferSamples) -> None:
        """Learn from one minibatch, whose actions are scaled."""

    def value(self, observations: Observations, actions: Array) -> Array:
        """Return NaN for each of N pairs, with shape (N,), since this learner estimates no values."""
        return np.full(len(actions), np.nan)


class VAECloning(_ContinuousLearner):
    """A variational autoencoder of the batch's actions, given the observation. It acts by generating one.

    Its arguments are those of `BCQ`.
    """

    def __init__(
        self, inputs: int, outputs: int, *, hidden: Layers = (750, 750), bounds: Bounds | None = None
    ) -> None:
        super().__init__(inputs, outputs, bounds)
        self._latent = 2 * outputs
        self._encoder = Perceptron(inputs + outputs, hidden, 2 * self._latent)
        self._decoder = Perceptron(inputs + self._latent, hidden, outputs)
        self.optimiser = Optimiser([self._encoder, self._decoder], _RATE)

    def update(self, sample: ReplayBufferSamples) -> None:
        """Take one step on the reconstruction error plus half the KL divergence, each a mean over dimensions."""
        observations, actions, *_ = sample
        mean, log_std = self._encoder(_join(observations, actions)).chunk(2, dim=1)
        log_std = log_std.clamp(-4, 15)
        std = log_std.exp()
        rebuilt = self._decoder(_join(observations, mean + std * torch.randn_like(std))).tanh()
        divergence = ((mean.square() + std.square() - 1) / 2 - log_std).mean()
        self.optimiser.descend(mse_loss(rebuilt, actions) + 0.5 * divergence)

    @torch.no_grad()
    def generate(self, observations: Tensor) -> Tensor:
        """Draw scaled actions, with shape (N, outputs), for observations of shape (N, inputs)."""
        latent = torch.randn(len(observations), self._latent).clamp_(-0.5, 0.5)
        actions: Tensor = self._decoder(_join(observations, latent)).tanh()
        return actions

    def act(self, observations: Observations) -> Array:
        """Return generated actions, with shape (N, outputs), for observations of shape (N, inputs)."""
        return self.range.restore(self.generate(self._seen(observations)))


class _ActorCritics(nn.Module):
    """The part of BCQ that has a target copy: the perturbation and the two critics."""

    def __init__(self, width: int, outputs: int, hidden: Layers, reach: float) -> None:
        super().__init__()
        self.nudge = Perceptron(width, hidden, outputs)
        self.critics = nn.ModuleList(Perceptron(width, hidden, 1) for _ in range(2))
        self.reach = reach

    def perturb(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Return the actions, with shape (N, outputs), each moved by at most `reach`."""
        return actions.add(self.nudge(_join(observations, actions)).tanh(), alpha=self.reach).clamp(-1, 1)

    def q(self, observations: Tensor, actions: Tensor, critics: int = 2) -> list[Tensor]:
        """Return the values of N pairs by each of the first `critics` critics, each with shape (N, 1)."""
        pairs = _join(observations, actions)
        return [critic(pairs) for critic in list(self.critics)[:critics]]


class BCQ(_ContinuousLearner, Storable):
    """Batch-constrained Q-learning, which plays the best of some generated and slightly perturbed actions.

    Args:
        inputs: How many numbers an observation has.
        outputs: How many numbers an action has.
        hidden: The widths of the hidden layers of the critics and the perturbation.
        vae_hidden: The widths of the hidden layers of the model that generates actions.
        reach: The largest perturbation, as a share of half the range of the actions.
        bounds: The lowest and the highest action. By default it keeps to the range that it has trained on.
        discount: From 0 to 1.

    Raises:
        InputError: If the bounds are malformed, or a number is out of range.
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
        discount: float = DISCOUNT,
    ) -> None:
        super().__init__(inputs, outputs, bounds)
        self.discount = checked("discount", discount, Discount)
        self._hidden = checked("hidden", hidden, list[Count])
        self._vae_hidden = checked("vae_hidden", vae_hidden, list[Count])
        self.vae = VAECloning(inputs, outputs, hidden=vae_hidden)
        self.vae.range = self.range
        self._online = _ActorCritics(inputs + outputs, outputs, hidden, checked("reach", reach, _Reach))
        self._target = TargetNetwork(self._online)
        self._critic_optimiser = Optimiser(self._online.critics, _RATE)
        self._nudge_optimiser = Optimiser([self._online.nudge], _RATE)

    def update(self, sample: ReplayBufferSamples) -> None:
        """Learn from one minibatch, and move the target networks."""
        observations, actions, following, ends, rewards, *_ = sample
        self.vae.update(sample)
        target = rewards + self.discount * (1 - ends) * self._next_values(following)
        first, second = self._online.q(observations, actions)
        self._critic_optimiser.descend(mse_loss(first, target) + mse_loss(second, target))
        perturbed = self._online.perturb(observations, self.vae.generate(observations))
        self._nudge_optimiser.descend(-self._online.q(observations, perturbed, 1)[0].mean())
        self._target.follow()

    @torch.no_grad()
    def act(self, observations: Observations) -> Array:
        """Choose the best of 100 candidate actions that resemble those of the batch.

        Args:
            observations: N observations, as an array with a row for each, or as the dictionaries that our environments
                give.

        Returns:
            An action for each observation, with shape (N, outputs).

        Raises:
            InputError: If the observations do not fit the learner.
        """
        seen = self._seen(observations)
        (repeated, candidates), rows = self._candidates(self._online, seen, _ACTING_CANDIDATES), len(seen)
        best = self._online.q(repeated, candidates, 1)[0].view(rows, -1).argmax(dim=1)
        return self.range.restore(candidates.view(rows, _ACTING_CANDIDATES, -1)[torch.arange(rows), best])

    @torch.no_grad()
    def value(self, observations: Observations, actions: Array) -> Array:
        """Estimate the values of some actions, by the first critic.

        Args:
            observations: N observations, as an array with a row for each, or as the dictionaries that our environments
                give.
            actions: An action for each observation, with shape (N, outputs).

        Returns:
            The estimates, with shape (N,).

        Raises:
            InputError: If the observations or the actions do not fit the learner.
        """
        return self._online.q(*self._pairs(observations, actions), 1)[0].numpy()[:, 0]

    def _settings(self) -> dict[str, Any]:
        sizes = {"inputs": self.inputs, "outputs": self.outputs, "hidden": self._hidden}
        others = {"reach": self._online.reach, "bounds": self.range.given(), "discount": self.discount}
        return sizes | {"vae_hidden": self._vae_hidden} | others

    def _tensors(self) -> list[Tensor]:
        parts = self.vae.optimiser, self._critic_optimiser, self._nudge_optimiser, self.range
        return [each for part in parts for each in part.tensors()] + [*self._target.network.parameters()]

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
        super().__init__(inputs, outputs, bounds)
        self._policy = Perceptron(inputs, hidden, outputs)
        self._optimiser = Optimiser([self._policy], _RATE)

    def update(self, sample: ReplayBufferSamples) -> None:
        """Take one step on the squared error of a minibatch."""
        self._optimiser.descend(mse_loss(self._policy(sample.observations).tanh(), sample.actions))

    @torch.no_grad()
    def act(self, observations: Observations) -> Array:
        """Return the predicted actions, with shape (N, outputs), for observations of shape (N, inputs)."""
        return self.range.restore(self._policy(self._seen(observations)).tanh())


class DiscretisedDQN(_ContinuousLearner):
    """DQN with 10 levels for each dimension of the action. Q is the mean over the dimensions' own values.

    The DQN of stable-baselines3 cannot serve here, since it would need an output for every combination. Its
    arguments are those of `BCQ`.
    """

    def __init__(
        self, inputs: int, outputs: int, *, hidden: Layers = (400, 300), bounds: Bounds | None = None
    ) -> None:
        super().__init__(inputs, outputs, bounds)
        self._q = nn.Sequential(
            Perceptron(inputs, hidden, outputs * _LEVELS), nn.Unflatten(1, (outputs, _LEVELS))
        )
        self._target, self._optimiser = TargetNetwork(self._q), Optimiser([self._q], _RATE)

    def update(self, sample: ReplayBufferSamples) -> None:
        """Learn from one minibatch, and move the target networks."""
        observations, actions, following, ends, rewards, *_ = sample
        with torch.no_grad():
            later = self._target.network(following).amax(dim=2).mean(dim=1, keepdim=True)
        errors = self._values(observations, actions) - rewards - DISCOUNT * (1 - ends) * later
        self._optimiser.descend(errors.square().mean())
        self._target.follow()

    @torch.no_grad()
    def act(self, observations: Observations) -> Array:
        """Return the best level of each dimension, with shape (N, outputs), for observations (N, inputs)."""
        return self.range.restore(self._q(self._seen(observations)).argmax(dim=2) * 2 / (_LEVELS - 1) - 1)

    @torch.no_grad()
    def value(self, observations: Observations, actions: Array) -> Array:
        """Return the value of each of N observations with its action, with shape (N,)."""
        return self._values(*self._pairs(observations, actions)).mean(dim=1).numpy()

    def _values(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Return each dimension's value at the level that is nearest to the action, with shape (N, outputs)."""
        levels = ((actions.clamp(-1, 1) + 1) / 2 * (_LEVELS - 1)).round().long()
        return torch.gather(self._q(observations), 2, levels[:, :, None])[:, :, 0]
