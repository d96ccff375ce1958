"""Discrete BCQ, with double DQN and cloning as its two extremes. All three can mask illegal actions."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, huber_loss

from iggp.studies.deep.core import DISCOUNT, Array, Layers, Replay, TargetNetwork, descend, network, tensor

Describe: TypeAlias = Callable[[Tensor], tuple[Tensor, Tensor | None]]
"""From rows of observations to the networks' inputs, and to which actions are legal if not all are."""

_MINIBATCH = 64


def lookup(features: Array, legal: Array) -> Describe:
    """Return a `Describe` for observations that are state indices.

    It reads a state's row of two Boolean tables: `features`, (S, inputs), and `legal`, (S, actions).
    """
    inputs, masks = torch.from_numpy(features), torch.from_numpy(legal)

    def describe(states: Tensor) -> tuple[Tensor, Tensor]:
        return inputs[states.view(-1)].float(), masks[states.view(-1)]

    return describe


class DiscreteBCQ:
    """Q-learning among the actions that the batch makes likely enough.

    Args:
        inputs: How many numbers the networks see of an observation.
        actions: How many actions there are.
        hidden: The widths of the hidden layers.
        threshold: An action is allowed if it is more than this many times as likely as the likeliest. 0 makes
            double DQN, which needs no model of the batch, and 1 makes cloning, which needs no Q.
        describe: Turns observations into inputs and legal actions. By default an observation is the input, and
            every action is legal.
    """

    def __init__(
        self,
        inputs: int,
        actions: int,
        *,
        hidden: Layers = (256, 256),
        threshold: float = 0.3,
        describe: Describe | None = None,
    ) -> None:
        self.threshold, self.discount = threshold, DISCOUNT
        self._describe: Describe = describe or (lambda observations: (observations, None))
        self._q, self._logits = network(inputs, hidden, actions), network(inputs, hidden, actions)
        self._target = TargetNetwork(self._q)
        parameters = [*self._q.parameters(), *self._logits.parameters()]
        self._optimiser = torch.optim.Adam(parameters, lr=3e-4, fused=True)

    def train(self, replay: Replay, updates: int) -> None:
        """Make a number of updates, each on a minibatch from `replay`."""
        for _ in range(updates):
            observations, actions, following, ends, rewards, *_ = replay.sample(_MINIBATCH)
            inputs, legal = self._describe(observations)
            loss = torch.zeros(())
            if self.threshold < 1:
                target = rewards + self.discount * (1 - ends) * self._next_values(following)
                loss += huber_loss(self._q(inputs).gather(1, actions), target)
            if self.threshold > 0:
                logits = self._logits(inputs)
                loss += cross_entropy(_masked(logits, legal), actions[:, 0]) + 0.01 * logits.square().mean()
            descend(self._optimiser, loss)
            self._target.follow()

    def act(self, observations: Array) -> Array:
        """Return the best allowed action for each of N observations, with shape (N,)."""
        return self._choose(*self._describe(tensor(observations))).numpy()[:, 0]

    @torch.no_grad()
    def value(self, observations: Array, actions: Array) -> Array:
        """Return the value of each of N observations with its action, with shape (N,). Cloning gives NaN."""
        if self.threshold >= 1:
            return np.full(len(actions), np.nan)
        inputs, _ = self._describe(tensor(observations))
        return np.asarray(self._q(inputs).numpy()[np.arange(len(actions)), actions])

    @torch.no_grad()
    def _next_values(self, observations: Tensor) -> Tensor:
        inputs, legal = self._describe(observations)
        values: Tensor = self._target.network(inputs).gather(1, self._choose(inputs, legal))
        return values

    @torch.no_grad()
    def _choose(self, inputs: Tensor, legal: Tensor | None) -> Tensor:
        if self.threshold > 0:
            logits = _masked(self._logits(inputs), legal)
            if self.threshold >= 1:
                return logits.argmax(dim=1, keepdim=True)
            legal = (logits - logits.amax(dim=1, keepdim=True)).exp() > self.threshold
        return _masked(self._q(inputs), legal).argmax(dim=1, keepdim=True)


def _masked(scores: Tensor, legal: Tensor | None) -> Tensor:
    return scores if legal is None else scores.masked_fill(~legal, -torch.inf)
