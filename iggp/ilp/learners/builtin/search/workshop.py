"""What the searches for all the sub-targets of a game share: the database, and the helpers in it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from gdl import Symbol
from iggp.ilp.learners.builtin.features.scanning import Language
from iggp.ilp.learners.builtin.features.sorts import Sorts
from iggp.ilp.learners.builtin.invention.abstracting import Concept
from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.invention.templates import Templates
from iggp.ilp.learners.builtin.logic import lengths
from iggp.ilp.learners.builtin.logic.boards import find_boards
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import BodyLiteral, Clause
from iggp.ilp.learners.builtin.logic.database import Database, Origin
from iggp.ilp.learners.builtin.logic.lengths import RELATION_BITS, Lengths
from iggp.ilp.learners.builtin.options import Prior
from iggp.ilp.programs.vocabulary import Vocabulary

# A search lists features in the order of their lengths, and also counts these.
_VARIABLE_BITS, _FOLLOWING_BITS = 1.5, 0.25
_REPEAT_BITS = 3.0
_GAP_BITS = 0.5
_OUTSIDE_BITS = 5.0
_TEMPLATE_BITS = 5.0  # less than their length, since only a few are in play at a time
_UNPAID_SHARE, _MOST_UNPAID_BITS = 0.15, 5.0  # of the definition of a helper that a sub-target has to pay for
_TEMPLATE_SHARE, _MOST_TEMPLATE_BITS = 0.12, 10.0  # the same for a template's helper, in a theory
_JITTER_BITS = 1.0  # each sample moves each relation's length by up to this, so that samples differ


class Workshop:
    """A database for some tasks of one game, by target, with their sub-targets' cases."""

    def __init__(
        self, tasks: Mapping[str, Vocabulary], without: frozenset[Prior], rng: np.random.Generator
    ) -> None:
        self.database, self.without = Database(tasks, rng), without
        self.cases = [
            Cases(self.database, target, symbol, rng)
            for target in tasks
            for symbol in tasks[target].sub_targets
        ]
        boards = find_boards(self.database)
        self.sorts, self.lengths = Sorts(self.database, boards), Lengths(self.database)
        self.library = Library(self.database)
        self.templates = Templates(self.library, self.sorts, boards, self.cases, without, rng)
        self.offered: dict[Symbol, list[int]] = {}
        """The helpers that each sub-target's clauses have been made into, and those of templates that they read."""
        self.wholes: dict[int, Symbol] = {}
        """The helpers that stand for a whole sub-target."""
        self._owners: dict[int, Symbol] = {}
        self._paid: dict[Symbol, set[int]] = defaultdict(set)
        self._concepts: dict[tuple[Clause, ...], int | None] = {}

    def adopt(self, concept: Concept, owner: Symbol, is_paid: bool) -> int | None:
        """Return the number of the helper for a concept, or None if it is of no use.

        If it `is_paid`, its owner's theory is exact, so other sub-targets may read it for nothing.
        """
        if concept.clauses not in self._concepts:
            self._concepts[concept.clauses] = None
            with suppress(UselessError):
                self._concepts[concept.clauses] = self._define(concept, owner)
        if is_paid and (number := self._concepts[concept.clauses]):
            self.pay([Clause((BodyLiteral(number, ()),))], owner)
        return self._concepts[concept.clauses]

    def adopt_whole(self, concept: Concept, owner: Symbol, clauses: list[Clause]) -> int | None:
        """Do the same for the concept of all a sub-target's exact `clauses`, which it must not read itself."""
        number = self.adopt(concept, owner, is_paid=True)
        if number and self._owners.get(number) == owner and number not in self.database.helpers_of(clauses):
            self.wholes[number] = owner
        return number

    def unpaid(self, clause: Clause, reader: Symbol) -> dict[int, float]:
        """Return what a sub-target has to pay, once, for each helper of a clause.

        A learned helper costs its definition. A template's costs only a share of that, since the template is given.
        So does one that another sub-target has paid for, or it would win wherever it happens to fit.
        """
        due = {}
        for helper in self.database.helpers_of([clause]):
            is_paid = any(helper in paid for payer, paid in self._paid.items() if payer != reader)
            length = self.lengths.clauses(self.database.relations[helper].definition)
            share = min(_TEMPLATE_SHARE * length, _MOST_TEMPLATE_BITS)
            if helper in self._owners:
                due[helper] = share if is_paid and self._owners[helper] != reader else length
            elif not is_paid:
                due[helper] = share
        return due

    def pay(self, clauses: Iterable[Clause], payer: Symbol) -> None:
        """Let other sub-targets read the helpers of some clauses for nothing."""
        self._paid[payer].update(self.database.helpers_of(clauses))

    def withdraw(self, payer: Symbol) -> None:
        """Undo all that a sub-target has paid, since its theory has changed."""
        self._paid[payer].clear()

    def readable(self, cases: Cases, helpers: Iterable[int], with_own: bool) -> dict[int, float]:
        """Return the relations that a sub-target's search may read, each with its length there.

        They are the game's, some `helpers`, and those that other sub-targets offer, and perhaps its own.
        """
        relations, symbol = self.database.relations, cases.symbol
        offered = (each for owner, listed in self.offered.items() for each in listed)
        found = {}
        for number in sorted({*self.database.given(), *helpers, *offered}):
            origin, is_own = relations[number].origin, self._owners.get(number) == symbol
            is_hidden = (
                origin == Origin.INTERNAL or self.wholes.get(number) == symbol or (is_own and not with_own)
            )
            if cases.target in relations[number].targets and not is_hidden:
                due = self.unpaid(Clause((BodyLiteral(number, ()),)), symbol)
                unpaid = sum(length for helper, length in due.items() if helper in self._owners)
                length = _TEMPLATE_BITS if origin == Origin.INVENTED else RELATION_BITS[origin]
                found[number] = length + min(_UNPAID_SHARE * unpaid, _MOST_UNPAID_BITS)
        return found

    def language(self, readable: Mapping[int, float], rng: np.random.Generator) -> Language:
        """Return the language for one sample, which has the `readable` relations."""
        jittered = np.array(list(readable.values())) + _JITTER_BITS * (rng.random(len(readable)) - 0.5)
        order = np.argsort(jittered)
        return Language(
            relations=np.array(list(readable), np.int64)[order],
            lengths=jittered[order],
            sorts=self.sorts.levels(),
            splits=self.sorts.splits(),
            links=self.sorts.links(),
            constants=self.lengths.constants,
            equality=lengths.EQUALITY_BITS,
            variable=_VARIABLE_BITS,
            following=_FOLLOWING_BITS,
            repeat=_REPEAT_BITS,
            constant=lengths.CONSTANT_BITS,
            gap=_GAP_BITS,
            negation=lengths.NEGATION_BITS,
            exception=lengths.EXCEPTION_BITS,
            outside=_OUTSIDE_BITS,
        )

    def _define(self, concept: Concept, owner: Symbol) -> int:
        """Add a concept. If a learned helper has the same facts, it gets the shorter of the two definitions."""
        number = self.library.define(concept.name, concept.arity, concept.clauses, concept.origin)
        relation = self.database.relations[number]
        if relation.origin in (Origin.LEARNED, Origin.TARGET) and relation.definition:
            self._owners.setdefault(number, owner)
            is_shorter = self._whole_length(concept.clauses) < self._whole_length(relation.definition)
            if is_shorter and number not in self.database.helpers_of(concept.clauses):
                self.database.relations[number] = relation._replace(definition=concept.clauses)
        return number

    def _whole_length(self, clauses: Iterable[Clause]) -> float:
        learned = [
            self.database.relations[each].definition
            for each in self.database.helpers_of(clauses)
            if each in self._owners
        ]
        return sum(map(self.lengths.clauses, [clauses, *learned]))
