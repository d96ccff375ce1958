"""Networks, seeding and the replay buffer, and what every learner offers."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from torch import Tensor, nn

from iggp.runtime.options import Count, checked

Array: TypeAlias = NDArray[Any]
Layers: TypeAlias = Sequence[int]
Network = TypeVar("Network", bound=nn.Module)

DISCOUNT = 0.99
TAU = 0.005
"""The share of the way that a target network moves at each update."""

_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}


class Replay:
    """A replay buffer. Minibatches come from its first `size` rows, in the form that stable-baselines3 trains on.

    Args:
        columns: The observations, actions, rewards, next observations and terminal flags of N steps. Each has shape
            (N,) or (N, width).
    """

    def __init__(self, columns: Iterable[ArrayLike]) -> None:
        arrays = [np.asarray(column) for column in columns]
        self._arrays = [array.reshape(len(array), -1) for array in map(_narrow, arrays)]
        self._tensors = [torch.from_numpy(array) for array in self._arrays]
        self.size = len(arrays[0])

    @classmethod
    def empty(cls, capacity: int, observation: ArrayLike, action: ArrayLike) -> Self:
        """Return a buffer with room for `capacity` steps whose observations and actions are like the given ones."""
        rows = np.asarray(observation, float), np.asarray(action), 0.0, np.asarray(observation, float), 0.0
        replay = cls(np.zeros((capacity, np.size(row)), np.asarray(row).dtype) for row in rows)
        replay.size = 0
        return replay

    def add(self, *step: ArrayLike) -> None:
        """Append a step, given as one value for each column."""
        for array, value in zip(self._arrays, step, strict=True):
            array[self.size] = value
        self.size += 1

    def sample(self, count: int, env: None = None) -> ReplayBufferSamples:
        """Draw `count` steps uniformly, as tensors of shape (count, width). stable-baselines3 passes `env`."""
        rows = torch.randint(self.size, (count,))
        before, actions, rewards, after, ends = (tensor.index_select(0, rows) for tensor in self._tensors)
        return ReplayBufferSamples(before, actions, after, ends, rewards)


class NeuralLearner(Protocol):
    """An agent that learns from a replay buffer.

    N observations have shape (N, inputs). N actions have shape (N, outputs), or (N,) if they are discrete.
    """

    def train(self, replay: Replay, updates: int) -> None:
        """Make a number of updates, each on a minibatch from `replay`."""

    def act(self, observations: Array) -> Array:
        """Return the action for each of the observations, without exploring."""

    def value(self, observations: Array, actions: Array) -> Array:
        """Return the estimated Q of each pair, with shape (N,). A learner that has no estimate gives NaN."""


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Run torch repeatably from `seed` on one thread, and put its settings back afterwards."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's averages for dead units decay into the slow subnormal range
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


class Perceptron(nn.Module):
    """Linear layers from `inputs` units through the `hidden` widths to `outputs`, with ReLUs between.

    Raises `InputError` if a layer has no units.
    """

    def __init__(self, inputs: int, hidden: Layers, outputs: int) -> None:
        super().__init__()
        widths = checked("the widths of the layers", [inputs, *hidden, outputs], list[Count])
        self._layers = nn.ModuleList(nn.Linear(before, after) for before, after in pairwise(widths))
        weights = list(self.parameters())
        self._weights = list(zip(weights[::2], weights[1::2], strict=True))  # calling each layer takes longer

    def forward(self, rows: Tensor) -> Tensor:
        """Return the outputs, with shape (N, outputs), for rows of shape (N, inputs)."""
        for weights, biases in self._weights[:-1]:
            rows = nn.functional.linear(rows, weights, biases).relu_()
        return nn.functional.linear(rows, *self._weights[-1])


def tensor(rows: ArrayLike) -> Tensor:
    """Return an array as a tensor of the same shape, of int64 if it holds integers and otherwise of float32."""
    return torch.from_numpy(_narrow(np.asarray(rows)))


class Optimiser:
    """Adam, with its usual constants and the learning rate `rate`, for the parameters of some networks.

    It calls torch's kernel directly, since on small networks `torch.optim` spends longer around it than in it.
    """

    def __init__(self, networks: Iterable[nn.Module], rate: float) -> None:
        self._parameters: list[Tensor] = [each for network in networks for each in network.parameters()]
        self._means, self._squares = ([torch.zeros_like(each) for each in self._parameters] for _ in range(2))
        self._steps, self._rate = torch.zeros(()), rate

    def descend(self, loss: Tensor) -> None:
        """Take one step against a loss. No other network is changed."""
        gradients = [each.contiguous() for each in torch.autograd.grad(loss, self._parameters)]
        steps = [self._steps.add_(1)] * len(gradients)
        with torch.no_grad():
            torch._fused_adam_(
                self._parameters, gradients, self._means, self._squares, [], steps, lr=self._rate, **_ADAM
            )

    def tensors(self) -> list[Tensor]:
        """Return the parameters, and all that Adam keeps about them."""
        return [*self._parameters, *self._means, *self._squares, self._steps]


class TargetNetwork(Generic[Network]):
    """A slow copy, `network`, of the network `source`. It is made by copying, unless it is given."""

    def __init__(self, source: Network, network: Network | None = None) -> None:
        self.network = copy.deepcopy(source) if network is None else network
        self._own: list[Tensor] = list(self.network.parameters())
        self._sources: list[Tensor] = list(source.parameters())

    @torch.no_grad()
    def follow(self) -> None:
        """Move the copy's parameters the share `TAU` of the way towards the source's."""
        torch._foreach_lerp_(self._own, self._sources, TAU)


def _narrow(array: Array) -> Array:
    """Return integers as int64, which torch indexes with, and anything else as float32."""
    return array.astype(np.int64 if array.dtype.kind in "iu" else np.float32, copy=False)
