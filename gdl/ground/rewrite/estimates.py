"""How many ground instances a conjunction has, roughly: arguments are taken to be independent."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from graphlib import CycleError, TopologicalSorter
from math import fsum, prod
from typing import NamedTuple, TypeAlias

from gdl.language.domains import Domains, slots
from gdl.language.rules import Literal
from gdl.language.terms import Symbol, Term

UNBOUNDED = 1e12
"""The size of a domain whose terms nest without end."""

Values: TypeAlias = dict[Term, frozenset[Symbol]]
"""The constants and functors that each of some variables can be."""


class Factor(NamedTuple):
    """A literal, with what is known of its instances."""

    literal: Literal
    variables: tuple[Term, ...]
    values: Values
    """What each variable can be. Empty for a literal that only tests."""
    density: float
    """The share of those combinations of values for which its atom can hold."""
    static: bool


class Estimator:
    """Estimates from the domains, and from the true number of atoms in each static relation."""

    def __init__(self, domains: Domains, static_sizes: Mapping[Symbol, int]) -> None:
        self.domains = domains
        self._domains = {slot: frozenset(symbols) for slot, symbols in domains.items()}
        self._static_sizes = static_sizes
        self.count = cache(self._count)
        parts: dict[Symbol, set[Symbol]] = defaultdict(set)
        for (is_relation, name, arity, _), symbols in domains.items():
            if not is_relation:
                parts[name, arity].update(symbol for symbol in symbols if symbol[1])
        self._functor_sizes = dict.fromkeys(parts, UNBOUNDED)
        order = TopologicalSorter(parts)
        with suppress(CycleError):  # a functor that can stand inside itself is never ready
            order.prepare()
        while ready := order.get_ready():
            self._functor_sizes |= {functor: self.capacity(functor, is_relation=False) for functor in ready}
            order.done(*ready)

    def factor(self, literal: Literal) -> Factor:
        """Return a literal with what is known of its instances."""
        atom = literal.atom
        values: Values = {}
        for slot, term in slots(atom) if literal.binds else ():
            if term.is_variable:
                symbols = self._domains.get(slot, frozenset())
                values[term] = values.get(term, symbols) & symbols
        static = atom.symbol in self._static_sizes
        density = self._static_sizes[atom.symbol] / max(1, self.capacity(atom.symbol)) if static else 1
        return Factor(literal, tuple(atom.variables()), values, density, static or literal.is_comparison)

    def capacity(self, symbol: Symbol, is_relation: bool = True) -> float:
        """Return how many atoms of a relation the domains allow, or if not `is_relation` how many terms of a
        functor.
        """
        name, arity = symbol
        columns = (self._domains.get((is_relation, name, arity, i), frozenset()) for i in range(arity))
        return min(UNBOUNDED, prod(map(self.count, columns)))

    def instances(self, factors: Sequence[Factor]) -> float:
        """Return about how many ground instances the conjunction of some factors has."""
        combinations = prod(map(self.count, values_of(factors).values()))
        return min(1e100, combinations) * prod(factor.density for factor in factors if factor.literal.binds)

    def is_unbounded(self) -> bool:
        """Return whether some functor can come to stand inside itself, so that terms may grow for ever."""
        return UNBOUNDED in self._functor_sizes.values()

    def _count(self, symbols: frozenset[Symbol]) -> float:
        """How many terms start with one of these symbols."""
        return fsum(self._functor_sizes.get(symbol, 1) for symbol in symbols)


def values_of(factors: Iterable[Factor]) -> Values:
    """Return what each variable that some factors bind can be, in all of them at once."""
    found: Values = {}
    for factor in factors:
        for variable, symbols in factor.values.items():
            if (earlier := found.setdefault(variable, symbols)) is not symbols:
                found[variable] = _common(earlier, symbols)
    return found


@lru_cache(2**12)
def _common(left: frozenset[Symbol], right: frozenset[Symbol]) -> frozenset[Symbol]:
    return left & right
