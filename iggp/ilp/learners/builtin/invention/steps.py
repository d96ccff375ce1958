"""The steps between places: those that the game's statics give, and those made of its axes' successors."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from gdl import KEYWORDS
from iggp.ilp.learners.builtin.invention.library import Library
from iggp.ilp.learners.builtin.logic.boards import Order, blocks, statics
from iggp.ilp.learners.builtin.logic.clauses import ANY, Args, BodyLiteral, clause_of, fresh, variables
from iggp.ilp.learners.builtin.logic.database import Database, Origin
from iggp.ilp.learners.builtin.logic.tables import Domain, Table

_MOST_DIRECTIONS = 26
_MOST_DENSITY = 0.5  # a relation between more pairs of places says nothing about nearness
_SIGNS = {-1: "down", 0: "same", 1: "up"}


class Step(NamedTuple):
    """A static relation from a place to its neighbours."""

    name: str
    literal: BodyLiteral
    """It is over the first variables: those of the two places, and then any direction."""
    directions: int
    """How many arguments say in which direction it goes, which is 0 or 1."""
    pairs: Table
    """The places that it joins."""
    is_straight: bool
    """Whether a place has at most one neighbour in each direction, so that steps can go on in a line."""

    def between(self, start: Args, end: Args, direction: Args = (ANY,)) -> BodyLiteral:
        """Return the literal which says that it leads from one place to another."""
        args = *start, *end, *direction[: self.directions]
        return self.literal.substitute(dict(zip(variables(len(args)), args, strict=True)))


def step_of(database: Database, relation: int, start: range, end: range) -> Step:
    """Return a relation as a step, given the arguments of its two places. Any other is its direction."""
    table = database.table(relation)
    direction = [at for at in range(table.arity) if at not in start and at not in end]
    order = [*start, *end, *direction]
    literal = BodyLiteral(relation, tuple(~order.index(at) for at in range(table.arity)))
    is_straight = table.is_key([*start, *direction]) and table.is_key([*end, *direction])
    name = database.relations[relation].name
    return Step(name, literal, len(direction), table.projected([*start, *end]), is_straight)


def given_steps(database: Database, axes: Sequence[Domain]) -> Iterator[Step]:
    """Yield the game's own steps on some axes, with the smallest first."""
    for number in sorted(statics(database), key=lambda number: len(database.table(number).facts)):
        name, table, *_ = database.relations[number]
        if name.partition("_")[0] not in KEYWORDS and (places := _two_places(table, axes)):
            step = step_of(database, number, *places)
            others = (
                table.domains[at] for at in range(table.arity) if not any(at in each for each in places)
            )
            is_sparse = len(step.pairs.facts) <= _MOST_DENSITY * prod(map(len, axes)) ** 2
            if is_sparse and prod(map(len, others)) <= _MOST_DIRECTIONS:
                yield step


def _two_places(table: Table, axes: Sequence[Domain]) -> list[range]:
    """The two places of a relation that has at most one more argument, which is taken to be its first if it can be."""
    spare = table.arity - 2 * len(axes)
    for shift in range(spare, -1, -1) if spare <= 1 else ():
        if len(found := blocks(table.domains[shift:], axes)) == 2:
            return [range(each.start + shift, each.stop + shift) for each in found]
    return []


def successor(library: Library, axis: Domain, order: Order, origin: Origin = Origin.INTERNAL) -> int:
    """Return a relation that leads from each constant of an axis to the next, and holds of nothing else."""
    if order.successor is None:
        return library.chain("followed_by", order.constants, origin)
    pair, domains = variables(2), library.database.table(order.successor.relation).domains
    is_wider = any(
        arg < 0 and not domain <= axis for arg, domain in zip(order.successor.args, domains, strict=True)
    )
    ranges = library.ranges(pair, [axis, axis]) if is_wider else []
    return library.rule("followed_on_board", pair, [order.successor, *ranges], origin=Origin.INTERNAL)


class Grid:
    """The steps that move by at most one along each of several axes, given each axis's successor relation."""

    def __init__(self, library: Library, axes: Sequence[Domain], successors: Mapping[Domain, int]) -> None:
        self._library, self._axes, self._successors = library, axes, successors
        every = [each for each in product(_SIGNS, repeat=len(axes)) if any(each)]
        straight = [each for each in every if each.count(0) == len(axes) - 1]
        self.all = self._step("step", every, Origin.INVENTED)
        self.straight = self._step("straight_step", straight, Origin.INTERNAL)
        self.onward = [
            self._step(name, [each for each in directions if each > (0,) * len(axes)], Origin.INTERNAL)
            for name, directions in (("onward", every), ("straight_on", straight))
        ]
        """Those two with only one of each pair of opposite directions, which is enough for lines."""
        library.listed("straight", [[self._direction(each)] for each in straight], Origin.INVENTED)

    def _direction(self, signs: tuple[int, ...]) -> int:
        return self._library.database.constant("_".join(_SIGNS[sign] for sign in signs))

    def _step(self, name: str, directions: list[tuple[int, ...]], origin: Origin) -> Step:
        width, clauses = len(self._axes), []
        for signs in directions:
            start, end, body = fresh(width), list(fresh(width)), []
            for at, (axis, sign) in enumerate(zip(self._axes, signs, strict=True)):
                if sign:
                    body.append(BodyLiteral(self._successors[axis], (start[at], end[at])[::sign]))
                else:
                    end[at] = start[at]
                    body.append(self._library.within(start[at], axis))
            clauses.append(clause_of((self._direction(signs), *start, *end), body))
        number = self._library.define(name, 2 * width + 1, clauses, origin)
        return step_of(self._library.database, number, range(1, width + 1), range(width + 1, 2 * width + 1))
