"""What a learner may ask of a network, whatever its layers are."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdl.jit import kernel, vectorised
from iggp.runtime.adam import Adam
from iggp.runtime.arrays import Ints, Singles

_RELU_GAIN = 2**0.5
_NORM_FLOOR = 1e-6  # added to a gradient's length before dividing by it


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

    def new_layer(
        self, inputs: int, outputs: int, rng: np.random.Generator, head: int | None = None
    ) -> Singles:
        """Return an untrained layer, drawn with `rng`. It is a hidden one unless it ends a `head`.

        It has a row for each of its `inputs` and then one of biases, so its shape is (inputs + 1, outputs).
        """
        if not self.gains:
            return np.asarray(rng.uniform(-1, 1, (inputs + 1, outputs)) / inputs**0.5, np.float32)
        tall = max(inputs, outputs), min(inputs, outputs)
        basis, triangle = np.linalg.qr(rng.standard_normal(tall, np.float32))
        basis *= (_RELU_GAIN if head is None else self.gains[head]) * np.sign(triangle.diagonal())
        return np.vstack([basis if inputs >= outputs else basis.T, np.zeros(outputs)], dtype=np.float32)


class Network(ABC):
    """A function from the states of an MDP to rows of numbers, with its optimiser.

    Args:
        inputs: The number of each state's input, with shape (S,).
        design: The heads and the optimiser.
        layers: The first weights.
    """

    def __init__(self, inputs: Ints, design: Design, layers: list[Singles]) -> None:
        self.design, self._inputs = design, inputs.astype(np.int32)
        self._places = np.full(inputs.max() + 1, -1, np.int32)
        self._weights = np.concatenate(layers, axis=None)
        self._gradient = np.zeros_like(self._weights)
        self._adam = Adam(self._weights, design.rate, design.epsilon)

    @abstractmethod
    def outputs(self, states: Ints) -> Singles:
        """Return a row of outputs for each of `states`, which is int32 with shape (n,)."""

    def weights(self) -> Singles:
        """Return a copy of all the layers, as one vector."""
        return self._weights.copy()

    def set_weights(self, weights: Singles) -> None:
        """Take the `weights` of a network with the same layers."""
        self._weights[:] = weights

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
        _clip(self._gradient, float(self.design.max_norm))
        self._adam.step(self._gradient)

    @abstractmethod
    def _forward(self, states: Ints) -> Singles:
        """Return the outputs for `states`, and keep what `_backward` needs."""

    @abstractmethod
    def _backward(self, by_outputs: Singles) -> None:
        """Fill `_gradient`, given the gradient by the outputs of the last `_forward`. The weights change next."""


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


@vectorised
def _clip(gradient: Singles, max_norm: float) -> None:
    square = np.float32(0)
    for index in range(len(gradient)):
        square += gradient[index] * gradient[index]
    scale = np.float32(max_norm / (np.sqrt(square) + _NORM_FLOOR))
    if scale < 1:
        for index in range(len(gradient)):
            gradient[index] *= scale
