"""The convolutional network of stable-baselines3's `CnnPolicy` (Mnih and others, 2015), in torch.

Three convolutions lead to 512 ReLUs, which all the heads share.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from iggp.mdp.agents.deep.network import Design, Network
from iggp.runtime.arrays import Bytes, Ints, Singles
from iggp.runtime.errors import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "learn")

_CONVOLUTIONS = (32, 8, 4), (64, 4, 2), (64, 3, 1)  # the channels, the side of the kernel and the stride
_WIDTH, _LONGEST_SIDE, _AT_ONCE, _WHITE = 512, 84, 256, 255
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Convolutional(Network):
    """A network on screens. While its weights stay the same, it works out each screen's outputs only once.

    Args:
        images: The distinct screens, with shape (n, height, width, channels).
        inputs: The screen of each state, with shape (S,).
        design: The heads and the optimiser.
        rng: What draws the first weights.
    """

    def __init__(self, images: Bytes, inputs: Ints, design: Design, rng: np.random.Generator) -> None:
        _, height, width, channels = images.shape
        layers = []
        for count, side, stride in _CONVOLUTIONS:
            layers.append(design.new_layer(channels * side**2, count, rng))
            height, width, channels = (height - side) // stride + 1, (width - side) // stride + 1, count
        layers.append(design.new_layer(channels * height * width, _WIDTH, rng))
        layers += [design.new_layer(_WIDTH, size, rng, head) for head, size in enumerate(design.heads)]
        super().__init__(inputs, design, layers)
        parts = [part for layer in layers for part in (layer[:-1], layer[-1])]
        views = torch.split(torch.from_numpy(self._weights), [part.size for part in parts])
        self._parts = [
            view.view(part.shape).requires_grad_() for view, part in zip(views, parts, strict=True)
        ]
        """Each layer's weights and then its biases, as views of the one vector."""
        self._images = images
        self._known: dict[int, Singles] = {}

    def outputs(self, states: Ints) -> Singles:
        """Return a row of outputs for each of `states`, which is int32 with shape (n,)."""
        screens = self._inputs[states].tolist()
        unknown = sorted(set(screens).difference(self._known))
        for first in range(0, len(unknown), _AT_ONCE):
            some = unknown[first : first + _AT_ONCE]
            with torch.no_grad():
                self._known.update(zip(some, self._run(self._images[some]).numpy(), strict=True))
        return np.array([self._known[screen] for screen in screens])

    def set_weights(self, weights: Singles) -> None:
        """Take the `weights` of a network with the same layers."""
        super().set_weights(weights)
        self._known.clear()

    def _forward(self, states: Ints) -> Singles:
        self._latest = self._run(self._images[self._inputs[states]])
        return self._latest.detach().numpy()

    def _backward(self, by_outputs: Singles) -> None:
        parts = torch.autograd.grad(self._latest, self._parts, torch.from_numpy(by_outputs))
        np.concatenate([part.numpy().ravel() for part in parts], out=self._gradient)
        self._known.clear()

    def _run(self, images: Bytes) -> "torch.Tensor":
        units = torch.from_numpy(images.astype(np.float32, order="C")).permute(0, 3, 1, 2) / _WHITE
        layers = zip(self._parts[::2], self._parts[1::2], strict=True)
        for count, side, stride in _CONVOLUTIONS:
            weights, biases = next(layers)
            units = torch.conv2d(units, weights.T.reshape(count, -1, side, side), biases, stride).relu()
        weights, biases = next(layers)
        units = torch.addmm(biases, units.flatten(1), weights).relu()
        return torch.cat([torch.addmm(biases, units, weights) for weights, biases in layers], dim=1)


def shrunk(images: Bytes) -> Bytes:
    """Return RGB `images`, of shape (n, height, width, 3), as a network is shown them.

    Those of up to 84 by 84, such as Procgen's, stay as they are. Larger ones, such as Atari's, become grey and
    84 by 84.
    """
    if max(images.shape[1:3]) <= _LONGEST_SIDE:
        return images
    small = np.empty((len(images), _LONGEST_SIDE, _LONGEST_SIDE, 1), np.uint8)
    for first in range(0, len(images), _AT_ONCE):
        grey = torch.from_numpy(images[first : first + _AT_ONCE] @ _LUMA)
        means = torch.nn.functional.adaptive_avg_pool2d(grey, _LONGEST_SIDE)
        small[first : first + _AT_ONCE, :, :, 0] = means.round().numpy()
    return small


@contextmanager
def one_thread() -> Iterator[None]:
    """Run torch on one thread, so that its sums do not depend on the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
