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

Array: TypeAlias = NDArray[Any]
Layers: TypeAlias = Sequence[int]
Network = TypeVar("Network", bound=nn.Module)

DISCOUNT = 0.99
TAU = 0.005
"""The share of the way that a target network moves at each update."""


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


def network(inputs: int, hidden: Layers, outputs: int) -> nn.Sequential:
    """Return linear layers from `inputs` units through the `hidden` widths to `outputs`, with ReLUs between."""
    layers: list[nn.Module] = []
    for before, after in pairwise((inputs, *hidden, outputs)):
        layers += nn.Linear(before, after), nn.ReLU(inplace=True)
    return nn.Sequential(*layers[:-1])


def tensor(rows: ArrayLike) -> Tensor:
    """Return an array as a tensor of the same shape, of int64 if it holds integers and otherwise of float32."""
    return torch.from_numpy(_narrow(np.asarray(rows)))


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    """Take one step of the optimiser against a loss. Only this optimiser's parameters get gradients."""
    optimiser.zero_grad()
    torch.autograd.backward(loss, inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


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
