"""A task's backgrounds and statics as numbered relations over numbered constants, and the prices of clauses."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdl import DISTINCT, GameWarning, LimitError, Symbol, Term
from iggp.dataset.atoms import Atom, by_symbol
from iggp.dataset.sets import AtomTable, places_in
from iggp.ilp.learners.builtin.coverage.bits import ALL, WORD_BITS, Bits, Ints, Numbers, packed
from iggp.ilp.learners.builtin.coverage.clauses import ANY, Body, BodyLiteral, Clause
from iggp.ilp.learners.builtin.coverage.index import Trie, build_index, build_trie
from iggp.ilp.programs.reading.syntax import WRITTEN_DISTINCT
from iggp.ilp.programs.vocabulary import Vocabulary

MAX_CONSTANTS = 5_000

# A price is a length, in plain literals.
LITERAL_PRICE = 1.0  # of one of the game's own relations
EQUALITY_PRICE = 0.5  # it leaves the printed clause, and only a constant stays
CONSTANT_PRICE = 0.35  # a constant makes a clause about one thing only
VARIABLE_PRICE = 0.02  # enough for `_` to win a tie
NEGATION_PRICE = 0.1  # enough for a positive literal to win a tie
EXCEPTION_PRICE = 0.6  # it takes a helper to print
HELPER_PRICE = 1.4  # the game's own relations win where they do as well
CLAUSE_PRICE = 1.0  # for the head


@dataclass(frozen=True, eq=False)
class Relation:
    """A relation of the game, or a helper, with the examples in which each of its facts holds."""

    name: str
    facts: Numbers
    """The constants of each fact, of shape (facts, arity)."""
    bits: Bits | None = None
    """The examples where each fact holds, of shape (facts, words). A static relation has none."""
    price: float = LITERAL_PRICE
    definition: tuple[Body, ...] | None = None
    """For a helper, the bodies that define it. If there are none, its facts do."""

    @property
    def arity(self) -> int:
        """The number of its arguments."""
        return int(self.facts.shape[1])

    @cached_property
    def domains(self) -> list[frozenset[int]]:
        """The constants that each argument takes."""
        return [frozenset(np.unique(column).tolist()) for column in self.facts.T]

    @cached_property
    def content(self) -> frozenset[bytes]:
        """What two relations have in common if they differ only in name."""
        rows = self.facts if self.bits is None else np.hstack([self.facts, self.bits])
        return frozenset(row.tobytes() for row in rows)


class Database:
    """The relations that clauses can read. Helpers are added as learning goes on.

    Making one raises a `LimitError` if the task has more than `MAX_CONSTANTS` constants.
    """

    def __init__(self, vocabulary: Vocabulary, rng: np.random.Generator) -> None:
        task = vocabulary.task
        self.vocabulary = vocabulary
        self.words = max(1, -(-len(task) // WORD_BITS))
        self._places = _places(task.positives, rng)
        self.examples = packed(np.zeros_like(self._places), self._places, (1, self.words))[0]
        """The bits that stand for an example, of shape (words,)."""
        self.numbers: dict[Term, int] = {Term("?_"): ANY}
        """The number of each constant, after that of `_`."""
        self.heads = {symbol: self._heads(symbol) for symbol in vocabulary.sub_targets}
        """The arguments of each sub-target's atoms, of shape (atoms, arity)."""
        given = [*self._varying(), *self._statics()]
        if len(self.numbers) > MAX_CONSTANTS + 1:
            raise LimitError(f"the task has over the {MAX_CONSTANTS:,} constants that the learner can take")
        constants = np.arange(1, max(len(self.numbers), 2), dtype=np.uint32)
        self._constants = len(constants) + 1
        self.relations: list[Relation] = []
        self._tries: list[Trie] = []
        self.add([Relation(DISTINCT[0], np.stack([constants] * 2, axis=1), price=EQUALITY_PRICE), *given])
        self.given = len(self.relations)
        """How many of the relations are the game's own."""

    def add(self, relations: Iterable[Relation]) -> None:
        """Number and index more relations. One that is too large is left out, with a warning if it is the game's."""
        count = len(self.relations)
        for relation in relations:
            bits = np.full((len(relation.facts), 1), ALL) if relation.bits is None else relation.bits
            if trie := build_trie(relation.facts, bits, self._constants):
                self.relations.append(relation)
                self._tries.append(trie)
            elif relation.price <= LITERAL_PRICE:
                message = f"{relation.name}/{relation.arity} is too large for the learner, and is left out"
                warnings.warn(message, GameWarning, stacklevel=1)
        if len(self.relations) > count:
            self.index = build_index(self._tries)

    def bits(self, table: AtomTable, columns: Sequence[int] | Ints) -> Bits:
        """Return the examples that hold each of some `columns` of a table, in the shape (columns, words)."""
        rows = places_in(columns, len(table.spellings))[table.indices]
        return packed(rows[rows >= 0], self._places[table.rows[rows >= 0]], (len(columns), self.words))

    def price(self, clause: Clause) -> float:
        """Return the description length of a clause, with its exceptions."""
        exceptions = sum(EXCEPTION_PRICE + self.price(each) - CLAUSE_PRICE for each in clause.exceptions)
        return CLAUSE_PRICE + sum(map(self.literal_price, clause.body)) + exceptions

    def literal_price(self, literal: BodyLiteral) -> float:
        """Return the description length of a literal."""
        args = sum(CONSTANT_PRICE if arg > 0 else VARIABLE_PRICE for arg in literal.args if arg)
        return self.relations[literal.relation].price + args + NEGATION_PRICE * (not literal.positive)

    def is_static(self, relation: int) -> bool:
        """Return whether the relation with this number is the same in every example."""
        return self.relations[relation].bits is None

    def _number(self, rows: Sequence[Sequence[Term]], arity: int) -> Numbers:
        numbers = [self.numbers.setdefault(term, len(self.numbers)) for row in rows for term in row]
        return np.array(numbers, np.uint32).reshape(len(rows), arity)

    def _heads(self, symbol: Symbol) -> Numbers:
        atoms = self.vocabulary.task.positives.spellings
        return self._number([Atom(atoms[at]).args for at in self.vocabulary.sub_targets[symbol]], symbol[1])

    def _varying(self) -> Iterable[Relation]:
        table = self.vocabulary.task.backgrounds
        held = np.bincount(table.indices, minlength=len(table.spellings)) > 0
        for (name, arity), listed in by_symbol(table.spellings).items():
            if columns := [column for column in listed if held[column]]:
                facts = self._number([table.columns[column].args for column in columns], arity)
                yield Relation(name, facts, self.bits(table, columns))

    def _statics(self) -> Iterable[Relation]:
        for (name, arity), facts in self.vocabulary.statics.items():
            if name != WRITTEN_DISTINCT:
                yield Relation(name, self._number([fact.args for fact in facts], arity))


def _places(labels: AtomTable, rng: np.random.Generator) -> Ints:
    """Each example's bit. They are shuffled, but those with the commonest labels come last.

    So rare outcomes, such as the ends of games, fill a few words instead of being strewn over all of them.
    """
    keys = np.bincount(labels.rows, rng.random(len(labels.spellings))[labels.indices], len(labels)).round(9)
    _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
    common = counts[kinds] > len(labels) / 2
    return np.argsort(np.lexsort((rng.random(len(labels)), common)))
