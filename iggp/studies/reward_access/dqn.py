"""The slider's DQN: one hidden layer, a squared loss and Adam, in Numba.

The DQN of stable-baselines3 cannot serve here: it has a Huber loss and clips its gradients, and on a network
this small its overhead is many times the arithmetic.
"""

import numpy as np
from numpy.random import Generator

from gdl.jit import kernel
from iggp.runtime.adam import Adam
from iggp.runtime.arrays import Floats, Ints
from iggp.studies.reward_access.families.family import Numbers

HIDDEN = 50
DISCOUNT = 0.9
_EPSILON, _RATE = 0.1, 0.01
_CAPACITY, _MINIBATCH, _COPY_EVERY = 2000, 32, 100
_SCALARS = 3  # the action, the reward and the terminal flag, which begin a row of the buffer


class SmallDQN:
    """A DQN that updates once a step, but only when its buffer is full. All its weights are in one vector.

    Args:
        inputs: How many numbers an observation has.
        actions: How many actions there are.
        rng: The source of its first weights, its exploration and its minibatches.
    """

    def __init__(self, inputs: int, actions: int, rng: Generator) -> None:
        self._rng = rng
        self._weights = np.append(_new_layer(inputs, HIDDEN, rng), _new_layer(HIDDEN, actions, rng))
        self._target, self._adam = self._weights.copy(), Adam(self._weights, _RATE)
        self._buffer = np.empty((_CAPACITY, 2 * inputs + _SCALARS))
        self._steps = 0

    def act(self, observation: Numbers, choices: int, explore: bool) -> int:
        """Return one of the first `choices` actions: a greedy one, unless it is to `explore` and chance says so."""
        if explore and self._rng.random() < _EPSILON:
            return int(self._rng.integers(choices))
        return int(forward(self._weights, np.array([observation]))[1].argmax())

    def learn(
        self, observation: Numbers, action: int, reward: float, following: Numbers, ended: bool
    ) -> None:
        """Keep a step in the buffer and, if that is full, update on one minibatch."""
        self._buffer[self._steps % _CAPACITY] = action, reward, ended, *observation, *following
        self._steps += 1
        if (updates := self._steps - _CAPACITY) >= 0:
            if updates % _COPY_EVERY == 0:
                self._target[:] = self._weights
            rows = self._rng.integers(_CAPACITY, size=_MINIBATCH)
            self._adam.step(gradient(self._weights, self._target, self._buffer, rows))


def _new_layer(inputs: int, outputs: int, rng: Generator) -> Floats:
    """Return a random layer of shape (inputs + 1, outputs), whose last row holds the biases."""
    return np.vstack([rng.normal(0, 0.1, (inputs, outputs)), rng.uniform(-1, 1, outputs) / np.sqrt(inputs)])


@kernel
def layers(weights: Floats, inputs: int) -> tuple[Floats, Floats]:
    """Return the layers as views of `weights`, with shapes (inputs + 1, HIDDEN) and (HIDDEN + 1, actions)."""
    split = (inputs + 1) * HIDDEN
    return weights[:split].reshape(inputs + 1, HIDDEN), weights[split:].reshape(HIDDEN + 1, -1)


@kernel
def forward(weights: Floats, observations: Floats) -> tuple[Floats, Floats]:
    """Return the hidden units, (N, HIDDEN), and the action values, (N, actions), of observations (N, inputs)."""
    first, second = layers(weights, observations.shape[1])
    hidden = np.maximum(observations @ first[:-1] + first[-1], 0)
    return hidden, hidden @ second[:-1] + second[-1]


@kernel
def gradient(weights: Floats, target: Floats, buffer: Floats, rows: Ints) -> Floats:
    """Compute the gradient of the mean squared TD error of a minibatch.

    Args:
        weights: The network, as one vector.
        target: The target network, with the same shape.
        buffer: The steps, with shape (N, 3 + 2 * inputs). A row holds the action, the reward, whether the episode
            ended, the observation and the next observation.
        rows: The minibatch, as indices into `buffer`.

    Returns:
        The gradient, with the shape of `weights`.
    """
    steps, inputs = buffer[rows], (buffer.shape[1] - _SCALARS) // 2
    observations = steps[:, _SCALARS : _SCALARS + inputs].copy()
    hidden, values = forward(weights, observations)
    later = forward(target, steps[:, _SCALARS + inputs :].copy())[1]
    by_value = np.zeros_like(values)
    for row in range(len(rows)):
        action, reward, ended = int(steps[row, 0]), steps[row, 1], steps[row, 2]
        error = values[row, action] - reward - DISCOUNT * (1 - ended) * later[row].max()
        by_value[row, action] = 2 * error / len(rows)
    by_hidden = (by_value @ layers(weights, inputs)[1][:-1].T) * (hidden > 0)
    first, second = (observations.T @ by_hidden).ravel(), (hidden.T @ by_value).ravel()
    return np.concatenate((first, by_hidden.sum(axis=0), second, by_value.sum(axis=0)))
