"""Kernels that find the distinct lines of a large `.dat` file, so that Python sees each only once."""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import Ints, inner, kernel

_TAB, _NEWLINE, _SPACE, _OPEN, _CLOSE, _COMMA, _TILDE = b"\t\n (),~"
_MIX = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, for Fibonacci hashing


def scan(data: bytes) -> tuple[Ints, bytes, NDArray[np.bool_]]:
    """Number the distinct lines of `data` in the order of their first appearance.

    Returns:
        Each line's number, of shape (lines,); the distinct lines, joined by newlines; and which of those are atoms
            in standard form, of shape (distinct lines,). Such atoms have lost their tab.
    """
    padded = data + b"\n".ljust(9)  # so that a whole word can be read at any place
    characters = np.frombuffer(padded, np.uint8)
    words = np.ndarray(len(padded) - 7, np.dtype("<u8"), padded, strides=(1,))
    breaks = np.concatenate(([-1], np.flatnonzero(characters == _NEWLINE)))
    codes, firsts = _number_lines(words, breaks)
    text, standard = _copy_lines(characters, breaks[firsts] + 1, breaks[firsts + 1])
    return codes, text[:-1].tobytes(), standard


@inner
def _word(words: NDArray[np.uint64], start: int, length: int) -> np.uint64:
    """The eight bytes at `start`, or only `length` of them if that is fewer."""
    word: np.uint64 = words[np.uint64(start)] << np.uint64(8 * max(0, 8 - length))
    return word


@kernel
def _number_lines(words: NDArray[np.uint64], breaks: NDArray[np.int64]) -> tuple[Ints, Ints]:
    """Each line's number, and the first line to have each number, through an open hash table."""
    lines = len(breaks) - 1
    bits = int(np.log2(lines)) + 2
    table = np.zeros(1 << bits, np.int32)
    codes, firsts = np.empty(lines, np.int32), np.empty(lines, np.int32)
    count = 0
    for line in range(lines):
        start = breaks[line] + 1
        length = breaks[line + 1] - start
        digest = np.uint64(length)
        for offset in range(0, length, 8):
            word = _word(words, start + offset, length - offset)
            digest = (digest ^ (digest >> np.uint64(32)) ^ word) * _MIX
        slot = np.int64(((digest ^ (digest >> np.uint64(32))) * _MIX) >> np.uint64(64 - bits))
        while table[slot]:
            first = firsts[table[slot] - 1]
            other = breaks[first] + 1
            same = breaks[first + 1] - other == length
            for offset in range(0, length if same else 0, 8):
                rest = length - offset
                same &= _word(words, start + offset, rest) == _word(words, other + offset, rest)
            if same:
                break
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            firsts[count] = line
            count += 1
            table[slot] = count
        codes[line] = table[slot] - 1
    return codes, firsts[:count]


@kernel
def _copy_lines(
    characters: NDArray[np.uint8], starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """The given lines end to end, and which are standard atoms, whose tab is left out."""
    text, standard = np.empty(len(characters), np.uint8), np.empty(len(starts), np.bool_)
    size = 0
    for line in range(len(starts)):
        standard[line] = _is_standard(characters, starts[line], ends[line])
        for at in range(starts[line] + standard[line], ends[line] + 1):
            text[np.uint64(size)] = characters[np.uint64(at)]
            size += 1
    return text[:size], standard


@inner
def _is_standard(characters: NDArray[np.uint8], start: int, end: int) -> bool:
    """Whether a line is a tab and then `name(a, b, ...)`, in printable ASCII and with no nesting."""
    if characters[start] != _TAB:
        return False
    at, before = start + 1, _OPEN
    while True:
        name = at
        while _COMMA < characters[np.uint64(at)] <= _TILDE:
            at += 1
        if at == name or characters[at] != before:
            return bool(at > name and before == _COMMA and at == end - 1 and characters[at] == _CLOSE)
        if before == _COMMA and characters[at + 1] != _SPACE:
            return False
        at, before = at + 1 + (before == _COMMA), _COMMA
