"""Clauses like a known one: the same move in another direction, or the same rule for another player.

One search then pays for a whole family, and a member with few cases gets the shape of the well-supported one.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from iggp.ilp.learners.builtin.coverage.bits import size
from iggp.ilp.learners.builtin.coverage.cases import Cases
from iggp.ilp.learners.builtin.coverage.clauses import EQUAL, BodyLiteral, Clause
from iggp.ilp.learners.builtin.refinement.proposing import SearchEffort
from iggp.ilp.learners.builtin.search.problem import Candidate, CoverProblem

_MOST_CLAUSES = 64  # that are judged for one model
_SMALL_DOMAIN = 6  # so few constants may well play like parts, as roles or colours do


def analogues(candidate: Candidate, problem: CoverProblem, effort: SearchEffort) -> list[Candidate]:
    """Return the acceptable clauses that are like a candidate's, and that cover some of the problem's positives."""
    cases, found = problem.cases, []
    mirrored = _mirrored(candidate.clause, cases)
    shapes = dict.fromkeys(turned for each in mirrored for turned in _turned(each, cases))
    clauses = dict.fromkeys(each for shape in shapes for each in _recoloured(shape, cases))
    for clause in islice(clauses, 1, _MOST_CLAUSES):
        if effort.is_late():
            break
        if size(cases.cover(clause, problem.positives)) and problem.accepts(judged := problem.judge(clause)):
            found.append(judged)
    return found


def _changed(clause: Clause, change: Callable[[BodyLiteral], BodyLiteral]) -> Clause:
    exceptions = tuple(_changed(each, change) for each in clause.exceptions)
    return Clause(tuple(map(change, clause.body)), exceptions)


def _swapped(clause: Clause, relation: int, place: int) -> Clause:
    """With two neighbouring arguments of one relation the other way round."""

    def swap(literal: BodyLiteral) -> BodyLiteral:
        args = list(literal.args)
        args[place : place + 2] = reversed(args[place : place + 2])
        return literal._replace(args=tuple(args)) if literal.relation == relation else literal

    return _changed(clause, swap)


def _exchanged(clause: Clause, first: int, second: int) -> Clause:
    return _changed(clause, lambda literal: literal.substitute({first: second, second: first}))


def _relations(clause: Clause) -> list[int]:
    return sorted({literal.relation for literal in clause.literals()} - {EQUAL})


def _mirrored(clause: Clause, cases: Cases) -> Iterator[Clause]:
    """The clause, and the same with a static relation between two of a kind reversed."""
    yield clause
    for number in _relations(clause):
        relation = cases.database.relations[number]
        if relation.bits is None and relation.arity == 2 and frozenset.intersection(*relation.domains):
            yield _swapped(clause, number, 0)


def _turned(clause: Clause, cases: Cases) -> Iterator[Clause]:
    """The clause, and the same with the first pair of coordinates exchanged in the head and in the state."""
    yield clause
    for number in _relations(clause):
        if not cases.database.is_static(number):
            for place in _pairs(cases.database.relations[number].domains)[:1]:
                clause = _swapped(clause, number, place)
    for place in _pairs(cases.labels.domains)[:1]:
        clause = _exchanged(clause, ~place, ~(place + 1))
    yield clause


def _pairs(domains: list[frozenset[int]]) -> list[int]:
    return [place for place in range(len(domains) - 1) if len(domains[place] & domains[place + 1]) > 2]


def _recoloured(clause: Clause, cases: Cases) -> Iterator[Clause]:
    """The clause, and the same with one constant exchanged for another of its few kin."""
    yield clause
    for relation, args, _ in clause.literals():
        for place, arg in enumerate(args):
            if relation != EQUAL:
                domain = cases.database.relations[relation].domains[place]
            else:
                domain = cases.labels.domains[~args[0]] if -cases.arity <= args[0] < 0 else frozenset()
            if arg > 0 and len(domain) <= _SMALL_DOMAIN:
                yield from (_exchanged(clause, arg, other) for other in sorted(domain - {arg}))
