"""A relation's facts, with the examples in which each holds."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np

from iggp.ilp.learners.builtin.logic.bits import Bits, Ints, Numbers

Domain = frozenset[int]
"""A set of constants."""


@dataclass(frozen=True, eq=False)
class Table:
    """Facts in sorted order, each of which holds in some example."""

    facts: Numbers
    """The constants of each fact, of shape (facts, arity)."""
    bits: Bits | None = None
    """The examples where each fact holds, of shape (facts, words). A static relation has none."""

    @property
    def arity(self) -> int:
        """The number of arguments."""
        return int(self.facts.shape[1])

    @cached_property
    def domains(self) -> list[Domain]:
        """The constants that each argument takes."""
        return [frozenset(np.unique(column).tolist()) for column in self.facts.T]

    @cached_property
    def digest(self) -> bytes:
        """What two tables have in common if and only if they are equal."""
        rest = b"" if self.bits is None else self.bits.tobytes()
        return blake2b(bytes([self.arity]) + self.facts.tobytes() + rest).digest()

    def projected(self, places: list[int]) -> "Table":
        """Return the table of only some arguments."""
        return table_of(self.facts[:, places], self.bits)

    def is_key(self, places: list[int]) -> bool:
        """Return whether no two facts that hold together agree in the arguments at some `places`."""
        return self.projected(places).weight == self.weight

    @cached_property
    def weight(self) -> int:
        """How many facts hold, summed over the examples. A static fact counts once."""
        return len(self.facts) if self.bits is None else int(np.bitwise_count(self.bits).sum())


def distinct_rows(rows: Numbers) -> tuple[Numbers, Ints]:
    """Return the distinct rows of a matrix in sorted order, and the place of each row among them."""
    order = np.lexsort(rows.T[::-1]) if rows.shape[1] else np.arange(len(rows))
    is_new, places = np.ones(len(rows), np.bool_), np.empty(len(rows), np.int64)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    places[order] = is_new.cumsum() - 1
    return rows[order[is_new]], places


def table_of(facts: Numbers, bits: Bits | None = None) -> Table:
    """Return the table of some facts, which may be in any order, be repeated, or hold in no example."""
    if bits is None:
        return Table(distinct_rows(facts.astype(np.uint32))[0])
    held = np.flatnonzero(bits.any(axis=1))
    distinct, places = distinct_rows(facts[held].astype(np.uint32))
    order = np.argsort(places)
    merged = bits[held[order]]
    if len(distinct) < len(held):
        merged = np.bitwise_or.reduceat(merged, np.searchsorted(places[order], np.arange(len(distinct))))
    return Table(distinct, merged)
