"""Making a clause shorter and more general, for as long as it stays right."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from iggp.ilp.learners.builtin.coverage.clauses import (
    ANY,
    EQUAL,
    Body,
    BodyLiteral,
    Clause,
    components,
    is_valid,
    tidy,
)
from iggp.ilp.learners.builtin.coverage.matching import MAX_VARIABLES
from iggp.ilp.learners.builtin.refinement.proposing import SearchEffort
from iggp.ilp.learners.builtin.search.problem import Candidate, CoverProblem

_LEAST_PROFIT = 1e-6  # anything less is rounding, and edits could go round in a circle


def simplify(candidate: Candidate, problem: CoverProblem, effort: SearchEffort) -> Candidate:
    """Return the candidate after each edit that pays: first those that drop something, and then the finer ones."""
    for fine in (False, True):
        while not effort.is_late():
            edits = (problem.judge(clause) for clause in _edits(candidate.clause, problem.cases.arity, fine))
            least = problem.profit(candidate) + _LEAST_PROFIT
            better = (each for each in edits if problem.accepts(each) and problem.profit(each) > least)
            chosen = next(better, None) if fine else max(better, key=problem.profit, default=None)
            if not chosen:
                break
            candidate = chosen
    return candidate


def _edits(clause: Clause, arity: int, fine: bool) -> Iterator[Clause]:
    body, exceptions = clause
    edited = (tidy(each, arity) for each in (_generalised(body, arity) if fine else _shortened(body, arity)))
    for each in dict.fromkeys(edited):
        if is_valid(each, arity):
            yield Clause(each, exceptions)
    for place, exception in enumerate(exceptions):
        before, after = exceptions[:place], exceptions[place + 1 :]
        yield Clause(body, before + after)
        if fine:
            yield from (Clause(body, (*before, edit, *after)) for edit in _edits(exception, arity, fine))
        if len(exception.body) == 1 and not exception.exceptions:
            literal = exception.body[0]
            yield Clause((*body, literal._replace(positive=not literal.positive)), before + after)


def _shortened(body: Body, arity: int) -> Iterator[Body]:
    for part in [*((literal,) for literal in body), *components(body, arity)]:
        yield tuple(literal for literal in body if literal not in part)


def _generalised(body: Body, arity: int) -> Iterator[Body]:
    yield from _shortened(body, arity)
    yield from _merged(body)
    yield from _lifted(body)
    for place, literal in enumerate(body):
        for position, arg in enumerate(literal.args):
            if arg != ANY:
                args = (*literal.args[:position], ANY, *literal.args[position + 1 :])
                yield (*body[:place], literal._replace(args=args), *body[place + 1 :])


def _merged(body: Body) -> Iterator[Body]:
    """Bodies where two literals of one relation have become one."""
    for first, second in combinations(body, 2):
        if first.relation == second.relation and first.positive and second.positive:
            args = tuple(ours or theirs for ours, theirs in zip(first.args, second.args, strict=True))
            merged = BodyLiteral(first.relation, args)
            if merged.implies(second):
                yield tuple(merged if each == first else each for each in body if each != second)


def _lifted(body: Body) -> Iterator[Body]:
    """Bodies where a constant that is used twice has become a variable."""
    uses = Counter(arg for literal in body for arg in literal.args if arg > 0)
    for constant in (constant for constant, count in uses.items() if count > 1):
        for literal in body:
            if literal.relation == EQUAL and literal.positive and literal.args[1] == constant:
                yield tuple(each.substitute({constant: literal.args[0]}) for each in body if each != literal)
        yield tuple(each.substitute({constant: ~MAX_VARIABLES}) for each in body)
