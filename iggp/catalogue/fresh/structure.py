"""Measures of the structure of the rules that a learner has to find, and the levels that they define."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import gdl
from gdl import Rule, Symbol

_COUNTER: Symbol = ("one_more", 2)
_SHORT = 50  # the most literals at level 1
_DEEP = 4  # the fewest helpers on the longest path down from each target at level 5


class Structure(NamedTuple):
    """The structure of some rules. Static helpers are left out, since a learner is given their atoms."""

    literals: int
    """How many stand in the rules' bodies."""
    depth: int
    """The most helpers on a path down from a target."""
    negation: int
    """The most negations on such a path."""
    recursive: int
    """How many helpers are recursive."""
    counting: int
    """How many of those count, by `one_more`."""


def learned_rules(rules: Sequence[Rule]) -> list[Rule]:
    """Return the rules of the targets, and of the helpers that depend on the state or the move."""
    readers = defaultdict(list)
    for rule in rules:
        for relation in rule.relations():
            readers[relation].append(rule.head.symbol)
    learned = gdl.reachable(readers, [gdl.TRUE, gdl.DOES, *gdl.TARGETS.values()])
    return [rule for rule in rules if rule.head.symbol in learned]


def measure(
    rules: Sequence[Rule], targets: Sequence[Symbol] = tuple(gdl.COMMON_TARGETS.values())
) -> Structure:
    """Return the structure of the rules that some targets need, in a game whose helpers recurse only on themselves."""
    defining: dict[Symbol, list[Rule]] = defaultdict(list)
    for rule in gdl.needed(learned_rules(rules), targets):
        defining[rule.head.symbol].append(rule)

    @cache
    def below(relation: Symbol) -> tuple[int, int]:
        """The most helpers, and the most negations, on a path down from a relation."""
        paths = [(0, 0)]
        for atom, positive in (literal for rule in defining[relation] for literal in rule.body):
            is_helper = atom.symbol != relation and atom.symbol in defining
            depth, negation = below(atom.symbol) if is_helper else (0, 0)
            paths.append((depth + is_helper, negation + (not positive)))
        return max(depth for depth, _ in paths), max(negation for _, negation in paths)

    reads = {head: {each for rule in own for each in rule.relations()} for head, own in defining.items()}
    recursive = [head for head in reads if head in reads[head]]
    return Structure(
        literals=sum(len(rule.body) for own in defining.values() for rule in own),
        depth=max(below(target)[0] for target in targets),
        negation=max(below(target)[1] for target in targets),
        recursive=len(recursive),
        counting=sum(_COUNTER in reads[head] for head in recursive),
    )


def measured_level(rules: Sequence[Rule]) -> int:
    """Return the level that the structure of a game's rules gives it."""
    targets = [measure(rules, [target]) for target in gdl.COMMON_TARGETS.values()]
    if all(target.counting and target.depth >= _DEEP for target in targets):
        return 5
    if all(target.recursive for target in targets):
        return 4
    if any(target.recursive for target in targets):
        return 3
    return 1 if measure(rules).literals <= _SHORT else 2
