"""Bellman's equations over sparse tables, each solved in the way that its shape makes cheapest."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import spsolve

from gdl.jit import kernel
from iggp.runtime.arrays import Floats, Ints
from iggp.runtime.graphs import topological_order

_ROUNDING = float(np.finfo(np.float64).eps)
_NEGLIGIBLE = 1e-300
_FEW_STATES = 1000  # elimination is quick, however it fills the matrix in
_SWEEP_COST = 30  # of one entry in a sweep, in steps of elimination


def without_cycles(matrix: sparse.csr_array, gains: Floats, discount: float) -> Floats:
    """Solve Bellman's optimality equation in one backward pass.

    Args:
        matrix: The transition probabilities, with shape (S * A, S). They must have no cycle.
        gains: What each pair pays, with shape (S, A).
        discount: The weight of the next state's value.

    Returns:
        The x of shape (S,) for which x[s] is the greatest `gains[s, a] + discount * matrix[s * A + a] @ x`.
    """
    offsets, targets = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    order, _ = topological_order(offsets[:: gains.shape[1]].copy(), targets)
    return _backwards(order, offsets, targets, matrix.data, np.array(gains, np.float64), float(discount))


@kernel
def _backwards(
    order: Ints, offsets: Ints, targets: Ints, chances: Floats, gains: Floats, discount: float
) -> Floats:
    """Value each state after all those that it leads to."""
    values, width = np.full(len(gains), -np.inf), gains.shape[1]
    for state in order[::-1]:
        for action in range(width):
            pair, future = state * width + action, 0.0
            for entry in range(offsets[pair], offsets[pair + 1]):
                future += chances[entry] * values[targets[entry]]
            values[state] = max(values[state], gains[state, action] + discount * future)
    return values


def with_cycles(chain: sparse.csr_array, gains: Floats, discount: float) -> Floats:
    """Solve Bellman's equation for one policy, by elimination or by sweeps, whichever should be quicker.

    Args:
        chain: The probability of each step from state to state, with shape (S, S).
        gains: What each state pays, with shape (S,).
        discount: The weight of the next state's value, below 1.

    Returns:
        The x of shape (S,) for which x = gains + discount * chain @ x, to within rounding.
    """
    size, sweeps = len(gains), -np.log(_ROUNDING) / (1 - discount)
    is_small = size <= _FEW_STATES or chain.nnz <= size
    if is_small or _elimination_steps(chain) <= _SWEEP_COST * sweeps * chain.nnz:
        return np.asarray(spsolve(sparse.eye_array(size, format="csr") - discount * chain, gains), np.float64)
    total = term = gains
    while (np.abs(term) > _ROUNDING * np.abs(total) + _NEGLIGIBLE).any():
        term = discount * (chain @ term)
        total = total + term
    return np.array(total, np.float64)


def _elimination_steps(chain: sparse.csr_array) -> float:
    """An estimate, from the band around the diagonal that holds the entries once the states are well ordered."""
    places = np.argsort(reverse_cuthill_mckee(chain))
    rows, columns = (places[states] for states in chain.nonzero())
    widths = np.zeros(len(places))
    np.maximum.at(widths, np.maximum(rows, columns), np.abs(rows - columns).astype(np.float64))
    return float(widths @ widths)
