"""GDL requires that each role has a legal move until the game is over. So a state in which one has none is terminal.

That holds of every well-formed game, even if no example shows such a state, as few show a full board.
"""

from collections.abc import Sequence

import numpy as np

from gdl import ROLE
from iggp.ilp.learners.builtin.invention import abstracting
from iggp.ilp.learners.builtin.logic.bits import size
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import ANY, BodyLiteral, Clause
from iggp.ilp.learners.builtin.search.selecting import Theory, strong, union
from iggp.ilp.learners.builtin.search.workshop import Workshop

_SUPPORTED_SHARE = 0.9
_FEW_MOVES = 2  # if one of so few is always legal, as waiting or passing is, a role is never stuck


def stuck(workshop: Workshop, legal: Sequence[tuple[Cases, Theory]]) -> Clause | None:
    """Return the clause which says that some role has no legal move, given a theory for each sub-target of `legal`.

    There is none if the examples suggest that this never happens, or if a theory is too large or may miss moves.
    """
    database = workshop.database
    roles = [each for each in database.given() if database.relations[each].name == ROLE[0]]
    if not (roles and legal) or _always_has_a_move([cases for cases, _ in legal]):
        return None
    if any(_may_miss_moves(*each) for each in legal):
        return None
    body = [BodyLiteral(roles[0], (~0,))]
    for cases, theory in (each for each in legal if each[1].clauses):
        concept = abstracting.whole(workshop.library, cases, [each.clause for each in theory.clauses])
        if not (helper := workshop.adopt(concept, cases.symbol, is_paid=True)):
            return None
        body.append(BodyLiteral(helper, (~0, *[ANY] * (cases.arity - 1)), False))
    return Clause(tuple(body))


def _may_miss_moves(cases: Cases, theory: Theory) -> bool:
    """Whether a theory misses a known move, or has learned many by heart, so that a new state may seem to have none."""
    supported, covered = (union(each).bit_count() for each in (strong(theory.clauses), theory.clauses))
    return covered < size(cases.positives) or supported < _SUPPORTED_SHARE * covered


def _always_has_a_move(legal: Sequence[Cases]) -> bool:
    """Whether each role has a few moves of which one is legal in every example."""
    roles = np.concatenate([each.labels.facts[:, 0] for each in legal])
    bits = np.vstack([each.labels.bits for each in legal if each.labels.bits is not None])
    for role in np.unique(roles):
        left, own = legal[0].examples, bits[roles == role]
        for _ in range(_FEW_MOVES):
            left = left & ~own[np.bitwise_count(own & left).sum(axis=1).argmax()]
        if left.any():
            return False
    return True
