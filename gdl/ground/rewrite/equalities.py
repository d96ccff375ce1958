"""Remove `(not (distinct a b))` from a rule by making the two sides the same."""

from collections.abc import Iterable, Iterator

from gdl.language.rules import Rule
from gdl.language.terms import Term, unify


def without_equalities(rules: Iterable[Rule]) -> Iterator[Rule]:
    """The same rules with no equality test, less those whose test can never pass."""
    return filter(None, map(_substituted, rules))


def _substituted(rule: Rule) -> Rule | None:
    equalities = [literal for literal in rule.body if literal.is_comparison and not literal.positive]
    if not equalities:
        return rule
    left, right = (
        Term(";", side) for side in zip(*(literal.atom.args for literal in equalities), strict=True)
    )
    binding = unify(left, right)
    rest = Rule(
        rule.head, tuple(literal for literal in rule.body if literal not in equalities), rule.position
    )
    return None if binding is None else rest.substitute(binding)
