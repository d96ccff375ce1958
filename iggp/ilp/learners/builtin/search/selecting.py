"""Picking the set of clauses whose description, with that of its errors, is shortest."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import NamedTuple

from iggp.ilp.learners.builtin.logic.clauses import Clause
from iggp.ilp.learners.builtin.logic.lengths import error_bits
from iggp.ilp.learners.builtin.search.problem import Candidate, Problem

_GENERALITY_BITS = 0.5  # of two sets of clauses as long, the more general is the likelier to be right


class Theory(NamedTuple):
    """A set of clauses for one problem."""

    clauses: tuple[Candidate, ...]
    length: float
    """The length of the clauses, and of the helpers that they have to pay for."""
    errors: int
    total: float
    """The length with that of the errors."""


def union(clauses: Iterable[Candidate]) -> int:
    """Return the set of the positives that any of some clauses covers."""
    return reduce(or_, (each.covered for each in clauses), 0)


def own_positives(clauses: Sequence[Candidate]) -> list[int]:
    """Return, for each of some clauses, the set of the positives that no other covers."""
    covers = [each.covered for each in clauses]
    before, after = accumulate(covers, or_, initial=0), list(accumulate(covers[::-1], or_, initial=0))[-2::-1]
    return [cover & ~(earlier | later) for cover, earlier, later in zip(covers, before, after, strict=False)]


def strong(clauses: Sequence[Candidate]) -> list[Candidate]:
    """Return those of some clauses that are well supported by the positives that no other covers."""
    return [each for each, own in zip(clauses, own_positives(clauses), strict=True) if each.is_strong(own)]


class Selector:
    """Local search for theories.

    Args:
        problem: What they are for.
        helpers: Gives the length of each helper that a clause has to pay for. A theory pays for each once.
        inexact: The length of saying that a theory has any errors.
        weight: What a wrong label counts for, as against its information.
    """

    def __init__(
        self, problem: Problem, helpers: Callable[[Clause], dict[int, float]], inexact: float, weight: float
    ) -> None:
        self.problem, self._helpers, self._inexact, self._weight = problem, helpers, inexact, weight

    def theory(self, clauses: Sequence[Candidate]) -> Theory:
        """Return some clauses as a theory."""
        return self._theory(clauses, union(clauses).bit_count())

    def best(self, pool: Iterable[Candidate], known: Sequence[Candidate] = ()) -> Theory:
        """Return the shortest theory that is found among the clauses of `pool` and `known`, from which it starts."""
        usable = [each for each in dict.fromkeys([*known, *pool]) if each.covered.bit_count() > each.wrong]
        fitting = self.fitting(usable, known)
        if not fitting.errors and all(each.wrong == 0 for each in known) and fitting.length < self._inexact:
            return fitting
        starts = (
            self._grown([], usable),
            self._grown(list(fitting.clauses), usable),
            self._trimmed(list(known)),
        )
        return min(fitting, self._improved(min(starts, key=_total), usable), key=_total)

    def fitting(self, pool: Iterable[Candidate], known: Sequence[Candidate] = ()) -> Theory:
        """Return the shortest theory that is found among those that cover all that exact clauses can."""
        exact = [each for each in dict.fromkeys([*known, *pool]) if each.covered and not each.wrong]
        starts = list[Candidate](), [each for each in known if not each.wrong]
        best = min((self._irredundant(self._covering(each, exact)) for each in starts), key=self._rank)
        for candidate in exact:
            if candidate not in best:
                best = min(best, self._irredundant([*best, candidate], candidate), key=self._rank)
        return self.theory(self._irredundant(best))

    def _theory(self, clauses: Sequence[Candidate], covered: int) -> Theory:
        problem, length, wrong = self.problem, self._length(clauses), sum(each.wrong for each in clauses)
        errors = problem.positive_count - covered + wrong
        labels = self._weight * error_bits(problem.positive_count, problem.negative_count, covered, wrong)
        return Theory(tuple(clauses), length, errors, length + labels + self._inexact * (errors > 0))

    def _length(self, clauses: Sequence[Candidate]) -> float:
        helpers = {
            number: length for each in clauses for number, length in self._helpers(each.clause).items()
        }
        rows = [(*self.problem.lengths.shape(each.clause), each.length) for each in clauses]
        shapes = {shape: whole - row for shape, row, whole in rows}
        return sum(row for _, row, _ in rows) + sum(shapes.values()) + sum(helpers.values())

    def _rank(self, clauses: Sequence[Candidate]) -> float:
        generality = sum(each.covered.bit_count() for each in clauses) / max(self.problem.positive_count, 1)
        return self._length(clauses) - _GENERALITY_BITS * generality / max(len(clauses), 1)

    def _covering(self, chosen: list[Candidate], pool: list[Candidate]) -> list[Candidate]:
        """With the clause that covers most for its length added, again and again."""
        left = ~union(chosen)
        while pool := [each for each in pool if each.covered & left]:
            paid = {number for each in chosen for number in self._helpers(each.clause)}

            def value(each: Candidate, paid: set[int] = paid, left: int = left) -> float:
                unpaid = sum(
                    length for number, length in self._helpers(each.clause).items() if number not in paid
                )
                return each.count(left) / (each.length + unpaid / 2)

            chosen = [*chosen, max(pool, key=value)]
            left &= ~chosen[-1].covered
        return chosen

    def _irredundant(self, chosen: list[Candidate], kept: Candidate | None = None) -> list[Candidate]:
        """Without the clauses that others make needless, the longest going first."""
        while needless := [
            each
            for each, own in zip(chosen, own_positives(chosen), strict=True)
            if not own and each is not kept
        ]:
            longest = max(needless, key=lambda each: self._length([each]))
            chosen = [each for each in chosen if each is not longest]
        return chosen

    def _grown(self, chosen: list[Candidate], pool: list[Candidate]) -> Theory:
        """With the clause that mends most errors for its length added, again and again, and then cut back to the best.

        Fewer errors make each of the rest dearer, so several clauses may pay where no one of them does.
        """
        theory = best = self._trimmed(chosen)
        while True:
            left = ~union(theory.clauses)
            if not (pool := [each for each in pool if each.count(left) > each.wrong]):
                return self._trimmed(list(best.clauses))
            added = max(pool, key=lambda each: (each.count(left) - each.wrong) / self._length([each]))
            theory = self.theory([*theory.clauses, added])
            best = min(best, theory, key=_total)

    def _trimmed(self, chosen: list[Candidate], kept: Candidate | None = None) -> Theory:
        """Without the clauses that do not pay, the worst going first."""
        while True:
            covered = union(chosen).bit_count()
            theory = self._theory(chosen, covered)
            smaller = [
                self._theory([*chosen[:at], *chosen[at + 1 :]], covered - own.bit_count())
                for at, own in enumerate(own_positives(chosen))
                if chosen[at] is not kept
            ]
            if (best := min(smaller, key=_total, default=theory)).total >= theory.total:
                return theory
            chosen = list(best.clauses)

    def _improved(self, theory: Theory, pool: list[Candidate]) -> Theory:
        """With each clause put in that pays once those that it replaces are out."""
        for candidate in pool:
            if candidate not in theory.clauses:
                theory = min(theory, self._trimmed([*theory.clauses, candidate], candidate), key=_total)
        return self._grown(list(theory.clauses), pool)


def _total(theory: Theory) -> float:
    return theory.total
