"""What a search over packed states needs: a set of them, and the joint moves of each."""

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed
from gdl.engines.circuit.lanes import lowest_bit
from gdl.jit import Ints, inner, kernel

_EMPTY = -1


class StateSet:
    """Packed states of `width` facts, numbered in the order in which they were first added."""

    def __init__(self, width: int) -> None:
        self._rows = np.zeros((0, -(-width // 64)), np.uint64)
        self._table = np.full(1, _EMPTY, np.int32)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def rows(self) -> Packed:
        """The states in the order of their numbers, of shape (states, words)."""
        return self._rows[: self._count]

    @property
    def nbytes(self) -> int:
        """How much memory the set takes."""
        return self._rows.nbytes + self._table.nbytes

    def add(self, states: Packed) -> Ints:
        """Add states of shape (states, words), and return the number of each. New states get the next numbers."""
        if self._count + len(states) > len(self._rows):
            known = self.rows
            capacity = 1 << (self._count + len(states)).bit_length()
            self._rows = np.zeros((capacity, known.shape[1]), np.uint64)
            self._table = np.full(2 * capacity, _EMPTY, np.int32)
            _look_up(self._table, self._rows, 0, known, True)
        numbers, self._count = _look_up(self._table, self._rows, self._count, states, True)
        return numbers

    def find(self, states: Packed) -> Ints:
        """Return the number of each of some states of shape (states, words), or -1 if it is not in the set."""
        return _look_up(self._table, self._rows, self._count, states, False)[0]


@kernel
def _look_up(table: Ints, rows: Packed, count: int, states: Packed, insert: bool) -> tuple[Ints, int]:
    """Find each state in an open-addressed table of row numbers. Returns the numbers, and the new count of rows."""
    width, mask = states.shape[1], len(table) - 1
    numbers = np.empty(len(states), np.int32)
    for state in range(len(states)):
        code = np.uint64(0)
        for word in range(width):
            code = (code ^ states[state, word]) * np.uint64(0x9E3779B97F4A7C15)
            code = (code ^ (code >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
            code ^= code >> np.uint64(32)
        slot = np.int64(code) & mask
        while table[slot] != _EMPTY:
            word = 0
            while word < width and rows[table[slot], word] == states[state, word]:
                word += 1
            if word == width:
                break
            slot = (slot + 1) & mask
        if table[slot] == _EMPTY and insert:
            for word in range(width):
                rows[count, word] = states[state, word]
            table[slot] = count
            count += 1
        numbers[state] = table[slot]
    return numbers, count


@kernel
def count_joint_moves(outputs: Packed, bounds: Ints) -> NDArray[np.float64]:
    """Return how many joint moves each state has, of shape (states,).

    Args:
        outputs: A packed row for each state, of shape (states, words).
        bounds: Of shape (roles + 1,). Bits `bounds[r] : bounds[r + 1]` of a row are role r's legal moves.
    """
    counts = np.ones(len(outputs))
    options = np.empty(bounds[-1], np.int32)
    for state in range(len(outputs)):
        for role in range(len(bounds) - 1):
            counts[state] *= set_bits(outputs, state, bounds[role], bounds[role + 1], options)
    return counts


@kernel
def list_joint_moves(outputs: Packed, bounds: Ints, counts: NDArray[np.int64]) -> tuple[Ints, Ints]:
    """Return the row, of shape (moves,), and the move indices, of shape (moves, roles), of each joint move.

    `outputs` and `bounds` are as for `count_joint_moves`. `counts` is its result, or 0 for a state to leave out.
    """
    total, roles = counts.sum(), len(bounds) - 1
    sources, moves = np.empty(total, np.int32), np.empty((total, roles), np.int32)
    options = np.empty(bounds[-1], np.int32)
    first = 0
    for state in range(len(outputs)):
        repeats = counts[state]
        for role in range(roles if repeats else 0):
            size = set_bits(outputs, state, bounds[role], bounds[role + 1], options)
            repeats //= size
            option, left = 0, repeats
            for edge in range(first, first + counts[state]):
                sources[edge], moves[edge, role] = state, options[option]
                left -= 1
                if not left:  # counting is far quicker than dividing
                    option, left = option + 1 if option + 1 < size else 0, repeats
        first += counts[state]
    return sources, moves


@kernel
def draw_joint_moves(outputs: Packed, bounds: Ints, draws: NDArray[np.float64]) -> Ints:
    """Return one joint move for each state, of shape (states, roles). Every role must have a legal move.

    `outputs` and `bounds` are as for `count_joint_moves`. Each of `draws`, from [0, 1), chooses one of the moves.
    """
    moves = np.empty(draws.shape, np.int32)
    options = np.empty(bounds[-1], np.int32)
    for state in range(len(outputs)):
        for role in range(len(bounds) - 1):
            size = set_bits(outputs, state, bounds[role], bounds[role + 1], options)
            moves[state, role] = options[int(draws[state, role] * size)]
    return moves


@inner
def set_bits(rows: Packed, row: int, start: int, stop: int, found: Ints) -> int:
    """List the set bits of a row from `start` up to `stop`, counted from `start`. Returns how many there are."""
    count = 0
    for word in range(start >> 6, (stop + 63) >> 6):
        bits = rows[row, word]
        while bits:
            index = 64 * word + lowest_bit(bits)
            if start <= index < stop:
                found[count] = index - start
                count += 1
            bits &= bits - np.uint64(1)
    return count
