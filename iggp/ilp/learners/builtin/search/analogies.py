"""Clauses like a known one: the same move in another direction, or the same rule for another player.

One search then pays for a whole family, and a member with few cases gets the shape of the well supported one.
"""

from collections.abc import Callable, Iterator
from itertools import islice, product

from iggp.ilp.learners.builtin.features.sorts import Sorts
from iggp.ilp.learners.builtin.logic.boards import ALIKE, likeness
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import EQUAL, BodyLiteral, Clause
from iggp.ilp.learners.builtin.logic.database import Origin

_MOST_CLAUSES = 160
_MOST_AXES = 2  # that are mirrored one by one
_FEW_KIN = 6  # so few constants may well play like parts, as players or directions do


class Analogies:
    """The clauses of one sub-target that are like each other."""

    def __init__(self, cases: Cases, sorts: Sorts) -> None:
        self._cases, self._database, self._sorts = cases, cases.database, sorts
        self._head = self._starts(sorts.of_head(cases))

    def of(self, clause: Clause) -> Iterator[Clause]:
        """Yield a clause mirrored, transposed, and with one constant exchanged for another, in each combination."""
        plain = _changed(clause, self._as_equality)
        shapes = dict.fromkeys(
            turned for each in self._mirrored(plain) for turned in (each, self._transposed(each))
        )
        return islice(
            dict.fromkeys(each for shape in shapes for each in self._exchanged(shape)), 1, _MOST_CLAUSES
        )

    def _as_equality(self, literal: BodyLiteral) -> BodyLiteral:
        """A static relation that holds of one constant stands for that."""
        table = self._database.table(literal.relation)
        is_name = table.bits is None and table.facts.shape == (1, 1) and literal.variables()
        return (
            BodyLiteral(EQUAL, (literal.args[0], int(table.facts[0, 0])), literal.positive)
            if is_name
            else literal
        )

    def _mirrored(self, clause: Clause) -> Iterator[Clause]:
        """The clause with the steps along any of its axes reversed. Steps that share a variable are on one axis."""
        axes: list[set[BodyLiteral]] = []
        for literal in filter(self._is_step, clause.literals()):
            joined = [
                axis for axis in axes if any(set(each.args[-2:]) & set(literal.args[-2:]) for each in axis)
            ]
            axes = [*(axis for axis in axes if axis not in joined), {literal}.union(*joined)]
        axes = axes if len(axes) <= _MOST_AXES else [set().union(*axes)]
        for choice in product((False, True), repeat=len(axes)):
            flipped = set().union(
                *(axis for axis, is_flipped in zip(axes, choice, strict=True) if is_flipped)
            )
            yield _changed(clause, lambda each: _swapped(each, [len(each.args) - 2] * (each in flipped)))  # noqa: B023

    def _is_step(self, literal: BodyLiteral) -> bool:
        """Whether its last two arguments are of one kind, and are not a place's coordinates."""
        _, table, origin, _, _ = self._database.relations[literal.relation]
        is_pair = (
            table.arity > 1 and likeness(*table.domains[-2:]) >= ALIKE and not self._places(literal.relation)
        )
        return is_pair and (table.bits is None or origin == Origin.INVENTED)

    def _places(self, relation: int) -> list[int]:
        return self._starts(self._sorts.of_relation(relation))

    def _starts(self, sorts: list[int]) -> list[int]:
        """Where each pair of coordinates starts among some arguments."""
        return [at - 1 for at, sort in enumerate(sorts) if self._sorts.sorts[sort].axis == 1]

    def _transposed(self, clause: Clause) -> Clause:
        """The clause with the first two coordinates of each place exchanged."""
        renamed = clause.substitute({~(at + way): ~(at + 1 - way) for at in self._head for way in (0, 1)})
        return _changed(renamed, lambda each: _swapped(each, self._places(each.relation)))

    def _exchanged(self, clause: Clause) -> Iterator[Clause]:
        """The clause, and the same with one constant exchanged for another of its few kin."""
        yield clause
        for literal in clause.literals():
            for place, arg in enumerate(literal.args):
                kin = self._kin(clause, literal, place) if arg > 0 else frozenset()
                for other in sorted(kin - {arg}) if len(kin) <= _FEW_KIN else ():
                    yield clause.substitute({arg: other, other: arg})

    def _kin(self, clause: Clause, literal: BodyLiteral, place: int) -> frozenset[int]:
        """The constants that could stand at a place in a literal."""
        if literal.relation != EQUAL:
            return self._database.table(literal.relation).domains[place]
        if -self._cases.arity <= (variable := literal.args[0]) < 0:
            return self._cases.labels.domains[~variable]
        binders = (each for each in clause.literals() if each.binds and variable in each.args)
        return next((self._kin(clause, each, each.args.index(variable)) for each in binders), frozenset())


def _changed(clause: Clause, change: Callable[[BodyLiteral], BodyLiteral]) -> Clause:
    return Clause(
        tuple(map(change, clause.body)), tuple(_changed(each, change) for each in clause.exceptions)
    )


def _swapped(literal: BodyLiteral, places: list[int]) -> BodyLiteral:
    """A literal with the argument at each of some places exchanged with the next."""
    args = list(literal.args)
    for at in places:
        args[at : at + 2] = args[at + 1], args[at]
    return literal._replace(args=tuple(args))
