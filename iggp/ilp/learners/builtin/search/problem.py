"""Cases to cover and cases to avoid, and how good a clause is for them."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from iggp.ilp.learners.builtin.coverage.bits import Bits, size
from iggp.ilp.learners.builtin.coverage.cases import Cases
from iggp.ilp.learners.builtin.coverage.clauses import Clause

_EXACT_ERROR_PRICE = 15.0  # with no noise, one case is worth a long clause
_BITS_PER_LITERAL = 8  # turns the information in a wrong label into a price
_CLAUSE_OVERHEAD = 2  # so that a short clause does not win on its price alone
_DEVIATIONS = 2  # how far above their expected number wrong labels may be by chance


class Candidate(NamedTuple):
    """A clause with its price, its cover of shape (groups,), and how many positives and negatives are in that."""

    clause: Clause
    price: float
    cover: Bits
    positives: int
    negatives: int

    @property
    def value(self) -> float:
        """What it covers for its length."""
        return (self.positives - self.negatives) / (self.price + _CLAUSE_OVERHEAD)


def is_chance(errors: int, expected: float) -> bool:
    """Return whether noise that causes `expected` errors on average can account for so many `errors`."""
    return errors <= expected + _DEVIATIONS * math.sqrt(expected)


@dataclass(frozen=True, eq=False)
class CoverProblem:
    """The cases to cover and the cases to avoid, each of shape (groups,). Other cases do not matter."""

    cases: Cases
    positives: Bits
    negatives: Bits
    noise: float = 0.0

    @property
    def error_price(self) -> float:
        """What a wrong case adds to the length of a program: the less, the likelier wrong labels are."""
        return math.log2(1 / self.noise - 1) / _BITS_PER_LITERAL if self.noise else _EXACT_ERROR_PRICE

    def only(self, cases: Bits) -> "CoverProblem":
        """Return the problem with just those positives that are among `cases`."""
        return replace(self, positives=self.positives & cases)

    def opposite(self, within: Bits) -> "CoverProblem":
        """Return the problem of covering the negatives among the cases `within`, and avoiding the positives."""
        return replace(self, positives=self.negatives & within, negatives=self.positives & within)

    def judge(self, clause: Clause, cover: Bits | None = None) -> Candidate:
        """Return a clause as a candidate for this problem. Its `cover` is worked out unless it is given."""
        cover = self.cases.cover(clause, self.cases.all) if cover is None else cover
        counts = size(cover & self.positives), size(cover & self.negatives)
        return Candidate(clause, self.cases.database.price(clause), cover, *counts)

    def accepts(self, candidate: Candidate) -> bool:
        """Return whether a candidate is more right than wrong, and noise can explain the negatives that it covers."""
        expected = self.noise * (candidate.positives + candidate.negatives)
        return is_chance(candidate.negatives, expected) and candidate.value > 0

    def profit(self, candidate: Candidate) -> float:
        """Return how much shorter a candidate would make an empty program, counting the price of errors."""
        return (candidate.positives - candidate.negatives) * self.error_price - candidate.price
