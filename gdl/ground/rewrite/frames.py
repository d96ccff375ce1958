"""Turn "the move is one of these many" into "the move is not one of those few".

A frame rule keeps a cell unless the move touches it, and as written pairs every cell with nearly every move:

    (<= (next (cell ?x)) (true (cell ?x)) (does ?r (mark ?m)) (distinct ?x ?m))

A role makes one move at most, so the test can instead ask that no move of the role fails it:

    (<= (next (cell ?x)) (true (cell ?x)) (does ?r (mark ?m)) (not (fails ?r ?x)))
"""

from gdl.ground.rewrite.estimates import Factor, values_of
from gdl.ground.rewrite.helpers import Helpers, can_list
from gdl.language.rules import DOES, Literal
from gdl.language.terms import Term


def invert_tests(head: Term, body: list[Factor], helpers: Helpers) -> list[Factor]:
    """Return the body of a rule with this head, with each static test that most moves pass put as a negation.

    The relations that this takes are added to `helpers`.
    """
    values = values_of(factor for factor in body if not _mostly_passes(factor))
    moves = [factor.literal for factor in body if factor.literal.binds and factor.literal.atom.symbol == DOES]

    def inverted(test: Factor) -> Factor:
        if not _mostly_passes(test) or not all(name in values for name in test.variables):
            return test
        for move in moves:
            role = move.atom.args[0].variables()
            fixed = [name for name in move.atom.variables() if name in test.variables and name not in role]
            others = [name for name in test.variables if name not in fixed and name not in role]
            is_inner = fixed and set(fixed).isdisjoint(head.variables())
            if is_inner and others and all(can_list(values[name]) for name in others):
                made = Literal(helpers.define(role + fixed, [move]))
                ranges = [helpers.listing(name, values[name]).literal for name in others]
                fails = helpers.define(role + others, [made, *ranges, test.literal.negated()])
                return Factor(Literal(fails, positive=False), fails.args, {}, 1, False)
        return test

    return [inverted(factor) for factor in body] if moves else body


def _mostly_passes(factor: Factor) -> bool:
    if factor.literal.is_comparison:
        return factor.literal.positive
    return factor.static and len(factor.variables) > 1 and (factor.density > 0.5) == factor.literal.positive
