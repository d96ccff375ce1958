"""Which variables may fill which arguments.

A *sort* is what an argument takes: its constants in the training examples, its declared type, and its part in its
relation. Declared types alone are too coarse, since a numeral has just one, whatever it stands for.
"""

from enum import Enum, auto
from math import inf
from typing import NamedTuple

import numpy as np

from gdl import TRUE, Symbol
from iggp.ilp.learners.builtin.logic.bits import Floats, Ints
from iggp.ilp.learners.builtin.logic.boards import ALIKE, Board, blocks, likeness
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import SELF, BodyLiteral
from iggp.ilp.learners.builtin.logic.database import Database, Origin
from iggp.ilp.learners.builtin.logic.tables import Domain, Table

UNLIKE_BITS = 1.5
"""The length of a join between sorts that share next to nothing, though one holds the other."""
UNLIKE_NUMERAL_BITS = 5.0
"""The same for two sorts of numerals in the state or the moves, which may well stand for different things."""
CROSSED_BITS = 3.0
"""The length of using one of a place's coordinates as another."""
STATIC_SPLIT_BITS, STATE_SPLIT_BITS = 2.5, 0.5
"""The length of taking a place's coordinates apart. A static table mostly relates whole places."""

_MOSTLY = 0.8  # of a few numerals must be among many, for them to be of that kind


class Part(Enum):
    """What an argument does in its relation."""

    COORDINATE = auto()
    CONTENT = auto()
    """It says what is on a place with coordinates, or how many things there are."""
    STATIC = auto()
    OTHER = auto()


class Sort(NamedTuple):
    """What an argument takes."""

    constants: Domain
    part: Part
    declared: str | None
    axis: int | None
    """Which of a place's coordinates it is, if it is one."""


class Sorts:
    """The numbered sorts of a database's arguments."""

    def __init__(self, database: Database, boards: list[Board]) -> None:
        self._database = database
        self._grids = [board for board in boards if len(board.positions) > 1]
        self._numbers: dict[Sort, int] = {}
        self._of_relation: list[list[int]] = []
        self._links = np.zeros((0, 0))
        self._splits: list[float] = []
        self.sorts: list[Sort] = []
        self.counts: set[int] = set()
        """The helpers whose last argument is a count."""

    def of_head(self, cases: Cases) -> list[int]:
        """Return the sort of each argument of a sub-target. One that gives the next state has those of the state."""
        state = counterpart(cases)
        parts = [Part.OTHER] * cases.arity if state is None else self._parts(state)
        domains = cases.labels.domains if state is None else self._database.table(state).domains
        joined = map(frozenset.union, domains, cases.labels.domains)
        return list(
            map(
                self._number,
                joined,
                parts,
                self._declared(cases.symbol),
                self._axes(cases.labels if state is None else self._database.table(state)),
            )
        )

    def of_relation(self, relation: int) -> list[int]:
        """Return the sort of each argument of a relation."""
        for number in range(len(self._of_relation), relation + 1):
            name, table, origin, _, _ = self._database.relations[number]
            declared = self._declared((name if origin == Origin.GIVEN else "", table.arity))
            axes = self._axes(table)
            self._of_relation.append(
                list(map(self._number, table.domains, self._parts(number), declared, axes))
            )
            split = STATIC_SPLIT_BITS if table.bits is None else STATE_SPLIT_BITS * axes.count(0)
            self._splits += [split * bool(axis) for axis in axes]
        return self._of_relation[relation]

    def of_output(self, literal: BodyLiteral, place: int, known: dict[int, int]) -> int:
        """Return the sort of the variable that a literal binds at `place`, given the sorts that are `known`.

        A static relation such as a successor keeps the sort of the variable that it starts from.
        """
        slots = self.of_relation(literal.relation)
        sort = self.sorts[slots[place]]
        if sort.part != Part.STATIC:
            return slots[place]
        inputs = [at for at, arg in enumerate(literal.args) if arg in known]
        for at in sorted(inputs, key=lambda at: (at - place) % 2):
            if likeness(self.sorts[slots[at]].constants, sort.constants) >= ALIKE:
                return known[literal.args[at]]
        return slots[place]

    def levels(self) -> Ints:
        """Return the sort of each level of the index, in the shape (levels,)."""
        self.of_relation(len(self._database.relations) - 1)
        return np.array([sort for sorts in self._of_relation for sort in sorts], np.int64)

    def splits(self) -> Floats:
        """Return, for each level that is a later coordinate of a place, the length of parting it from the last."""
        self.of_relation(len(self._database.relations) - 1)
        return np.array(self._splits)

    def links(self) -> Floats:
        """Return the bits that it takes to join two sorts, in the shape (sorts, sorts). Most are infinite."""
        if (known := len(self._links)) < len(self.sorts):
            numerals = frozenset(
                number for term, number in self._database.numbers.items() if term.name.isdecimal()
            )
            self._links = np.pad(self._links, (0, len(self.sorts) - known))
            for new in range(known, len(self.sorts)):
                row = [_link(self.sorts[new], other, numerals) for other in self.sorts[: new + 1]]
                self._links[new, : new + 1] = self._links[: new + 1, new] = row
        return self._links

    def _number(self, constants: Domain, part: Part, declared: str | None, axis: int | None) -> int:
        if (sort := Sort(constants, part, declared, axis)) not in self._numbers:
            self._numbers[sort] = len(self.sorts)
            self.sorts.append(sort)
        return self._numbers[sort]

    def _axes(self, table: Table) -> list[int | None]:
        """Which coordinate each argument is. A static relation with just one place may well be a successor or a sum."""
        places = max((blocks(table.domains, board.axes) for board in self._grids), key=len, default=[])
        axes = {
            at: axis
            for place in places
            for axis, at in enumerate(place)
            if table.bits is not None or len(places) > 1
        }
        return list(map(axes.get, range(table.arity)))

    def _declared(self, symbol: Symbol) -> tuple[str | None, ...]:
        found = (each.declared[symbol] for each in self._database.tasks.values() if symbol in each.declared)
        return next(found, (None,) * symbol[1])

    def _parts(self, relation: int) -> list[Part]:
        _, table, _, _, definition = self._database.relations[relation]
        if table.bits is None:
            return [Part.STATIC] * table.arity
        coordinates = {at for board in self._grids if board.relation == relation for at in board.positions}
        parts = [Part.CONTENT if coordinates else Part.OTHER] * table.arity
        for at in coordinates:
            parts[at] = Part.COORDINATE
        for literal in (
            each for clause in definition for each in clause.body if each.binds and each.relation != SELF
        ):
            for arg, sort in zip(literal.args, self._of_relation[literal.relation], strict=True):
                if -table.arity <= arg < 0 and self.sorts[sort].part != Part.STATIC:
                    parts[~arg] = self.sorts[sort].part
        return [*parts[:-1], Part.CONTENT] if relation in self.counts else parts


def counterpart(cases: Cases) -> int | None:
    """Return the relation of the state whose next facts a sub-target gives, if there is one."""
    database, name = cases.database, TRUE[0] + cases.symbol[0].removeprefix("next")
    alike = (number for number in database.given() if database.relations[number].name == name)
    return next((number for number in alike if database.table(number).arity == cases.arity), None)


def _link(first: Sort, second: Sort, numerals: Domain) -> float:
    shared, parts = first.constants & second.constants, {first.part, second.part}
    smaller, larger = sorted([first, second], key=lambda sort: len(sort.constants))
    is_one_type = first.declared is not None and first.declared == second.declared
    if len(shared) < ALIKE * max(len(smaller.constants), 1) and not is_one_type:
        return inf
    unlikeness = 1 - likeness(first.constants, second.constants)
    is_too_large = smaller.part == Part.COORDINATE and larger.part != Part.STATIC and unlikeness > ALIKE
    has_coordinate = any(each.part != Part.STATIC and each.axis is not None for each in (first, second))
    has_content = any(each.part == Part.CONTENT and each.axis is None for each in (first, second))
    if (has_coordinate and has_content) or parts == {Part.COORDINATE, Part.CONTENT} or is_too_large:
        return inf
    is_doubtful = shared <= numerals and Part.STATIC not in parts and not is_one_type
    if is_doubtful and len(shared) < _MOSTLY * len(smaller.constants) and unlikeness > ALIKE:
        return inf
    is_crossed = None not in (first.axis, second.axis) and first.axis != second.axis
    return unlikeness * (UNLIKE_NUMERAL_BITS if is_doubtful else UNLIKE_BITS) + CROSSED_BITS * is_crossed
