"""General patterns of helpers, such as lines, counts, rays and paths. Nothing here knows a game."""

from contextlib import suppress
from itertools import pairwise
from math import prod

import numpy as np

from iggp.ilp.learners.builtin.features.sorts import Sorts
from iggp.ilp.learners.builtin.invention.closures import Closure, add_closure
from iggp.ilp.learners.builtin.invention.counting import MAX_PLACES, Counting
from iggp.ilp.learners.builtin.invention.fields import Field, field_of, stem
from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.invention.material import FEW_VARIANTS, Material, Space
from iggp.ilp.learners.builtin.invention.steps import Step, successor
from iggp.ilp.learners.builtin.logic.boards import ALIKE, blocks, likeness, statics
from iggp.ilp.learners.builtin.logic.clauses import ANY, Args, BodyLiteral, Clause, fresh
from iggp.ilp.learners.builtin.logic.database import Origin
from iggp.ilp.learners.builtin.logic.tables import Domain

_LINES = range(2, 8)
_SHORTEST_EXACT_LINE = 3
_FEWEST_CORNERS = 3  # a static relation of fewer places is a step
_FACTORS = {"even": 2, "multiple_of_three": 3}


class Patterns:
    """Adds helpers to a library. Each public method adds those of one pattern, or raises `UselessError`."""

    def __init__(self, library: Library, sorts: Sorts, material: Material) -> None:
        self._library, self._database, self._sorts, self._material = (
            library,
            library.database,
            sorts,
            material,
        )
        self._counting = Counting(library, material.in_order)

    def lines(self, field: Field, step: Step) -> None:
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

    def shapes(self, field: Field) -> None:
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

    def near(self, field: Field, step: Step) -> None:
        """Some neighbour is in a field. Negated, and for the opposite field, that says none and all."""
        rest, place, other = fresh(len(field.parameters)), fresh(len(field.axes)), fresh(len(field.axes))
        self._library.rule(
            f"{step.name}_to_{field.name}",
            (*place, *rest),
            [step.between(place, other), field.at(other, rest)],
        )

    def flanked(self, field: Field, step: Step) -> None:
        """The neighbours on two opposite sides are in a field."""
        rest, direction = fresh(len(field.parameters)), fresh(step.directions)
        before, place, after = (fresh(len(field.axes)) for _ in range(3))
        steps = step.between(before, place, direction), step.between(place, after, direction)
        body = [*steps, field.at(before, rest), field.at(after, rest)]
        self._library.rule(f"between_{field.name}", (*place, *rest), body)

    def everywhere(self, field: Field) -> None:
        """All places are in a field."""
        rest, place = fresh(len(field.parameters)), fresh(len(field.axes))
        gap = Clause((*self._library.ranges(place, field.axes), field.at(place, rest).negated()))
        self._library.rule(f"all_{field.name}", rest, [field.at((ANY,) * len(place), rest)], gap)

    def total(self, field: Field) -> None:
        """How many places are in a field, whether that is more than a number, and more than for another player."""
        count = self._count(f"{field.name}_count", field, prod(map(len, field.axes)))
        most = max(
            places for each in self._material.counted if (places := prod(map(len, each.axes))) <= MAX_PLACES
        )
        rest, (low, high) = fresh(len(field.parameters)), fresh(2)
        body = [BodyLiteral(count, (*rest, high)), BodyLiteral(self._scale(most), (low, high))]
        self._sorts.counts.add(self._library.rule(f"{field.name}_count_above", (*rest, low), body))
        if len(rest) == 1 and field.variants <= FEW_VARIANTS:
            other = fresh(1)
            self._library.rule(
                f"more_{field.name}", (*rest, *other), [*body, BodyLiteral(count, (*other, low))]
            )

    def _count(self, name: str, field: Field, most: int) -> int:
        self._sorts.counts.add(count := self._counting.count(name, field, most))
        return count

    def census(self, field: Field, step: Step) -> None:
        """How many of a place's neighbours are in a field."""
        rest, place, other = fresh(len(field.parameters)), fresh(len(field.axes)), fresh(len(field.axes))
        most = int(np.unique(step.pairs.facts[:, : len(place)], axis=0, return_counts=True)[1].max())
        if most > 1 and prod(map(len, field.axes)) <= MAX_PLACES:
            name, body = f"{field.name}_by_{step.name}", [step.between(place, other), field.at(other, rest)]
            pairs = self._library.rule(name, (*other, *place, *rest), body, origin=Origin.INTERNAL)
            self._count(f"{name}_count", field_of(self._database, pairs, field.axes), most)
            self._scale(most)

    def before(self, axis: Domain) -> None:
        """One constant of an axis comes before another."""
        order = self._material.orders[axis]
        assert order
        following = successor(self._library, axis, order)

        def up(_: Args, start: Args, end: Args) -> list[BodyLiteral]:
            return [BodyLiteral(following, (*start, *end))]

        add_closure(self._library, "before", Closure(0, 1, up, up))

    def aligned(self, space: Space, step: Step) -> None:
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

    def ray(self, field: Field, step: Step) -> None:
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

    def group(self, field: Field, step: Step) -> None:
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

    def path(self, relation: int) -> None:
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

    def _scale(self, most: int) -> int:
        """The order of the counts up to `most`. The sets of multiples come with it."""
        for name, factor in _FACTORS.items():
            self._counting.multiples(name, factor, most)
        return self._counting.fewer(most)
