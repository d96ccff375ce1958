"""Learning one sub-target, in rounds of growing effort, for as long as they shorten its description.

A round keeps some well supported clauses, divides the other positives into parts, and explains each part. The
shortest theory is then picked from all the clauses so far, and its parts are offered as helpers. A round that does
not shorten the description is *stale*, and the search ends after a few of those in a row.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from math import log2, sqrt
from statistics import median

import numpy as np

from gdl import GOAL, TERMINAL
from iggp.ilp.learners.builtin.features.frames import Context
from iggp.ilp.learners.builtin.features.proposing import Effort, Proposals, Proposer
from iggp.ilp.learners.builtin.invention.library import UselessError
from iggp.ilp.learners.builtin.invention.positions import add_position
from iggp.ilp.learners.builtin.invention.templates import Family
from iggp.ilp.learners.builtin.logic.bits import Ints, packed, places_of
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import EQUAL, BodyLiteral, Clause, unnested, variables
from iggp.ilp.learners.builtin.logic.database import Origin
from iggp.ilp.learners.builtin.logic.lengths import INEXACT_BITS, label_weight
from iggp.ilp.learners.builtin.options import Prior
from iggp.ilp.learners.builtin.search import rounds
from iggp.ilp.learners.builtin.search.analogies import Analogies
from iggp.ilp.learners.builtin.search.deadline import Deadline
from iggp.ilp.learners.builtin.search.explaining import Explainer, Tools
from iggp.ilp.learners.builtin.search.layering import Layering
from iggp.ilp.learners.builtin.search.offering import Offerer
from iggp.ilp.learners.builtin.search.problem import Candidate, Problem
from iggp.ilp.learners.builtin.search.rounds import Round
from iggp.ilp.learners.builtin.search.selecting import Selector, strong, union
from iggp.ilp.learners.builtin.search.simplifying import Simplifier
from iggp.ilp.learners.builtin.search.workshop import Workshop

# When to stop.
_LEAST_SAVING, _LEAST_SAVED_SHARE = 2.0, 0.02  # a round that saves fewer bits, or a smaller share, is stale
_TRIVIAL_BITS = 22.0  # an exact theory that is no longer is final
_SHORT_BITS = 60.0  # of a theory, or of the clauses for one part
_LONG_CLAUSE_BITS = 50.0
_PLAIN_PATIENCE = 1  # stale rounds, for an exact theory of a few short and well supported clauses
_STRONG_PATIENCE = 3  # for one that is either short or well supported
_WEAK_PATIENCE = 8  # for any other exact theory
_WRONG_PATIENCE = 10
_DEVIATIONS = 2  # how far above their expected number wrong labels may be by chance

# What a round draws on.
_POOL = 100  # candidates, and as many guards
_GUARD_CHANCE = 0.6  # how often a part is explained from a known guard
_GUARD_RATE = 0.06  # each of a guard's bits must halve its negatives so many times
_SUSPECT_KEEPS, _SAFE_KEEPS, _MANY_CLAUSES = 0.4, 0.8, 8
_SURVEYED_PARTS = 2
_SURVEY_SHARE = 0.8  # of the time for a part
_PROMISING = 4  # the clauses of a survey whose helpers are favoured
_MOST_FAVOURED = 10
_ABOUT_STATES = Family.LINES, Family.COUNTS, Family.PATHS, Family.NEIGHBOURS, Family.RAYS
_ABOUT_PLACES = Family.RAYS, Family.NEIGHBOURS, Family.LINES, Family.PATHS, Family.COUNTS
"""The orders in which families are surveyed: for `goal` and `terminal`, and for the other targets."""


class Strategy:
    """The search for one sub-target, of whose positives the share `noise` is known to be mislabelled."""

    def __init__(self, workshop: Workshop, cases: Cases, noise: float, rng: np.random.Generator) -> None:
        self.workshop, self.cases, self._noise, self._rng = workshop, cases, noise, rng
        self._problem = problem = Problem(cases, workshop.lengths, cases.positives, cases.negatives)
        self._sorts, self._weight = workshop.sorts.of_head(cases), label_weight(cases)
        self._simplifier = lru_cache(maxsize=4)(lambda problem: Simplifier(problem, workshop.sorts, rng))
        self._unpaid = lru_cache(maxsize=None)(partial(workshop.unpaid, reader=cases.symbol))
        is_divided = Prior.DIVISIONS not in workshop.without
        self._plans = rounds.plans()
        self._divisions = rounds.divisions(problem) if is_divided else [[problem.positives]]
        self.offerer = Offerer(workshop, problem)
        self.theory = self._selector(problem).theory([])
        """The best that has been found so far."""
        self.fitting = self.theory
        """The best that has only exact clauses, and covers all that those can."""
        self.rounds = self._stale = 0
        self._pool: list[Candidate] = []
        self._guards: list[Candidate] = []
        self._favoured: list[int] = []
        self._seen_offers: set[int] = set()
        self._hard = np.zeros_like(cases.all)

    @property
    def is_consistent(self) -> bool:
        """Whether the stated noise explains the theory's errors. A moved label makes two."""
        expected = 2 * self._noise * self._problem.positive_count
        return self.theory.errors <= expected + _DEVIATIONS * sqrt(expected)

    @property
    def is_finished(self) -> bool:
        """Whether more rounds are unlikely to help. The shorter and better supported the theory, the sooner."""
        patience, has_surveyed = self._patience(), self.rounds >= len(rounds.FIRST_ROUNDS)
        return self._stale >= patience and (patience <= _PLAIN_PATIENCE or has_surveyed)

    @property
    def has_news(self) -> bool:
        """Whether another sub-target offers other helpers than before, which could improve the theory."""
        clauses = [each.clause for each in self.theory.clauses]
        is_borrowing = bool(self.workshop.database.read_by(clauses, Origin.LEARNED, Origin.TARGET))
        return (is_borrowing or self._patience() > _PLAIN_PATIENCE) and self._offers() != self._seen_offers

    def improve(self, deadline: Deadline) -> None:
        """Run one more round."""
        before = self.theory.total
        self._run(next(self._plans), deadline)
        is_stale = before - self.theory.total <= max(_LEAST_SAVING, _LEAST_SAVED_SHARE * before)
        self._stale, self.rounds = self._stale + 1 if is_stale else 0, self.rounds + 1

    def review(self, deadline: Deadline) -> None:
        """Run a quick round with the helpers that other sub-targets have offered."""
        self._run(rounds.REVIEW, deadline)

    def conclude(self, deadline: Deadline) -> None:
        """Replace the theory by a decision list, if one is found that is about as short. No round may follow."""
        if Prior.LISTS not in self.workshop.without:
            layering = Layering(
                self.workshop,
                self._problem,
                lambda layers: self._tools(rounds.REVIEW.effort, [*layers, *self._favoured], False, deadline),
                deadline,
            )
            if (theory := layering.improved(self.theory, self._pool)) is not self.theory:
                self.theory, self.offerer.whole = theory, None

    def assume(self, clause: Clause) -> None:
        """Add a clause that is known to be right, unless it covers a negative. It replaces those that it implies."""
        if not (known := self._problem.judge(clause)).wrong:
            kept = [each for each in self.theory.clauses if each.covered & ~known.covered]
            self.theory, self.offerer.whole = self._selector(self._problem).theory([*kept, known]), None

    def _patience(self) -> int:
        """How many stale rounds end the search."""
        clauses, length = self.theory.clauses, self.theory.length
        if not self.is_consistent or (self._problem.positive_count and not self.rounds):
            return _WRONG_PATIENCE
        if length <= _TRIVIAL_BITS:
            return 0
        if len(strong(clauses)) < len(clauses):
            return _STRONG_PATIENCE if length <= _SHORT_BITS else _WEAK_PATIENCE
        is_plain = length <= 2 * _SHORT_BITS and all(each.length <= _LONG_CLAUSE_BITS for each in clauses)
        return _PLAIN_PATIENCE if is_plain else _STRONG_PATIENCE

    def _offers(self) -> set[int]:
        offered, relations = self.workshop.offered, self.workshop.database.relations
        helpers = (each for owner in offered if owner != self.cases.symbol for each in offered[owner])
        return {each for each in helpers if self.cases.target in relations[each].targets}

    def _run(self, plan: Round, deadline: Deadline) -> None:
        self._seen_offers = self._offers()
        self._unpaid.cache_clear()
        wanted, parts = self._parts(plan)
        found, samples = list[Candidate](), float(plan.samples)
        # Its own helpers can hide shorter clauses, so some rounds that start afresh do without them.
        with_own = plan.keeps > 0 or plan is rounds.REVIEW or self.rounds % 2 == 1
        for place, whole in enumerate(parts):
            if part := whole & wanted:
                share, start = 1 / sqrt(len(parts) - place), self._start(part, plan)
                if plan.surveys and place < _SURVEYED_PARTS:
                    found += self._survey(plan.effort, part, start, deadline.share(share * _SURVEY_SHARE))
                explainer = Explainer(self._tools(plan.effort, self._favoured, with_own, deadline), samples)
                found += explainer.explain(self._problem, part, start, share)
                samples = explainer.samples
                wanted &= ~union(each for each in found if not each.wrong and each.is_strong(wanted))
        self._choose(found, deadline)
        if positions := self._positions():
            self._choose(positions, deadline)
            found += positions
        self._remember(found)
        if Prior.REUSE not in self.workshop.without:
            self.offerer.offer(self.theory, self.fitting)

    def _parts(self, plan: Round) -> tuple[int, list[int]]:
        """The positives that a round is to explain, and the parts of all positives that have any of them."""
        supported, everything = strong(self.fitting.clauses), self._problem.positives
        kept = [
            each for each in supported if self._rng.random() < self._chance_to_keep(each, supported, plan)
        ]
        is_complete = len(supported) == len(self.fitting.clauses) and not self.fitting.errors
        wanted = everything if is_complete else everything & ~union(kept) or everything
        parts = [part for part in self._divisions[self.rounds % len(self._divisions)] if part & wanted]
        return wanted, [part for part in parts if not self._is_settled(part, supported)] or parts

    def _chance_to_keep(self, clause: Candidate, supported: list[Candidate], plan: Round) -> float:
        """Once a round is stale the longer clauses are suspect, and the shorter ones of a large theory are safe."""
        if not self._stale:
            return plan.keeps
        if clause.length > max(_LONG_CLAUSE_BITS, median(each.length for each in supported)):
            return _SUSPECT_KEEPS * plan.keeps
        return max(plan.keeps, _SAFE_KEEPS * (len(supported) >= _MANY_CLAUSES))

    def _is_settled(self, part: int, exact: list[Candidate]) -> bool:
        """Whether a few short clauses among some exact ones explain a set of positives."""
        own = [each for each in exact if each.covered & part]
        return not part & ~union(own) and self._selector(self._problem).theory(own).length <= _SHORT_BITS

    def _start(self, wanted: int, plan: Round) -> Candidate:
        """The clause to refine: one of the theory that has errors, a known guard, or else the empty one."""
        for clause in self.theory.clauses if plan.keeps == 1 else ():
            if clause.wrong and 2 * clause.count(wanted) > wanted.bit_count():
                return clause
        guards = [each for each in self._guards if not wanted & ~each.covered]
        if guards and (plan.surveys or self._rng.random() < _GUARD_CHANCE):
            return min(guards, key=lambda each: log2(each.wrong) + _GUARD_RATE * each.length)
        return self._problem.judge(Clause())

    def _survey(self, effort: Effort, wanted: int, start: Candidate, deadline: Deadline) -> list[Candidate]:
        """Try each family of templates on one sample, and favour the helpers of the best clauses."""
        found = list[Candidate]()
        for family in _ABOUT_STATES if self.cases.target in (GOAL[0], TERMINAL[0]) else _ABOUT_PLACES:
            if helpers := self.workshop.templates.helpers(family, deadline.is_past):
                tools = self._tools(effort, [*helpers, *self._favoured], False, deadline)
                found += Explainer(tools, 1).survey(self._problem, wanted, start)
            if deadline.is_past() or any(
                self._is_settled(wanted, [each]) for each in found if not each.wrong
            ):
                break
        best = sorted(found, key=lambda each: -each.gain(start, wanted))[:_PROMISING]
        self._favour(self.workshop.database.read_by([each.clause for each in best], Origin.INVENTED))
        return found

    def _positions(self) -> list[Candidate]:
        """For each clause whose states are all one position, the clause that asks for it. Its helper is favoured."""
        cases, problem, found = self.cases, self._problem, []
        if cases.target not in (GOAL[0], TERMINAL[0]) or Prior.POSITIONS in self.workshop.without:
            return []
        for clause in self.theory.clauses:
            heads, examples = cases.locate(places_of(problem.cases_of(clause.covered)))
            with suppress(UselessError):
                helper = add_position(
                    self.workshop.library, packed(examples, len(cases.examples)), cases.examples
                )
                fixed = [
                    (~at, int(column[0])) for at, column in enumerate(heads.T) if (column == column[0]).all()
                ]
                found.append(
                    problem.judge(Clause((BodyLiteral(helper, ()), *(BodyLiteral(EQUAL, x) for x in fixed))))
                )
                self._favour([helper])
        return found

    def _favour(self, helpers: Iterable[int]) -> None:
        self._favoured = list(dict.fromkeys([*helpers, *self._favoured]))[:_MOST_FAVOURED]

    def _tools(self, effort: Effort, helpers: list[int], with_own: bool, deadline: Deadline) -> Tools:
        workshop, cases, rng = self.workshop, self.cases, self._rng
        readable = workshop.readable(cases, helpers, with_own)

        def propose(start: Clause, sample: tuple[Ints, Ints]) -> Proposals:
            sorts = dict(zip(variables(cases.arity), self._sorts, strict=True))
            context = Context(workshop.database, workshop.sorts, workshop.language(readable, rng), sorts)
            return Proposer(context, cases, start, sample, effort).proposals(rng, deadline.is_past)

        analogies = None if Prior.ANALOGIES in workshop.without else Analogies(cases, workshop.sorts)
        return Tools(
            propose, analogies, effort.cases, self._hard, self._simplifier, self._selector, deadline, rng
        )

    def _choose(self, found: list[Candidate], deadline: Deadline) -> None:
        selector, simplifier = self._selector(self._problem), self._simplifier(self._problem)
        pool = [*found, *self._pool]
        self.theory = selector.best(pool, self.theory.clauses)
        simpler = [simplifier.simplified(each, deadline.is_past) for each in self.theory.clauses]
        if simpler != list(self.theory.clauses):
            self.theory = selector.best(pool, simpler)
        for nested in [each for each in self.theory.clauses if not each.wrong and not deadline.is_past()]:
            flat = [self._problem.judge(each) for each in unnested(nested.clause, self.cases.arity)]
            if flat := [simplifier.simplified(each, deadline.is_past) for each in flat if each.covered]:
                found += flat
                rival = selector.best(
                    [*flat, *pool], [*(c for c in self.theory.clauses if c != nested), *flat]
                )
                self.theory = min(self.theory, rival, key=lambda theory: theory.total)
        self.fitting = (
            selector.fitting([*simpler, *pool], self.fitting.clauses) if self.theory.errors else self.theory
        )

    def _remember(self, found: list[Candidate]) -> None:
        """Keep the best and the newest candidates, the most general guards, and the theory's helpers."""
        pool = [*found, *self._pool]
        best = sorted(pool, key=lambda each: (each.wrong - each.covered.bit_count()) / each.length)[
            : _POOL // 2
        ]
        exact = (each for each in pool if not each.wrong)
        self._pool = list(dict.fromkeys([*self.theory.clauses, *self.fitting.clauses, *best, *exact]))[:_POOL]
        short = (each for each in found if each.length <= _LONG_CLAUSE_BITS and not each.clause.exceptions)
        guards = dict.fromkeys([*self._guards, *(each for each in short if each.wrong)])
        self._guards = sorted(guards, key=lambda each: (-each.covered.bit_count(), each.wrong))[:_POOL]
        clauses = [each.clause for each in self.theory.clauses]
        self._favour(self.workshop.database.read_by(clauses, Origin.INVENTED, Origin.LEARNED, Origin.TARGET))

    def _selector(self, problem: Problem) -> Selector:
        return Selector(problem, self._unpaid, 0.0 if self._noise else INEXACT_BITS, self._weight)
