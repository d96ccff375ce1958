"""Helpers that count the places of a field, and that compare counts.

A count is a numeral. Its definition visits the places in order, since GDL has no other way to count.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from iggp.ilp.learners.builtin.invention.closures import Closure, add_closure
from iggp.ilp.learners.builtin.invention.fields import Field
from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.logic.bits import Bits
from iggp.ilp.learners.builtin.logic.clauses import SELF, Args, BodyLiteral, Clause, clause_of, fresh
from iggp.ilp.learners.builtin.logic.database import MAX_HELPER_WORDS, Origin
from iggp.ilp.learners.builtin.logic.tables import Domain, Table, distinct_rows, table_of

MAX_PLACES = 130
"""The most places that are counted."""


class Counting:
    """The counting helpers of a library. `in_order` gives the constants of an axis in the order to visit them."""

    def __init__(self, library: Library, in_order: Callable[[Domain], list[int]]) -> None:
        self._library, self._in_order = library, in_order
        self._orders: dict[int, int] = {}

    def count(self, name: str, field: Field, most: int) -> int:
        """Add the relation of a field's parameters and how many places it has, which is at `most` so many."""
        library, places = self._library, int(np.prod([len(axis) for axis in field.axes]))
        if places > MAX_PLACES or field.variants * most * library.database.words > MAX_HELPER_WORDS // 4:
            raise UselessError
        numerals, (before, after) = self._numerals(most), fresh(2)
        rest, place, later = fresh(len(field.parameters)), fresh(len(field.axes)), fresh(len(field.axes))
        first, last = (tuple(self._in_order(axis)[end] for axis in field.axes) for end in (0, -1))
        plus_one = BodyLiteral(library.chain("plus_one", numerals), (before, after))

        def visit(head: Args, tally: int, at: Args, *onward: BodyLiteral) -> list[Clause]:
            known, holds = BodyLiteral(tally, (*rest, *at, before)), field.at(at, rest)
            passed = clause_of((*head, before), [known, *onward, holds.negated()])
            return [passed, clause_of((*head, after), [known, *onward, holds, plus_one])]

        start = clause_of((*rest, *first, numerals[0]), library.ranges(rest, field.parameters))
        going_on = visit(
            (*rest, *later), SELF, place, BodyLiteral(self._following(field.axes), (*place, *later))
        )
        tally = library.declare(f"{name}_before", len(rest) + len(place) + 1, [start, *going_on])
        table = _counts(field, numerals, library.database.examples)
        return library.add(name, table, visit(rest, tally, last), Origin.INVENTED)

    def fewer(self, most: int) -> int:
        """Add the order of the counts up to `most`."""
        plus_one = self._library.chain("plus_one", self._numerals(most))

        def up(_: Args, low: Args, high: Args) -> list[BodyLiteral]:
            return [BodyLiteral(plus_one, (*low, *high))]

        if most not in self._orders:
            self._orders[most] = add_closure(self._library, "fewer", Closure(0, 1, up, up))
        return self._orders[most]

    def multiples(self, name: str, factor: int, most: int) -> int:
        """Add the set of the counts up to `most` that a `factor` divides."""
        return self._library.listed(
            name, [[each] for each in self._numerals(most)[::factor]], Origin.INVENTED
        )

    def _numerals(self, most: int) -> list[int]:
        return [self._library.database.constant(str(number)) for number in range(most + 1)]

    def _following(self, axes: Sequence[Domain]) -> int:
        """The order of places in which the last axis changes fastest."""
        library, orders, clauses = self._library, list(map(self._in_order, axes)), []
        for moved, order in enumerate(orders):
            same, pair = fresh(moved), fresh(2)
            ends, starts = ([each[end] for each in orders[moved + 1 :]] for end in (-1, 0))
            body = [
                *library.ranges(same, axes[:moved]),
                BodyLiteral(library.chain("followed_by", order), pair),
            ]
            clauses.append(clause_of((*same, pair[0], *ends, *same, pair[1], *starts), body))
        return library.define("following_place", 2 * len(axes), clauses, Origin.INTERNAL)


def _counts(field: Field, numerals: list[int], examples: Bits) -> Table:
    """The examples in which each variant of a field has each count."""
    assert field.table.bits is not None
    variants = np.array(list(product(*map(sorted, field.parameters))), np.uint32).reshape(field.variants, -1)
    owners = distinct_rows(np.vstack([variants, field.table.facts[:, len(field.axes) :]]))[1][len(variants) :]
    order = np.argsort(owners, kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    exactly = np.zeros((len(variants), len(numerals), len(examples)), np.uint64)
    exactly[:, 0] = examples
    for rank in range(ranks.max() + 1):
        facts = order[ranks == rank]
        holds = np.zeros_like(exactly[:, :1])
        holds[owners[facts], 0] = field.table.bits[facts]
        raised = exactly[:, : rank + 1] & holds
        exactly[:, : rank + 1] ^= raised
        exactly[:, 1 : rank + 2] |= raised[:, : len(numerals) - 1]
    facts = np.column_stack([variants.repeat(len(numerals), axis=0), np.tile(numerals, len(variants))])
    return table_of(facts, exactly.reshape(len(facts), -1))
