"""Cases to cover and cases to avoid, and how good a clause is for them."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from iggp.ilp.learners.builtin.bits import Bits, size
from iggp.ilp.learners.builtin.cases import Cases
from iggp.ilp.learners.builtin.clauses import Clause

_EXACT_ERROR_PRICE = 15.0
_BITS_PER_LITERAL = 8


class Candidate(NamedTuple):
    clause: Clause
    price: float
    cover: Bits
    positives: int
    negatives: int

    @property
    def value(self) -> float:
        """What it covers for its length."""
        return (self.positives - self.negatives) / (self.price + 2)


@dataclass(frozen=True, eq=False)
class Problem:
    """A case that is neither positive nor negative does not matter."""

    cases: Cases
    positives: Bits
    negatives: Bits
    noise: float = 0.0

    @property
    def error_price(self) -> float:
        """What a wrong case adds to the length of a program: the less, the likelier wrong labels are."""
        return math.log2(1 / self.noise - 1) / _BITS_PER_LITERAL if self.noise else _EXACT_ERROR_PRICE

    def only(self, cases: Bits) -> "Problem":
        """The problem with just the positives that are among some cases."""
        return replace(self, positives=self.positives & cases)

    def opposite(self, within: Bits) -> "Problem":
        """The problem of covering the negatives that are among some cases."""
        return replace(self, positives=self.negatives & within, negatives=self.positives & within)

    def judge(self, clause: Clause, cover: Bits | None = None) -> Candidate:
        cover = self.cases.cover(clause, self.cases.all) if cover is None else cover
        counts = size(cover & self.positives), size(cover & self.negatives)
        return Candidate(clause, self.cases.world.price(clause), cover, *counts)

    def accepts(self, candidate: Candidate) -> bool:
        """Whether wrong labels can explain the negatives that a clause covers."""
        expected = self.noise * (candidate.positives + candidate.negatives)
        return candidate.negatives <= expected + 2 * math.sqrt(expected) and candidate.value > 0

    def profit(self, candidate: Candidate) -> float:
        return (candidate.positives - candidate.negatives) * self.error_price - candidate.price
