"""Rules in normal form: a head, and a body that is a plain conjunction of literals.

>>> from gdl import Term
>>> print(Rule(Term("terminal"), (Literal(Term("open"), positive=False),)))
(<= terminal (not open))
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gdl.errors import Position
from gdl.language.terms import Symbol, Term, unify

ROLE: Symbol = ("role", 1)
INIT: Symbol = ("init", 1)
TRUE: Symbol = ("true", 1)
DOES: Symbol = ("does", 2)
LEGAL: Symbol = ("legal", 2)
NEXT: Symbol = ("next", 1)
GOAL: Symbol = ("goal", 2)
TERMINAL: Symbol = ("terminal", 0)
DISTINCT: Symbol = ("distinct", 2)

TARGETS = {symbol[0]: symbol for symbol in (GOAL, LEGAL, NEXT, TERMINAL)}
KEYWORDS = dict([ROLE, INIT, TRUE, DOES, DISTINCT, *TARGETS.values(), ("base", 1), ("input", 2)])
"""The arity of each relation that the language gives a meaning."""


class Literal(NamedTuple):
    """An atom or its negation. In a body `distinct` is built in, and its negation is equality."""

    atom: Term
    positive: bool = True

    def __str__(self) -> str:
        return str(self.atom) if self.positive else f"(not {self.atom})"

    @property
    def is_comparison(self) -> bool:
        return self.atom.symbol == DISTINCT

    @property
    def binds(self) -> bool:
        """Whether it gives its variables their values, where other literals only test them."""
        return self.positive and not self.is_comparison

    def negated(self) -> "Literal":
        return Literal(self.atom, not self.positive)


@dataclass(frozen=True, slots=True)
class Rule:
    """A fact is a rule with no body. The rules that one sentence with `or` expands to share its position."""

    head: Term
    body: tuple[Literal, ...] = ()
    position: Position | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"(<= {self.head} {' '.join(map(str, self.body))})" if self.body else str(self.head)

    def relations(self) -> list[Symbol]:
        """The relations that the body reads."""
        return [literal.atom.symbol for literal in self.body if not literal.is_comparison]

    def unsafe_variables(self) -> list[Term]:
        """The variables that no positive literal gives a value."""
        bound = {name for literal in self.body if literal.binds for name in literal.atom.variables()}
        atoms = [self.head, *(literal.atom for literal in self.body if not literal.binds)]
        return list(dict.fromkeys(name for atom in atoms for name in atom.variables() if name not in bound))

    def map_atoms(self, change: Callable[[Term], Term]) -> "Rule":
        """Return the rule with `change` applied to its head and to the atom of each literal."""
        head = change(self.head)
        return Rule(
            head, tuple(Literal(change(atom), positive) for atom, positive in self.body), self.position
        )

    def substitute(self, binding: Mapping[Term, Term]) -> "Rule":
        """Return the rule with each variable of `binding` replaced by its value."""
        return self.map_atoms(lambda atom: atom.substitute(binding))

    def without_equalities(self) -> "Rule | None":
        """Return the rule with the sides of each `(not (distinct a b))` made the same, or None if they cannot be."""
        equalities = [literal for literal in self.body if literal.is_comparison and not literal.positive]
        if not equalities:
            return self
        left, right = (Term(";", side) for side in zip(*(atom.args for atom, _ in equalities), strict=True))
        binding = unify(left, right)
        rest = Rule(self.head, tuple(each for each in self.body if each not in equalities), self.position)
        return None if binding is None else rest.substitute(binding)
