"""The helper relations that a rewriting invents. Equal definitions share one relation."""

from collections.abc import Iterable, Sequence

from gdl.ground.rewrite.estimates import Factor
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term


class Helpers:
    """The helper relations that have been invented so far, whose definitions are in `rules`.

    Each is named by the `prefix` and a number.
    """

    def __init__(self, prefix: str = ";") -> None:
        self._prefix = prefix
        self.rules: list[Rule] = []
        self.filters: set[Symbol] = set()
        """The relations whose atoms hold in every state if their bodies can hold in any."""
        self._names: dict[object, str] = {}

    def define(self, variables: Sequence[Term], *bodies: Iterable[Literal], is_filter: bool = False) -> Term:
        """Return an atom over some variables that holds when any of some bodies does, for some values of its other
        variables. If it `is_filter`, it is one of `filters`.
        """
        rules = tuple(_renamed(Rule(Term(";", variables), tuple(body))) for body in bodies)
        if (rules, is_filter) not in self._names:
            name = self._names[rules, is_filter] = f"{self._prefix}{len(self._names)}"
            self.rules += [Rule(Term(name, rule.head.args), rule.body) for rule in rules]
        atom = Term(self._names[rules, is_filter], variables)
        if is_filter:
            self.filters.add(atom.symbol)
        return atom

    def listing(self, variable: Term, constants: frozenset[Symbol]) -> Factor:
        """Return a static literal that gives a variable each of some constants as its value."""
        if constants not in self._names:
            self._names[constants] = f"{self._prefix}{len(self._names)}"
            self.rules += [Rule(Term(self._names[constants], [Term(name)])) for name, _ in sorted(constants)]
        literal = Literal(Term(self._names[constants], [variable]))
        return Factor(literal, (variable,), {variable: constants}, 1, True)


def can_list(symbols: Iterable[Symbol]) -> bool:
    """Return whether some symbols are all constants, so that `Helpers.listing` can list them."""
    return not any(arity for _, arity in symbols)


def _renamed(rule: Rule) -> Rule:
    """The rule with its variables numbered in the order of its body."""
    order = [name for literal in rule.body for name in literal.atom.variables()]
    return rule.substitute({name: Term(f"?{index}") for index, name in enumerate(dict.fromkeys(order))})
