"""Decision lists, for a sub-target that has one value for each *key*, as `goal` has for each role.

The positives are divided into a few parts, such as the wins, the draws and the losses. A *layer* explains one part,
given that no earlier layer has decided the key, and may read the earlier layers for nothing. The last is often just
"otherwise". Separate rules for each part can leave a gap or an overlap in a state that no example shows, where a
list cannot.
"""

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import NamedTuple

from gdl import GOAL
from iggp.ilp.learners.builtin.features.sorts import counterpart
from iggp.ilp.learners.builtin.invention import abstracting
from iggp.ilp.learners.builtin.logic.clauses import ANY, EQUAL, Body, BodyLiteral, Clause, variables
from iggp.ilp.learners.builtin.search.deadline import Deadline
from iggp.ilp.learners.builtin.search.explaining import Explainer, Tools
from iggp.ilp.learners.builtin.search.problem import Candidate, Problem
from iggp.ilp.learners.builtin.search.selecting import Selector, Theory
from iggp.ilp.learners.builtin.search.workshop import Workshop

_MOST_PARTS = 4
_SAMPLES = 4  # for each layer
_LAYER_SHARE = 0.3  # of the time that is left
_SHORT_BITS = (
    50.0  # a theory that is no longer needs no list, and nor does such a rule for the facts that stay
)
_ALLOWANCE_BITS = 10.0  # a list may be this much longer than the rules that it replaces


class _Part(NamedTuple):
    """Some of a sub-target's positives."""

    positives: int
    test: Body
    """What holds of them all."""
    values: dict[int, int]
    """The constant that they all have for the last argument, if they have one."""


class _Layer(NamedTuple):
    """The clauses for one part, and the helper that stands for them."""

    part: int
    clauses: tuple[Clause, ...]
    length: float
    helper: BodyLiteral | None = None


class Layering:
    """The search for the shortest decision list.

    Args:
        workshop: Where helpers are defined.
        problem: The whole sub-target.
        tools: Gives the tools for a search that may also read some helpers.
        deadline: After it, layers are made only of the clauses that are known.
    """

    def __init__(
        self, workshop: Workshop, problem: Problem, tools: Callable[[list[int]], Tools], deadline: Deadline
    ) -> None:
        self._workshop, self._problem, self._tools, self._deadline = workshop, problem, tools, deadline
        self._cases, self._key = problem.cases, key_of(problem)
        self._parts = parts_of(problem)
        self._known: list[Clause] = []
        self._best: Sequence[_Layer] = ()
        self._shortest: dict[frozenset[int], float] = {}

    def improved(self, theory: Theory, pool: Iterable[Candidate]) -> Theory:
        """Return an exact list that is about as short as a `theory`, using the clauses of a `pool`, or else that."""
        if not self._parts or (not theory.errors and self._is_plain(theory)):
            return theory
        self._known = [each.clause for each in dict.fromkeys([*theory.clauses, *pool]) if not each.wrong]
        everything = frozenset(range(len(self._parts)))
        self._shortest[everything] = theory.total + _ALLOWANCE_BITS
        self._extend((), everything)
        read = self._workshop.database.helpers_of(each for layer in self._best for each in layer.clauses)
        clauses = [
            self._problem.judge(clause)
            for layer in self._best
            for clause in (
                self._call(layer) if layer.helper and layer.helper.relation in read else layer.clauses
            )
        ]
        length = self._shortest[everything]
        return Theory(tuple(clauses), length, 0, length) if read and clauses else theory

    def _is_plain(self, theory: Theory) -> bool:
        if self._cases.target == GOAL[0]:
            return theory.length <= _SHORT_BITS
        return (
            sum(each.length for each in theory.clauses if each.covered & self._parts[-1].positives)
            <= _SHORT_BITS
        )

    def _extend(self, layers: tuple[_Layer, ...], everything: frozenset[int]) -> None:
        """Try each way to go on with a list, the shortest first."""
        done, length = frozenset(each.part for each in layers), sum(each.length for each in layers)
        if length >= min(self._shortest.get(done, inf), self._shortest[everything]):
            return
        self._shortest[done] = length
        if done == everything:
            self._best = layers
            return
        # What stays true depends on what changes, and never the other way round.
        left = sorted(everything - done)[: None if self._cases.target == GOAL[0] else 1]
        options = filter(None, (self._layer(part, layers) for part in left))
        for layer in sorted(options, key=lambda each: each.length):
            if done | {layer.part} == everything:
                self._extend((*layers, layer), everything)
            elif helper := self._helper(layer):
                self._extend((*layers, layer._replace(helper=helper)), everything)

    def _layer(self, number: int, earlier: Sequence[_Layer]) -> _Layer | None:
        """The shortest exact clauses that are found for a part after some layers, if they cover it."""
        part, whole, workshop = self._parts[number], self._problem, self._workshop
        problem = Problem(self._cases, whole.lengths, whole.cases_of(part.positives), whole.negatives)
        helpers = [layer.helper for layer in earlier if layer.helper]
        undecided = tuple(
            BodyLiteral(each.relation, tuple(arg if arg in self._key else ANY for arg in each.args), False)
            for each in helpers
        )
        start = problem.judge(Clause((*part.test, *undecided)))
        if earlier and not start.wrong and start.covered == problem.positives:
            return _Layer(number, (start.clause,), 0.0)
        pool = [each for each in map(problem.judge, self._known) if each.covered]
        if earlier and not self._deadline.is_past():
            tools = self._tools([each.relation for each in helpers])
            tools = tools._replace(deadline=self._deadline.share(_LAYER_SHARE))
            pool += Explainer(tools, _SAMPLES).explain(problem, problem.positives, start, 1.0)
        paid = workshop.database.helpers_of([Clause(undecided)])

        def unpaid(clause: Clause) -> dict[int, float]:
            due = workshop.unpaid(clause, self._cases.symbol)
            return {helper: length for helper, length in due.items() if helper not in paid}

        theory = Selector(problem, unpaid, 0.0, 1.0).fitting(pool)
        given = {literal for each in theory.clauses for literal in each.clause.body if literal in undecided}
        length = theory.length - sum(map(whole.lengths.literal, given))
        return None if theory.errors else _Layer(number, tuple(c.clause for c in theory.clauses), length)

    def _helper(self, layer: _Layer) -> BodyLiteral | None:
        values = self._parts[layer.part].values
        concept = abstracting.layer(self._workshop.library, self._cases, layer.clauses, values)
        number = self._workshop.adopt(concept, self._cases.symbol, is_paid=False)
        head = tuple(each for each in variables(self._cases.arity) if each not in values)
        return BodyLiteral(number, head) if number else None

    def _call(self, layer: _Layer) -> tuple[Clause]:
        assert layer.helper
        values = self._parts[layer.part].values
        return (Clause((layer.helper, *(BodyLiteral(EQUAL, pair) for pair in values.items()))),)


def key_of(problem: Problem) -> list[int]:
    """Return the fewest of the head's variables, early ones by choice, whose values no two positives share."""
    cases = problem.cases
    if cases.target == GOAL[0]:
        return [~0] if cases.labels.is_key([0]) else list(variables(cases.arity))
    places = list(range(cases.arity))
    for place in reversed(range(cases.arity)):
        rest = [each for each in places if each != place]
        places = rest if cases.labels.is_key(rest) else places
    return [~place for place in places]


def parts_of(problem: Problem) -> list[_Part]:
    """Return the parts for a list, or none if the sub-target suits no list.

    Goals are divided by their commonest values, and the next state's facts into those that are new and those that stay.
    """
    cases, parts = problem.cases, list[_Part]()
    if not problem.positive_count or len(key_of(problem)) == cases.arity:
        return []
    if cases.target == GOAL[0]:
        tests = (BodyLiteral(EQUAL, (-cases.arity, value)) for value in sorted(cases.labels.domains[-1]))
        parts = [_Part(problem.where(test), (test,), {test.args[0]: test.args[1]}) for test in tests]
        parts.sort(key=lambda part: -part.positives.bit_count())
        if len(parts) > _MOST_PARTS:
            parts[_MOST_PARTS - 1 :] = [
                _Part(sum(each.positives for each in parts[_MOST_PARTS - 1 :]), (), {})
            ]
    elif (state := counterpart(cases)) is not None:
        already = BodyLiteral(state, variables(cases.arity))
        staying = problem.where(already)
        parts = [_Part(problem.positives & ~staying, (), {}), _Part(staying, (already,), {})]
    return parts if len(parts) > 1 and all(each.positives for each in parts) else []
