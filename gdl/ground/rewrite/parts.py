"""Take a wide relation apart, by which of its arguments each of its rules really depends on.

An argument is *free* in a rule that only asks it to be in a range:

    (<= (safe ?x ?key) (lit ?x) (tool ?key))  (<= (safe ?x ?key) (opens ?key ?x))

Such rules make a *part* of the relation that lacks the argument. Whoever reads the relation reads its parts, and so
may come to have free arguments too:

    (<= (safe-1 ?x) (lit ?x))  (<= (safe-2 ?x ?key) (opens ?key ?x))
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from math import prod
from typing import TypeAlias

from gdl.ground.rewrite.estimates import Estimator, values_of
from gdl.ground.rewrite.helpers import Helpers
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term

Range: TypeAlias = frozenset[Symbol]
"""Some constants."""

_Shape: TypeAlias = tuple[Range | None, ...]  # of a part: each argument's range if it is free, and else None
_Check: TypeAlias = tuple[Term, Range]  # that a variable is in a range

LEAST_SAVING = 8
"""The fewest combinations of values that free arguments must have, to be worth a part."""

_MAX_PARTS = 16  # of a relation that have a free argument
_MAX_COPIES = 32  # of a rule: past this it reads whole relations


class Parts:
    """The parts of some relations.

    Args:
        rules: All the rules of those relations, and any others.
        wide: The relations to read in parts everywhere.
        dynamic: All the relations that vary with the state. The static ones that wide ones read are taken apart
            too, but read in parts only by those and by each other.
        ranges: The exact range of some static relations of one argument.
        estimator: What knows the domains of the rules.
        helpers: What the relations that this takes are added to.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        wide: Collection[Symbol],
        dynamic: Collection[Symbol],
        ranges: Mapping[Symbol, Range],
        estimator: Estimator,
        helpers: Helpers,
    ) -> None:
        self._wide, self._ranges, self._estimator, self._helpers = wide, ranges, estimator, helpers
        read = {relation for rule in rules if rule.head.symbol in wide for relation in rule.relations()}
        tables = {r.head.symbol for r in rules if r.body and len(r.head.args) > 1} & read.difference(dynamic)
        own = [rule for rule in rules if rule.head.symbol in wide or rule.head.symbol in tables]
        self._shapes: dict[Symbol, list[_Shape]] = {rule.head.symbol: [] for rule in own}
        known = -1
        while known < (known := sum(map(len, self._shapes.values()))):
            for rule in own:
                for body, checks in self._copies(rule, self._shapes):
                    self._shape(rule, body, checks)
        self._shapes = {r: shapes for r, shapes in self._shapes.items() if any(map(any, shapes))}

    def rewritten(self, rules: Sequence[Rule]) -> list[Rule]:
        """Return rules that derive all that these do, and read wide relations in parts."""
        result: list[Rule] = []
        for rule in rules:
            if rule.head.symbol in self._shapes:
                result += self._defining(rule)
            else:
                result += [self._rule(rule, rule.head, *copy) for copy in self._copies(rule, self._wide)]
        for name, arity in dict.fromkeys(r.head.symbol for r in rules if r.head.symbol in self._shapes):
            whole = Term(name, [Term(f"?{index}") for index in range(arity)])
            result += [Rule(whole, (part, *self._listed(checks))) for part, checks in self._readings(whole)]
        return result

    def _defining(self, rule: Rule) -> list[Rule]:
        """The copies of a rule whose relation has parts, each with the head of its part."""
        result = []
        for body, checks in self._copies(rule, self._shapes):
            shape = self._shape(rule, body, checks)
            free = {arg for arg, within in zip(rule.head.args, shape, strict=True) if within}
            kept = [each for each in body if free.isdisjoint(each.atom.variables())]
            head = self._part(rule.head, shape)
            result.append(self._rule(rule, head, kept, [check for check in checks if check[0] not in free]))
        return result

    def _copies(self, rule: Rule, apart: Collection[Symbol]) -> list[tuple[list[Literal], list[_Check]]]:
        """A rule's body for each choice of a part for its positive literals whose relations are among `apart`."""
        options, count = [], 1
        for literal in rule.body:
            readings = [(literal, list[_Check]())]
            if literal.binds and literal.atom.symbol in apart and literal.atom.symbol in self._shapes:
                found = self._readings(literal.atom)
                readings = found if count * len(found) <= _MAX_COPIES else readings
            options.append(readings)
            count *= len(readings)
        return [
            ([part for part, _ in choice], [check for _, checks in choice for check in checks])
            for choice in product(*options)
        ]

    def _readings(self, atom: Term) -> list[tuple[Literal, list[_Check]]]:
        """Each part by which an atom can hold, with the checks on the variables in its free arguments."""
        result = []
        for shape in self._shapes[atom.symbol]:
            free = [(arg, within) for arg, within in zip(atom.args, shape, strict=True) if within]
            if all(arg.is_variable or arg.symbol in within for arg, within in free):
                result.append(
                    (Literal(self._part(atom, shape)), [each for each in free if each[0].is_variable])
                )
        return result

    def _shape(self, rule: Rule, body: list[Literal], checks: list[_Check]) -> _Shape:
        """The shape of the part that a copy of a rule belongs to, which is noted if it is new."""
        uses = Counter(rule.head.walk())
        ranges: dict[Term, Range] = {}
        checks = list(checks)
        for atom, positive in body:
            if positive and atom.symbol in self._ranges and atom.args[0].is_variable:
                checks.append((atom.args[0], self._ranges[atom.symbol]))
            else:
                uses.update(atom.variables())
        for variable, within in checks:
            ranges[variable] = ranges.get(variable, within) & within
        shape = tuple(ranges.get(arg) or None if uses[arg] == 1 else None for arg in rule.head.args)
        shapes = self._shapes[rule.head.symbol]
        saving = prod(len(within) for within in shape if within)
        if saving < LEAST_SAVING or (shape not in shapes and len(shapes) >= _MAX_PARTS):
            shape = (None,) * len(shape)
        if shape not in shapes:
            shapes.append(shape)
        return shape

    def _part(self, atom: Term, shape: _Shape) -> Term:
        args = [arg for arg, within in zip(atom.args, shape, strict=True) if not within]
        return Term(f"{atom.name};{len(shape)};{self._shapes[atom.symbol].index(shape)}", args)

    def _rule(self, source: Rule, head: Term, body: list[Literal], checks: list[_Check]) -> Rule:
        """A copy of a rule, in which the negation of a wide relation has become the negation of each part."""
        literals = []
        for literal in body:
            relation = literal.atom.symbol
            if literal.positive or relation not in self._wide or relation not in self._shapes:
                literals.append(literal)
                continue
            values = values_of(map(self._estimator.factor, source.body))
            for part, needed in self._readings(literal.atom):
                doubts = self._listed(
                    [(name, within) for name, within in needed if not values[name] <= within]
                )
                names = dict.fromkeys(name for each in (part, *doubts) for name in each.atom.variables())
                atom = self._helpers.define(list(names), [part, *doubts]) if doubts else part.atom
                literals.append(Literal(atom, positive=False))
        return Rule(head, (*literals, *self._listed(checks)), source.position)

    def _listed(self, checks: list[_Check]) -> list[Literal]:
        return [self._helpers.listing(*check).literal for check in dict.fromkeys(checks)]
