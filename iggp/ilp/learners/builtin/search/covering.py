"""Sets of clauses that together cover the positives, and picking the shortest from all clauses found."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from iggp.ilp.learners.builtin.coverage.bits import Bits, Ints, size
from iggp.ilp.learners.builtin.refinement.proposing import SearchEffort
from iggp.ilp.learners.builtin.search.analogies import analogues
from iggp.ilp.learners.builtin.search.growing import find_clauses
from iggp.ilp.learners.builtin.search.problem import Candidate, CoverProblem

_SCRAP_SHARE, _MOST_SCRAPS = 0.04, 3  # so many clauses for so few positives each are learning cases by heart
_STRONG_CASES, _STRONG_POWER = 2, 1.3  # the evidence that a clause needs grows faster than its length
_GENERALITY_BONUS = 0.05  # of two clauses as long, the more general is the likelier to be right


class Theory(NamedTuple):
    """A set of clauses for one problem, with its length and its errors."""

    clauses: tuple[Candidate, ...]
    price: float
    """The length of the clauses."""
    errors: int
    total: float
    """The length with that of the errors."""


def union(clauses: Iterable[Candidate], problem: CoverProblem) -> Bits:
    """Return the problem's cases that any of the clauses covers, in the shape (groups,)."""
    covered = np.zeros_like(problem.positives)
    for clause in clauses:
        covered |= clause.cover
    return covered


def theory_of(clauses: Sequence[Candidate], problem: CoverProblem) -> Theory:
    """Return the clauses as a theory, with their errors on the problem."""
    covered, price = union(clauses, problem), sum(clause.price for clause in clauses)
    errors = size(problem.positives & ~covered) + size(problem.negatives & covered)
    return Theory(tuple(clauses), price, errors, price + errors * problem.error_price)


def cover(start: Candidate, problem: CoverProblem, effort: SearchEffort, bound: float) -> list[Candidate]:
    """Return clauses that extend `start` to the positives, one after another, with runners-up and analogues.

    It gives up when they cost more than `bound`, or when they have begun to learn cases by heart.
    """
    found: list[Candidate] = []
    price, scraps = 0.0, 0
    while problem.positives.any() and price < bound and scraps < _MOST_SCRAPS and not effort.is_spent():
        clauses = find_clauses(start, problem, effort)
        if not clauses or problem.profit(clauses[0]) <= 0:
            break
        best = clauses[0]
        scraps += best.positives < _SCRAP_SHARE * size(problem.positives)
        problem = problem.only(~best.cover)
        is_model = is_strong(best, best.positives) and problem.positives.any()
        alike = analogues(best, problem, effort) if is_model else []
        taken = select(alike, problem).clauses
        found += clauses + alike
        price += sum(each.price for each in (best, *taken))
        problem = problem.only(~union(taken, problem))
    return found


def select(pool: Iterable[Candidate], problem: CoverProblem, known: Sequence[Candidate] = ()) -> Theory:
    """Return the shortest theory that local search finds among the acceptable clauses of `pool` and `known`.

    The search starts from no clauses, and from those in `known`.
    """
    judged = {each.clause: problem.judge(each.clause, each.cover) for each in (*known, *pool)}
    clauses = [each for each in judged.values() if problem.accepts(each)]
    if not clauses:
        return theory_of([], problem)
    chooser = _Chooser(clauses, problem)
    start = [number for number, each in enumerate(clauses) if any(each.clause == k.clause for k in known)]
    chosen = min((chooser.completed(each) for each in (start, [])), key=chooser.total)
    for number in range(len(clauses)):
        if number not in chosen:
            chosen = min(chosen, chooser.trimmed([*chosen, number], keep=number), key=chooser.total)
    return theory_of([clauses[number] for number in chooser.trimmed(chosen)], problem)


def is_strong(candidate: Candidate, own: int) -> bool:
    """Return whether a candidate that alone covers `own` positives is unlikely to be an accident."""
    return bool(own >= _STRONG_CASES * candidate.price**_STRONG_POWER)


def strengths(clauses: Sequence[Candidate], problem: CoverProblem) -> list[bool]:
    """Return whether each clause is strong, going by the problem's positives that no other clause covers."""
    own = _own(np.stack([each.cover & problem.positives for each in clauses])).tolist() if clauses else []
    return list(map(is_strong, clauses, own))


def _own(covers: Bits) -> Ints:
    """How many cases only each clause covers. `covers` has the shape (clauses, groups)."""
    twice = np.bitwise_or.reduce(covers[1:] & np.bitwise_or.accumulate(covers)[:-1], axis=0)
    return np.asarray(np.bitwise_count(covers & ~twice).sum(1), np.int64)


class _Chooser:
    """Weighted set cover, over the numbers of some clauses."""

    def __init__(self, clauses: Sequence[Candidate], problem: CoverProblem) -> None:
        groups = np.flatnonzero(problem.positives)
        self.covers = np.stack([each.cover[groups] & problem.positives[groups] for each in clauses])
        self.error_price = problem.error_price
        lengths = [each.price - _GENERALITY_BONUS * np.log(each.positives) for each in clauses]
        self.prices = np.array(lengths) + [each.negatives * self.error_price for each in clauses]

    def total(self, chosen: list[int]) -> float:
        covered = size(np.bitwise_or.reduce(self.covers[chosen], axis=0))
        return float(self.prices[chosen].sum() - covered * self.error_price)

    def completed(self, chosen: list[int]) -> list[int]:
        """With the best clause added, again and again, while one pays."""
        while True:
            gains = np.bitwise_count(self.covers & ~np.bitwise_or.reduce(self.covers[chosen], axis=0)).sum(1)
            best = int((gains / self.prices).argmax())
            if gains[best] * self.error_price <= self.prices[best]:
                return self.trimmed(chosen)
            chosen = [*chosen, best]

    def trimmed(self, chosen: list[int], keep: int = -1) -> list[int]:
        """Without the clauses that do not pay, the worst going first."""
        while chosen:
            losses = self.prices[chosen] - _own(self.covers[chosen]) * self.error_price
            losses[np.array(chosen) == keep] = 0
            if losses.max() <= 0:
                break
            chosen = [number for place, number in enumerate(chosen) if place != losses.argmax()]
        return chosen
