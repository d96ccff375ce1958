"""Choose the rewritings of each rule by their estimated cost, which is the number of ground literals.

Every body is split. Two more rewritings are tried where much is at stake. A call is *unfolded*: the bodies of its
relation's rules take its place, and are split with the rest. And *alternatives*, which are rules that differ in one
literal as those of a sentence with `or` do, are joined so that the rest is ground once:

    (<= (a ?x) (b ?x ?y) (c ?y))  (<= (a ?x) (b ?x ?y) (d ?y))

becomes

    (<= (a ?x) (b ?x ?y) (h ?y))  (<= (h ?y) (c ?y))  (<= (h ?y) (d ?y))
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from gdl.ground.rewrite.calls import unfolded
from gdl.ground.rewrite.estimates import Estimator, Factor, values_of
from gdl.ground.rewrite.frames import invert_tests
from gdl.ground.rewrite.helpers import Helpers, can_list
from gdl.ground.rewrite.split import Splitter
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term

COSTLY = 100_000
"""The cost past which the further rewritings, and filters, are worth the time that they take to plan."""
UNFOLDING_GAIN = 4
"""How many times cheaper unfolding must seem, since it gives up atoms that other rules could have shared."""

_MAX_UNFOLDED = 32  # rules of a relation
_LARGE_SHARE = 0.1  # of `COSTLY`: the atoms of a static relation that make it a large table


class Rewriting(NamedTuple):
    """Rewritten rules, and their cost with that of their helpers."""

    rules: list[Rule]
    cost: float


class Planner:
    """Rewrites rules that vary with the state.

    Args:
        rules: The rules that may be unfolded into others.
        estimator: What knows the domains of all the rules.
        helpers: What the relations that this takes are added to.
        is_game: Whether `does` holds for at most one move of each role.
        whole: Relations that are never unfolded.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        estimator: Estimator,
        helpers: Helpers,
        is_game: bool,
        whole: Collection[Symbol],
    ) -> None:
        self._estimator, self._helpers, self._is_game = estimator, helpers, is_game
        self._splitter = Splitter(estimator, helpers, COSTLY)
        self._calls = Counter(relation for rule in rules for relation in rule.relations())
        self._definitions: dict[Symbol, list[Rule]] = defaultdict(list)
        for rule in rules:
            if rule.head.symbol not in whole:
                self._definitions[rule.head.symbol].append(rule)

    def plan(self, rules: Sequence[Rule]) -> Rewriting:
        """Return rules that derive what these do."""
        plans = [self._split(rule) for rule in rules]
        spent: dict[Symbol, float] = defaultdict(float)
        for rule, plan in zip(rules, plans, strict=True):
            spent[rule.head.symbol] += plan.cost
        if sum(spent.values()) > COSTLY:
            for index, rule in enumerate(rules):
                plans[index] = self._unfolded(rule, plans[index], spent)
            self._join(rules, plans)
        return _together(plans)

    def _split(self, rule: Rule) -> Rewriting:
        if not any("?" in literal.atom for literal in rule.body):
            return Rewriting([rule], len(rule.body))
        return self._split_factors(rule.head, list(map(self._estimator.factor, rule.body)))

    def _split_factors(self, head: Term, body: list[Factor]) -> Rewriting:
        body = invert_tests(head, body, self._helpers) if self._is_game else body
        rule, cost = self._splitter.split(head, body)
        return Rewriting([rule], cost)

    def _unfolded(self, rule: Rule, plan: Rewriting, spent: dict[Symbol, float]) -> Rewriting:
        """A rule's plan, or a far cheaper one with a call unfolded. `spent` has the cost of each relation that varies.

        Unfolding a large table may make the rule cheaper. Unfolding the only call of another saves that relation.
        """
        for call in rule.body:
            relation = call.atom.symbol
            definitions = self._definitions.get(relation, [])
            if not call.binds or not 0 < len(definitions) <= _MAX_UNFOLDED or relation == rule.head.symbol:
                continue
            if (factor := self._estimator.factor(call)).static:
                saved, kept = plan.cost * (self._estimator.instances([factor]) > _LARGE_SHARE * COSTLY), 0.0
            else:
                saved, kept = spent.get(relation, 0) * (self._calls[relation] == 1), plan.cost
            if saved > COSTLY:
                copies = filter(None, (unfolded(rule, call, each) for each in definitions))
                other = _together(map(self._split, copies))
                if other.cost < kept + saved / UNFOLDING_GAIN:
                    return other
        return plan

    def _join(self, rules: Sequence[Rule], plans: list[Rewriting]) -> None:
        """Give the first of each set of costly alternatives a plan for them all, and the others none, if that pays."""
        alike: dict[tuple[int, object], list[int]] = defaultdict(list)
        for index, rule in enumerate(rules):
            for place, literal in enumerate(rule.body if plans[index].cost > COSTLY else ()):
                if literal.positive:
                    bound = frozenset(literal.atom.variables()) if literal.binds else None
                    alike[place, (rule.head, rule.body[:place], rule.body[place + 1 :], bound)].append(index)
        done: set[int] = set()
        for (place, _), members in alike.items():
            if len(members) > 1 and done.isdisjoint(members):
                body = list(map(self._estimator.factor, rules[members[0]].body))
                if either := self._either([rules[index].body[place] for index in members], body):
                    plan = self._split_factors(
                        rules[members[0]].head, [*body[:place], either, *body[place + 1 :]]
                    )
                    if plan.cost < sum(plans[index].cost for index in members):
                        done.update(members)
                        for index in members:
                            plans[index] = plan if index == members[0] else Rewriting([], 0)

    def _either(self, literals: list[Literal], body: list[Factor]) -> Factor | None:
        """The factor that holds if any of some literals does, or None if that is too costly to list.

        They all bind the same variables, or else they are all comparisons, of variables that `body` binds.
        """
        options = list(map(self._estimator.factor, literals))
        names = tuple(dict.fromkeys(name for option in options for name in option.variables))
        if literals[0].binds:
            ranges = []
            values = {name: frozenset().union(*(each.values[name] for each in options)) for name in names}
        else:
            values = {name: symbols for name, symbols in values_of(body).items() if name in names}
            if not all(map(can_list, values.values())):
                return None
            ranges = [self._helpers.listing(name, values[name]) for name in names]
            if self._estimator.instances(ranges) > COSTLY:
                return None
        atom = self._helpers.define(names, *([*(each.literal for each in ranges), one] for one in literals))
        density = min(1, sum(option.density for option in options))
        return Factor(Literal(atom), names, values, density, all(option.static for option in options))


def _together(plans: Iterable[Rewriting]) -> Rewriting:
    plans = list(plans)
    return Rewriting([rule for plan in plans for rule in plan.rules], sum(plan.cost for plan in plans))
