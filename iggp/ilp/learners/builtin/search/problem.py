"""Cases to cover and cases to avoid, and how good a clause is for them.

A set of a problem's positives is an `int`, with a bit for each of them.
"""

from dataclasses import dataclass
from math import log2

import numpy as np

from iggp.ilp.learners.builtin.logic.bits import (
    NONE,
    WORD_BITS,
    Bits,
    Ints,
    gathered,
    packed,
    places_of,
    size,
)
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import BodyLiteral, Clause
from iggp.ilp.learners.builtin.logic.database import TooCostlyError
from iggp.ilp.learners.builtin.logic.lengths import Lengths
from iggp.ilp.learners.builtin.search.revealing import revealed

_CACHED_BITS = 500_000_000  # of the candidates that have been judged: 60 MB
_STRONG_BITS, _STRONG_POWER = 6.0, 1.5  # the evidence that a clause needs grows faster than its length


@dataclass(frozen=True, eq=False)
class Candidate:
    """A clause with its length, the set of positives that it covers, and how many negatives."""

    clause: Clause
    length: float
    covered: int
    wrong: int

    def count(self, wanted: int) -> int:
        """Return how many of a set of positives it covers."""
        return (self.covered & wanted).bit_count()

    def gain(self, start: "Candidate", wanted: int) -> float:
        """Return the bits that it saves on a set of positives, less those that it adds to `start`."""
        kept, before = self.count(wanted), log2(wanted.bit_count() / (wanted.bit_count() + start.wrong))
        return (
            kept * (log2(kept / (kept + self.wrong)) - before) - (self.length - start.length) if kept else 0.0
        )

    def is_strong(self, wanted: int) -> bool:
        """Return whether it covers so many of a set of positives that it is unlikely to be an accident."""
        return bool(self.count(wanted) >= (self.length / _STRONG_BITS) ** _STRONG_POWER)


class Problem:
    """Some of a sub-target's cases to cover, and some to avoid. Other cases do not matter."""

    def __init__(self, cases: Cases, lengths: Lengths, positives: Bits, negatives: Bits) -> None:
        self.cases, self.lengths, self.negatives = cases, lengths, negatives
        self._places = places_of(positives)
        self.positive_count, self.negative_count = len(self._places), size(negatives)
        self.positives = (1 << self.positive_count) - 1
        self._judged: dict[Clause, Candidate] = {}

    def judge(self, clause: Clause) -> Candidate:
        """Return a clause as a candidate. One that is too costly to match covers just the negatives."""
        if len(self._judged) * self.positive_count > _CACHED_BITS:
            self._judged.clear()
        if clause not in self._judged and (plain := revealed(clause, self.cases)) != clause:
            self._judged[clause] = self.judge(plain)
        if clause not in self._judged:
            try:
                cover = self.cases.cover(clause)
            except TooCostlyError:
                cover = self.negatives
            self._judged[clause] = Candidate(
                clause, self.lengths.clause(clause), self.among(cover), size(cover & self.negatives)
            )
        return self._judged[clause]

    def where(self, *body: BodyLiteral) -> int:
        """Return the set of the positives of which some literals hold."""
        return self.judge(Clause(body)).covered

    def among(self, cases: Bits) -> int:
        """Return the set of the positives that are among some cases."""
        return int.from_bytes(gathered(cases, self._places).tobytes(), "little")

    def cases_of(self, positives: int) -> Bits:
        """Return the cases of a set of positives."""
        return packed(self.places(places_of(self.bits(positives))), len(self.negatives))

    def bits(self, positives: int) -> Bits:
        """Return a set of positives as an array of words."""
        words = self.positive_count // WORD_BITS + 1
        return np.frombuffer(positives.to_bytes(words * NONE.nbytes, "little"), np.uint64).copy()

    def places(self, numbers: Ints) -> Ints:
        """Return the places among all cases of the positives with some numbers."""
        return self._places[numbers]

    def opposite(self, guard: Candidate, wanted: int) -> "Problem":
        """Return the problem of covering a guard's negatives, and avoiding those of its positives that are wanted."""
        negatives = self.cases.cover(guard.clause) & self.negatives
        return Problem(self.cases, self.lengths, negatives, self.cases_of(guard.covered & wanted))
