"""Sets of examples as bits in 64-bit words."""

from typing import Any, TypeAlias

import numpy as np
from numba import extending, types
from numpy.typing import NDArray

from iggp.dataset.sets import Indices

Bits: TypeAlias = NDArray[np.uint64]
Numbers: TypeAlias = NDArray[np.uint32]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

WORD_BITS = 64
NONE = np.uint64(0)
ALL = ~NONE


def _ones(_: Any, word: Any) -> Any:
    """How many bits of a word are set, for use in kernels."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


ones: Any = extending.intrinsic(_ones)


def size(bits: Bits) -> int:
    """Return how many bits are set in an array of words."""
    return int(np.bitwise_count(bits).sum())


def packed(rows: Indices, examples: Indices, shape: tuple[int, int]) -> Bits:
    """Return a matrix of `shape` (rows, words), in which each row `rows[i]` has the bit of `examples[i]`."""
    bits, words, places = np.zeros(shape, np.uint64), examples // WORD_BITS, examples & (WORD_BITS - 1)
    np.bitwise_or.at(bits, (rows, words), np.uint64(1) << places.astype(np.uint64))
    return bits


def thinned(bits: Bits, count: int, rng: np.random.Generator) -> Bits:
    """Return `bits`, of shape (words,), with only about `count` of its set bits, which are drawn evenly."""
    sizes = np.bitwise_count(bits).astype(np.int64)
    ends = np.cumsum(sizes)
    if not len(ends) or ends[-1] <= count:
        return bits
    ranks = ((np.arange(count) + rng.random(count)) * (ends[-1] / count)).astype(np.int64)
    words = np.searchsorted(ends, ranks, side="right")
    flags = bits[words, None] >> np.arange(WORD_BITS, dtype=np.uint64) & np.uint64(1)
    places = (flags.cumsum(1) > (ranks - ends[words] + sizes[words])[:, None]).argmax(1)
    return packed(words, places, (len(bits), 1))[:, 0]
