"""A uniformly random legal move in each of 512 lanes at once, with no work for any one lane.

A number for each lane is held in *planes*: row `k` of an array has bit `k` of all 512.
"""

import numpy as np

from gdl.engines.circuit.lanes import WORDS, Lanes, Wires, any_lane, every, load, store
from gdl.jit import Ints, kernel

_PLANES, _LOW = 32, 3
LAST, MASK, RANK = 0, _PLANES, 2 * _PLANES
SCRATCH = 3 * _PLANES
"""How many rows `choose` needs for its numbers, which start at the rows above."""


@kernel
def choose(wires: Wires, legal: Ints, first_move: int, live: Lanes, scratch: Wires, random: Wires) -> Lanes:
    """In each live lane, raise the input of one legal move of a role, and return the lanes that have one.

    Args:
        wires: The circuit's wires, of shape (wires, WORDS).
        legal: The `legal` wire of each of the role's moves, of shape (moves,).
        first_move: The input wire of its first move.
        live: The lanes in which to choose.
        scratch: Room for the work, of shape (SCRATCH, WORDS).
        random: The random generators, of shape (5, WORDS).
    """
    planes = _LOW
    while len(legal) >> planes:
        planes += 1
    for plane in range(planes):
        store(scratch, LAST + plane, every(True))  # minus one, so that counting gives the last move's rank
        store(scratch, RANK + plane, every(True))
    able = live & _count(wires, legal, first_move, scratch, LAST, planes)
    while planes and not any_lane(load(scratch, LAST + planes - 1) & able):
        planes -= 1
    _draw_rank(scratch, planes, able, random)
    _count(wires, legal, first_move, scratch, RANK, max(planes, _LOW))
    return able


@kernel
def _count(wires: Wires, legal: Ints, first_move: int, scratch: Wires, number: int, planes: int) -> Lanes:
    """Add one to a number for each legal move, and raise the move on which it overflows. Returns where it did.

    The low planes stay in registers. They carry at most once in eight moves, so the others are updated that often.
    """
    ones, twos, fours = load(scratch, number), load(scratch, number + 1), load(scratch, number + 2)
    overflowed = carried = every(False)
    for first in range(0, len(legal) + 8, 8):
        full = every(True)
        for plane in range(number + _LOW, number + planes):
            bit = load(scratch, plane)
            store(scratch, plane, bit ^ carried)
            full &= bit ^ carried
            carried &= bit
        carried = every(False)
        for move in range(np.uint64(first), np.uint64(min(first + 8, len(legal)))):
            carry = load(wires, legal[move])
            ones, carry = ones ^ carry, ones & carry
            twos, carry = twos ^ carry, twos & carry
            fours, carry = fours ^ carry, fours & carry
            store(wires, first_move + np.int64(move), carry & full)
            overflowed |= carry & full
            carried |= carry
    store(scratch, number, ones)
    store(scratch, number + 1, twos)
    store(scratch, number + 2, fours)
    return overflowed


@kernel
def _draw_rank(scratch: Wires, planes: int, wanted: Lanes, random: Wires) -> None:
    """Draw from 0 to LAST, by rejection. RANK gets the complement, so that it overflows on the move drawn."""
    mask = every(False)
    for plane in range(planes - 1, -1, -1):
        mask |= load(scratch, LAST + plane)
        store(scratch, MASK + plane, mask)
    while planes and any_lane(wanted):
        too_high = every(False)
        for plane in range(planes):
            _refill(random)
            bit, limit = load(random, 0) & load(scratch, MASK + plane), load(scratch, LAST + plane)
            too_high = (bit & ~limit) | (too_high & ~(bit ^ limit))
            store(scratch, RANK + plane, (~bit & wanted) | (load(scratch, RANK + plane) & ~wanted))
        wanted &= too_high


@kernel
def _refill(random: Wires) -> None:
    """Put fresh bits in row 0. Rows 1 to 4 hold `a, b, c, counter` of an SFC64 generator for each column."""
    for word in range(WORDS):
        a, b, c, counter = random[1, word], random[2, word], random[3, word], random[4, word]
        bits = a + b + counter
        random[0, word] = bits
        random[1, word] = b ^ (b >> np.uint64(11))
        random[2, word] = c + (c << np.uint64(3))
        random[3, word] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + bits
        random[4, word] = counter + np.uint64(1)
