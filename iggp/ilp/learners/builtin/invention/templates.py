"""General patterns of helpers, filled in with each of a game's fields and steps.

Nothing here knows a game. A helper that says nothing new about the examples is dropped, and the search decides which
of the rest are of any use.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property, partial
from itertools import islice, pairwise, product
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np

from gdl import GOAL, TERMINAL
from iggp.ilp.learners.builtin.features.sorts import Sorts
from iggp.ilp.learners.builtin.invention import ordering
from iggp.ilp.learners.builtin.invention.closures import Closure, add_closure
from iggp.ilp.learners.builtin.invention.counting import MAX_PLACES, Counting
from iggp.ilp.learners.builtin.invention.fields import (
    Field,
    field_of,
    fields,
    in_regions,
    plain_field,
    stem,
    varies,
)
from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.invention.steps import Grid, Step, given_steps, successor
from iggp.ilp.learners.builtin.logic.boards import (
    ALIKE,
    Board,
    Order,
    blocks,
    likeness,
    order_of,
    states,
    statics,
)
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import ANY, Args, BodyLiteral, Clause, fresh
from iggp.ilp.learners.builtin.logic.database import Origin
from iggp.ilp.learners.builtin.logic.tables import Domain
from iggp.ilp.learners.builtin.options import Prior

_MOST_BOARDS, _MOST_STEPS, _MOST_REGIONAL = 6, 6, 6
_MOST_VARIANTS, _FEW_VARIANTS = 32, 4  # of a field: for any helper, and for one that relates two places
_MOST_COUNTED_VARIANTS = 200
_MOST_LINKED, _FEW_PLACES = 125, 50  # places, for paths in a field with parameters and in one without
_LINES = range(2, 8)
_SHORTEST_EXACT_LINE = 3
_FEWEST_CORNERS = 3  # a static relation of fewer places is a step
_MOST_LABELS = 24  # atoms of a sub-target that can guide the search for an order
_MOST_ORDERED = 3  # fields for which an order is sought
_FACTORS = {"even": 2, "multiple_of_three": 3}

Job: TypeAlias = Callable[[], object]


class Family(Enum):
    """Helpers that are tried together."""

    LINES = auto()
    COUNTS = auto()
    NEIGHBOURS = auto()
    RAYS = auto()
    PATHS = auto()


class _Space(NamedTuple):
    """The fields and steps of places with the same axes."""

    axes: tuple[Domain, ...]
    fields: list[Field]
    near: list[Step]
    lines: list[Step]
    rays: list[Step]

    def sparse(self) -> list[Field]:
        """The fields with few enough variants for a helper that relates two places."""
        return [each for each in self.fields if each.variants <= _FEW_VARIANTS and each.is_several]


class Templates:
    """The helpers that suit a game, less those of the priors in `without`.

    They come in families, each of which is made when it is first asked for.
    """

    def __init__(
        self,
        library: Library,
        sorts: Sorts,
        boards: list[Board],
        cases: list[Cases],
        without: frozenset[Prior],
        rng: np.random.Generator,
    ) -> None:
        self._library, self._database, self._sorts, self._rng = library, library.database, sorts, rng
        self._boards, self._cases, self._without = boards[:_MOST_BOARDS], cases, without
        self._orders: dict[Domain, Order | None] = {}
        self._counting = Counting(library, self._in_order)
        self._shared: set[int] = set()
        self._members: dict[Family, set[int]] = {family: set() for family in Family}
        self._jobs = {
            Family.LINES: self._line_jobs(),
            Family.COUNTS: self._count_jobs(),
            Family.NEIGHBOURS: self._neighbour_jobs(),
            Family.RAYS: self._ray_jobs(),
            Family.PATHS: self._path_jobs(),
        }

    def helpers(self, family: Family, is_late: Callable[[], bool]) -> set[int]:
        """Return a family's helpers, with the fields and steps that they read. Those are fewer if time ran out."""
        with self._library.noting(self._shared):
            _ = self._spaces
        with self._library.noting(self._members[family]):
            while not is_late() and (job := next(self._jobs[family], None)):
                with suppress(UselessError):
                    if job[0] not in self._without:
                        job[1]()
        return self._members[family] and self._members[family] | self._shared

    def _line_jobs(self) -> Iterator[tuple[Prior, Job]]:
        for space in self._spaces:
            for field in (each for each in space.fields if each.is_several):
                yield from (
                    (Prior.LINES, partial(self._lines, field, step))
                    for step in space.lines
                    if not field.is_absence
                )
                yield Prior.LINES, partial(self._shapes, field)
        yield from ((Prior.ALL, partial(self._all, field)) for field in self._counted)
        for space, field in self._regional:
            yield from ((Prior.LINES, partial(self._lines, field, step)) for step in space.lines)

    def _count_jobs(self) -> Iterator[tuple[Prior, Job]]:
        yield from ((Prior.COUNTS, partial(self._total, field)) for field in self._counted)
        yield from ((Prior.COUNTS, partial(self._total, field)) for _, field in self._regional)

    def _neighbour_jobs(self) -> Iterator[tuple[Prior, Job]]:
        for space in self._spaces:
            for field, step in product(space.fields, space.near):
                yield Prior.NEIGHBOURS, partial(self._near, field, step)
            for field, step in product(space.sparse(), space.lines):
                yield Prior.NEIGHBOURS, partial(self._flanked, field, step)
        for space in self._spaces:
            for field, step in product(space.sparse(), space.near):
                yield Prior.COUNTS, partial(self._census, field, step)

    def _ray_jobs(self) -> Iterator[tuple[Prior, Job]]:
        for space in self._spaces:
            yield from ((Prior.CLOSURES, partial(self._aligned, space, step)) for step in space.rays)
            fields = sorted(space.sparse(), key=lambda field: not field.is_absence)
            yield from ((Prior.CLOSURES, partial(self._ray, *each)) for each in product(fields, space.rays))
        yield from [
            (Prior.CLOSURES, partial(self._before, axis)) for axis, order in self._orders.items() if order
        ]

    def _path_jobs(self) -> Iterator[tuple[Prior, Job]]:
        for space in self._spaces:
            places = prod(map(len, space.axes))
            fields = [
                each
                for each in space.sparse()
                if places <= (_MOST_LINKED if each.parameters else _FEW_PLACES)
            ]
            yield from ((Prior.CLOSURES, partial(self._group, *each)) for each in product(fields, space.near))
        yield from ((Prior.CLOSURES, partial(self._path, relation)) for relation in states(self._database))

    # The raw material

    @cached_property
    def _spaces(self) -> list[_Space]:
        found: dict[tuple[Domain, ...], list[Field]] = {}
        for board in self._boards:
            own = fields(self._library, board, Prior.VIEWS not in self._without)
            usable = (
                each for each in own if each.variants <= _MOST_VARIANTS and varies(self._database, each.table)
            )
            found.setdefault(board.axes, []).extend(usable)
        return [self._space(axes, own) for axes, own in found.items()]

    def _space(self, axes: tuple[Domain, ...], own: list[Field]) -> _Space:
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
        return _Space(axes, own, near[-_MOST_STEPS:], lines[-_MOST_STEPS:], rays[-_MOST_STEPS:])

    def _order(self, axis: Domain) -> Order | None:
        if axis not in self._orders:
            self._orders[axis] = order_of(self._database, axis)
        return self._orders[axis]

    def _in_order(self, axis: Domain) -> list[int]:
        order = self._orders.get(axis) or order_of(self._database, axis)
        return order.constants if order else sorted(axis)

    def _successors(self, axes: tuple[Domain, ...], own: list[Field]) -> dict[Domain, int] | None:
        """The successor relation of each axis. Where the statics have none, the labels may suggest one."""
        unknown = [axis for axis in axes if not self._order(axis)]
        if unknown and Prior.ORDERS not in self._without and max(map(len, unknown)) <= ordering.LONGEST_AXIS:
            self._orders |= self._suggested_orders(axes, own)
        orders = {axis: order for axis in axes if (order := self._orders[axis])}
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
        known = {axis: order.constants for axis in axes if (order := self._orders[axis])}
        positives, examples = map(np.stack, zip(*labels, strict=True))
        tried = (
            ordering.best_orders(each, known, positives, examples, self._rng)
            for each in plain[:_MOST_ORDERED]
        )
        _, orders = max(tried, key=lambda each: each[0])
        return {axis: Order(constants) for axis, constants in orders.items()}

    @cached_property
    def _counted(self) -> list[Field]:
        """The fields of boards, and each relation of the state as a field of each one of its arguments."""
        found = [field for space in self._spaces for field in space.fields]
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
    def _regional(self) -> list[tuple[_Space, Field]]:
        """The fields of what is on the board, within each region."""
        found = (
            (space, each)
            for space in self._spaces
            for field in space.sparse()
            if not field.is_absence and Prior.REGIONS not in self._without
            for each in in_regions(self._library, field)
            if each.is_several and varies(self._database, each.table)
        )
        return list(islice(found, _MOST_REGIONAL))

    def _scale(self, most: int) -> int:
        """The order of the counts up to `most`. The sets of multiples come with it."""
        for name, factor in _FACTORS.items():
            self._counting.multiples(name, factor, most)
        return self._counting.fewer(most)

    # The patterns

    def _lines(self, field: Field, step: Step) -> None:
        """So many places of a field in a row, and exactly so many."""
        rest, direction = fresh(len(field.parameters)), fresh(step.directions)
        places, bodies = [fresh(len(field.axes)) for _ in range(_LINES.stop)], list[list[BodyLiteral]]()
        for length in _LINES:
            body = [field.at(places[0], rest)]
            for start, end in pairwise(places[:length]):
                body += [step.between(start, end, direction), field.at(end, rest)]
            self._library.rule(f"{field.name}_line_of_{length}", rest, body)
            if length > _SHORTEST_EXACT_LINE:
                behind, ahead = (self._continued(field, step, way) for way in (-1, 1))
                ends = (behind, places[0]), (ahead, places[length - 2])
                stops = [
                    BodyLiteral(relation, (*direction, *place, *rest), False) for relation, place in ends
                ]
                with suppress(UselessError):
                    self._library.rule(f"{field.name}_line_of_just_{length - 1}", rest, [*bodies[-1], *stops])
            bodies.append(body)

    def _continued(self, field: Field, step: Step, way: int) -> int:
        rest, direction = fresh(len(field.parameters)), fresh(step.directions)
        place, other = fresh(len(field.axes)), fresh(len(field.axes))
        start, end = (place, other)[::way]
        body = [step.between(start, end, direction), field.at(other, rest)]
        name = f"{field.name}_{'ahead' if way > 0 else 'behind'}"
        return self._library.rule(name, (*direction, *place, *rest), body, origin=Origin.INTERNAL)

    def _shapes(self, field: Field) -> None:
        """A field at all the places that a static relation lists together."""
        for number in statics(self._database):
            table, rest = self._database.table(number), fresh(len(field.parameters))
            corners, args = blocks(table.domains, field.axes), fresh(table.arity)
            if len(corners) >= _FEWEST_CORNERS and len(corners) * len(field.axes) >= table.arity - 1:
                body = [
                    BodyLiteral(number, args),
                    *(field.at(args[each.start : each.stop], rest) for each in corners),
                ]
                with suppress(UselessError):
                    self._library.rule(f"{field.name}_{self._database.relations[number].name}", rest, body)

    def _near(self, field: Field, step: Step) -> None:
        """Some neighbour is in a field. Negated, and for the opposite field, that says none and all."""
        rest, place, other = fresh(len(field.parameters)), fresh(len(field.axes)), fresh(len(field.axes))
        self._library.rule(
            f"{step.name}_to_{field.name}",
            (*place, *rest),
            [step.between(place, other), field.at(other, rest)],
        )

    def _flanked(self, field: Field, step: Step) -> None:
        """The neighbours on two opposite sides are in a field."""
        rest, direction = fresh(len(field.parameters)), fresh(step.directions)
        before, place, after = (fresh(len(field.axes)) for _ in range(3))
        steps = step.between(before, place, direction), step.between(place, after, direction)
        body = [*steps, field.at(before, rest), field.at(after, rest)]
        self._library.rule(f"between_{field.name}", (*place, *rest), body)

    def _all(self, field: Field) -> None:
        """All places are in a field."""
        rest, place = fresh(len(field.parameters)), fresh(len(field.axes))
        gap = Clause((*self._library.ranges(place, field.axes), field.at(place, rest).negated()))
        self._library.rule(f"all_{field.name}", rest, [field.at((ANY,) * len(place), rest)], gap)

    def _total(self, field: Field) -> None:
        """How many places are in a field, whether that is more than a number, and more than for another player."""
        count = self._count(f"{field.name}_count", field, prod(map(len, field.axes)))
        most = max(places for each in self._counted if (places := prod(map(len, each.axes))) <= MAX_PLACES)
        rest, (low, high) = fresh(len(field.parameters)), fresh(2)
        body = [BodyLiteral(count, (*rest, high)), BodyLiteral(self._scale(most), (low, high))]
        self._sorts.counts.add(self._library.rule(f"{field.name}_count_above", (*rest, low), body))
        if len(rest) == 1 and field.variants <= _FEW_VARIANTS:
            other = fresh(1)
            self._library.rule(
                f"more_{field.name}", (*rest, *other), [*body, BodyLiteral(count, (*other, low))]
            )

    def _count(self, name: str, field: Field, most: int) -> int:
        self._sorts.counts.add(count := self._counting.count(name, field, most))
        return count

    def _census(self, field: Field, step: Step) -> None:
        """How many of a place's neighbours are in a field."""
        rest, place, other = fresh(len(field.parameters)), fresh(len(field.axes)), fresh(len(field.axes))
        most = int(np.unique(step.pairs.facts[:, : len(place)], axis=0, return_counts=True)[1].max())
        if most > 1 and prod(map(len, field.axes)) <= MAX_PLACES:
            name, body = f"{field.name}_by_{step.name}", [step.between(place, other), field.at(other, rest)]
            pairs = self._library.rule(name, (*other, *place, *rest), body, origin=Origin.INTERNAL)
            self._count(f"{name}_count", field_of(self._database, pairs, field.axes), most)
            self._scale(most)

    def _before(self, axis: Domain) -> None:
        """One constant of an axis comes before another."""
        order = self._orders[axis]
        assert order
        following = successor(self._library, axis, order)

        def up(_: Args, start: Args, end: Args) -> list[BodyLiteral]:
            return [BodyLiteral(following, (*start, *end))]

        add_closure(self._library, "before", Closure(0, 1, up, up))

    def _aligned(self, space: _Space, step: Step) -> None:
        """Steps in one direction lead from one place to another, and they lead to a place from one of a field."""
        width = len(space.axes)

        def onward(direction: Args, start: Args, end: Args) -> list[BodyLiteral]:
            return [step.between(start, end, direction)]

        aligned = add_closure(
            self._library, f"{step.name}_on", Closure(step.directions, width, onward, onward)
        )
        for field in (each for each in space.sparse() if not each.is_absence):
            rest, place, other = fresh(len(field.parameters)), fresh(width), fresh(width)
            body = [field.at(other, rest), BodyLiteral(aligned, (*[ANY] * step.directions, *other, *place))]
            self._library.rule(f"in_line_with_{field.name}", (*place, *rest), body)

    def _ray(self, field: Field, step: Step) -> None:
        """The same, and all the places between them are in a field. A leap passes at least one."""
        count = len(field.parameters)

        def first(shared: Args, start: Args, end: Args) -> list[BodyLiteral]:
            return [
                step.between(start, end, shared[count:]),
                *self._library.ranges(shared[:count], field.parameters),
            ]

        def further(shared: Args, start: Args, end: Args) -> list[BodyLiteral]:
            return [field.at(start, shared[:count]), step.between(start, end, shared[count:])]

        def leap(shared: Args, start: Args, end: Args) -> list[BodyLiteral]:
            middle = fresh(len(start))
            return [step.between(start, middle, shared[count:]), *further(shared, middle, end)]

        closure = Closure(count + step.directions, len(field.axes), first, further)
        add_closure(self._library, f"ray_over_{field.name}", closure)
        if not field.is_absence:
            add_closure(self._library, f"leap_over_{field.name}", closure._replace(first=leap))

    def _group(self, field: Field, step: Step) -> None:
        """Steps within a field lead from one of its places to another, and they do so between all its places."""

        def first(rest: Args, start: Args, _: Args) -> list[BodyLiteral]:
            return [field.at(start, rest)]

        def further(rest: Args, start: Args, end: Args) -> list[BodyLiteral]:
            return [step.between(start, end), field.at(end, rest)]

        closure = Closure(len(field.parameters), len(field.axes), first, further, stays_first=True)
        path = add_closure(self._library, f"{field.name}_path", closure)
        rest, start, end = fresh(len(field.parameters)), fresh(len(field.axes)), fresh(len(field.axes))
        apart = Clause(
            (field.at(start, rest), field.at(end, rest), BodyLiteral(path, (*rest, *start, *end), False))
        )
        self._library.rule(f"{field.name}_connected", rest, [field.at((ANY,) * len(start), rest)], apart)

    def _path(self, relation: int) -> None:
        """The facts of a relation of the state lead from one thing to another."""
        domains = self._database.table(relation).domains
        width, spare = divmod(len(domains), 2)
        if not width or any(likeness(domains[at], domains[at + width]) < ALIKE for at in range(width)):
            return

        def onward(rest: Args, start: Args, end: Args) -> list[BodyLiteral]:
            return [BodyLiteral(relation, (*start, *end, *rest))]

        add_closure(
            self._library, f"{stem(self._database, relation)}_chain", Closure(spare, width, onward, onward)
        )
