"""What a learner may ask of a network, whatever its layers are."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdl.jit import kernel
from iggp.runtime.arrays import Ints, Singles


class Design(NamedTuple):
    """What a learner decides about its network."""

    heads: tuple[int, ...]
    """The sizes of the groups of outputs, which stand side by side in each row."""
    rate: float
    """Adam's learning rate."""
    max_norm: float = np.inf
    """A longer gradient is scaled down to this length."""
    epsilon: float = 1e-8
    """Adam's constant of that name."""
    gains: tuple[float, ...] = ()
    """The scale of each head's orthogonal first weights. If empty, every layer starts as torch's do by default."""


class Network(ABC):
    """A function from the states of an MDP to rows of numbers, with its optimiser.

    `inputs` has the number of each state's input, with shape (S,).
    """

    def __init__(self, inputs: Ints) -> None:
        self._inputs = inputs.astype(np.int32)
        self._places = np.full(inputs.max() + 1, -1, np.int32)

    @abstractmethod
    def outputs(self, states: Ints) -> Singles:
        """Return a row of outputs for each of `states`, which is int32 with shape (n,)."""

    @abstractmethod
    def weights(self) -> Singles:
        """Return a copy of all the weights, as one vector."""

    @abstractmethod
    def set_weights(self, weights: Singles) -> None:
        """Take the `weights` of a network with the same layers."""

    def descend(self, states: Ints, gradient: Callable[..., Singles], *arguments: object) -> None:
        """Take one step of Adam on a batch.

        Args:
            states: The batch, as int32 with shape (n,).
            gradient: Is called with the outputs for the batch's distinct inputs, the row of each of `states` among
                those, and `arguments`. It returns the gradient of the loss, in the shape of the outputs.
            arguments: Whatever else the loss depends on.
        """
        distinct, rows = _distinct(self._inputs, states, self._places)
        self._backward(gradient(self._forward(distinct), rows, *arguments))

    @abstractmethod
    def _forward(self, states: Ints) -> Singles:
        """Return the outputs for `states`, and keep what `_backward` needs."""

    @abstractmethod
    def _backward(self, gradient: Singles) -> None:
        """Step the weights, given the `gradient` by the outputs of the last `_forward`."""


@kernel
def _distinct(inputs: Ints, states: Ints, places: Ints) -> tuple[Ints, Ints]:
    """One of `states` for each of their inputs, and each state's place among those. `places` is kept all -1."""
    distinct, rows, count = np.empty_like(states), np.empty_like(states), 0
    for index, state in enumerate(states):
        if places[inputs[state]] < 0:
            places[inputs[state]], distinct[count] = count, state
            count += 1
        rows[index] = places[inputs[state]]
    for state in distinct[:count]:
        places[inputs[state]] = -1
    return distinct[:count], rows
