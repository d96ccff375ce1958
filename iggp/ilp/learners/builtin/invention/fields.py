"""The fields of a board: what is on a place, whether anything is, and what the statics say of that thing."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from math import prod
from typing import NamedTuple

import numpy as np

from gdl import TRUE
from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.logic.boards import ALIKE, Board, blocks, likeness, statics
from iggp.ilp.learners.builtin.logic.clauses import ANY, EQUAL, Args, BodyLiteral, fresh, variables
from iggp.ilp.learners.builtin.logic.database import Database
from iggp.ilp.learners.builtin.logic.tables import Domain, Table

_MOST_VIEWS = 3
_MOST_ASPECTS = 8  # values that a view may have for what is on a place
_LARGEST_REGION = 0.6  # of the places
_FEW_CONTENTS = 4  # with no more, each is as good as any as the one that stands for an empty place


class Field(NamedTuple):
    """A property of places, perhaps with parameters such as a player."""

    name: str
    literal: BodyLiteral
    """It is over the first variables: those of the place, and then the parameters."""
    axes: tuple[Domain, ...]
    table: Table
    """The places and parameters of which it holds."""
    is_absence: bool = False
    """Whether it says that nothing is on a place."""

    @property
    def is_several(self) -> bool:
        """Whether it ever holds of two places at once, with the same parameters."""
        return not self.table.is_key(list(range(len(self.axes), self.table.arity)))

    @property
    def parameters(self) -> list[Domain]:
        """The constants that each parameter takes."""
        return self.table.domains[len(self.axes) :]

    @property
    def variants(self) -> int:
        """How many ways there are to fill the parameters."""
        return int(np.prod([len(each) for each in self.parameters]))

    def at(self, place: Args, parameters: Args) -> BodyLiteral:
        """Return the literal which says that it holds of a place."""
        args = *place, *parameters
        return self.literal.substitute(dict(zip(variables(len(args)), args, strict=True)))


def stem(database: Database, relation: int) -> str:
    """Return what the names of a relation's helpers are made from."""
    return database.relations[relation].name.removeprefix(f"{TRUE[0]}_")


def plain_field(database: Database, board: Board, name: str = "", last: int | None = None) -> Field:
    """Return the field of a board's own relation. With `last`, its last argument is that constant, or `_`."""
    table = database.table(board.relation)
    others = [at for at in range(table.arity - (last is not None)) if at not in board.positions]
    order = [*board.positions, *others]
    args = tuple(~order.index(at) if at in order else last or ANY for at in range(table.arity))
    if last and table.bits is not None:
        table = Table(table.facts[table.facts[:, -1] == last], table.bits[table.facts[:, -1] == last])
    name = name or stem(database, board.relation)
    return Field(name, BodyLiteral(board.relation, args), board.axes, table.projected(order))


def field_of(database: Database, helper: int, axes: tuple[Domain, ...]) -> Field:
    """Return the field of a helper whose first arguments are a place."""
    return plain_field(database, Board(helper, tuple(range(len(axes))), axes))


def fields(library: Library, board: Board, with_views: bool) -> Iterator[Field]:
    """Yield a board's fields. Any helpers that they need are added."""
    database, plain = library.database, plain_field(library.database, board)
    table = database.table(board.relation)
    has_content = table.arity - 1 not in board.positions and len(table.domains[-1]) > 1
    filled = plain_field(database, board, "filled", ANY) if has_content else plain
    yield plain
    with suppress(UselessError):
        if varies(database, filled.table):
            if has_content:
                yield filled
            if not filled.is_several:
                return
            yield _complement(library, filled, "empty" if has_content else f"no_{plain.name}")
        elif has_content and len(table.domains[-1]) > 2:
            yield from _around_blanks(library, board, plain)
    if has_content and with_views:
        yield from islice(_views(library, plain), _MOST_VIEWS)


def _complement(library: Library, field: Field, name: str) -> Field:
    place, rest = fresh(len(field.axes)), fresh(len(field.parameters))
    ranges = library.ranges((*place, *rest), [*field.axes, *field.parameters])
    absent = library.rule(name, (*place, *rest), [*ranges, field.at(place, rest).negated()])
    return field_of(library.database, absent, field.axes)._replace(is_absence=True)


def _around_blanks(library: Library, board: Board, plain: Field) -> Iterator[Field]:
    """The fields of a board that always has something on each place. The commonest thing stands for nothing."""
    database, table = library.database, plain.table
    assert table.bits is not None
    blank = int(np.bincount(table.facts[:, -1], np.bitwise_count(table.bits).sum(1)).argmax())
    if len(table.domains[-1]) > _FEW_CONTENTS:
        yield plain_field(database, board, "blank", blank)._replace(is_absence=True)
    place, rest = fresh(len(board.axes)), fresh(len(plain.parameters))
    body = [plain.at(place, rest), BodyLiteral(EQUAL, (rest[-1], blank), False)]
    yield field_of(database, library.rule("filled", (*place, *rest[:-1]), body), board.axes)


def varies(database: Database, table: Table) -> bool:
    """Return whether some fact of a table fails in some example."""
    return table.bits is not None and bool((table.bits != database.examples).any())


def _views(library: Library, plain: Field) -> Iterator[Field]:
    """The field with what is on a place replaced by what a static relation says of that, such as its owner."""
    database, contents = library.database, plain.parameters[-1]
    for number in statics(database):
        name, table, *_ = database.relations[number]
        for key in (at for at in range(table.arity) if _describes(table, at, contents)):
            place, rest, args = fresh(len(plain.axes)), fresh(len(plain.parameters) - 1), fresh(table.arity)
            head = *place, *rest, *args[:key], *args[key + 1 :]
            body = [plain.at(place, (*rest, args[key])), BodyLiteral(number, args)]
            with suppress(UselessError):
                yield field_of(database, library.rule(f"{plain.name}_{name}", head, body), plain.axes)


def in_regions(library: Library, field: Field) -> Iterator[Field]:
    """Yield a field within each set of places that a static relation marks out, such as a player's home."""
    database, width = library.database, len(field.axes)
    for number in statics(database):
        name, table, *_ = database.relations[number]
        found = blocks(table.domains, field.axes)
        if len(found) == 1 and table.arity <= width + 1 and _is_region(table, found[0], field.axes):
            args, rest = fresh(table.arity), fresh(len(field.parameters))
            place, kind = args[found[0].start : found[0].stop], args[: found[0].start] + args[found[0].stop :]
            body = [field.at(place, rest), BodyLiteral(number, args)]
            with suppress(UselessError):
                helper = library.rule(f"{field.name}_in_{name}", (*place, *rest, *kind), body)
                yield field_of(database, helper, field.axes)


def _is_region(table: Table, place: range, axes: tuple[Domain, ...]) -> bool:
    """Whether a relation has several places but not most, for each of a few kinds. A successor is not a region."""
    kinds = len(table.projected([at for at in range(table.arity) if at not in place]).facts)
    is_chain = len(place) > 1 and all(table.is_key([at]) for at in place)
    most = _LARGEST_REGION * prod(map(len, axes))
    return kinds <= _FEW_CONTENTS and 1 < len(table.facts) / kinds <= most and not is_chain


def _describes(table: Table, key: int, contents: Domain) -> bool:
    """Whether a static relation sorts some contents, which are at `key`, into a few kinds that are not like them."""
    domain, others = table.domains[key], [at for at in range(table.arity) if at != key]
    if likeness(domain, contents) < ALIKE or any(
        likeness(domain, table.domains[at]) >= ALIKE for at in others
    ):
        return False
    return 1 < len(table.projected(others).facts) <= min(_MOST_ASPECTS, len(contents) - 1)
