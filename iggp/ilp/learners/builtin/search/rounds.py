"""How hard each round of a search tries, and how it divides the positives."""

from collections.abc import Iterator
from itertools import chain, cycle
from typing import NamedTuple

from gdl import DOES, GOAL
from iggp.dataset.atoms import keyword_of
from iggp.ilp.learners.builtin.features.proposing import Effort
from iggp.ilp.learners.builtin.features.sorts import counterpart
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import ANY, EQUAL, BodyLiteral, variables
from iggp.ilp.learners.builtin.search.problem import Problem

_QUICK = Effort(cases=128, work=500_000, width=1, branches=2, branch_rows=3_000, branch_work=400_000)
_PLAIN = Effort(cases=160, work=3_000_000, width=2, branches=4, branch_rows=5_000, branch_work=1_800_000)
_WIDE = Effort(cases=160, work=10_000_000, width=2, branches=7, branch_rows=6_000, branch_work=4_000_000)
_DEEP = Effort(cases=160, work=40_000_000, width=3, branches=12, branch_rows=10_000, branch_work=10_000_000)

_MOST_PARTS = 9  # into which an argument, or the move, may divide the positives


class Round(NamedTuple):
    """The plan of one round."""

    effort: Effort
    samples: int
    keeps: float
    """The chance that a well supported clause is kept, so that its positives need no explaining."""
    surveys: bool = False
    """Whether it starts with a sample for each family of templates, to see which helpers are of use."""


FIRST_ROUNDS = [Round(_QUICK, 7, keeps=0), Round(_PLAIN, 6, keeps=1), Round(_PLAIN, 6, keeps=0, surveys=True)]
_LATER_ROUNDS = [
    Round(_WIDE, 7, keeps=1),
    Round(_WIDE, 8, keeps=0),
    Round(_WIDE, 4, keeps=0.7, surveys=True),
    Round(_DEEP, 5, keeps=0.9),
    Round(_PLAIN, 20, keeps=0.4),
    Round(_DEEP, 4, keeps=0, surveys=True),
    Round(_PLAIN, 16, keeps=1),
]
REVIEW = Round(_PLAIN, 5, keeps=0)
"""The round that follows news from another sub-target."""


def plans() -> Iterator[Round]:
    """Yield the plan of each round, for ever."""
    return chain(FIRST_ROUNDS, cycle(_LATER_ROUNDS))


def divisions(problem: Problem) -> list[list[int]]:
    """Return ways to divide a sub-target's positives into sets, for rounds to take in turn.

    The usual way for `next` is by whether a fact was true already, and for `goal` by its value. The others are by
    the last argument, by the move, and not at all.
    """
    cases, whole = problem.cases, [problem.positives]
    values = [sorted(domain) for domain in cases.labels.domains[-1:] if len(domain) <= _MOST_PARTS]
    by_value = [problem.where(BodyLiteral(EQUAL, (-cases.arity, value))) for value in chain(*values)]
    by_value = sorted(by_value, key=int.bit_count) or whole
    usual = by_value if cases.target == GOAL[0] else whole
    if (state := counterpart(cases)) is not None:
        already = problem.where(BodyLiteral(state, variables(cases.arity)))
        usual = [problem.positives & ~already, already]
    by_move = [problem.where(move) & part for part in usual for move in _moves(cases)]
    return [usual, usual, usual, by_value, usual, by_move + whole, usual, whole]


def _moves(cases: Cases) -> list[BodyLiteral]:
    """A literal for each move, or for each kind that has many, if that makes few."""
    found = []
    for number, (name, table, _, targets, _) in enumerate(cases.database.relations):
        if keyword_of(name) == DOES and table.bits is not None and cases.target in targets:
            moves = table.projected(list(range(1, table.arity))).facts.tolist()
            patterns = moves if len(moves) <= _MOST_PARTS else [[ANY] * (table.arity - 1)]
            found += [BodyLiteral(number, (ANY, *pattern)) for pattern in patterns]
    return found if 1 < len(found) <= _MOST_PARTS else []
