"""Defining helpers, each once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from iggp.ilp.learners.builtin.logic.clauses import Args, BodyLiteral, Clause, clause_of
from iggp.ilp.learners.builtin.logic.database import Database, Origin, Relation, TooCostlyError
from iggp.ilp.learners.builtin.logic.deriving import derive
from iggp.ilp.learners.builtin.logic.tables import Domain, Table, table_of


class UselessError(Exception):
    """A helper has no facts, or is too large."""


class Library:
    """The way to add helpers to a database. One whose facts another relation has gets that one's number.

    Each method that adds one returns its number, or raises `UselessError`.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self._numbers = {(each.table.digest, each.targets): n for n, each in enumerate(database.relations)}
        self._noted: set[int] = set()

    @contextmanager
    def noting(self, numbers: set[int]) -> Iterator[None]:
        """Put in a set the number of each helper of a template that is asked for within the block."""
        self._noted = numbers
        yield
        self._noted = set()

    def add(self, name: str, table: Table, definition: Sequence[Clause], origin: Origin) -> int:
        """Add a helper whose facts are known."""
        relations, targets = self.database.relations, self.database.readers_of(definition)
        if not len(table.facts):
            raise UselessError
        if (number := self._numbers.get((table.digest, targets))) is None:
            number = self._indexed(Relation(name, table, origin, targets, tuple(definition)))
            self._numbers[table.digest, targets] = number
        elif relations[number].origin == Origin.INTERNAL:
            relations[number] = relations[number]._replace(origin=origin)
        if origin == relations[number].origin == Origin.INVENTED:
            self._noted.add(number)
        return number

    def derived(self, arity: int, definition: Sequence[Clause]) -> Table:
        """Return the facts of some clauses that are not recursive."""
        try:
            return derive(self.database, arity, definition)
        except TooCostlyError:
            raise UselessError from None

    def define(
        self, name: str, arity: int, definition: Sequence[Clause], origin: Origin = Origin.INVENTED
    ) -> int:
        """Add a helper whose clauses are not recursive."""
        return self.add(name, self.derived(arity, definition), definition, origin)

    def rule(
        self,
        name: str,
        head: Args,
        body: Sequence[BodyLiteral],
        *exceptions: Clause,
        origin: Origin = Origin.INVENTED,
    ) -> int:
        """Add a helper that has one clause, with any variables."""
        return self.define(name, len(head), [clause_of(head, body, exceptions)], origin)

    def declare(self, name: str, arity: int, definition: Sequence[Clause]) -> int:
        """Add a helper that only a definition reads, and whose facts nobody needs."""
        table, targets = Table(np.zeros((0, arity), np.uint32)), self.database.readers_of(definition)
        return self._indexed(Relation(name, table, Origin.INTERNAL, targets, tuple(definition)))

    def listed(self, name: str, facts: Sequence[Sequence[int]], origin: Origin = Origin.INTERNAL) -> int:
        """Add a static helper that is defined by its facts."""
        return self.add(name, table_of(np.array(facts, np.uint32, ndmin=2)[: len(facts)]), (), origin)

    def chain(self, name: str, constants: Sequence[int], origin: Origin = Origin.INTERNAL) -> int:
        """Add the successor relation of some constants."""
        return self.listed(name, list(pairwise(constants)), origin)

    def within(self, variable: int, domain: Domain) -> BodyLiteral:
        """Return a literal that gives a variable the values of a set."""
        return BodyLiteral(self.listed("one_of", [[each] for each in domain]), (variable,))

    def ranges(self, names: Args, domains: Sequence[Domain]) -> list[BodyLiteral]:
        """Return literals that give some variables the values of their `domains`."""
        return list(map(self.within, names, domains))

    def _indexed(self, relation: Relation) -> int:
        if (number := self.database.add(relation)) is None:
            raise UselessError
        return number
