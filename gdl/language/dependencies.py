"""Which relations depend on which."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from gdl.language.rules import Rule
from gdl.language.terms import Symbol

Node = TypeVar("Node", bound=Hashable)


def reachable(edges: Mapping[Node, Iterable[Node]], roots: Iterable[Node]) -> set[Node]:
    """Return the `roots`, and every node that a path leads to from them. `edges` gives each node's successors."""
    seen = set(roots)
    stack = list(seen)
    while stack:
        new = [node for node in edges.get(stack.pop(), ()) if node not in seen]
        seen.update(new)
        stack += new
    return seen


def reads(rules: Iterable[Rule]) -> dict[Symbol, list[Symbol]]:
    """Return, for each relation that some rules define, the relations that its rules read."""
    edges: dict[Symbol, list[Symbol]] = defaultdict(list)
    for rule in rules:
        edges[rule.head.symbol] += rule.relations()
    return dict(edges)


def needed(rules: Sequence[Rule], relations: Iterable[Symbol]) -> list[Rule]:
    """Return those of the rules that some relations depend on, in their order."""
    wanted = reachable(reads(rules), relations)
    return [rule for rule in rules if rule.head.symbol in wanted]


def dependents(rules: Iterable[Rule], relations: Iterable[Symbol]) -> set[Symbol]:
    """Return some relations, and all that depend on them through the rules."""
    readers = defaultdict(list)
    for rule in rules:
        for relation in rule.relations():
            readers[relation].append(rule.head.symbol)
    return reachable(readers, relations)
