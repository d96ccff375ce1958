"""The predicates that a system may use, with safe names and sorts, and their facts.

No system has subtypes, so types that are related, or that share terms in the data, merge into one *sort*.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from gdl import DISTINCT, Symbol, Term, reachable
from iggp.dataset.atoms import spell_atom
from iggp.dataset.sets import AtomTable
from iggp.ilp.programs import names
from iggp.ilp.programs.reading.syntax import WRITTEN_DISTINCT, format_term
from iggp.ilp.programs.translating import folding
from iggp.ilp.programs.vocabulary import Vocabulary, by_predicate

MAX_COMPLEMENT = 50
"""The most atoms of a predicate whose negation is listed for every example."""

MAX_UNEQUAL = 10
"""The most terms of a type whose unequal pairs are listed."""


class Predicate(NamedTuple):
    """A predicate of an export. If it `varies`, it takes an example's id before the arguments of its `sorts`."""

    name: str
    sorts: tuple[str, ...]
    facts: tuple[Term, ...]
    """Flat atoms whose arguments it holds of: always, or if it varies, in the examples that have them."""
    varies: bool = False
    negated: bool = False
    """Whether it holds in the examples that lack them instead."""

    @property
    def arity(self) -> int:
        """How many arguments it has, with the id."""
        return len(self.sorts) + self.varies

    def atom(self, *args: str) -> str:
        """Return the text of its atom with the arguments `args`."""
        return f"{self.name}({', '.join(args)})" if args else self.name

    def lines(self, backgrounds: AtomTable, letter: str) -> Iterator[str]:
        """Yield its facts in the examples of `backgrounds`, whose ids begin with `letter`."""
        arguments = [list(map(argument_text, fact.args)) for fact in self.facts]
        if not self.varies:
            return (f"{self.atom(*args)}.\n" for args in arguments)
        ends = ["".join(f", {arg}" for arg in args) + ").\n" for args in arguments]
        table = backgrounds.over(map(spell_atom, self.facts))
        rows, columns = np.nonzero(~table.dense()) if self.negated else (table.rows, table.indices)
        cells = zip(rows.tolist(), columns.tolist(), strict=True)
        return (f"{self.name}({letter}{row + 1}{ends[column]}" for row, column in cells)


def argument_text(term: Term) -> str:
    """Return the argument `term` as exports write it."""
    return format_term(term, names.constant)


class ExportBias:
    """The predicates of a task, as its training examples and types show them."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._state = _used(vocabulary.task.backgrounds)
        self.positives = _used(vocabulary.task.positives)
        """The atoms of each sub-target that hold in some training example."""
        symbols = {*vocabulary.varying, *vocabulary.statics, *vocabulary.declared}
        self._arities = Counter(name for name, _ in symbols)

    def name(self, symbol: Symbol, *, static: bool = False) -> str:
        """Return the safe name of the predicate `symbol`. A `static` one is always escaped, as it may be the host's
        own.
        """
        name = DISTINCT[0] if symbol[0] == WRITTEN_DISTINCT else symbol[0]
        if self._arities[symbol[0]] > 1:
            return names.escape(name, symbol[1])
        return name if names.is_plain(name) and not static else names.escape(name)

    def head(self, symbol: Symbol) -> Predicate:
        """Return the sub-target `symbol` as a predicate with no facts."""
        return Predicate(self.name(symbol), self._sorts_of(symbol), (), varies=True)

    def given(self, held_out: Vocabulary | None = None) -> list[Predicate]:
        """Return the predicates of states, moves and statics, with the facts of the split `held_out` if it is
        given.
        """
        state = _used(held_out.task.backgrounds) if held_out else self._state
        varying = [Predicate(self.name(s), self._sorts_of(s), tuple(f), True) for s, f in state.items()]
        statics = ((s, tuple(facts)) for s, facts in self.vocabulary.statics.items() if s[1])
        return varying + [Predicate(self.name(s, static=True), self._sorts_of(s), f) for s, f in statics]

    def complements(self, arity: int) -> list[Predicate]:
        """Return the negations of the declared predicates that have at most `arity` arguments, and few atoms."""
        found = []
        for symbol in (*self._state, *self.vocabulary.statics):
            types = self.vocabulary.declared.get(symbol)
            if types is None or symbol[1] > arity or self._arities[symbol[0]] > 1:
                continue
            choices = [self.vocabulary.type_terms(name) for name in types]
            if math.prod(map(len, choices)) <= MAX_COMPLEMENT:
                held = set(self.vocabulary.statics.get(symbol, ()))
                atoms = (Term(symbol[0], args) for args in product(*choices))
                facts, varies = tuple(a for a in atoms if a not in held), symbol in self._state
                name = folding.added("not", symbol[0])
                found.append(Predicate(name, self._sorts_of(symbol), facts, varies, negated=varies))
        return [predicate for predicate in found if predicate.facts and predicate.arity]

    def constants(self) -> list[Predicate]:
        """Return a predicate for each constant that the training examples hold."""
        atoms = (atom for group in (*self._state.values(), *self.positives.values()) for atom in group)
        terms = sorted({arg for atom in atoms for arg in atom.args if not arg.args})
        return [Predicate(folding.added("is", t), (self._sort[t],), (Term("is", [t]),)) for t in terms]

    def inequalities(self) -> list[Predicate]:
        """Return an inequality for each small type of the examples' arguments."""
        found = []
        for name in self._types_of(*self._state, *self.positives):
            terms = self.vocabulary.type_terms(name)
            if 1 < len(terms) <= MAX_UNEQUAL:
                pairs = tuple(Term("distinct", pair) for pair in permutations(terms, 2))
                sort = self._sort["type", name]
                found.append(Predicate(folding.added("distinct", name), (sort, sort), pairs))
        return found

    def types(self, symbol: Symbol) -> list[Predicate]:
        """Return a predicate for each type that an argument of the predicate `symbol` has."""
        found = []
        for name in self._types_of(symbol):
            if facts := tuple(Term("type", [term]) for term in self.vocabulary.type_terms(name)):
                found.append(Predicate(folding.added("type", name), (self._sort["type", name],), facts))
        return found

    def _types_of(self, *symbols: Symbol) -> list[str]:
        return list(dict.fromkeys(t for symbol in symbols for t in self.vocabulary.declared.get(symbol, ())))

    def _sorts_of(self, symbol: Symbol) -> tuple[str, ...]:
        return tuple(self._sort.get((symbol, place), "iggp_sort") for place in range(symbol[1]))

    @cached_property
    def _sort(self) -> dict[Hashable, str]:
        """The sort of each type, term and argument place: a name for all that it is linked to."""
        edges: dict[Hashable, list[Hashable]] = defaultdict(list)
        for one, other in self._links():
            edges[one].append(other)
            edges[other].append(one)
        signature = self.vocabulary.signature
        widest = sorted(signature.types, key=lambda name: -len(signature.members(name)))
        named: list[tuple[Hashable, str]] = [(("type", name), names.constant(name)) for name in widest]
        sorts: dict[Hashable, str] = {}
        for node, name in [*named, *((node, "") for node in edges)]:
            if node not in sorts:
                sorts |= dict.fromkeys(reachable(edges, [node]), name or f"iggp_sort_{len(sorts)}")
        return sorts

    def _links(self) -> Iterator[tuple[Hashable, Hashable]]:
        """The pairs of types, terms and argument places that must have one sort."""
        vocabulary, signature = self.vocabulary, self.vocabulary.signature
        yield from ((("type", one), ("type", other)) for one, other in signature.subtypes)
        yield from ((c.name, ("type", c.result)) for c in signature.functors.values() if not c.args)
        for symbol, types in vocabulary.declared.items():
            yield from (((symbol, place), ("type", name)) for place, name in enumerate(types))
        for symbol, atoms in (*self._state.items(), *self.positives.items(), *vocabulary.statics.items()):
            yield from dict.fromkeys(((symbol, at), arg) for a in atoms for at, arg in enumerate(a.args))


def _used(table: AtomTable) -> dict[Symbol, list[Term]]:
    """The atoms of each predicate that hold in some example, sorted."""
    return by_predicate(sorted(atom.term for atom in table.used))
