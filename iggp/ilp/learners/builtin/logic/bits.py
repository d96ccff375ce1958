"""Sets of examples and of cases, as bits in 64-bit words. A bit's *place* counts from the start of its array."""

from typing import Any, TypeAlias

import numpy as np
from numba import extending, types
from numpy.typing import NDArray

from gdl.jit import kernel

Bits: TypeAlias = NDArray[np.uint64]
Numbers: TypeAlias = NDArray[np.uint32]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

WORD_BITS = 64
NONE, ONE = np.uint64(0), np.uint64(1)
ALL = ~NONE


def _ones(_: Any, word: Any) -> Any:
    """How many bits of a word are set, for use in kernels."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


ones: Any = extending.intrinsic(_ones)


def words_for(count: int) -> int:
    """Return how many words hold `count` bits."""
    return -(-count // WORD_BITS)


@kernel
def size(bits: Bits) -> int:
    """Return how many bits are set in an array of shape (words,)."""
    count = 0
    for word in range(len(bits)):
        count += ones(bits[word])
    return count


@kernel
def packed(places: Ints, words: int) -> Bits:
    """Return an array of shape (words,) that has the bits at some `places`."""
    bits = np.zeros(words, np.uint64)
    for place in places:
        bits[place // WORD_BITS] |= ONE << np.uint64(place % WORD_BITS)
    return bits


@kernel
def ranked(bits: Bits, ranks: Ints) -> Ints:
    """Return the places of some set bits. `ranks` ascends, and says how many set bits come before each."""
    places, word, rest, passed = np.empty_like(ranks), -1, NONE, 0
    for at, rank in enumerate(ranks):
        while passed + ones(rest) <= rank:
            passed, word = passed + ones(rest), word + 1
            rest = bits[word]
        while passed < rank:
            passed, rest = passed + 1, rest & (rest - ONE)
        places[at] = word * WORD_BITS + ones(~rest & (rest - ONE))
    return places


def places_of(bits: Bits) -> Ints:
    """Return the places of all the set bits, in order."""
    return ranked(bits, np.arange(size(bits)))


def drawn(bits: Bits, count: int, rng: np.random.Generator) -> Ints:
    """Return the places of `count` set bits that are drawn evenly, or of all if there are no more, in order."""
    total = size(bits)
    if total <= count:
        return places_of(bits)
    bounds = np.arange(count + 1) * total // count
    return ranked(bits, rng.integers(bounds[:-1], bounds[1:]))


@kernel
def gathered(bits: Bits, places: Ints) -> Bits:
    """Return the bits at some `places`, next to each other."""
    found = np.zeros(len(places) // WORD_BITS + 1, np.uint64)
    for at in range(np.uint64(len(places))):
        place, width = np.uint64(places[at]), np.uint64(WORD_BITS)
        found[at // width] |= (bits[place // width] >> place % width & ONE) << at % width
    return found
