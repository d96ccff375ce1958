"""What templates are filled in with: a game's fields, its steps, and the orders of its axes."""

from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdl import GOAL, TERMINAL
from iggp.ilp.learners.builtin.invention import ordering
from iggp.ilp.learners.builtin.invention.fields import Field, fields, in_regions, plain_field, stem, varies
from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.invention.steps import Grid, Step, given_steps, successor
from iggp.ilp.learners.builtin.logic.boards import Board, Order, order_of, states
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import ANY
from iggp.ilp.learners.builtin.logic.database import Origin
from iggp.ilp.learners.builtin.logic.tables import Domain
from iggp.ilp.learners.builtin.options import Prior

_MOST_BOARDS, _MOST_STEPS, _MOST_REGIONAL = 6, 6, 6
FEW_VARIANTS = 4
"""The most variants of a field for a helper that relates two places."""
_MOST_VARIANTS = 32  # for any helper
_MOST_COUNTED_VARIANTS = 200
_MOST_LABELS = 24  # atoms of a sub-target that can guide the search for an order
_MOST_ORDERED = 3  # fields for which an order is sought


class Space(NamedTuple):
    """The fields and steps of places with the same axes."""

    axes: tuple[Domain, ...]
    fields: list[Field]
    near: list[Step]
    lines: list[Step]
    rays: list[Step]

    def sparse(self) -> list[Field]:
        """The fields with few enough variants for a helper that relates two places."""
        return [each for each in self.fields if each.variants <= FEW_VARIANTS and each.is_several]


class Material:
    """What a game offers the templates, with the priors in `without` off. Each part is found when it is needed."""

    def __init__(
        self,
        library: Library,
        boards: list[Board],
        cases: list[Cases],
        without: frozenset[Prior],
        rng: np.random.Generator,
    ) -> None:
        self._library, self._database, self._rng = library, library.database, rng
        self._boards, self._cases, self._without = boards[:_MOST_BOARDS], cases, without
        self.orders: dict[Domain, Order | None] = {}
        """The order of each axis that has been looked at, or None if it has none."""

    @cached_property
    def spaces(self) -> list[Space]:
        """The fields and steps of each set of axes."""
        found: dict[tuple[Domain, ...], list[Field]] = {}
        for board in self._boards:
            own = fields(self._library, board, Prior.VIEWS not in self._without)
            usable = (
                each for each in own if each.variants <= _MOST_VARIANTS and varies(self._database, each.table)
            )
            found.setdefault(board.axes, []).extend(usable)
        return [self._space(axes, own) for axes, own in found.items()]

    def _space(self, axes: tuple[Domain, ...], own: list[Field]) -> Space:
        given = list(
            {
                step.pairs.digest: step
                for step in sorted(given_steps(self._database, axes), key=lambda step: step.is_straight)
            }.values()
        )
        straight = [step for step in given if step.is_straight and (step.directions or len(axes) == 1)]
        given = [step for step in given if step in straight or not step.is_straight]
        near, lines, rays = given, straight, straight
        with suppress(UselessError):
            if len(axes) > 1 and (successors := self._successors(axes, own)):
                grid = Grid(self._library, axes, successors)
                known = {step.pairs.digest for step in straight}
                near = [
                    *given,
                    *(step for step in (grid.all, grid.straight) if step.pairs.digest not in known),
                ]
                lines = [*straight, *grid.onward]
                rays = straight if grid.all.pairs.digest in known else [*straight, grid.all]
        return Space(axes, own, near[-_MOST_STEPS:], lines[-_MOST_STEPS:], rays[-_MOST_STEPS:])

    def _order(self, axis: Domain) -> Order | None:
        if axis not in self.orders:
            self.orders[axis] = order_of(self._database, axis)
        return self.orders[axis]

    def in_order(self, axis: Domain) -> list[int]:
        """Return the constants of an axis in its order, or in some fixed one if it has none."""
        order = self.orders.get(axis) or order_of(self._database, axis)
        return order.constants if order else sorted(axis)

    def _successors(self, axes: tuple[Domain, ...], own: list[Field]) -> dict[Domain, int] | None:
        """The successor relation of each axis. Where the statics have none, the labels may suggest one."""
        unknown = [axis for axis in axes if not self._order(axis)]
        if unknown and Prior.ORDERS not in self._without and max(map(len, unknown)) <= ordering.LONGEST_AXIS:
            self.orders |= self._suggested_orders(axes, own)
        orders = {axis: order for axis in axes if (order := self.orders[axis])}
        if orders.keys() < set(axes):
            return None
        return {
            axis: successor(self._library, axis, order, Origin.INVENTED) for axis, order in orders.items()
        }

    def _suggested_orders(self, axes: tuple[Domain, ...], own: list[Field]) -> dict[Domain, Order]:
        """The orders for which the lines of one of some fields say most about `goal` and `terminal`."""
        guides = [each for each in self._cases if each.target in (GOAL[0], TERMINAL[0])]
        tables = [(each.labels.bits, each.examples) for each in guides if each.labels.bits is not None]
        labels = [(atom, examples) for bits, examples in tables for atom in bits[:_MOST_LABELS]]
        given = [each for each in own if each.is_several and each.literal.relation in self._database.given()]
        plain = [each for each in given if ANY not in each.literal.args]
        if not (labels and plain):
            return {}
        known = {axis: order.constants for axis in axes if (order := self.orders[axis])}
        positives, examples = map(np.stack, zip(*labels, strict=True))
        tried = (
            ordering.best_orders(each, known, positives, examples, self._rng)
            for each in plain[:_MOST_ORDERED]
        )
        _, orders = max(tried, key=lambda each: each[0])
        return {axis: Order(constants) for axis, constants in orders.items()}

    @cached_property
    def counted(self) -> list[Field]:
        """The fields of boards, and each relation of the state as a field of each one of its arguments."""
        found = [field for space in self.spaces for field in space.fields]
        taken = {(board.relation, board.positions) for board in self._boards}
        for relation in states(self._database):
            for at, domain in enumerate(self._database.table(relation).domains):
                name = f"{stem(self._database, relation)}_along_{at + 1}"
                if (relation, (at,)) not in taken:
                    found.append(plain_field(self._database, Board(relation, (at,), (domain,)), name))
        several = (each for each in found if each.is_several)
        return [
            each
            for each in several
            if each.variants <= _MOST_COUNTED_VARIANTS and varies(self._database, each.table)
        ]

    @cached_property
    def regional(self) -> list[tuple[Space, Field]]:
        """The fields of what is on the board, within each region."""
        found = (
            (space, each)
            for space in self.spaces
            for field in space.sparse()
            if not field.is_absence and Prior.REGIONS not in self._without
            for each in in_regions(self._library, field)
            if each.is_several and varies(self._database, each.table)
        )
        return list(islice(found, _MOST_REGIONAL))
