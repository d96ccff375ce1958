"""Finding clauses for some positives: directly, by refining a lead, and as a guard with exceptions.

Clauses are proposed on a sample and judged on all the cases. Those cases that a proposal gets wrong are *hard*, and
take a share of each later sample.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from math import e, inf, log2
from typing import NamedTuple

import numpy as np

from iggp.ilp.learners.builtin.features.beam import OVERHEAD_BITS
from iggp.ilp.learners.builtin.features.proposing import Proposals
from iggp.ilp.learners.builtin.logic.bits import Bits, Ints, drawn, packed
from iggp.ilp.learners.builtin.logic.cases import single_cases
from iggp.ilp.learners.builtin.logic.clauses import Clause, bound_by, components, tidy, variables
from iggp.ilp.learners.builtin.logic.database import TooCostlyError
from iggp.ilp.learners.builtin.logic.lengths import INEXACT_BITS
from iggp.ilp.learners.builtin.search.analogies import Analogies
from iggp.ilp.learners.builtin.search.deadline import Deadline
from iggp.ilp.learners.builtin.search.problem import Candidate, Problem
from iggp.ilp.learners.builtin.search.selecting import Selector, union
from iggp.ilp.learners.builtin.search.simplifying import Simplifier

_DEPTH = 3  # to which leads and exceptions may nest
_FIRST_WAY_SHARE, _LEAD_SHARE = 0.6, 0.5  # of the samples and the time that are left
_LEAD_CHANCE = 0.5  # of taking a lead, where the next best is taken otherwise
_HARD_SHARE = 3  # at most one in so many cases of a sample is there for being hard
_HARD_CASES = 12  # that are noted for each proposal
_GOOD_SHARE = 0.3  # of the wanted positives: exact clauses that cover so much need no lead
_GUARD_KEEPS, _GUARD_LEAVES = 0.97, 0.6  # the shares of the positives and of the negatives that make a guard
_FEWEST_SAMPLES = 2
_FRUITFUL_SHARE, _FRUITFUL_COST = 0.1, 0.3  # a sample whose best clause covers so much counts as so little
_ANALOGY_CASES = 64
_RETRIES = 2  # of a sample whose best clause was exact only on the sample
_SHORT_BITS = 50.0  # positives that one way explains in so few are not explained the other way
_MOST_ODDS = 60  # of a guard's negatives to its positives, for exceptions to be sought
_MOST_EXCEPTED = 2_000_000  # of those negatives
_LONGEST_LEAD = 150.0
_LONGEST_SIMPLIFIED = 400.0  # a longer clause has too many edits to try


class Tools(NamedTuple):
    """What a search has from its sub-target."""

    propose: Callable[[Clause, tuple[Ints, Ints]], Proposals]
    analogies: Analogies | None
    sample_size: int
    """How many cases of each sign a sample has."""
    hard: Bits
    """The hard cases, which grow."""
    simplifier: Callable[[Problem], Simplifier]
    selector: Callable[[Problem], Selector]
    deadline: Deadline
    rng: np.random.Generator


class _Task(NamedTuple):
    """Positives to explain with clauses that extend `start`."""

    problem: Problem
    wanted: int
    start: Candidate
    depth: int
    """How deeply leads and exceptions may still nest."""
    floor: float
    """How many samples must be left for other tasks."""
    deadline: Deadline


class _Offers(NamedTuple):
    """Proposals after they have been judged."""

    exact: list[Candidate]
    guard: Candidate | None
    leads: list[Candidate]
    """Those that are not exact and gain more than their length, with the best first."""
    is_refuted: bool
    """Whether the best clause for the sample covers other negatives."""


class Explainer:
    """A search that may draw so many `samples`. One that gives a good exact clause counts for less."""

    def __init__(self, tools: Tools, samples: float) -> None:
        self._tools, self.samples = tools, samples
        self._alike: dict[Candidate, list[Candidate]] = {}
        self._guarded: set[tuple[Candidate, int]] = set()

    def explain(self, problem: Problem, wanted: int, start: Candidate, share: float) -> list[Candidate]:
        """Return clauses that extend `start` for a set of positives, using a `share` of the samples that are left."""
        self.samples = max(self.samples, _FEWEST_SAMPLES / share)
        task = _Task(problem, wanted & start.covered, start, _DEPTH, 0, self._tools.deadline)
        return self._explain(self._with_share(task, share))

    def survey(self, problem: Problem, wanted: int, start: Candidate) -> list[Candidate]:
        """Return the clauses that one sample gives for a set of positives."""
        task = _Task(problem, wanted & start.covered, start, 0, 0, self._tools.deadline)
        offers = self._offers(task)
        return [*self._taken(task, offers.exact[:1]), *offers.exact, *offers.leads]

    def _explain(self, task: _Task) -> list[Candidate]:
        if not task.start.wrong:
            return [self._simplified(task.problem, task.start)]
        if not task.wanted or not task.start.covered or self._is_spent(task):
            return []
        offers = self._offers(task)
        guard = offers.guard or task.start
        ways = [self._directly, self._excepted][:: -1 if guard.count(task.wanted) > guard.wrong else 1]
        found = self._taken(task, offers.exact)
        for way, share in zip(ways, (_FIRST_WAY_SHARE, 1.0), strict=True):
            if not self._is_short(task, found):
                found += way(self._with_share(task, share), offers)
        return [*found, *offers.exact, *offers.leads]

    def _is_short(self, task: _Task, found: list[Candidate]) -> bool:
        taken = self._taken(task, [each for each in found if not each.wrong])
        is_whole = not task.wanted & ~union(taken)
        return is_whole and sum(each.length for each in taken) <= _SHORT_BITS + task.start.length

    def _directly(self, task: _Task, offers: _Offers) -> list[Candidate]:
        """Clauses for the positives, one after another."""
        found, retries = list[Candidate](), 0
        while True:
            taken = self._taken(task, offers.exact)
            found += [*taken, *offers.exact, *offers.leads]
            lead = offers.guard or self._lead(offers)
            if (union(taken) & task.wanted).bit_count() >= _GOOD_SHARE * task.wanted.bit_count():
                done, retries = union(taken), 0
            elif offers.is_refuted and retries < _RETRIES and not (offers.guard and task.depth):
                done, retries = union(each for each in taken if each.is_strong(task.wanted)), retries + 1
            elif lead and task.depth:
                share = max(_LEAD_SHARE, lead.count(task.wanted) / task.wanted.bit_count())
                inner = task._replace(wanted=task.wanted & lead.covered, start=lead, depth=task.depth - 1)
                found += self._explain(self._with_share(inner, share))
                supported = (each for each in found if not each.wrong and each.is_strong(task.wanted))
                done = lead.covered | union(supported)
            elif taken:
                done = union(taken)
            else:
                return found
            task = task._replace(wanted=task.wanted & ~done)
            if not task.wanted or self._is_spent(task):
                return found
            offers = self._offers(task)

    def _excepted(self, task: _Task, offers: _Offers) -> list[Candidate]:
        """The guard, with exceptions for as many of its negatives as can be explained."""
        problem, guard, arity = task.problem, offers.guard or task.start, task.problem.cases.arity
        is_hopeless = guard.wrong > min(_MOST_ODDS * guard.count(task.wanted), _MOST_EXCEPTED)
        if not task.depth or not guard.wrong or is_hopeless or (guard, task.wanted) in self._guarded:
            return []
        self._guarded.add((guard, task.wanted))
        opposite = problem.opposite(guard, task.wanted)
        parts = components(guard.clause.body, arity)
        binders = (each for part in parts if bound_by(part).difference(variables(arity)) for each in part)
        start = opposite.judge(Clause(tidy(binders, arity)))
        inner = task._replace(problem=opposite, wanted=opposite.positives, start=start, depth=task.depth - 1)
        pool, selector, found = self._explain(inner), self._tools.selector(opposite), []
        supported = (each for each in pool if each.is_strong(opposite.positives))
        for theory in dict.fromkeys([selector.best(pool), selector.fitting(supported)]):
            new = (self._simplified(opposite, each).clause for each in theory.clauses)
            exceptions = tuple(dict.fromkeys([*guard.clause.exceptions, *new]))
            found.append(problem.judge(Clause(guard.clause.body, exceptions)))
        return [each if each.wrong else self._simplified(problem, each) for each in found]

    def _taken(self, task: _Task, exact: list[Candidate]) -> list[Candidate]:
        """The exact clauses that are worth their length, simplified, with the most valuable first."""
        taken, wanted = list[Candidate](), task.wanted
        while exact := [each for each in exact if each.covered & wanted]:
            best = max(exact, key=lambda each: each.count(wanted) / (each.length + OVERHEAD_BITS))
            if not (best in self._alike or _pays(best, task._replace(wanted=wanted), [*exact, *taken])):
                break
            taken.append(self._simplified(task.problem, best))
            if (wanted := wanted & ~taken[-1].covered) and taken[-1].is_strong(taken[-1].covered):
                exact = exact + self._analogues(task.problem, taken[-1], wanted)
        return taken

    def _analogues(self, problem: Problem, model: Candidate, wanted: int) -> list[Candidate]:
        """The exact clauses that are like a model, and that cover some of a sample of the wanted positives."""
        if model not in self._alike and self._tools.analogies:
            self._alike[model] = found = list[Candidate]()
            cases, rng = problem.cases, self._tools.rng
            places = problem.places(drawn(problem.bits(wanted), _ANALOGY_CASES, rng))
            sample = single_cases(*cases.locate(places))
            for clause in _in_time(self._tools.analogies.of(model.clause), self._tools.deadline):
                with suppress(TooCostlyError):
                    if cases.database.cover(clause, *sample).any() and not problem.judge(clause).wrong:
                        found.append(problem.judge(clause))
            self._alike |= {each: [] for each in found if each not in self._alike}
        return self._alike.get(model, [])

    def _lead(self, offers: _Offers) -> Candidate | None:
        """One of the best leads, by chance, so that rounds differ."""
        leads = [each for each in offers.leads if each.length <= _LONGEST_LEAD]
        return leads[min(self._tools.rng.geometric(_LEAD_CHANCE), len(leads)) - 1] if leads else None

    def _offers(self, task: _Task) -> _Offers:
        """Draw a sample, and judge what is proposed for it."""
        problem, wanted, deadline = task.problem, task.wanted, self._tools.deadline
        proposals = self._tools.propose(task.start.clause, self._sample(task))
        judged = [problem.judge(clause) for clause in _in_time(proposals.exact, deadline)]
        is_refuted = bool(judged and judged[0].wrong)
        counts = (each.count(wanted) for each in judged if not each.wrong and each.is_strong(wanted))
        share = max(counts, default=0) / wanted.bit_count()
        self.samples -= _FRUITFUL_COST if share >= _FRUITFUL_SHARE else 1
        for candidate in judged:
            self._note_negatives(problem, candidate)
        if guard := problem.judge(proposals.guard) if proposals.guard else None:
            self._note_positives(problem, wanted & ~guard.covered)
            judged.append(guard)
        inexact = proposals.partial[:1] if share >= _GOOD_SHARE else proposals.partial
        judged = list(dict.fromkeys([*judged, *map(problem.judge, _in_time(inexact, deadline))]))
        gain = partial(Candidate.gain, start=task.start, wanted=wanted)
        leads = sorted((each for each in judged if each.wrong and gain(each) > 0), key=gain, reverse=True)
        exact = [each for each in judged if not each.wrong]
        return _Offers(exact, guard if guard and _is_guard(guard, task) else None, leads, is_refuted)

    def _sample(self, task: _Task) -> tuple[Ints, Ints]:
        """The places of some wanted positives, and of some negatives that the start covers, each in random order."""
        problem, count, hard, rng = task.problem, self._tools.sample_size, self._tools.hard, self._tools.rng

        def mixed(cases: Bits, hard_ones: Bits) -> Ints:
            chosen = drawn(cases & hard_ones, count // _HARD_SHARE, rng)
            return rng.permutation(np.union1d(chosen, drawn(cases, count - len(chosen), rng)))

        positives = mixed(problem.bits(task.wanted), problem.bits(problem.among(hard)))
        negatives = mixed(problem.cases.cover(task.start.clause) & problem.negatives, hard)
        return problem.places(positives), negatives

    def _note_negatives(self, problem: Problem, candidate: Candidate) -> None:
        with suppress(TooCostlyError):
            if candidate.wrong:
                wrong = problem.cases.cover(candidate.clause) & problem.negatives
                self._note_hard(drawn(wrong, _HARD_CASES, self._tools.rng))

    def _note_positives(self, problem: Problem, missed: int) -> None:
        if missed:
            self._note_hard(problem.places(drawn(problem.bits(missed), _HARD_CASES, self._tools.rng)))

    def _note_hard(self, places: Ints) -> None:
        self._tools.hard[:] |= packed(places, len(self._tools.hard))

    def _simplified(self, problem: Problem, candidate: Candidate) -> Candidate:
        if candidate.length > _LONGEST_SIMPLIFIED:
            return candidate
        return self._tools.simplifier(problem).simplified(candidate, self._tools.deadline.is_past)

    def _with_share(self, task: _Task, share: float) -> _Task:
        floor = self.samples - share * (self.samples - task.floor)
        return task._replace(floor=floor, deadline=task.deadline.share(share))

    def _is_spent(self, task: _Task) -> bool:
        return self.samples <= task.floor or task.deadline.is_past()


def _is_guard(candidate: Candidate, task: _Task) -> bool:
    """Whether a clause keeps nearly all the wanted positives, and rules out many negatives but not all."""
    keeps = candidate.count(task.wanted) >= _GUARD_KEEPS * task.wanted.bit_count()
    return keeps and 0 < candidate.wrong <= _GUARD_LEAVES * task.start.wrong


def _pays(candidate: Candidate, task: _Task, others: list[Candidate]) -> bool:
    """Whether clauses as good as this one would explain all the wanted positives in fewer bits than listing them."""
    lengths, count = task.problem.lengths, task.wanted.bit_count()
    shape, row = lengths.shape(candidate.clause)
    is_row = any(each is not candidate and lengths.shape(each.clause)[0] == shape for each in others)
    length = min(candidate.length - task.start.length / 2, row if is_row else inf)
    listing = log2(e * (1 + task.start.wrong / count))  # for each positive
    return (length / candidate.count(task.wanted) - listing) * count <= INEXACT_BITS


def _in_time(clauses: Iterable[Clause], deadline: Deadline) -> Iterator[Clause]:
    """The first of some clauses, and the others for as long as there is time."""
    return (clause for place, clause in enumerate(clauses) if not (place and deadline.is_past()))
