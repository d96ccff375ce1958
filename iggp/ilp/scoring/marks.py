"""Finding out which rule derives an atom, by adding a copy of each rule that derives its own number too."""

from collections.abc import Iterable, Sequence

from gdl import Rule, Symbol, Term

MARK: Symbol = (";fired", 2)
"""The relation between a rule's number and each atom that the rule derives."""


def marks(rules: Sequence[Rule], target: Symbol) -> list[Rule]:
    """Return a rule for `MARK` from each of `rules` that defines `target`."""
    numbered = ((Term(str(number)), rule) for number, rule in enumerate(rules) if rule.head.symbol == target)
    return [Rule(Term(MARK[0], [number, rule.head]), rule.body) for number, rule in numbered]


def first_rules(rules: Sequence[Rule], fired: Iterable[Term]) -> dict[Term, Rule]:
    """Return the first of `rules` that derives each atom, given the atoms of `MARK` that have `fired`."""
    last_first = sorted((mark.args for mark in fired), key=lambda pair: -int(pair[0]))
    return {atom: rules[int(number)] for number, atom in last_first}
