"""What can stand in each argument of each relation and functor, found without grounding.

The answer errs only on the large side: each argument is followed on its own, and negation is ignored.

>>> from gdl import Rulebook
>>> domains(Rulebook("(role r) (<= (legal ?r (say hi)) (role ?r))").rules)[True, "does", 2, 1]
{('say', 1)}
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from math import prod
from typing import TypeAlias

from gdl.errors import LimitError
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term

Slot: TypeAlias = tuple[bool, str, int, int]
"""An argument's place: whether it is a relation's or a functor's, that one's name and arity, and its index."""

Domains: TypeAlias = dict[Slot, set[Symbol]]

MAX_TERMS = 1_000_000
"""The most terms that `terms_in` lists."""

_X, _Y = Term("?x"), Term("?y")
PLAY = (
    Rule(Term("true", [_X]), (Literal(Term("init", [_X])),)),
    Rule(Term("true", [_X]), (Literal(Term("next", [_X])),)),
    Rule(Term("does", [_X, _Y]), (Literal(Term("legal", [_X, _Y])),)),
)
"""What play can ever make of `true` and `does`."""


def domains(rules: Iterable[Rule]) -> Domains:
    """Return the constants and functors that can flow into each slot of a game's rules, by way of play too."""
    return flow([*rules, *PLAY])


def flow(rules: Iterable[Rule]) -> Domains:
    """Return the constants and functors that some rules alone can put into each slot."""
    return {slot: symbols for slot, symbols in Flow(rules).found.items() if symbols}


class Flow:
    """The domains that some rules give, in `found`, to which values from elsewhere can be added."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.found: Domains = defaultdict(set)
        self.feeds: dict[Slot, list[tuple[Slot, list[Slot]]]] = defaultdict(list)
        """For each slot, those that it feeds, each with all the slots that a value must be in to get there."""
        for rule in rules:
            places = [place for literal in rule.body if literal.binds for place in slots(literal.atom)]
            for slot, term in slots(rule.head):
                if not term.is_variable:
                    self.found[slot].add(term.symbol)
                    continue
                sources = [source for source, other in places if other == term]
                for source in sources:
                    self.feeds[source].append((slot, sources))
        self._spread({slot: set(symbols) for slot, symbols in self.found.items()})

    def add(self, slot: Slot, symbols: set[Symbol]) -> None:
        """Put some symbols into a slot, and into all that they flow to from there."""
        fresh = symbols - self.found[slot]
        self.found[slot] |= fresh
        self._spread({slot: fresh})

    def _spread(self, fresh: Domains) -> None:
        found = self.found
        while fresh:
            source, symbols = fresh.popitem()
            for slot, sources in self.feeds[source]:
                if new := symbols.intersection(*(found[other] for other in sources)) - found[slot]:
                    found[slot] |= new
                    fresh.setdefault(slot, set()).update(new)


def terms_in(found: Domains, slot: Slot, within: tuple[Slot, ...] = ()) -> list[Term]:
    """Return the terms that can stand in a slot.

    Args:
        found: The domains of a game.
        slot: The slot.
        within: The slots of the terms that enclose it.

    Raises:
        LimitError: If the terms can nest without end, or are more than `MAX_TERMS`.
    """
    terms: list[Term] = []
    for name, arity in found.get(slot, ()):
        if slot in within:
            raise LimitError(f"the game's terms can nest without end in {name}, so they cannot be numbered")
        arguments = [terms_in(found, (False, name, arity, index), (*within, slot)) for index in range(arity)]
        if len(terms) + prod(map(len, arguments)) > MAX_TERMS:
            raise LimitError(f"the game may have more than {MAX_TERMS:,} facts or moves, too many to number")
        terms += [Term(name, args) for args in product(*arguments)]
    return terms


def slots(term: Term, is_relation: bool = True) -> Iterator[tuple[Slot, Term]]:
    """Yield each argument of a term, at any depth, with its slot. The term is an atom if `is_relation` is true."""
    for index, arg in enumerate(term.args):
        yield (is_relation, term.name, len(term.args), index), arg
        if arg.args:
            yield from slots(arg, False)
