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
from iggp.dataset.sets import AtomTable
from iggp.ilp.programs import names
from iggp.ilp.programs.reading.syntax import WRITTEN_DISTINCT, format_term
from iggp.ilp.programs.translating import folding
from iggp.ilp.programs.translating.translation import spelled
from iggp.ilp.programs.vocabulary import Vocabulary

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
        return len(self.sorts) + self.varies

    def atom(self, *args: str) -> str:
        return f"{self.name}({', '.join(args)})" if args else self.name

    def lines(self, backgrounds: AtomTable, letter: str) -> Iterator[str]:
        """Its facts in some examples, whose ids begin with the letter."""
        arguments = [list(map(text, fact.args)) for fact in self.facts]
        if not self.varies:
            return (f"{self.atom(*args)}.\n" for args in arguments)
        ends = ["".join(f", {arg}" for arg in args) + ").\n" for args in arguments]
        table = backgrounds.over(map(spelled, self.facts))
        rows, columns = np.nonzero(~table.dense()) if self.negated else (table.rows, table.indices)
        cells = zip(rows.tolist(), columns.tolist(), strict=True)
        return (f"{self.name}({letter}{row + 1}{ends[column]}" for row, column in cells)


def text(term: Term) -> str:
    """An argument as exports write it."""
    return format_term(term, names.constant)


class Bias:
    """The predicates of a task, as its training examples and types show them."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        task = vocabulary.task
        self._state = _grouped(fact.term for fact in task.backgrounds.used)
        self._targets = _grouped(atom.term for atom in task.positives.used)
        symbols = {*vocabulary.varying, *vocabulary.statics, *vocabulary.declared}
        self._arities = Counter(name for name, _ in symbols)

    def name(self, symbol: Symbol, static: bool = False) -> str:
        """A predicate's safe name. Every static one is escaped, as any of them may be the host's own."""
        name = DISTINCT[0] if symbol[0] == WRITTEN_DISTINCT else symbol[0]
        if self._arities[symbol[0]] > 1:
            return names.escape(name, symbol[1])
        return name if names.is_plain(name) and not static else names.escape(name)

    def head(self, symbol: Symbol) -> Predicate:
        return Predicate(self.name(symbol), self._sorts_of(symbol), (), varies=True)

    def has_positives(self, symbol: Symbol) -> bool:
        return symbol in self._targets

    def given(self, held_out: Vocabulary | None = None) -> list[Predicate]:
        """The predicates of states, moves and statics, with the facts of another split if one is given."""
        state = _grouped(atom.term for atom in held_out.task.backgrounds.used) if held_out else self._state
        varying = [Predicate(self.name(s), self._sorts_of(s), tuple(f), True) for s, f in state.items()]
        fixed = self.vocabulary.statics.items()
        return varying + [
            Predicate(self.name(s, True), self._sorts_of(s), tuple(f)) for s, f in fixed if s[1]
        ]

    def complements(self, arity: int) -> list[Predicate]:
        """The negations of those declared predicates that have at most `arity` arguments, and few atoms."""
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
        """A predicate for each constant that the training examples hold."""
        atoms = (atom for group in (*self._state.values(), *self._targets.values()) for atom in group)
        terms = sorted({arg for atom in atoms for arg in atom.args if not arg.args})
        return [Predicate(folding.added("is", t), (self._sort[t],), (Term("is", [t]),)) for t in terms]

    def inequalities(self) -> list[Predicate]:
        """An inequality for each small type of the examples' arguments."""
        found = []
        for name in self._types_of(*self._state, *self._targets):
            terms = self.vocabulary.type_terms(name)
            if 1 < len(terms) <= MAX_UNEQUAL:
                pairs = tuple(Term("distinct", pair) for pair in permutations(terms, 2))
                found.append(
                    Predicate(folding.added("distinct", name), (self._sort["type", name],) * 2, pairs)
                )
        return found

    def types(self, *symbols: Symbol) -> list[Predicate]:
        """A predicate for each type of some predicates' arguments."""
        terms = {name: self.vocabulary.type_terms(name) for name in self._types_of(*symbols)}
        return [
            Predicate(folding.added("type", name), (self._sort["type", name],), tuple(_unary(members)))
            for name, members in terms.items()
            if members
        ]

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
        vocabulary = self.vocabulary
        yield from ((("type", one), ("type", other)) for one, other in vocabulary.signature.subtypes)
        yield from (
            (c.name, ("type", c.result)) for c in vocabulary.signature.functors.values() if not c.args
        )
        for symbol, types in vocabulary.declared.items():
            yield from (((symbol, place), ("type", name)) for place, name in enumerate(types))
        for symbol, atoms in (*self._state.items(), *self._targets.items(), *vocabulary.statics.items()):
            yield from dict.fromkeys(
                ((symbol, at), arg) for atom in atoms for at, arg in enumerate(atom.args)
            )


def _unary(terms: list[Term]) -> Iterator[Term]:
    return (Term("type", [term]) for term in terms)


def _grouped(atoms: Iterator[Term]) -> dict[Symbol, list[Term]]:
    groups = defaultdict(list)
    for atom in sorted(atoms):
        groups[atom.symbol].append(atom)
    return dict(groups)
