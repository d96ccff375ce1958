"""The helper relations that a rewriting invents. Equal definitions share one relation."""

from collections.abc import Iterable, Sequence

from gdl.ground.rewrite.estimates import Factor
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term


class Helpers:
    """The helper relations that have been invented so far, whose definitions are in `rules`."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self._names: dict[object, str] = {}

    def define(self, variables: Sequence[Term], body: Iterable[Literal]) -> Term:
        """Return an atom over some variables that holds when a body does, for some values of its other variables."""
        rule = Rule(Term(";", variables), tuple(body))
        order = [name for literal in rule.body for name in literal.atom.variables()]
        rule = rule.substitute({name: Term(f"?{index}") for index, name in enumerate(dict.fromkeys(order))})
        if rule not in self._names:
            self._names[rule] = f";{len(self._names)}"
            self.rules.append(Rule(Term(self._names[rule], rule.head.args), rule.body))
        return Term(self._names[rule], variables)

    def listing(self, variable: Term, constants: frozenset[Symbol]) -> Factor:
        """Return a static literal that gives a variable each of some constants as its value."""
        if constants not in self._names:
            self._names[constants] = f";{len(self._names)}"
            self.rules += [Rule(Term(self._names[constants], [Term(name)])) for name, _ in sorted(constants)]
        literal = Literal(Term(self._names[constants], [variable]))
        return Factor(literal, (variable,), {variable: constants}, 1, True)


def can_list(symbols: frozenset[Symbol]) -> bool:
    """Return whether some symbols are all constants, so that `Helpers.listing` can list them."""
    return not any(arity for _, arity in symbols)
