"""Random choices that no version of Python or NumPy can change, since each is read from a hash.

>>> Stream("example").below(1000) == Stream("example").below(1000)
True
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")


class Stream:
    """A sequence of random choices that depends on its key alone."""

    def __init__(self, *key: str | int) -> None:
        self._key = " ".join(map(str, key))
        self._drawn = 0

    def below(self, limit: int) -> int:
        """Return a whole number from 0 to `limit - 1`."""
        return int.from_bytes(self._bytes(16), "little") % limit

    def numbers(self, count: int) -> NDArray[np.int64]:
        """Return whole numbers of 32 bits, of shape (count,)."""
        return np.frombuffer(self._bytes(4 * count), "<u4").astype(np.int64)

    def chance(self, percent: int) -> bool:
        """Return True so many times in a hundred."""
        return self.below(100) < percent

    def pick(self, items: Sequence[Item]) -> Item:
        """Return one of some items. One that is listed twice is twice as likely."""
        return items[self.below(len(items))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        """Return some items in a random order."""
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in range(len(left))]

    def _bytes(self, count: int) -> bytes:
        self._drawn += 1
        return hashlib.shake_256(f"{self._key} #{self._drawn}".encode()).digest(count)
