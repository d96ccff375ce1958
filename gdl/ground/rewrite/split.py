"""Split long rule bodies, so that they ground to a sum of small tables where they would to a product.

A variable that the head lacks is projected out: the literals that mention it move to a helper relation.

    (<= (a ?x) (b ?x ?y) (c ?y ?z))    becomes    (<= (a ?x) (b ?x ?y) (h ?y))  (<= (h ?y) (c ?y ?z))

A helper is ground for values that the rest of the body would have ruled out. Where that costs much, it gets a
*filter* for each literal that stays behind: an atom that holds wherever that literal can, and so takes no gate.
"""

from collections.abc import Sequence
from math import prod
from operator import itemgetter
from typing import NamedTuple

from gdl.ground.rewrite.estimates import Estimator, Factor, Values, values_of
from gdl.ground.rewrite.helpers import Helpers, can_list
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Term

_MAX_BODY = 100  # planning takes cubic time, and a longer body is left as it is
_FILTER = ";filter"  # while planning: its arguments are the atom that it is made from, and then its variables


class _Projection(NamedTuple):
    """One projection: `inside` moves to a helper, and `summary` stands for it beside `outside`."""

    inside: list[Factor]
    outside: list[Factor]
    summary: Factor


class Splitter:
    """Splits rule bodies as an estimator advises, and adds the relations that this takes to `helpers`.

    A helper whose body has more than about `costly` ground literals gets filters.
    """

    def __init__(self, estimator: Estimator, helpers: Helpers, costly: float) -> None:
        self._costly = costly
        self._estimator = estimator
        self._helpers = helpers
        self._costs: dict[tuple[Literal, ...], float] = {}
        self._summaries: dict[tuple[Literal, ...], int] = {}

    def split(self, head: Term, body: list[Factor]) -> tuple[Rule, float]:
        """Return the rule of a head and a body, with the body split, and about how many ground literals it then has."""
        steps, cost = self._plan(head, body)
        atoms: dict[Term, Term] = {}  # the helper atom that each summary turned out to be

        def defined(atom: Term) -> Term:
            if atom.name == _FILTER:
                return self._helpers.define(atom.args[1:], [Literal(defined(atom.args[0]))], is_filter=True)
            return atoms.get(atom, atom)

        def literals(factors: list[Factor]) -> tuple[Literal, ...]:
            return tuple(Literal(defined(atom), sign) for atom, sign in (f.literal for f in factors))

        for inside, outside, summary in steps:
            atoms[summary.literal.atom] = self._helpers.define(summary.variables, literals(inside))
            body = [*outside, summary]
        return Rule(head, literals(body)), cost

    def _plan(self, head: Term, body: list[Factor]) -> tuple[list[_Projection], float]:
        """The projections that split the body of a rule with this head, and their total cost.

        It takes the cheapest projection again and again, and keeps the steps up to the cheapest total.
        """
        kept = set(head.variables())
        steps: list[_Projection] = []
        least, taken, spent = self._cost(body), 0, 0.0
        while spent < least and len(body) <= _MAX_BODY:
            values = values_of(body)
            variables = dict.fromkeys([name for factor in body for name in factor.variables])
            options = (self._project(name, body, values, kept) for name in variables if name not in kept)
            costed = [(self._cost(option[0]), *option) for option in options if option]
            if not costed:
                break
            cost, inside, outside = min(costed, key=itemgetter(0))
            shared = kept.union(*(factor.variables for factor in outside))
            steps.append(_Projection(inside, outside, self._summary(inside, shared)))
            body = [*outside, steps[-1].summary]
            spent += cost
            if (total := spent + self._cost(body)) < least:
                least, taken = total, len(steps)
        return steps[:taken], least

    def _project(
        self, variable: Term, body: list[Factor], values: Values, kept: set[Term]
    ) -> tuple[list[Factor], list[Factor]] | None:
        """The factors that move to a helper with a variable, and those that stay. None if that cannot be done."""
        reach = {name for factor in body if variable in factor.variables for name in factor.variables}
        inside: list[Factor] = []
        outside: list[Factor] = []
        for factor in body:
            narrows = factor.static or len(factor.values) > 1
            moves = variable in factor.variables or (narrows and reach.issuperset(factor.variables))
            (inside if moves else outside).append(factor)
        if not outside:
            return None
        bound = values_of(inside)
        for name in dict.fromkeys([name for factor in inside for name in factor.variables]):
            wider = name not in bound or len(bound[name]) > 2 * len(values[name])
            if wider and can_list(values[name]):
                inside.append(self._helpers.listing(name, values[name]))
            elif name not in bound:
                return None
        return (
            _filtered(variable, reach, body, kept) if self._cost(inside) > self._costly else (inside, outside)
        )

    def _summary(self, inside: list[Factor], shared: set[Term]) -> Factor:
        """The factor that stands for some others, over those of their variables that are used elsewhere."""
        bound = values_of(inside)
        values = {name: bound[name] for factor in inside for name in factor.variables if name in shared}
        capacity = prod(map(self._estimator.count, values.values()))
        density = min(1, self._estimator.instances(inside) / min(1e100, max(1, capacity)))
        key = tuple(factor.literal for factor in inside)
        literal = Literal(Term(f";step{self._summaries.setdefault(key, len(self._summaries))}", values))
        return Factor(literal, tuple(values), values, density, all(factor.static for factor in inside))

    def _cost(self, body: Sequence[Factor]) -> float:
        """Each instance has to be found, and each of its literals that is not static evaluated in play."""
        key = tuple([factor.literal for factor in body])
        if key not in self._costs:
            self._costs[key] = self._estimator.instances(body) * (1 + sum(not f.static for f in body))
        return self._costs[key]


def _filtered(
    variable: Term, reach: set[Term], body: list[Factor], kept: set[Term]
) -> tuple[list[Factor], list[Factor]]:
    """The factors that move to a helper with a variable, and those that stay, of which the helper gets filters.

    `reach` has the helper's variables. If this one joins some literals, the rest of the join's key goes with it, but
    for what is `kept`. Of the other literals only static ones move, so that more helpers and gates come out equal.
    """
    binders = {name: [factor.literal for factor in body if name in factor.values] for name in reach - kept}
    is_key = len(binders[variable]) > 1
    going = {name for name in binders if binders[name] == binders[variable]} if is_key else {variable}
    inside: list[Factor] = []
    outside: list[Factor] = []
    for factor in body:
        wanted = (factor.static and factor.literal.binds) or not going.isdisjoint(factor.variables)
        (inside if wanted and reach.issuperset(factor.variables) else outside).append(factor)
    bound = values_of(inside)
    covered: list[set[Term]] = []
    for factor in sorted(outside, key=lambda factor: -len(reach.intersection(factor.values))):
        values = {name: symbols for name, symbols in factor.values.items() if name in reach}
        narrows = len(values) > 1 or any(name not in bound or bound[name] > values[name] for name in values)
        if narrows and not any(names.issuperset(values) for names in covered):
            covered.append(set(values))
            literal = Literal(Term(_FILTER, [factor.literal.atom, *values]))
            inside.append(Factor(literal, tuple(values), values, 1, True))
    return inside, outside
