"""Samples of negatives. Each example has a random stream of its own, so its sample needs no other example's.

The streams are SplitMix64's, which take no time to start.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gdl.jit import Ints, inner, kernel

_STEP, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


@lru_cache(maxsize=1)
def key_of(seed: int) -> np.uint64:
    """Return the 64 bits from which the streams of a `seed` of any size start."""
    return np.uint64(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


@kernel
def draw_absent(
    offsets: NDArray[np.int64], indices: Ints, width: int, first: int, count: int, key: np.uint64
) -> NDArray[np.int64]:
    """Draw, for each of some rows, `count` of the columns that it lacks, or all if there are no more.

    Args:
        offsets: Where each row starts in `indices`, and where the last ends, with shape (rows + 1,).
        indices: The columns that the rows hold.
        width: How many columns there are.
        first: The example that the first row is.
        count: The size of a sample.
        key: The seed, as `key_of` gives it.

    Returns:
        `row * width + column` for each column that was drawn, in no order within a row.
    """
    cells, size = np.empty((len(offsets) - 1) * count, np.int64), 0
    taken_by = np.zeros(width, np.int32)  # the last row, counted from 1, that holds or drew each column
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            taken_by[indices[entry]] = row + 1
        end = size + min(count, width - (offsets[row + 1] - offsets[row]))
        state = _mixed(key + np.uint64(first + row))
        while size < end:
            state += _STEP
            column = np.int64(_mixed(state) % np.uint64(width))
            if taken_by[column] != row + 1:
                taken_by[column], cells[size] = row + 1, row * width + column
                size += 1
    return cells[:size]


@inner
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))
