"""Which arguments of the state's relations name places, and how the game's statics order their constants.

A *place* is a value for one to three neighbouring arguments, such as a square's two coordinates or a graph's node.
The constants of each of those arguments are an *axis*.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, starmap
from typing import NamedTuple

import numpy as np

from gdl import TRUE
from iggp.dataset.atoms import keyword_of
from iggp.ilp.learners.builtin.logic.bits import Numbers
from iggp.ilp.learners.builtin.logic.clauses import BodyLiteral
from iggp.ilp.learners.builtin.logic.database import Database
from iggp.ilp.learners.builtin.logic.tables import Domain, Table

SHORTEST_AXIS = 3
MOST_AXES = 3
ALIKE = 0.5
"""Two sets of constants are of one kind of thing if they share this much."""

_UNSEEN_SHARE = 0.35  # of an axis that the examples may lack


class Board(NamedTuple):
    """A relation of the state whose arguments at some `positions` name a place."""

    relation: int
    positions: tuple[int, ...]
    axes: tuple[Domain, ...]


class Order(NamedTuple):
    """Constants in a row."""

    constants: list[int]
    successor: BodyLiteral | None = None
    """A static literal over the first two variables that leads from each of them to the next, if there is one."""


def likeness(first: Domain, second: Domain) -> float:
    """Return the share of the constants of two sets that are in both."""
    return len(first & second) / max(len(first | second), 1)


def states(database: Database) -> list[int]:
    """Return the numbers of the relations that states are made of."""
    varying = (number for number in database.given() if not database.is_static(number))
    return [number for number in varying if keyword_of(database.relations[number].name) == TRUE]


def statics(database: Database) -> list[int]:
    """Return the numbers of the game's static relations."""
    return [number for number in database.given() if database.is_static(number)]


def find_boards(database: Database) -> list[Board]:
    """Return each way in which a relation of the state is about places, with the largest relations first."""
    numerals = frozenset(number for term, number in database.numbers.items() if term.name.isdecimal())
    tables = [database.table(number) for number in statics(database)]
    sets = sorted((table.domains[0] for table in tables if table.arity == 1), key=len)

    def is_axis(domain: Domain) -> bool:
        is_related = any(
            sum(_overlap(domain, each) >= ALIKE for each in table.domains) > 1 for table in tables
        )
        return is_related or domain <= numerals

    def completed(axis: Domain) -> Domain:
        return next(
            (each for each in sets if axis <= each and len(each - axis) <= _UNSEEN_SHARE * len(axis)), axis
        )

    return [
        Board(number, positions, tuple(completed(database.table(number).domains[at]) for at in positions))
        for number in sorted(states(database), key=lambda number: -database.table(number).weight)
        for positions in _places(database.table(number), list(map(is_axis, database.table(number).domains)))
    ]


def _overlap(first: Domain, second: Domain) -> float:
    return len(first & second) / max(len(first), 1)


def _places(table: Table, are_axes: list[bool]) -> Iterator[tuple[int, ...]]:
    """The runs of arguments that are axes, less a last one that says what is on the place."""
    domains, last = table.domains, table.arity - 1
    for at in range(last):
        if likeness(*domains[at : at + 2]) >= ALIKE:
            are_axes[at : at + 2] = True, True
    has_content = last > 0 and table.is_key(list(range(last)))
    if has_content and last == 2 and not (are_axes[1] and are_axes[2]) and not table.is_key([0]):
        are_axes[:2] = True, True
    flags = [
        is_axis and len(domain) >= SHORTEST_AXIS for is_axis, domain in zip(are_axes, domains, strict=True)
    ]
    for is_axis, members in groupby(range(table.arity), flags.__getitem__):
        run = tuple(members)
        is_pair = len(run) == 2 and (last > 1 or likeness(*domains) >= ALIKE or table.is_key([last]))
        run = run[:-1] if has_content and run[-1] == last and len(run) > 1 and not is_pair else run
        is_counter = len(run) == 1 and table.is_key([at for at in range(table.arity) if at not in run])
        if is_axis and not is_counter:
            yield from [run] if len(run) <= MOST_AXES else zip(run[::2], run[1::2], strict=False)


def blocks(domains: Sequence[Domain], axes: Sequence[Domain]) -> list[range]:
    """Return the runs of a relation's arguments that are places on some axes: the most, and then the most alike."""
    best: list[tuple[int, float, list[range]]] = [(0, 0.0, [])] * (len(domains) + len(axes))
    for at in reversed(range(len(domains) - len(axes) + 1)):
        pairs, best[at] = list(zip(axes, domains[at:], strict=False)), best[at + 1]
        if all(len(axis & own) >= ALIKE * min(len(axis), len(own)) and len(own) > 1 for axis, own in pairs):
            count, score, later = best[at + len(axes)]
            taken = count + 1, score + sum(starmap(likeness, pairs)), [range(at, at + len(axes)), *later]
            best[at] = max(taken, best[at], key=lambda each: each[:2])
    return best[0][2]


def order_of(database: Database, constants: Domain) -> Order | None:
    """Return the order that a static relation gives to some constants, as a chain, a ring or a comparison."""
    compared = None
    for number in sorted(statics(database), key=lambda number: len(database.table(number).facts)):
        for literal, pairs in _pairings(number, database.table(number), constants):
            if chain := _chain(pairs, len(constants)):
                return Order(chain, literal)
            compared = compared or _comparison(pairs, len(constants))
    return Order(compared) if compared else None


def _pairings(relation: int, table: Table, constants: Domain) -> Iterator[tuple[BodyLiteral, Numbers]]:
    """The pairs of some constants in a relation of two arguments, or of three with one fixed, as in a sum."""
    inside = np.isin(table.facts, list(constants))
    if table.arity == 2:
        yield BodyLiteral(relation, (~0, ~1)), table.facts[inside.all(axis=1)]
    for fixed in range(2) if table.arity == 3 else ():
        free = [1 - fixed, 2]
        facts = table.facts[inside[:, free].all(axis=1)]
        values, counts = np.unique(facts[:, fixed], return_counts=True)
        for value in values[counts == len(constants) - 1].tolist():
            args = (~0, value, ~1) if fixed else (value, ~0, ~1)
            yield BodyLiteral(relation, args), facts[facts[:, fixed] == value][:, free]


def _chain(pairs: Numbers, count: int) -> list[int] | None:
    if not count - 1 <= len(pairs) <= count or count < 2:
        return None
    following = dict(pairs.tolist())
    chain = [min(following.keys() - following.values() or following)]
    while len(chain) < count and chain[-1] in following:
        chain.append(following[chain[-1]])
    is_closed = len(pairs) < count or following.get(chain[-1]) == chain[0]
    return chain if len(set(chain)) == count and is_closed else None


def _comparison(pairs: Numbers, count: int) -> list[int] | None:
    constants = np.unique(pairs)
    before = np.bincount(pairs[pairs[:, 0] != pairs[:, 1], 1], minlength=constants.max(initial=0) + 1)[
        constants
    ]
    is_total = sorted(before.tolist()) == list(range(count))
    return constants[np.argsort(before)].tolist() if is_total else None
