"""Matching bodies against the world, for 64 examples at a time.

A *plan* is a body in the order to match it. Each row has a literal's relation, its sign, a bit for each
argument that binds a variable, and then its arguments.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.ilp.learners.builtin.bits import NONE, Bits, Ints, Numbers
from iggp.ilp.learners.builtin.clauses import EQUAL, Body, Literal
from iggp.ilp.learners.builtin.index import MAX_ARITY, Index
from iggp.ilp.learners.builtin.world import World

MAX_VARIABLES = 40
RELATION, POSITIVE, BINDS, ARGS = range(4)


class Table(NamedTuple):
    """Rows of values for the variables. Each holds in some examples of one word, and stems from a group."""

    values: Numbers  # variables by rows
    words: Numbers
    masks: Bits
    groups: Ints


def ordered(body: Body, arity: int, world: World) -> Body:
    """The literals with each test as early as it can be, and else the one that should match the least."""
    bound, waiting, order = {~variable for variable in range(arity)}, list(body), []

    def matches(literal: Literal) -> float:
        if bound.issuperset(literal.variables()):
            return -1
        if not literal.positive or literal.relation == EQUAL:
            return np.inf
        relation = world.relations[literal.relation]
        fixed = (
            len(d) for d, arg in zip(relation.domains, literal.args, strict=True) if arg > 0 or arg in bound
        )
        return len(relation.facts) / prod(fixed)

    while waiting:
        order.append(min(waiting, key=matches))
        waiting.remove(order[-1])
        bound.update(order[-1].variables())
    return tuple(order)


def plan_of(body: Body, bound: int) -> Ints:
    """The plan of an ordered body, when the first `bound` variables have values."""
    known, rows = set[int](), []
    for relation, args, positive in body:
        binds = sum(1 << place for place, arg in enumerate(args) if arg < -bound and arg not in known)
        known.update(args)
        rows.append((relation, positive, binds, *args, *[0] * (MAX_ARITY - len(args))))
    return np.array(rows, np.int64).reshape(len(rows), ARGS + MAX_ARITY)


@inner
def _leaf(index: Index, plan: Ints, step: int, binding: Numbers) -> int:
    """The leaf for a literal, with `_` for the variables that it binds."""
    node, first = 1, index.first[plan[step, RELATION]]
    for place in range(index.arity[plan[step, RELATION]]):
        arg, level = plan[step, ARGS + place], first + place
        constant = 0 if plan[step, BINDS] >> place & 1 else arg if arg >= 0 else binding[~arg]
        node = index.children[
            index.children_at[level] + node * index.width[level] + index.codes[level, constant]
        ]
    return node


@inner
def _holding(index: Index, relation: int, leaf: int, word: int) -> Any:
    level = index.first[relation + 1] - 1
    return index.bits[index.bits_at[level] + word * index.stride[level] + leaf]


@inner
def _bind(index: Index, plan: Ints, step: int, fact: int, binding: Numbers) -> None:
    for place in range(index.arity[plan[step, RELATION]]):
        if plan[step, BINDS] >> place & 1:
            binding[~plan[step, ARGS + place]] = index.facts[fact, place]


@kernel
def prove(index: Index, plan: Ints, heads: Numbers, words: Numbers, within: Bits) -> Bits:
    """For each group, the examples among `within` where the body holds."""
    proved, binding = np.zeros_like(within), np.zeros(MAX_VARIABLES, np.uint32)
    masks, ranges = np.zeros(len(plan), np.uint64), np.zeros((2, len(plan)), np.int64)
    for group, word in enumerate(words):
        if within[group]:
            for variable in range(len(heads)):
                binding[variable] = heads[variable, group]
            masks[0] = within[group]
            proved[group] = _backtrack(index, plan, word, binding, masks, ranges)
    return proved


@inner
def _backtrack(index: Index, plan: Ints, word: int, binding: Numbers, masks: Bits, ranges: Ints) -> Any:
    """The examples of `masks[0]` with a proof. Each step has its examples, and a range of facts left to try."""
    proved, step, entering = NONE, 0, True
    while step >= 0:
        relation, live, passed = plan[step, RELATION], masks[step] & ~proved, NONE
        if entering:
            leaf = _leaf(index, plan, step, binding)
            holding = _holding(index, relation, leaf, word)
            ranges[0, step] = ranges[1, step] = 0
            if not plan[step, BINDS]:
                passed = live & (holding if plan[step, POSITIVE] else ~holding)
            elif live & holding:
                at = index.starts_at[relation] + leaf
                ranges[0, step], ranges[1, step] = index.starts[at], index.starts[at + 1]
        while live and not passed and ranges[0, step] < ranges[1, step]:
            fact = index.members[ranges[0, step]]
            ranges[0, step] += 1
            passed = live & _holding(index, relation, index.leaves[fact], word)
            if passed:
                _bind(index, plan, step, fact, binding)
        entering = passed != 0 and step + 1 < len(plan)
        if entering:
            step += 1
            masks[step] = passed
        elif passed:
            proved |= passed
        else:
            step -= 1
    return proved


@kernel
def join(index: Index, plan: Ints, table: Table, variables: int, limit: int) -> tuple[Table, int]:
    """The table's rows, extended in each way that makes the plan's one literal true.

    The number is that of the first group whose rows did not fit within the limit, or else -1.
    """
    values, binding = np.empty((limit, variables), np.uint32), np.zeros(variables, np.uint32)
    sources, masks = np.empty(limit, np.int64), np.empty(limit, np.uint64)
    relation, binds, count, cut = plan[0, RELATION], plan[0, BINDS], 0, -1
    for row, word in enumerate(table.words):
        for variable in range(len(table.values)):
            binding[variable] = table.values[variable, row]
        leaf = _leaf(index, plan, 0, binding)
        at = index.starts_at[relation] + leaf
        for member in range(index.starts[at], index.starts[at + 1]) if binds else range(1):
            holding = _holding(index, relation, index.leaves[index.members[member]] if binds else leaf, word)
            mask = table.masks[row] & (holding if plan[0, POSITIVE] else ~holding)
            if mask and count == limit:
                cut = table.groups[row]
            elif mask:
                _bind(index, plan, 0, index.members[member], binding)
                for variable in range(variables):
                    values[count, variable] = binding[variable]
                sources[count], masks[count] = row, mask
                count += 1
        if cut >= 0:
            while count and table.groups[sources[count - 1]] == cut:
                count -= 1
            break
    sources = sources[:count]
    columns = np.ascontiguousarray(values[:count].T)
    return Table(columns, table.words[sources], masks[:count], table.groups[sources]), cut
