"""Filling in each pattern with each of a game's fields and steps, one family of helpers at a time.

A helper that says nothing new about the examples is dropped, and the search decides which of the rest are of any use.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from itertools import product
from math import prod
from typing import TypeAlias

import numpy as np

from iggp.ilp.learners.builtin.features.sorts import Sorts
from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.invention.material import Material
from iggp.ilp.learners.builtin.invention.patterns import Patterns
from iggp.ilp.learners.builtin.logic.boards import Board, states
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.options import Prior

_MOST_LINKED, _FEW_PLACES = 125, 50  # places, for paths in a field with parameters and in one without

Job: TypeAlias = Callable[[], object]


class Family(Enum):
    """Helpers that are tried together."""

    LINES = auto()
    COUNTS = auto()
    NEIGHBOURS = auto()
    RAYS = auto()
    PATHS = auto()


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
        self._library, self._database, self._without = library, library.database, without
        self._material = Material(library, boards, cases, without, rng)
        self._patterns = Patterns(library, sorts, self._material)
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
            _ = self._material.spaces
        with self._library.noting(self._members[family]):
            while not is_late() and (job := next(self._jobs[family], None)):
                with suppress(UselessError):
                    if job[0] not in self._without:
                        job[1]()
        return self._members[family] and self._members[family] | self._shared

    def _line_jobs(self) -> Iterator[tuple[Prior, Job]]:
        for space in self._material.spaces:
            for field in (each for each in space.fields if each.is_several):
                yield from (
                    (Prior.LINES, partial(self._patterns.lines, field, step))
                    for step in space.lines
                    if not field.is_absence
                )
                yield Prior.LINES, partial(self._patterns.shapes, field)
        yield from (
            (Prior.ALL, partial(self._patterns.everywhere, field)) for field in self._material.counted
        )
        for space, field in self._material.regional:
            yield from ((Prior.LINES, partial(self._patterns.lines, field, step)) for step in space.lines)

    def _count_jobs(self) -> Iterator[tuple[Prior, Job]]:
        yield from ((Prior.COUNTS, partial(self._patterns.total, field)) for field in self._material.counted)
        yield from (
            (Prior.COUNTS, partial(self._patterns.total, field)) for _, field in self._material.regional
        )

    def _neighbour_jobs(self) -> Iterator[tuple[Prior, Job]]:
        for space in self._material.spaces:
            for field, step in product(space.fields, space.near):
                yield Prior.NEIGHBOURS, partial(self._patterns.near, field, step)
            for field, step in product(space.sparse(), space.lines):
                yield Prior.NEIGHBOURS, partial(self._patterns.flanked, field, step)
        for space in self._material.spaces:
            for field, step in product(space.sparse(), space.near):
                yield Prior.COUNTS, partial(self._patterns.census, field, step)

    def _ray_jobs(self) -> Iterator[tuple[Prior, Job]]:
        for space in self._material.spaces:
            yield from ((Prior.CLOSURES, partial(self._patterns.aligned, space, step)) for step in space.rays)
            fields = sorted(space.sparse(), key=lambda field: not field.is_absence)
            yield from (
                (Prior.CLOSURES, partial(self._patterns.ray, *each)) for each in product(fields, space.rays)
            )
        yield from [
            (Prior.CLOSURES, partial(self._patterns.before, axis))
            for axis, order in self._material.orders.items()
            if order
        ]

    def _path_jobs(self) -> Iterator[tuple[Prior, Job]]:
        for space in self._material.spaces:
            places = prod(map(len, space.axes))
            fields = [
                each
                for each in space.sparse()
                if places <= (_MOST_LINKED if each.parameters else _FEW_PLACES)
            ]
            yield from (
                (Prior.CLOSURES, partial(self._patterns.group, *each)) for each in product(fields, space.near)
            )
        yield from (
            (Prior.CLOSURES, partial(self._patterns.path, relation)) for relation in states(self._database)
        )
