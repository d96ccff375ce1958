"""ASP's shorthand for many clauses: constants, and intervals and pools in heads.

>>> from gdl.language.clauses.reader import read_clauses
>>> source = SourceText("#const n = 2. p(1..n; x).", "<text>")
>>> [node.args[0].name for node, _ in expanded(list(read_clauses(source, ASP)), source, ASP)]
['1', '2', 'x']
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from math import prod

from gdl.language.clauses.grammars import ASP, Grammar
from gdl.language.clauses.nodes import Clause, Node
from gdl.language.source import SourceText
from gdl.language.translation.arithmetic import integer, results

MAX_EXPANDED = 100_000
"""How many clauses the intervals and pools of one text may add."""

_IN_BOUNDS = {"+": ";plus", "-": ";minus", "*": ";times"}


def expanded(clauses: Sequence[Clause], source: SourceText, grammar: Grammar) -> Iterator[tuple[Node, int]]:
    """Yield each clause that some written ones stand for, with the offset of the written one.

    Raises:
        RulesError: If a constant is not defined as a number or a name, or the clauses are too many.
    """
    if grammar is not ASP:
        yield from ((node, start) for node, start, _ in clauses)
        return
    constants: dict[str, Node] = {}
    for node in (node.args[0] for node, _, _ in clauses if node.symbol == ("#const", 1)):
        if node.symbol != ("=", 2) or (value := _with_constants(node.args[1], constants)).args:
            raise source.error("expected '#const NAME = VALUE', with a number or a name", node.start)
        constants[node.args[0].name] = value
    room = MAX_EXPANDED
    for node, start, _ in clauses:
        if node.symbol == ("#const", 1):
            continue
        head, *body = node.args if node.symbol == (":-", 2) else [node]
        head, *body = (_with_constants(part, constants) if part.args else part for part in (head, *body))
        room -= _count(head) - 1
        if room < 0:
            raise source.error(f"intervals and pools pass the limit of {MAX_EXPANDED:,} clauses here", start)
        for each in _instances(head):
            yield node._replace(args=(each, *body)) if body else each, start


def _with_constants(node: Node, constants: Mapping[str, Node]) -> Node:
    """The node with each constant's value in its place, and with sums and products of numbers worked out."""
    if not node.args:
        return constants.get(node.name, node)._replace(start=node.start, end=node.end)
    args = tuple([_with_constants(arg, constants) for arg in node.args])
    is_sum = node.is_operator(*_IN_BOUNDS) and len(args) == 2 and not (args[0].args or args[1].args)
    if is_sum and (value := results(_IN_BOUNDS[node.name], args[0].name, args[1].name)):
        return Node("number", value[0], (), node.start, node.end)
    return node._replace(args=args)


def _interval(node: Node) -> range | None:
    first, last = (integer(arg.name) for arg in node.args) if node.is_operator("..") else (None, None)
    return None if first is None or last is None else range(first, last + 1)


def _count(node: Node) -> int:
    """How many terms a node stands for, or more if some part of it stands for none."""
    if (numbers := _interval(node)) is not None:
        return max(1, len(numbers))
    counts = [_count(arg) for arg in node.args]
    return sum(counts) if node.kind == "pool" else prod(counts)


def _instances(node: Node) -> list[Node]:
    if (numbers := _interval(node)) is not None:
        return [Node("number", str(number), (), node.start, node.end) for number in numbers]
    parts = [_instances(arg) for arg in node.args]
    return list(chain(*parts)) if node.kind == "pool" else [node._replace(args=a) for a in product(*parts)]
