"""Learning one sub-target, in rounds of growing effort that each try another way to divide it.

A round keeps the clauses that are well supported, divides the other positives into parts, and learns each part
both directly and as a guard with exceptions. The shortest theory is then picked from all the clauses so far.
"""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from gdl import DOES, NEXT, TRUE
from iggp.dataset.atoms import keyword_of
from iggp.ilp.learners.builtin.coverage.bits import Bits, size
from iggp.ilp.learners.builtin.coverage.cases import Cases
from iggp.ilp.learners.builtin.coverage.clauses import ANY, EQUAL, BodyLiteral, Clause, variables
from iggp.ilp.learners.builtin.refinement.bias import LiteralBias
from iggp.ilp.learners.builtin.refinement.proposing import SearchEffort
from iggp.ilp.learners.builtin.search.covering import cover, select, strengths, theory_of, union
from iggp.ilp.learners.builtin.search.growing import find_guard
from iggp.ilp.learners.builtin.search.problem import Candidate, CoverProblem, is_chance
from iggp.ilp.learners.builtin.search.simplifying import simplify


class _Round(NamedTuple):
    probes: int
    dives: int


_FIRST_ROUNDS = [_Round(10, 1), _Round(25, 2), _Round(60, 2), _Round(60, 3)]
_LATER_ROUNDS = [_Round(150, 2), _Round(60, 4), _Round(300, 2)]
"""After one pass, these take turns for as long as the search goes on."""

_WIDE_BREADTH = 1.7  # every third round holds refinements more firmly to their positives
_ALLOWANCE_STEP, _MOST_ALLOWANCE = 0.15, 1.3  # later rounds try odder arguments
_SCANS_A_PROBE, _SPARE_PROBES, _SCANS_A_PART = 80, 5, 200  # the parts share the first, and each gets the last
_MOST_PARTS, _MOST_MOVES = 8, 10  # into which an argument, or the move, may divide the cases
_POOL, _GUARDS = 80, 20  # how many candidates, and how many guards, later rounds can draw on
_PLAIN_THEORY, _SHORT_THEORY = 4, 9  # prices at which a theory is final: at once, or if it is strong
_LONG_CLAUSE = 13  # a longer clause is suspect, however strong
_SHORT_PART = 6  # a part that one way explains at this price is not learned the other way
_BOUND_SLACK = 1.5  # clauses may cost more than the best theory, since only some will be picked
_MOST_SIMPLIFIED = 40  # a longer clause has too many edits to try
_LEAST_PROGRESS = 0.9  # a round that saves less than about one literal is stale
_STALE_SHORT, _STALE_LONG, _STALE_WRONG = 4, 8, 30  # stale rounds before giving up, by the kind of theory
_KEEP_CLAUSE, _KEEP_EXCEPTION = 0.6, 0.8  # chances below 1, so that the search can leave a poor choice


class Strategy:
    """The search for one sub-target. `theory` is the best that it has found so far."""

    def __init__(self, cases: Cases, noise: float, rng: np.random.Generator) -> None:
        self.cases, self.rng = cases, rng
        self.problem = CoverProblem(cases, cases.positives, cases.negatives, noise)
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
        """Whether noise can explain the theory's errors. A moved label makes two: a missing and a false positive."""
        return is_chance(self.theory.errors, 2 * self.problem.noise * size(self.cases.positives))

    @property
    def is_finished(self) -> bool:
        """Whether more rounds are unlikely to help. The shorter and better supported, the sooner."""
        if not self.cases.positives.any():
            return True
        if not self.rounds or not self.is_consistent:
            return self._stale >= _STALE_WRONG
        if self.theory.price <= _PLAIN_THEORY:
            return True
        longest = max((each.price for each in self.theory.clauses), default=0)
        if longest <= _LONG_CLAUSE and all(strengths(self.theory.clauses, self.problem)):
            return self.theory.price <= _SHORT_THEORY or self._stale >= 1
        return self._stale >= (_STALE_SHORT if self.theory.price <= _LONG_CLAUSE else _STALE_LONG)

    def improve(self, deadline: float) -> None:
        """Run one more round, which stops when the process's CPU time reaches `deadline`."""
        rounds = _FIRST_ROUNDS + _LATER_ROUNDS
        repeated = ~(self.rounds % len(_LATER_ROUNDS))
        probes, dives = rounds[self.rounds if self.rounds < len(rounds) else repeated]
        bias = LiteralBias(self.cases, self._shared_as or len(self.cases.database.relations))
        effort = SearchEffort(self.cases, bias, self.rng, deadline, self.problem.noise, probes, dives)
        effort.breadth = 1.0 if self.rounds % 3 != 1 else _WIDE_BREADTH
        effort.allowance = min(1.0 + _ALLOWANCE_STEP * self.rounds, _MOST_ALLOWANCE)
        rest, found = self.problem.only(~union(self._kept(), self.problem)), []
        division = self._divisions[self.rounds % len(self._divisions)]
        scans = _SCANS_A_PROBE * (probes + _SPARE_PROBES) // len(division) + _SCANS_A_PART
        for part in division:
            if (rest.positives & part).any():
                clauses = self._learn(rest.only(part), effort, scans)
                rest = rest.only(~union(select(clauses, rest.only(part)).clauses, rest))
                found += clauses
        self._choose(found)
        self.rounds += 1

    def share(self) -> None:
        """Let the other sub-targets read this one, if its theory is exact.

        From then on it reads no relation that is added later, so that no definitions form a cycle.
        """
        if self.theory.clauses and not self.theory.errors and not self._shared_as:
            self._shared_as = len(self.cases.database.relations)
            self.cases.database.add([self.cases.labels])

    def answer(self) -> list[Clause]:
        """Return the theory's clauses and, for the positives that they miss, any guard that is more right than
        wrong.
        """
        chosen = self.theory
        while not self.is_consistent and self._guards:
            theories = (theory_of([*chosen.clauses, guard], self.problem) for guard in self._guards)
            best = min(theories, key=lambda theory: theory.total)
            if best.total >= chosen.total:
                break
            chosen = best
        return [each.clause for each in chosen.clauses]

    def _learn(self, problem: CoverProblem, effort: SearchEffort, scans: int) -> list[Candidate]:
        """Clauses for one part, both ways unless the first is short. The way with less to explain goes first."""
        guard = find_guard(problem, effort)
        self._guards = _distinct([guard, *self._guards])[:_GUARDS]
        ways, found = [self._directly, self._excepted], list[Candidate]()
        for way in ways[:: -1 if guard.positives > guard.negatives > 0 else 1]:
            best = select([*found, *self._pool], problem).total
            if not found or best > _SHORT_PART:
                effort.scans = scans
                found += way(guard, problem, effort, _BOUND_SLACK * best)
        return found

    def _directly(
        self, guard: Candidate, problem: CoverProblem, effort: SearchEffort, bound: float
    ) -> list[Candidate]:
        """Clauses that extend the guard or, now and then in case it misleads, the empty clause."""
        start = problem.judge(Clause()) if self.rounds % 3 == 2 else guard
        return cover(start, problem, effort, bound)

    def _excepted(
        self, guard: Candidate, problem: CoverProblem, effort: SearchEffort, bound: float
    ) -> list[Candidate]:
        """The guard with exceptions for its negatives, if they can all be explained."""
        opposite = problem.opposite(guard.cover)
        known = select(self._exceptions, opposite).clauses
        kept = self._some(known, strengths(known, opposite), _KEEP_EXCEPTION)
        found = cover(opposite.judge(Clause()), opposite.only(~union(kept, opposite)), effort, bound)
        exceptions = select([*found, *self._exceptions], opposite, known).clauses
        self._exceptions = _distinct([*exceptions, *found, *self._exceptions])[:_POOL]
        clause = Clause(guard.clause.body, (*guard.clause.exceptions, *(each.clause for each in exceptions)))
        candidate = problem.judge(clause, guard.cover & ~union(exceptions, problem))
        if not problem.accepts(candidate):
            self._guards.insert(0, candidate)
            return []
        is_short = candidate.price < min(bound, _MOST_SIMPLIFIED)
        return [simplify(candidate, problem, effort) if is_short else candidate]

    def _choose(self, found: list[Candidate]) -> None:
        theory = select([*found, *self._pool], self.problem, self.theory.clauses)
        self._stale = 0 if theory.total < self.theory.total - _LEAST_PROGRESS else self._stale + 1
        self.theory = theory
        self._pool = _distinct([*theory.clauses, *found, *self._pool])[:_POOL]

    def _kept(self) -> list[Candidate]:
        """The clauses that the next round builds on: at times none, and else most of the strong ones."""
        strong = strengths(self.theory.clauses, self.problem)
        if self.is_consistent and (all(strong) or self.rounds % 4 == 1):
            return []
        chance = _KEEP_CLAUSE if self.rounds % 2 and self.rounds > 1 else 1.0
        return self._some(self.theory.clauses, strong, chance)

    def _some(self, clauses: Sequence[Candidate], strong: list[bool], chance: float) -> list[Candidate]:
        return [each for each in compress(clauses, strong) if self.rng.random() < chance]


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    return list({each.clause: each for each in candidates}.values())


def _divisions(cases: Cases) -> Iterator[list[Bits]]:
    """Ways to divide the cases: by what is true already, not at all, by an argument, and by the move."""

    def covers(literals: list[BodyLiteral]) -> list[Bits]:
        parts = [cases.cover(Clause((literal,)), cases.all) for literal in literals]
        return [*parts, ~np.bitwise_or.reduce(parts)]

    relations = list(enumerate(cases.database.relations[: cases.database.given]))
    if cases.database.vocabulary.target == NEXT:
        counterpart = TRUE[0] + cases.symbol[0].removeprefix(NEXT[0]), cases.arity
        for number, relation in relations:
            if (relation.name, relation.arity) == counterpart:
                yield covers([BodyLiteral(number, variables(cases.arity))])[::-1]
    yield [cases.all]
    for variable, domain in reversed(list(enumerate(cases.labels.domains))):
        if 1 < len(domain) <= _MOST_PARTS and (variable in (0, cases.arity - 1)):
            yield covers([BodyLiteral(EQUAL, (~variable, constant)) for constant in sorted(domain)])
    moves = [(n, each) for n, each in relations if each.bits is not None and keyword_of(each.name) == DOES]
    if 1 < sum(len(each.facts) for _, each in moves) <= _MOST_MOVES:
        yield covers([BodyLiteral(n, tuple(fact)) for n, each in moves for fact in each.facts.tolist()])
    elif len(kinds := [BodyLiteral(n, (ANY,) * each.arity) for n, each in moves if each.arity > 2]) > 1:
        yield covers(kinds)
