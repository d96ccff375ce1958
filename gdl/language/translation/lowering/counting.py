"""Counting in GDL: a running total that passes over every item which may be counted."""

from collections.abc import Sequence
from itertools import pairwise

from gdl.language.rules import Literal, Rule
from gdl.language.terms import Term
from gdl.language.translation.helpers import Names, variable, variables
from gdl.language.translation.lowering.calls import Count

MAX_COUNTED = 1_000
"""How many items one count may pass over. Its circuit grows with the square of their number."""


def counting_rules(count: Count, items: Sequence[tuple[Term, ...]], names: Names) -> list[Rule]:
    """Return the rules of a count. Each item holds a value for each argument of the counted atom after its keys."""
    keys, demand = count.demand.args, Literal(count.demand)

    def rule(head: Term, *body: Literal) -> Rule:
        return Rule(head, body, count.position)

    if not items:
        return [rule(Term(count.name, [*keys, Term("0")]), demand)]
    running, order, step = (names.fresh(f"{count.name}_{part}") for part in ("up_to", "order", "step"))

    def total(item: Sequence[Term], number: Term) -> Term:
        return Term(running, [*keys, *item, number])

    def counted(item: Sequence[Term]) -> Literal:
        return Literal(Term(count.counted.name, [*keys, *item]))

    last, this = variables("a", len(items[0]), "item"), variables("b", len(items[0]), "item")
    m, n = variable("m", "count"), variable("n", "count")
    before = Literal(total(last, m)), Literal(Term(order, [*last, *this]))
    numbers = [Term(str(number)) for number in range(len(items) + 1)]
    later = [
        rule(total(this, n), *before, counted(this), Literal(Term(step, [m, n]))),
        rule(total(this, m), *before, counted(this).negated()),
        *(rule(Term(order, [*one, *other])) for one, other in pairwise(items)),
        *(rule(Term(step, pair)) for pair in pairwise(numbers)),
    ]
    return [
        rule(Term(count.name, [*keys, n]), Literal(total(items[-1], n))),
        rule(total(items[0], numbers[1]), counted(items[0])),
        rule(total(items[0], numbers[0]), demand, counted(items[0]).negated()),
        *(later if len(items) > 1 else ()),
    ]
