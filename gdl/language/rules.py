"""Rules in normal form: a head, and a body that is a plain conjunction of literals.

>>> from gdl import Term
>>> print(Rule(Term("terminal"), (Literal(Term("open"), positive=False),)))
(<= terminal (not open))
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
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
SEES: Symbol = ("sees", 2)
DISTINCT: Symbol = ("distinct", 2)


class Target(NamedTuple):
    """A relation that engines evaluate, datasets hold and learners are asked for."""

    symbol: Symbol
    on_move: bool = False
    """Whether it is evaluated on a state with a joint move. If not, it is evaluated on a state alone."""
    is_optional: bool = False
    """Whether it is a target only of the games that define it."""


_TARGETS = (
    Target(GOAL),
    Target(LEGAL),
    Target(NEXT, on_move=True),
    Target(TERMINAL),
    Target(SEES, on_move=True, is_optional=True),
)

TARGETS = {target.symbol[0]: target.symbol for target in _TARGETS}
"""Each target's relation, by its name. `Rulebook.targets` holds those that one game has."""
COMMON_TARGETS = {target.symbol[0]: target.symbol for target in _TARGETS if not target.is_optional}
"""The same for the targets that every game has."""
STATE_TARGETS = {target.symbol[0]: target.symbol for target in _TARGETS if not target.on_move}
"""The same for the targets whose examples are states."""
MOVE_TARGETS = {target.symbol[0]: target.symbol for target in _TARGETS if target.on_move}
"""The same for the targets whose examples are states with joint moves."""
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
        """Whether its relation is `distinct`."""
        return self.atom.symbol == DISTINCT

    @property
    def binds(self) -> bool:
        """Whether it gives its variables their values, where other literals only test them."""
        return self.positive and not self.is_comparison

    def negated(self) -> "Literal":
        """Return the literal of the same atom with the other sign."""
        return Literal(self.atom, not self.positive)


@dataclass(frozen=True, slots=True)
class Rule:
    """A fact is a rule with no body. The rules that one sentence with `or` expands to share its position."""

    head: Term
    body: tuple[Literal, ...] = ()
    position: Position | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"(<= {self.head} {' '.join(map(str, self.body))})" if self.body else str(self.head)

    def atoms(self) -> list[Term]:
        """Return the head, and then the atom of each literal."""
        return [self.head, *(literal.atom for literal in self.body)]

    def relations(self) -> list[Symbol]:
        """Return the relations that the body reads, other than `distinct`."""
        return [literal.atom.symbol for literal in self.body if not literal.is_comparison]

    def unsafe_variables(self) -> list[Term]:
        """Return the variables to which no positive literal gives a value."""
        bound = {name for literal in self.body if literal.binds for name in literal.atom.variables()}
        atoms = [self.head, *(literal.atom for literal in self.body if not literal.binds)]
        return list(dict.fromkeys(name for atom in atoms for name in atom.variables() if name not in bound))

    def map_atoms(self, change: Callable[[Term], Term]) -> "Rule":
        """Return the rule with `change` applied to its head and to the atom of each literal."""
        head, body = change(self.head), tuple(Literal(change(atom), sign) for atom, sign in self.body)
        return Rule(head, body, self.position)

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


def sentences(rules: Iterable[Rule]) -> list[tuple[Rule, ...]]:
    """Return the rules, grouped by the sentence that they were written as, or that they would be in KIF."""
    groups: dict[tuple[Position | None, Term], list[Rule]] = defaultdict(list)
    for rule in rules:
        groups[rule.position, rule.head].append(rule)
    return list(map(tuple, groups.values()))
