"""The perceptron of stable-baselines3's `MlpPolicy`, in Numba: two layers of 64 ReLUs for each head.

On batches this small, torch would spend nearly all of its time between the operations.
"""

import numpy as np
from scipy import sparse

from gdl.jit import kernel, vectorised
from iggp.mdp.agents.deep.network import Design, Network
from iggp.runtime.arrays import Ints, Singles

WIDTH = 64


class Perceptron(Network):
    """A network on features that are 0 or 1.

    Args:
        features: Which features each input has, with shape (inputs, features).
        inputs: The input of each state, with shape (S,).
        design: The heads and the optimiser.
        rng: What draws the first weights.
    """

    def __init__(
        self, features: sparse.csr_array, inputs: Ints, design: Design, rng: np.random.Generator
    ) -> None:
        count, layers = features.shape[1], []
        for head, size in enumerate(design.heads):
            layers += [design.new_layer(count, WIDTH, rng), design.new_layer(WIDTH, WIDTH, rng)]
            layers.append(design.new_layer(WIDTH, size, rng, head))
        super().__init__(inputs, design, layers)
        listed = self._inputs, features.indptr.astype(np.int64), features.indices.astype(np.int32, copy=False)
        self._layout = *listed, count, np.array(design.heads)

    def outputs(self, states: Ints) -> Singles:
        """Return a row of outputs for each of `states`, which is int32 with shape (n,)."""
        return _forward(self._weights, *self._layout, states)[0]

    def _forward(self, states: Ints) -> Singles:
        outputs, hidden = _forward(self._weights, *self._layout, states)
        self._latest = states, hidden
        return outputs

    def _backward(self, by_outputs: Singles) -> None:
        _backward(self._weights, *self._layout, *self._latest, by_outputs, self._gradient)


@kernel
def _layers(weights: Singles, count: int, heads: Ints, head: int) -> tuple[Singles, Singles, Singles]:
    """Views of a head's three layers, in a network with `count` features."""
    first = head * (count + WIDTH + 2) * WIDTH
    for earlier in range(head):
        first += (WIDTH + 1) * heads[earlier]
    second = first + (count + 1) * WIDTH
    third = second + (WIDTH + 1) * WIDTH
    return (
        weights[first:second].reshape(count + 1, WIDTH),
        weights[second:third].reshape(WIDTH + 1, WIDTH),
        weights[third : third + (WIDTH + 1) * heads[head]].reshape(WIDTH + 1, heads[head]),
    )


@kernel
def _forward(
    weights: Singles, inputs: Ints, starts: Ints, features: Ints, count: int, heads: Ints, states: Ints
) -> tuple[Singles, Singles]:
    """The outputs for n states, and the hidden units, with shape (heads, 2, n, WIDTH)."""
    outputs, column = np.empty((len(states), heads.sum()), np.float32), 0
    hidden = np.zeros((len(heads), 2, len(states), WIDTH), np.float32)
    for head in range(len(heads)):
        first, second, third = _layers(weights, count, heads, head)
        lower, upper = hidden[head, 0], hidden[head, 1]
        for row, state in enumerate(states):
            for feature in features[starts[inputs[state]] : starts[inputs[state] + 1]]:
                _add(lower[row], first[feature])
        _activate(lower, first[count])
        np.dot(lower, second[:WIDTH], upper)
        _activate(upper, second[WIDTH])
        sums = np.dot(upper, third[:WIDTH])
        for row in range(len(states)):
            for unit in range(heads[head]):
                outputs[row, column + unit] = sums[row, unit] + third[WIDTH, unit]
        column += heads[head]
    return outputs, hidden


@kernel
def _backward(
    weights: Singles,
    inputs: Ints,
    starts: Ints,
    features: Ints,
    count: int,
    heads: Ints,
    states: Ints,
    hidden: Singles,
    by_outputs: Singles,
    gradient: Singles,
) -> None:
    """Fill `gradient` with that by the weights, given that `by_outputs`."""
    gradient[:], column = 0, 0
    for head in range(len(heads)):
        _, second, third = _layers(weights, count, heads, head)
        by_first, by_second, by_third = _layers(gradient, count, heads, head)
        by_sums = by_outputs[:, column : column + heads[head]].copy()
        by_sums = _back_through(third, hidden[head, 1], by_sums, by_third)
        by_sums = _back_through(second, hidden[head, 0], by_sums, by_second)
        for row, state in enumerate(states):
            _add(by_first[count], by_sums[row])
            for feature in features[starts[inputs[state]] : starts[inputs[state] + 1]]:
                _add(by_first[feature], by_sums[row])
        column += heads[head]


@kernel
def _back_through(layer: Singles, units: Singles, by_sums: Singles, by_layer: Singles) -> Singles:
    """Fill the gradient by a dense `layer`, and return that by the sums that went into the ReLU `units` below it."""
    np.dot(units.T, by_sums, by_layer[:WIDTH])
    below: Singles = np.dot(by_sums, layer[:WIDTH].T)
    for row in range(len(units)):
        _add(by_layer[WIDTH], by_sums[row])
        for unit in range(WIDTH):
            below[row, unit] *= np.float32(units[row, unit] > 0)
    return below


@vectorised
def _add(total: Singles, row: Singles) -> None:
    for unit in range(len(total)):
        total[unit] += row[unit]


@vectorised
def _activate(sums: Singles, biases: Singles) -> None:
    for row in range(len(sums)):
        for unit in range(WIDTH):
            sums[row, unit] = max(sums[row, unit] + biases[unit], np.float32(0))
