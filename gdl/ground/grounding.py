"""Rules to a ground program, by way of the rewritings that keep it small."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gdl.ground.asp import client, text
from gdl.ground.program import GroundProgram
from gdl.ground.rewrite.estimates import Estimator
from gdl.ground.rewrite.frames import invert_tests
from gdl.ground.rewrite.helpers import Helpers
from gdl.ground.rewrite.split import Splitter
from gdl.language.dependencies import dependents, needed
from gdl.language.domains import flow
from gdl.language.rules import Rule
from gdl.language.terms import Symbol

LIMITS = client.SolverLimits(seconds=20)
UNBOUNDED_LIMITS = client.SolverLimits(seconds=2, size=16 * 2**20)
"""For rules whose terms might grow for ever, so that finding out that they do is quick."""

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
    optional = [rule for group in groups for rule in group]
    inputs = [rule.head.symbol for rule in choices]
    roots = [*shown, *(relation for rule in choices for relation in rule.relations())]
    rules = needed(_without_equalities(rules), [*roots, *(r for rule in optional for r in rule.relations())])
    dynamic = dependents(rules, inputs)
    fixed = [rule for rule in rules if rule.head.symbol not in dynamic]

    domains = flow([*rules, *optional, *choices])
    limits = UNBOUNDED_LIMITS if Estimator(domains, {}).is_unbounded() else LIMITS
    estimator = Estimator(domains, _sizes(fixed, limits))
    helpers = Helpers()
    splitter = Splitter(estimator, helpers)

    def rewritten(rule: Rule) -> tuple[Rule, float]:
        if not any("?" in literal.atom for literal in rule.body):
            return rule, len(rule.body)
        body = [estimator.factor(literal) for literal in rule.body]
        body = invert_tests(rule.head, body, helpers) if is_game else body
        return splitter.split(rule.head, body)

    varying = [rewritten(rule)[0] for rule in rules if rule.head.symbol in dynamic]
    for group in groups:
        planning = _PLANNING * sum(len(rule.body) ** 2 for rule in group)
        if planning <= budget:
            results = list(map(rewritten, group))
            budget, cost = budget - planning, sum(cost for _, cost in results)
            if cost <= _LARGEST_SHARE * budget:
                budget -= cost
                varying += [rule for rule, _ in results]
    program = needed([*fixed, *helpers.rules, *varying], roots)
    return GroundProgram(client.ground(text.program(program, choices) + text.show(shown), limits))


def _without_equalities(rules: Iterable[Rule]) -> list[Rule]:
    return list(filter(None, map(Rule.without_equalities, rules)))


def _sizes(rules: list[Rule], limits: client.SolverLimits) -> dict[Symbol, int]:
    """How many atoms each relation of some static rules has."""
    sizes = dict(Counter(rule.head.symbol for rule in rules))
    if derived := list(dict.fromkeys(rule.head.symbol for rule in rules if rule.body)):
        for model in client.solve(text.program(rules) + text.show_sizes(derived), limits)[:1]:
            pairs = (pair.strip("()").split(",") for pair in model)
            sizes.update((derived[int(index)], int(size)) for index, size in pairs)
    return sizes
