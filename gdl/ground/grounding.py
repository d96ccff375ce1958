"""Rules to a ground program, by way of the rewritings that keep it small."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from gdl.ground.asp import client, text
from gdl.ground.program import GroundProgram
from gdl.ground.rewrite.calls import specialised
from gdl.ground.rewrite.estimates import Estimator
from gdl.ground.rewrite.helpers import Helpers, can_list
from gdl.ground.rewrite.parts import Parts, Range
from gdl.ground.rewrite.planner import Planner
from gdl.language.dependencies import dependents, needed
from gdl.language.domains import flow
from gdl.language.rules import Rule
from gdl.language.terms import Symbol

LIMITS = client.SolverLimits(seconds=20)
UNBOUNDED_LIMITS = client.SolverLimits(seconds=2, size=16 * 2**20)
"""For rules whose terms might grow for ever, so that finding out that they do is quick."""

WIDE = 100_000
"""A relation that varies with the state is wide if its domains allow more atoms than this."""

_EXTERNAL = re.compile(rb"\n5 (\d+) \d")  # an external atom in aspif
_FACT = rb"\n1 0 1 \1 0 0"  # the same atom as a fact
_PLANNING = 20  # ground literals that take as long as planning does, for each pair of literals in a body
_LARGEST_SHARE = 0.2  # of what is left of a budget, for one group


class Extras(NamedTuple):
    """Groups of rules that are each ground whole or left out. No other rule may depend on them."""

    groups: Sequence[Sequence[Rule]] = ()
    budget: float = 0
    """About how many ground literals they may add. The earlier groups have the first claim."""


def ground(
    rules: Iterable[Rule],
    choices: Sequence[Rule],
    shown: Sequence[Symbol],
    is_game: bool,
    extras: Extras | None = None,
) -> GroundProgram:
    """Return the ground program of what some relations need.

    Args:
        rules: Stratified rules.
        choices: Rules whose heads are the inputs, which are free to hold or not.
        shown: The relations whose atoms are wanted.
        is_game: Whether `does` holds for at most one move of each role, which allows a smaller program.
        extras: Further rules to ground, as far as their budget goes.

    Raises:
        LimitError: If grounding takes too much time or memory, or gives too large a program.
    """
    groups, budget = extras or Extras()
    groups = [_without_equalities(group) for group in groups]
    inputs = [rule.head.symbol for rule in choices]
    roots = [*shown, *(relation for rule in choices for relation in rule.relations())]
    rules, estimator = _surveyed(_without_equalities(rules), groups, choices, roots)
    limits = UNBOUNDED_LIMITS if estimator.is_unbounded() else LIMITS
    dynamic = dependents(rules, inputs)
    if wide := {r for r in dynamic.difference(roots, inputs) if estimator.capacity(r) > WIDE}:
        rules = specialised(rules, chain(*groups), wide)
        checks = Helpers(";check")
        below = [rule for rule in needed(rules, wide) if rule.head.symbol not in dynamic]
        parts = Parts(rules, wide, dynamic, _ranges(below, limits), estimator, checks)
        rules, *groups = map(parts.rewritten, [rules, *groups])
        rules, estimator = _surveyed([*rules, *checks.rules], groups, choices, roots)
        dynamic = dependents(rules, inputs)
    fixed = [rule for rule in rules if rule.head.symbol not in dynamic]

    estimator = Estimator(estimator.domains, _sizes(fixed, limits))
    helpers = Helpers()
    planner = Planner(rules, estimator, helpers, is_game, whole={*roots, *inputs})
    varying = planner.plan([rule for rule in rules if rule.head.symbol in dynamic]).rules
    for group in groups:
        planning = _PLANNING * sum(len(rule.body) ** 2 for rule in group)
        if planning <= budget:
            budget -= planning
            plan = planner.plan(group)
            if plan.cost <= _LARGEST_SHARE * budget:
                budget -= plan.cost
                varying += plan.rules
    program = needed([*fixed, *helpers.rules, *varying], roots)
    return GroundProgram(_aspif(program, choices, helpers.filters, shown, limits))


def _aspif(
    rules: list[Rule],
    choices: Sequence[Rule],
    filters: set[Symbol],
    shown: Sequence[Symbol],
    limits: client.SolverLimits,
) -> bytes:
    """Some rules ground by clingo. It finds the atoms of the filters as external ones, which are then made facts."""
    source = text.program((rule for rule in rules if rule.head.symbol not in filters), choices)
    externals = text.externals(rule for rule in rules if rule.head.symbol in filters)
    aspif = client.ground(source + externals + text.show(shown), limits)
    return _EXTERNAL.sub(_FACT, aspif) if externals else aspif


def _surveyed(
    rules: list[Rule], groups: Sequence[Sequence[Rule]], choices: Sequence[Rule], roots: list[Symbol]
) -> tuple[list[Rule], Estimator]:
    """Those of the rules that the roots and the groups need, and an estimator that knows the domains of them all."""
    rules = needed(rules, [*roots, *(relation for rule in chain(*groups) for relation in rule.relations())])
    return rules, Estimator(flow(chain(rules, *groups, choices)), {})


def _without_equalities(rules: Iterable[Rule]) -> list[Rule]:
    return list(filter(None, map(Rule.without_equalities, rules)))


def _ranges(rules: list[Rule], limits: client.SolverLimits) -> dict[Symbol, Range]:
    """The range of each relation of one argument in some static rules, if it holds of constants and nothing else."""
    unary = list(dict.fromkeys(rule.head.symbol for rule in rules if len(rule.head.args) == 1))
    ranges: dict[Symbol, set[Symbol]] = defaultdict(set)
    for model in client.solve(text.program(needed(rules, unary)) + text.show(unary), limits)[:1]:
        for atom in map(text.Decoder(), model):
            ranges[atom.symbol].add(atom.args[0].symbol)
    return {relation: frozenset(values) for relation, values in ranges.items() if can_list(values)}


def _sizes(rules: list[Rule], limits: client.SolverLimits) -> dict[Symbol, int]:
    """How many atoms each relation of some static rules has."""
    sizes = dict(Counter(rule.head.symbol for rule in rules))
    if derived := list(dict.fromkeys(rule.head.symbol for rule in rules if rule.body)):
        for model in client.solve(text.program(rules) + text.show_sizes(derived), limits)[:1]:
            pairs = (pair.strip("()").split(",") for pair in model)
            sizes.update((derived[int(index)], int(size)) for index, size in pairs)
    return sizes
