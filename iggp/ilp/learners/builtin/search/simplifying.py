"""Making a clause shorter and more general, for as long as it stays as good."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from math import inf, log2

import numpy as np

from iggp.ilp.learners.builtin.features.sorts import Sorts
from iggp.ilp.learners.builtin.logic.bits import drawn
from iggp.ilp.learners.builtin.logic.cases import single_cases
from iggp.ilp.learners.builtin.logic.clauses import (
    ANY,
    EQUAL,
    Body,
    BodyLiteral,
    Clause,
    components,
    fresh,
    is_valid,
    tidy,
    variables,
)
from iggp.ilp.learners.builtin.logic.database import TooCostlyError
from iggp.ilp.learners.builtin.search.problem import Candidate, Problem

_LEAST_SAVING = 1e-6  # anything less is rounding, and edits could go round in a circle
_MANY_WORDS = 20_000  # with more, an edit is first tried on the negatives that refuted earlier ones
_WITNESSES = 4  # of those, from each refuted edit


class Simplifier:
    """Edits the clauses of one problem. It joins only arguments that `sorts` allows it to."""

    def __init__(self, problem: Problem, sorts: Sorts, rng: np.random.Generator) -> None:
        self._problem, self._sorts, self._rng = problem, sorts, rng
        self._head = dict(zip(variables(problem.cases.arity), sorts.of_head(problem.cases), strict=True))
        self._witnesses = np.zeros(0, np.int64)
        self._results: dict[Candidate, Candidate] = {}

    def simplified(self, candidate: Candidate, is_late: Callable[[], bool]) -> Candidate:
        """Return a candidate after each edit that pays. An exact one stays exact, and keeps its positives."""
        first, case_bits = candidate, log2(1 + candidate.covered.bit_count() / max(candidate.wrong, 1))

        def saving(new: Candidate) -> float:
            if not candidate.wrong:
                is_as_good = not new.wrong and new.covered & candidate.covered == candidate.covered
                return (
                    candidate.length - new.length + (new.covered != candidate.covered) if is_as_good else -inf
                )
            gained = new.covered.bit_count() - candidate.covered.bit_count() - new.wrong + candidate.wrong
            return candidate.length - new.length + case_bits * gained

        while candidate not in self._results and not is_late():
            edits = sorted(dict.fromkeys(self._edits(candidate.clause)), key=self._problem.lengths.clause)
            judged = (
                new for edit in edits if not is_late() and (new := self._judged(edit, not candidate.wrong))
            )
            if not (better := next((new for new in judged if saving(new) > _LEAST_SAVING), None)):
                break
            candidate = better
        result = self._results.get(candidate, candidate)
        self._results[first] = self._results[result] = result
        return result

    def _judged(self, clause: Clause, must_be_exact: bool) -> Candidate | None:
        problem, cases = self._problem, self._problem.cases
        if not must_be_exact or len(cases.all) < _MANY_WORDS:
            return problem.judge(clause)
        try:
            if cases.database.cover(clause, *single_cases(*cases.locate(self._witnesses))).any():
                return None
            if (candidate := problem.judge(clause)).wrong:
                more = drawn(cases.cover(clause) & problem.negatives, _WITNESSES, self._rng)
                self._witnesses = np.append(self._witnesses, more)
        except TooCostlyError:
            return None
        return candidate

    def _edits(self, clause: Clause) -> Iterator[Clause]:
        (body, exceptions), arity = clause, self._problem.cases.arity
        for edited in (
            *_shortened(body, arity),
            *_merged(body, arity),
            *_loosened(body),
            *self._lifted(body),
            *self._joined(body),
        ):
            if is_valid(tidier := tidy(edited, arity), arity):
                yield Clause(tidier, exceptions)
        for place, exception in enumerate(exceptions):
            before, after = exceptions[:place], exceptions[place + 1 :]
            yield Clause(body, before + after)
            yield from (Clause(body, (*before, edit, *after)) for edit in self._edits(exception))
            for literal in exception.body if not exception.exceptions else ():
                rest = [each for each in exception.body if each != literal]
                own = {arg for each in exception.body for arg in each.variables()}.difference(
                    variables(arity)
                )
                moved = Clause((*rest, literal.negated())).substitute(
                    dict(zip(own, fresh(len(own)), strict=True))
                )
                if is_valid(inlined := tidy((*body, *moved.body), arity), arity):
                    yield Clause(inlined, before + after)

    def _lifted(self, body: Body) -> Iterator[Body]:
        """Bodies in which a constant has become a variable: a new one, or one of the head that equalled it.

        A numeral may stand for different things in different arguments, so it is lifted only where they are alike.
        """
        uses = Counter(arg for literal in body for arg in literal.args if arg > 0)
        for constant in (constant for constant, count in uses.items() if count > 1):
            slots = [(each, at) for each in body for at, arg in enumerate(each.args) if arg == constant]
            is_name = not list(self._problem.cases.database.numbers)[constant].name.isdecimal()
            for equality in (each for each, _ in slots if each.relation == EQUAL and each.positive):
                variable, others = equality.args[0], [slot for slot in slots if slot[0] != equality]
                if all(
                    is_name if each.relation == EQUAL else self._may_join(self._head.get(variable), each, at)
                    for each, at in others
                ):
                    yield tuple(each.substitute({constant: variable}) for each in body if each != equality)
            if is_name or len({(each.relation, at) for each, at in slots}) == 1:
                yield Clause(body).substitute({constant: fresh(1)[0]}).body

    def _joined(self, body: Body) -> Iterator[Body]:
        """Bodies in which one constant has become a variable that the rest has, or one that takes the place of a `_`.

        A rule that names a square is often a special case of one that reads the square from the state.
        """
        known, blanks, (new,) = dict(self._head), [], fresh(1)
        for place, literal in ((place, each) for place, each in enumerate(body) if each.binds):
            for at, (arg, sort) in enumerate(
                zip(literal.args, self._sorts.of_relation(literal.relation), strict=True)
            ):
                if arg == ANY:
                    blanks.append((place, sort, _replaced(body, place, at, new)))
                elif arg < 0:
                    known.setdefault(arg, sort)
        for place, literal in ((place, each) for place, each in enumerate(body) if each.relation != EQUAL):
            for at in (at for at, arg in enumerate(literal.args) if arg > 0):
                for variable, sort in known.items():
                    if variable not in literal.args and self._may_join(sort, literal, at):
                        yield _replaced(body, place, at, variable)
                for other, sort, opened in blanks:
                    if other != place and self._may_join(sort, literal, at):
                        yield _replaced(opened, place, at, new)

    def _may_join(self, sort: int | None, literal: BodyLiteral, at: int) -> bool:
        argument = self._sorts.of_relation(literal.relation)[at]
        return sort is not None and self._sorts.links()[sort, argument] < inf


def _replaced(body: Body, place: int, at: int, arg: int) -> Body:
    """A body with another argument `at` some position of the literal in one `place`."""
    args = body[place].args
    return *body[:place], body[place]._replace(args=(*args[:at], arg, *args[at + 1 :])), *body[place + 1 :]


def _shortened(body: Body, arity: int) -> Iterator[Body]:
    """Bodies without a literal, a component, or all that has one variable."""
    local = dict.fromkeys(arg for literal in body for arg in literal.args if arg < -arity)
    readers = [tuple(literal for literal in body if variable in literal.args) for variable in local]
    for part in [*((literal,) for literal in body), *components(body, arity), *readers]:
        yield tuple(literal for literal in body if literal not in part)


def _loosened(body: Body) -> Iterator[Body]:
    """Bodies with `_` for one argument."""
    for place, literal in enumerate(body):
        for at, arg in enumerate(literal.args if literal.relation != EQUAL else ()):
            if arg != ANY:
                yield _replaced(body, place, at, ANY)


def _merged(body: Body, arity: int) -> Iterator[Body]:
    """Bodies in which two literals of one relation have become one, or an equality has been applied."""
    for first, second in combinations((each for each in body if each.binds), 2):
        if first.relation == second.relation:
            binding = {
                min(pair): max(pair)
                for pair in zip(first.args, second.args, strict=True)
                if min(pair) < -arity and ANY not in pair
            }
            pairs = list(zip(first.substitute(binding).args, second.substitute(binding).args, strict=True))
            if all(ours == theirs or ANY in (ours, theirs) for ours, theirs in pairs):
                merged = BodyLiteral(first.relation, tuple(ours or theirs for ours, theirs in pairs))
                yield tuple(
                    merged if each == first else each.substitute(binding) for each in body if each != second
                )
    for literal in body:
        if literal.relation == EQUAL and literal.positive and min(literal.args) < -arity:
            binding = {min(literal.args): max(literal.args)}
            yield tuple(each.substitute(binding) for each in body if each != literal)
