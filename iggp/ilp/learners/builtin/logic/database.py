"""The training examples of a game's tasks, as numbered relations over numbered constants."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from math import inf, prod
from typing import NamedTuple

import numpy as np

from gdl import DISTINCT, DOES, MOVE_TARGETS, GameWarning, LimitError, Symbol, Term
from iggp.dataset.atoms import Atom, by_symbol, keyword_of
from iggp.dataset.sets import AtomTable, places_in
from iggp.ilp.learners.builtin.logic.bits import WORD_BITS, Bits, Ints, Numbers, packed, words_for
from iggp.ilp.learners.builtin.logic.clauses import (
    EQUAL,
    SELF,
    Body,
    BodyLiteral,
    Clause,
    components,
    in_order,
    variables,
)
from iggp.ilp.learners.builtin.logic.index import IndexBuilder
from iggp.ilp.learners.builtin.logic.matching import Groups, plan_of, prove
from iggp.ilp.learners.builtin.logic.tables import Table, table_of
from iggp.ilp.programs.reading.syntax import WRITTEN_DISTINCT
from iggp.ilp.programs.vocabulary import Vocabulary

MAX_CONSTANTS = 5_000
MAX_INVENTED_CONSTANTS = 400
MAX_HELPER_WORDS = 6_000_000
"""The most words that one helper may take in the index."""
MAX_INDEX_WORDS = 60_000_000
"""No helper is added to an index with this many words, which take 480 MB."""
MAX_STEPS = 30_000_000
"""The most steps that matching one body may take, which is about a quarter of a second."""

_CACHED_PLANS = 8192


class TooCostlyError(Exception):
    """Matching a body would take more than `MAX_STEPS`."""


class Origin(Enum):
    """Where a relation comes from."""

    GIVEN = auto()
    """The game's states, moves and statics."""
    INVENTED = auto()
    """A template that was filled in with the game's relations."""
    LEARNED = auto()
    """A part of the clauses that were found for some sub-target."""
    TARGET = auto()
    """All the clauses of a sub-target that has been learned exactly."""
    INTERNAL = auto()
    """A helper that only other helpers read."""


class Relation(NamedTuple):
    """A relation of the game, or a helper."""

    name: str
    table: Table
    origin: Origin
    targets: frozenset[str]
    """The targets whose rules may read it."""
    definition: tuple[Clause, ...] = ()
    """The clauses of a helper. One with none is defined by its facts."""


class Span(NamedTuple):
    """Where the examples of one task are among the database's bits."""

    words: range
    places: Ints
    """The place of each example's bit, of shape (examples,). They are shuffled."""


class Database:
    """The relations that clauses can read, over the examples of some tasks of one game, by target.

    Helpers are added as learning goes on. Making one raises a `LimitError` if the tasks have more than
    `MAX_CONSTANTS` constants.
    """

    def __init__(self, tasks: Mapping[str, Vocabulary], rng: np.random.Generator) -> None:
        self.tasks = tasks
        self.spans: dict[str, Span] = {}
        self.words = 0
        for target, vocabulary in tasks.items():
            self.spans[target] = self._span(vocabulary.task.backgrounds, rng)
        self.examples = packed(np.concatenate([span.places for span in self.spans.values()]), self.words)
        """The bits that stand for an example, of shape (words,)."""
        self.numbers: dict[Term, int] = {Term("?_"): 0, Term("?undefined"): 1}
        """The number of each constant, after those of `ANY` and `UNDEFINED`."""
        self.atoms = {
            symbol: self._atoms(each, symbol) for each in tasks.values() for symbol in each.sub_targets
        }
        """The arguments of each sub-target's atoms, of shape (atoms, arity)."""
        given = [*self._varying(), *self._statics()]
        if len(self.numbers) - 2 > MAX_CONSTANTS:
            raise LimitError(f"the task has over the {MAX_CONSTANTS:,} constants that the learner can take")
        self.capacity = len(self.numbers) + MAX_INVENTED_CONSTANTS
        """Every constant's number is below this."""
        self.relations: list[Relation] = []
        self._builder = IndexBuilder(self.capacity)
        self.add(Relation(DISTINCT[0], Table(np.zeros((0, 2), np.uint32)), Origin.INTERNAL, frozenset(tasks)))
        for relation in given:
            if self.add(relation) is None:
                message = (
                    f"{relation.name}/{relation.table.arity} is too large for the learner, and is left out"
                )
                warnings.warn(message, GameWarning, stacklevel=1)
        self._plans = lru_cache(_CACHED_PLANS)(self._make_plans)

    def add(self, relation: Relation) -> int | None:
        """Number and index another relation. Return its number, or None if it is too large."""
        room = min(MAX_HELPER_WORDS, max(MAX_INDEX_WORDS - self._builder.words, 0))
        limit = [] if relation.origin == Origin.GIVEN else [room]
        if not self._builder.add(relation.table.facts, relation.table.bits, *limit):
            return None
        self.relations.append(relation)
        self.index = self._builder.index()
        return len(self.relations) - 1

    def constant(self, name: str) -> int:
        """Return the number of a constant, which is invented if the game lacks it."""
        spellings = (each.spellings[name] for each in self.tasks.values() if name in each.spellings)
        number = self.numbers.setdefault(Term(next(spellings, name)), len(self.numbers))
        assert number < self.capacity
        return number

    def table(self, relation: int) -> Table:
        """Return the facts of the relation with this number."""
        return self.relations[relation].table

    def is_static(self, relation: int) -> bool:
        """Return whether the relation with this number is the same in every example."""
        return self.relations[relation].table.bits is None

    def given(self) -> list[int]:
        """Return the numbers of the game's own relations."""
        return [number for number, each in enumerate(self.relations) if each.origin == Origin.GIVEN]

    def helpers_of(self, clauses: Iterable[Clause]) -> list[int]:
        """Return the helpers that some clauses read, directly or not."""
        found, waiting = dict[int, None](), list(clauses)
        for clause in waiting:
            for relation, _, _ in clause.literals():
                if (
                    relation > EQUAL
                    and relation not in found
                    and self.relations[relation].origin != Origin.GIVEN
                ):
                    found[relation] = None
                    waiting += self.relations[relation].definition
        return list(found)

    def read_by(self, clauses: Iterable[Clause], *origins: Origin) -> list[int]:
        """Return the relations of some `origins` that some clauses themselves read."""
        read = dict.fromkeys(literal.relation for clause in clauses for literal in clause.literals())
        return [each for each in read if self.relations[each].origin in origins]

    def readers_of(self, clauses: Iterable[Clause]) -> frozenset[str]:
        """Return the targets that may read all that some clauses read."""
        read = {literal.relation for clause in clauses for literal in clause.literals()} - {SELF}
        return frozenset(self.tasks).intersection(*(self.relations[each].targets for each in read))

    def bits(self, table: AtomTable, columns: Sequence[int], places: Ints) -> Bits:
        """Return the examples that hold each of some `columns` of a table, in the shape (columns, words).

        `places` has the place of each example's bit.
        """
        rows = places_in(columns, len(table.spellings))[table.indices].astype(np.int64)
        cells = (rows * (self.words * WORD_BITS) + places[table.rows])[rows >= 0]
        return packed(cells, len(columns) * self.words).reshape(len(columns), self.words)

    def cover(self, clause: Clause, groups: Groups, within: Bits) -> Bits:
        """Return the cases among `within` where a clause holds, or raise `TooCostlyError`."""
        cases = within.copy()
        for plan in self._plans(clause.body, groups.heads.shape[1]):
            if prove(self.index, plan, groups, cases, MAX_STEPS) > MAX_STEPS:
                raise TooCostlyError
        for exception in clause.exceptions:
            cases ^= self.cover(exception, groups, cases)
        return cases

    def ordered(self, body: Body, bound: Iterable[int]) -> Body:
        """Return a body in the order to match it: each test as early as it can be, and else the fewest matches."""

        def expected_matches(literal: BodyLiteral, known: set[int]) -> float:
            if known.issuperset(literal.variables()):
                return -2 if self.is_static(literal.relation) else -1
            if not literal.binds:
                return inf
            table = self.table(literal.relation)
            slots = zip(table.domains, literal.args, strict=True)
            return len(table.facts) / prod(len(domain) for domain, arg in slots if arg > 0 or arg in known)

        return in_order(body, bound, expected_matches)

    def _make_plans(self, body: Body, arity: int) -> list[Ints]:
        """One plan for all the lone literals, and one for each larger component, so that none is matched twice."""
        parts, head = sorted(components(body, arity), key=len), variables(arity)
        lone = tuple(part[0] for part in parts if len(part) == 1)
        return [plan_of(self.ordered(part, head), head) for part in (lone, *parts[len(lone) :]) if part]

    def _span(self, table: AtomTable, rng: np.random.Generator) -> Span:
        """New words for a task's examples, unless an earlier task has the same examples."""
        for target, span in self.spans.items():
            other = self.tasks[target].task.backgrounds
            is_alike = np.array_equal(table.offsets, other.offsets) and np.array_equal(
                table.indices, other.indices
            )
            if is_alike and list(table.spellings) == list(other.spellings):
                return span
        words = range(self.words, self.words + words_for(len(table)))
        self.words = words.stop
        return Span(words, words.start * WORD_BITS + rng.permutation(len(table)))

    def _numbered(self, rows: Sequence[Sequence[Term]], arity: int) -> Numbers:
        numbers = [self.numbers.setdefault(term, len(self.numbers)) for row in rows for term in row]
        return np.array(numbers, np.uint32).reshape(len(rows), arity)

    def _atoms(self, vocabulary: Vocabulary, symbol: Symbol) -> Numbers:
        atoms = vocabulary.task.positives.spellings
        return self._numbered([Atom(atoms[at]).args for at in vocabulary.sub_targets[symbol]], symbol[1])

    def _varying(self) -> Iterator[Relation]:
        parts: dict[Symbol, list[tuple[Numbers, Bits]]] = defaultdict(list)
        for target in {span.words: target for target, span in self.spans.items()}.values():
            table = self.tasks[target].task.backgrounds
            held = np.bincount(table.indices, minlength=len(table.spellings)) > 0
            for symbol, listed in by_symbol(table.spellings).items():
                if columns := [column for column in listed if held[column]]:
                    facts = self._numbered([table.columns[column].args for column in columns], symbol[1])
                    parts[symbol].append((facts, self.bits(table, columns, self.spans[target].places)))
        for symbol, tables in parts.items():
            targets = {target for target, each in self.tasks.items() if symbol in each.varying}
            targets &= MOVE_TARGETS.keys() if keyword_of(symbol[0]) == DOES else targets
            yield Relation(
                symbol[0],
                table_of(*map(np.vstack, zip(*tables, strict=True))),
                Origin.GIVEN,
                frozenset(targets),
            )

    def _statics(self) -> Iterator[Relation]:
        targets_of: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for target, vocabulary in self.tasks.items():
            targets_of[tuple(vocabulary.task.static_spellings)].append(target)
        readers: dict[tuple[Symbol, tuple[Term, ...]], list[str]] = defaultdict(list)
        for targets in targets_of.values():
            for symbol, facts in self.tasks[targets[0]].statics.items():
                readers[symbol, tuple(sorted(facts))] += targets
        for ((name, arity), listed), targets in readers.items():
            if name != WRITTEN_DISTINCT:
                table = table_of(self._numbered([fact.args for fact in listed], arity))
                yield Relation(name, table, Origin.GIVEN, frozenset(targets))
