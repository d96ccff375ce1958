"""Sets of examples as bits in 64-bit words."""

from typing import Any, TypeAlias

import numpy as np
from numba import extending, types
from numpy.typing import NDArray

Bits: TypeAlias = NDArray[np.uint64]
Numbers: TypeAlias = NDArray[np.uint32]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

NONE = np.uint64(0)
ALL = ~NONE


def _ones(_: Any, word: Any) -> Any:
    """How many bits of a word are set, for use in kernels."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


ones: Any = extending.intrinsic(_ones)


def size(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


def packed(
    rows: NDArray[np.integer[Any]], examples: NDArray[np.integer[Any]], shape: tuple[int, int]
) -> Bits:
    """A matrix of rows by words, in which each given row has the bit of the example beside it."""
    bits = np.zeros(shape, np.uint64)
    np.bitwise_or.at(bits, (rows, examples >> 6), np.uint64(1) << (examples & 63).astype(np.uint64))
    return bits


def thinned(bits: Bits, count: int, rng: np.random.Generator) -> Bits:
    """About `count` of the set bits, drawn evenly along the words, or all if there are no more."""
    sizes = np.bitwise_count(bits).astype(np.int64)
    ends = np.cumsum(sizes)
    if not len(ends) or ends[-1] <= count:
        return bits
    ranks = ((np.arange(count) + rng.random(count)) * (ends[-1] / count)).astype(np.int64)
    words = np.searchsorted(ends, ranks, side="right")
    flags = bits[words, None] >> np.arange(64, dtype=np.uint64) & np.uint64(1)
    places = (flags.cumsum(1) > (ranks - ends[words] + sizes[words])[:, None]).argmax(1)
    return packed(words, places, (len(bits), 1))[:, 0]
