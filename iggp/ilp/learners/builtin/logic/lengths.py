"""Description lengths, in bits: of clauses, and of the labels that clauses get wrong.

A search prefers the program for which the two together are least.
"""

from collections.abc import Hashable, Iterable
from math import lgamma, log, log2, sqrt

import numpy as np

from gdl import GOAL
from iggp.ilp.learners.builtin.logic.bits import Floats, size
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import EQUAL, SELF, BodyLiteral, Clause
from iggp.ilp.learners.builtin.logic.database import Database, Origin

RELATION_BITS = {
    Origin.GIVEN: 4.0,
    Origin.TARGET: 5.0,
    Origin.INVENTED: 6.5,
    Origin.LEARNED: 7.0,
    Origin.INTERNAL: 4.0,
}
"""The length of naming a relation. The game's own win where they do as well as a helper."""
EQUALITY_BITS = 2.0
VARIABLE_BITS = 1.0
CONSTANT_BITS = 2.0
"""What a constant takes beyond the choice among those of its argument."""
NEGATION_BITS = 1.0
EXCEPTION_BITS = 6.0
CLAUSE_BITS = 5.0
ROW_BITS = 5.0
"""What a clause takes beyond its constants, if another has its shape."""
INEXACT_BITS = 180.0
"""The length of saying that any label is wrong. It is what a program may spend on its last few cases."""

_FEW_POSITIVES, _MOST_WEIGHT = 400, 2.5
_INVENTED_CHOICES = 8  # that a constant is taken to be among, if the game does not have it


class Lengths:
    """The lengths of clauses over a database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._clauses: dict[Clause, float] = {}
        self._shapes: dict[Clause, tuple[Hashable, float]] = {}
        choices = np.full(database.capacity, np.inf)
        columns = [np.unique(column) for atoms in database.atoms.values() for column in atoms.T]
        columns += [
            np.array(list(each))
            for relation in database.relations
            for each in relation.table.domains
            if len(each) > 1
        ]
        for constants in columns:
            choices[constants] = np.minimum(choices[constants], max(len(constants), 2))
        self.constants: Floats = CONSTANT_BITS + np.log2(
            np.where(choices < np.inf, choices, _INVENTED_CHOICES)
        )
        """The length of each constant in an equality, going by the smallest argument that takes it."""

    def clause(self, clause: Clause) -> float:
        """Return the length of a clause with its exceptions, but without the helpers that it reads."""
        if clause not in self._clauses:
            exceptions = sum(EXCEPTION_BITS + self.clause(each) - CLAUSE_BITS for each in clause.exceptions)
            self._clauses[clause] = CLAUSE_BITS + sum(map(self.literal, clause.body)) + exceptions
        return self._clauses[clause]

    def clauses(self, clauses: Iterable[Clause]) -> float:
        """Return the sum of the lengths of some clauses."""
        return sum(map(self.clause, clauses))

    def shape(self, clause: Clause) -> tuple[Hashable, float]:
        """Return what a clause shares with those that differ only in constants, and its length after one of them.

        Such clauses are the rows of a table. The order of their literals does not matter.
        """
        if clause not in self._shapes:
            bare = [each._replace(args=tuple(min(arg, 1) for arg in each.args)) for each in clause.literals()]
            constants = sum(self._constants_in(literal) for literal in clause.literals())
            self._shapes[clause] = (
                (len(clause.body), *sorted(bare)),
                min(ROW_BITS + constants, self.clause(clause)),
            )
        return self._shapes[clause]

    def literal(self, literal: BodyLiteral) -> float:
        """Return the length of a literal."""
        if literal.relation == SELF:
            return RELATION_BITS[Origin.INTERNAL] + VARIABLE_BITS * len(literal.args)
        relation = self._database.relations[literal.relation]
        length = EQUALITY_BITS if literal.relation == EQUAL else RELATION_BITS[relation.origin]
        length += VARIABLE_BITS * len(literal.variables()) + NEGATION_BITS * (not literal.positive)
        return length + self._constants_in(literal)

    def _constants_in(self, literal: BodyLiteral) -> float:
        slots = zip(literal.args, self._database.table(literal.relation).domains, strict=True)
        return float(
            sum(
                CONSTANT_BITS + log2(len(own)) if own else self.constants[arg]
                for arg, own in slots
                if arg > 0
            )
        )


def choice_bits(cases: int, chosen: int) -> float:
    """Return the length of saying how many of some cases are chosen, and which."""
    chosen = min(chosen, cases)
    return (lgamma(cases + 1) - lgamma(chosen + 1) - lgamma(cases - chosen + 1)) / log(2) + log2(chosen + 1)


def error_bits(positives: int, negatives: int, covered: int, wrong: int) -> float:
    """Return the length of the labels, given a program that has `covered` of the positives and `wrong` negatives.

    No rate of noise is assumed. The errors among the cases that it covers are listed, and so are those among the rest.
    """
    missed, wrong = positives - covered, min(wrong, negatives)
    return choice_bits(covered + wrong, wrong) + choice_bits(missed + negatives - wrong, missed)


def label_weight(cases: Cases) -> float:
    """Return what the length of a sub-target's labels counts for.

    A wrong goal value makes two wrong labels, and mostly does so for each player, so those count for less. Where
    positives are few, even a true rule has few cases, so they count for more.
    """
    positives = max(size(cases.positives), 1)
    repeats = max(2 * positives / size(cases.examples), 1) if cases.target == GOAL[0] else 1
    return min(max(sqrt(_FEW_POSITIVES / positives), 1), _MOST_WEIGHT) / repeats
