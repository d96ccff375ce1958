"""Discrete BCQ, with double DQN and cloning as its two extremes. All three can mask illegal actions."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, huber_loss

from iggp.runtime import arrays
from iggp.runtime.errors import InputError
from iggp.runtime.options import Count, Discount, NonNegative, checked
from iggp.studies.batch.transitions import Batch, indices
from iggp.studies.deep.core import (
    DISCOUNT,
    Array,
    Layers,
    Optimiser,
    Perceptron,
    Replay,
    TargetNetwork,
    tensor,
)
from iggp.studies.deep.inputs import Observations, matrix, split
from iggp.studies.deep.storage import Storable

Describe: TypeAlias = Callable[[Tensor], tuple[Tensor, Tensor | None]]
"""From rows of observations to the networks' inputs, and to which actions are legal if not all are."""

_Share: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]
_MINIBATCH, _RATE = 64, 3e-4


def lookup(features: Array, legal: Array) -> Describe:
    """Return a `Describe` for observations that are state indices.

    It reads a state's row of two Boolean tables: `features`, (S, inputs), and `legal`, (S, actions).
    """
    inputs, masks = torch.from_numpy(features), torch.from_numpy(legal)

    def describe(states: Tensor) -> tuple[Tensor, Tensor]:
        rows = states.view(-1).clamp(min=0)  # what follows a last step is never used
        return inputs.index_select(0, rows).float(), masks.index_select(0, rows)

    return describe


class DiscreteBCQ(Storable):
    """Q-learning among the actions that the batch makes likely enough.

    Args:
        inputs: How many numbers the networks see of an observation.
        actions: How many actions there are.
        hidden: The widths of the hidden layers.
        threshold: An action is allowed if it is more than this many times as likely as the likeliest. 0 makes
            double DQN, which needs no model of the batch, and 1 makes cloning, which needs no Q.
        discount: From 0 to 1.
        describe: Turns observations into inputs and legal actions. By default an observation is the input, and
            every action is legal unless it has an `action_mask`.

    Raises:
        InputError: If a number is out of range.
    """

    def __init__(
        self,
        inputs: int,
        actions: int,
        *,
        hidden: Layers = (256, 256),
        threshold: float = 0.3,
        discount: float = DISCOUNT,
        describe: Describe | None = None,
    ) -> None:
        self.inputs, self.actions = checked("inputs", inputs, Count), checked("actions", actions, Count)
        self.discount = checked("discount", discount, Discount)
        self._threshold = checked("threshold", threshold, _Share)
        self._hidden, self._own_describe = checked("hidden", hidden, list[Count]), describe
        self._q, self._logits = Perceptron(inputs, hidden, actions), Perceptron(inputs, hidden, actions)
        self._target = TargetNetwork(self._q)
        self._optimiser = Optimiser(
            [self._q] * (self.threshold < 1) + [self._logits] * (self.threshold > 0), _RATE
        )

    @property
    def threshold(self) -> float:
        """How likely an allowed action must be, as a share of the likeliest's chance."""
        return float(self._threshold)

    def train(self, batch: Batch | Replay, updates: int) -> None:
        """Learn from a batch. The minibatches are drawn by torch's own random generator.

        Args:
            batch: The transitions. Observations may have any numeric type, and are flattened.
            updates: How many minibatches to learn from.

        Raises:
            InputError: If the batch does not fit the learner, or has an action that its mask forbids.
        """
        updates = checked("updates", updates, NonNegative)
        replay = self._replay(batch) if isinstance(batch, Batch) else batch
        for _ in range(updates):
            observations, actions, following, ends, rewards, *_ = replay.sample(_MINIBATCH)
            (inputs, legal), losses = self._describe(observations), []
            if self.threshold < 1:
                target = rewards + self.discount * (1 - ends) * self._next_values(following)
                losses.append(huber_loss(self._q(inputs).gather(1, actions), target))
            if self.threshold > 0:
                logits = self._logits(inputs)
                losses.append(
                    cross_entropy(_masked(logits, legal), actions[:, 0]) + 0.01 * logits.square().mean()
                )
            self._optimiser.descend(sum(losses[1:], losses[0]))
            if self.threshold < 1:
                self._target.follow()

    def act(self, observations: Observations) -> Array:
        """Choose the best action among those that are legal, and likely enough in the batch.

        Args:
            observations: N observations, as an array with a row for each, or as the dictionaries that our environments
                give.

        Returns:
            An action for each observation, with shape (N,).

        Raises:
            InputError: If the observations do not fit the learner.
        """
        return self._choose(*self._describe(self._rows("observations", observations))).numpy()[:, 0]

    @torch.no_grad()
    def value(self, observations: Observations, actions: Array) -> Array:
        """Estimate the values of some actions.

        Args:
            observations: N observations, as an array with a row for each, or as the dictionaries that our environments
                give.
            actions: An action for each observation, with shape (N,).

        Returns:
            The estimates, with shape (N,). They are NaN if the threshold is 1, since cloning learns no values.

        Raises:
            InputError: If the observations or the actions do not fit the learner.
        """
        inputs, _ = self._describe(self._rows("observations", observations))
        actions = arrays.integers("actions", actions, (len(inputs),), range(self.actions))
        if self.threshold >= 1:
            return np.full(len(actions), np.nan)
        return np.asarray(self._q(inputs).numpy()[np.arange(len(actions)), actions])

    def _replay(self, batch: Batch) -> Replay:
        rewards, terminals = batch.outcomes()
        before = self._rows("states", batch.states, len(rewards))
        after = self._rows("next_states", batch.next_states, len(rewards))
        actions = indices("actions", batch.actions, len(rewards), range(self.actions))
        legal = self._describe(before)[1]
        if legal is not None and not (allowed := legal.numpy()[np.arange(len(actions)), actions]).all():
            raise InputError(f"row {allowed.argmin()}: action {actions[allowed.argmin()]} is not legal")
        return Replay([before.numpy(), actions, rewards, after.numpy(), terminals])

    def _rows(self, name: str, observations: Observations, count: int | None = None) -> Tensor:
        """Return a row for each observation, as `_describe` takes it: the inputs, and then any mask."""
        if self._own_describe:
            return tensor(observations)
        seen, masks = split(name, observations)
        rows = matrix(name, seen, self.inputs, count)
        if masks is not None:
            rows = np.hstack([rows, matrix(f"the action_mask of {name}", masks, self.actions, len(rows))])
        return torch.from_numpy(rows)

    def _describe(self, rows: Tensor) -> tuple[Tensor, Tensor | None]:
        if self._own_describe:
            return self._own_describe(rows)
        masks = rows[:, self.inputs :] != 0 if rows.shape[1] > self.inputs else None
        return rows[:, : self.inputs].float(), masks

    def _settings(self) -> dict[str, Any]:
        sizes = {"inputs": self.inputs, "actions": self.actions, "hidden": self._hidden}
        return sizes | {"threshold": self.threshold, "discount": self.discount}

    def _tensors(self) -> list[Tensor]:
        return [*self._optimiser.tensors(), *self._target.network.parameters()]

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
    return scores if legal is None else scores.where(legal, -torch.inf)
