"""Making helpers of the sound parts of a theory, for its own sub-target and for the others."""

from collections.abc import Iterator, Sequence

from gdl import GOAL
from iggp.ilp.learners.builtin.invention import abstracting
from iggp.ilp.learners.builtin.invention.abstracting import Concept
from iggp.ilp.learners.builtin.logic.clauses import EQUAL, BodyLiteral, variables
from iggp.ilp.learners.builtin.logic.database import Origin
from iggp.ilp.learners.builtin.search.problem import Candidate, Problem
from iggp.ilp.learners.builtin.search.selecting import Theory, strong, union
from iggp.ilp.learners.builtin.search.workshop import Workshop

_LONGEST_THEORY, _MOST_WEAK_BITS = 1200.0, 120.0  # beyond either, an exact theory has learned cases by heart
_LONGEST_CLAUSE, _LEAST_SHARE = 60.0, 0.005  # for a clause of any other theory, and of the positives
_SHORTEST_CONCEPT = 20.0  # a shorter one is found again as easily as it is read
_MOST_CONCEPTS = 12
_MOST_SLICES = 24  # atoms of a sub-target, for each to be a concept
_UNCOVERED_SHARE = 0.25  # of a slice's positives that its concept may miss


class Offerer:
    """The helpers that one sub-target offers."""

    def __init__(self, workshop: Workshop, problem: Problem) -> None:
        self._workshop, self._problem, self._cases = workshop, problem, problem.cases
        self._sound: list[Candidate] = []
        self.whole: int | None = None
        """The helper that says what the theory does, if that is exact and sound."""

    def offer(self, theory: Theory, fitting: Theory) -> None:
        """Offer the concepts of the best `theory`, or of the best that is `fitting`, and the helpers that they read."""
        workshop, cases, sound = self._workshop, self._cases, self._sound_clauses(theory, fitting)
        if sound == self._sound:
            return
        self._sound, self.whole, clauses = sound, None, [each.clause for each in sound]
        workshop.withdraw(cases.symbol)
        is_whole = not theory.errors and len(sound) == len(theory.clauses)
        concepts = [
            each for each in self._concepts() if workshop.lengths.clauses(each.clauses) >= _SHORTEST_CONCEPT
        ]
        helpers = [workshop.adopt(each, cases.symbol, is_whole) for each in concepts[:_MOST_CONCEPTS]]
        if is_whole:
            workshop.pay(clauses, cases.symbol)
        if is_whole and len(workshop.cases) > 1 and theory.length > _SHORTEST_CONCEPT:
            whole = abstracting.whole(workshop.library, cases, clauses)
            self.whole = workshop.adopt_whole(whole, cases.symbol, clauses)
            for concept in abstracting.unconditional(workshop.library, cases, clauses):
                helpers.append(workshop.adopt(concept, cases.symbol, is_paid=True))
        helpers += workshop.database.read_by(clauses, Origin.INVENTED)
        workshop.offered[cases.symbol] = [each for each in (*helpers, self.whole) if each]

    def _sound_clauses(self, theory: Theory, fitting: Theory) -> list[Candidate]:
        """All of an exact theory that is mostly well supported, and else the short exact clauses that are."""
        supported = strong(fitting.clauses)
        weak = sum(each.length for each in theory.clauses if each not in supported)
        if not theory.errors and weak <= _MOST_WEAK_BITS and theory.length <= _LONGEST_THEORY:
            return list(theory.clauses)
        least = _LEAST_SHARE * self._problem.positive_count
        return [
            each for each in supported if each.length <= _LONGEST_CLAUSE and each.covered.bit_count() >= least
        ]

    def _concepts(self) -> Iterator[Concept]:
        library, cases = self._workshop.library, self._cases
        for values in self._slices():
            part = self._problem.where(*(BodyLiteral(EQUAL, pair) for pair in values))
            own = [each for each in self._sound if each.covered & part]
            if own and (part & ~union(own)).bit_count() <= _UNCOVERED_SHARE * part.bit_count():
                yield from abstracting.sliced(library, cases, [each.clause for each in own], dict(values))
        for candidate in self._sound:
            yield from abstracting.parts(library, cases, candidate.clause)

    def _slices(self) -> Sequence[tuple[tuple[int, int], ...]]:
        """Values for the last variable of `goal`, and for all of its variables, if its atoms are few."""
        head, facts = variables(self._cases.arity), self._cases.labels.facts.tolist()
        if len(facts) > _MOST_SLICES or self._cases.target != GOAL[0]:
            return []
        atoms = [tuple(zip(head, fact, strict=True)) for fact in facts]
        return list(dict.fromkeys([*(atom[-1:] for atom in atoms), *atoms]))
