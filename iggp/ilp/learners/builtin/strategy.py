"""Learning one sub-target, in rounds of growing effort that each try another way to divide it.

A round keeps the clauses that are well supported, divides the other positives into parts, and learns each part
both directly and as a guard with exceptions. The shortest theory is then picked from all the clauses so far.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from gdl import DOES, NEXT, TRUE
from iggp.ilp.learners.builtin.bias import Bias
from iggp.ilp.learners.builtin.bits import Bits, size
from iggp.ilp.learners.builtin.cases import Cases
from iggp.ilp.learners.builtin.clauses import ANY, EQUAL, Clause, Literal
from iggp.ilp.learners.builtin.covering import cover, select, strengths, theory_of, union
from iggp.ilp.learners.builtin.problem import Candidate, Problem
from iggp.ilp.learners.builtin.search import find_guard
from iggp.ilp.learners.builtin.simplifying import simplify
from iggp.ilp.learners.builtin.steps import Effort
from iggp.ilp.programs.vocabulary import keyword

_ROUNDS = [(10, 1), (25, 2), (60, 2), (60, 3), (150, 2), (60, 4), (300, 2)]
"""The probes and dives of each round. The last three repeat."""

_MOST_PARTS = 8
_POOL = 80
_LONG_CLAUSE = 13


class Strategy:
    """The search for one sub-target. `theory` is the best that it has found so far."""

    def __init__(self, cases: Cases, noise: float, rng: np.random.Generator) -> None:
        self.cases, self.rng = cases, rng
        self.problem = Problem(cases, cases.positives, cases.negatives, noise)
        self.theory = theory_of([], self.problem)
        self.rounds = 0
        self._stale = 0
        self._shared_as: int | None = None
        self._pool: list[Candidate] = []
        self._exceptions: list[Candidate] = []
        self._guards: list[Candidate] = []
        self._divisions = list(_divisions(cases))

    @property
    def is_consistent(self) -> bool:
        expected = 2 * self.problem.noise * size(self.cases.positives)
        return self.theory.errors <= expected + 2 * math.sqrt(expected)

    @property
    def is_finished(self) -> bool:
        """Whether more rounds are unlikely to help. The shorter and better supported, the sooner."""
        if not self.cases.positives.any():
            return True
        if not self.rounds or not self.is_consistent:
            return self._stale >= 30
        if self.theory.price <= 4:
            return True
        longest = max((each.price for each in self.theory.clauses), default=0)
        if longest <= _LONG_CLAUSE and all(strengths(self.theory.clauses, self.problem)):
            return self.theory.price <= 9 or self._stale >= 1
        return self._stale >= (4 if self.theory.price <= _LONG_CLAUSE else 8)

    def improve(self, deadline: float) -> None:
        """Run one more round."""
        probes, dives = _ROUNDS[self.rounds if self.rounds < len(_ROUNDS) else -1 - self.rounds % 3]
        bias = Bias(self.cases, self._shared_as or len(self.cases.world.relations))
        effort = Effort(self.cases, bias, self.rng, deadline, self.problem.noise, probes, dives)
        effort.breadth = 1.0 if self.rounds % 3 != 1 else 1.7
        effort.allowance = min(1.0 + 0.15 * self.rounds, 1.3)
        kept = self._kept()
        rest, found = self.problem.only(~union(kept, self.problem)), []
        division = self._divisions[self.rounds % len(self._divisions)]
        for part in division:
            if (rest.positives & part).any():
                clauses = self._learn(rest.only(part), effort, 80 * (probes + 5) // len(division) + 200)
                rest = rest.only(~union(select(clauses, rest.only(part)).clauses, rest))
                found += clauses
        self._choose(found)
        self.rounds += 1

    def share(self) -> None:
        """Once it is exact, let the other sub-targets read this one. It then reads no later one, so none loop."""
        if self.theory.clauses and not self.theory.errors and not self._shared_as:
            self._shared_as = len(self.cases.world.relations)
            self.cases.world.add([self.cases.labels])

    def answer(self) -> list[Clause]:
        """The theory's clauses, and for the positives that they miss, any guard that is more right than wrong."""
        chosen = list(self.theory.clauses)
        while not self.is_consistent and self._guards:
            theories = (theory_of([*chosen, guard], self.problem) for guard in self._guards)
            best = min(theories, key=lambda theory: theory.total)
            if best.total >= theory_of(chosen, self.problem).total:
                break
            chosen = list(best.clauses)
        return [each.clause for each in chosen]

    def _learn(self, problem: Problem, effort: Effort, scans: int) -> list[Candidate]:
        """Clauses for one part, both ways unless the first is short. The way with less to explain goes first."""
        guard = find_guard(problem, effort)
        self._guards = _distinct([guard, *self._guards])[: _POOL // 4]
        ways, found = [self._directly, self._excepted], list[Candidate]()
        for way in ways[:: -1 if guard.positives > guard.negatives > 0 else 1]:
            best = select([*found, *self._pool], problem).total
            if not found or best > 6:
                effort.scans = scans
                found += way(guard, problem, effort, 1.5 * best)
        return found

    def _directly(self, guard: Candidate, problem: Problem, effort: Effort, bound: float) -> list[Candidate]:
        """Clauses that extend the guard or, now and then in case it misleads, the empty clause."""
        start = problem.judge(Clause()) if self.rounds % 3 == 2 else guard
        return cover(start, problem, effort, bound)

    def _excepted(self, guard: Candidate, problem: Problem, effort: Effort, bound: float) -> list[Candidate]:
        """The guard with exceptions for its negatives, if they can all be explained."""
        opposite = problem.opposite(guard.cover)
        known = select(self._exceptions, opposite).clauses
        kept = self._some(known, strengths(known, opposite), 0.8)
        found = cover(opposite.judge(Clause()), opposite.only(~union(kept, opposite)), effort, bound)
        exceptions = select([*found, *self._exceptions], opposite, known).clauses
        self._exceptions = _distinct([*exceptions, *found, *self._exceptions])[:_POOL]
        clause = Clause(guard.clause.body, (*guard.clause.exceptions, *(each.clause for each in exceptions)))
        candidate = problem.judge(clause, guard.cover & ~union(exceptions, problem))
        if not problem.accepts(candidate):
            self._guards.insert(0, candidate)
            return []
        return [simplify(candidate, problem, effort) if candidate.price < min(bound, 40) else candidate]

    def _choose(self, found: list[Candidate]) -> None:
        theory = select([*found, *self._pool], self.problem, self.theory.clauses)
        self._stale = 0 if theory.total < self.theory.total - 0.9 else self._stale + 1
        self.theory = theory
        self._pool = _distinct([*theory.clauses, *found, *self._pool])[:_POOL]

    def _kept(self) -> list[Candidate]:
        """The clauses that the next round builds on: at times none, and else most of the strong ones."""
        strong = strengths(self.theory.clauses, self.problem)
        if self.is_consistent and (all(strong) or self.rounds % 4 == 1):
            return []
        return self._some(self.theory.clauses, strong, 0.6 if self.rounds % 2 and self.rounds > 1 else 1.0)

    def _some(self, clauses: Sequence[Candidate], strong: list[bool], chance: float) -> list[Candidate]:
        return [each for each in compress(clauses, strong) if self.rng.random() < chance]


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    return list({each.clause: each for each in candidates}.values())


def _divisions(cases: Cases) -> Iterator[list[Bits]]:
    """Ways to divide the cases: by what is true already, not at all, by an argument, and by the move."""

    def covers(literals: list[Literal]) -> list[Bits]:
        parts = [cases.cover(Clause((literal,)), cases.all) for literal in literals]
        return [*parts, ~np.bitwise_or.reduce(parts)]

    relations = list(enumerate(cases.world.relations[: cases.world.given]))
    if cases.world.vocabulary.target == NEXT:
        counterpart = TRUE[0] + cases.symbol[0].removeprefix(NEXT[0]), cases.arity
        for number, relation in relations:
            if (relation.name, relation.arity) == counterpart:
                yield covers([Literal(number, tuple(~n for n in range(cases.arity)))])[::-1]
    yield [cases.all]
    for variable, domain in reversed(list(enumerate(cases.labels.domains))):
        if 1 < len(domain) <= _MOST_PARTS and (variable in (0, cases.arity - 1)):
            yield covers([Literal(EQUAL, (~variable, constant)) for constant in sorted(domain)])
    moves = [(n, each) for n, each in relations if each.bits is not None and keyword(each.name) == DOES]
    if 1 < sum(len(each.facts) for _, each in moves) <= _MOST_PARTS + 2:
        yield covers([Literal(n, tuple(fact)) for n, each in moves for fact in each.facts.tolist()])
    elif len(kinds := [Literal(n, (ANY,) * each.arity) for n, each in moves if each.arity > 2]) > 1:
        yield covers(kinds)
