"""Matching bodies against the database, for 64 examples at a time.

A *plan* is a body in the order to match it. Each row has a literal's relation, its sign, a bit for each
argument that binds a variable, and then its arguments.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.ilp.learners.builtin.coverage.bits import NONE, Bits, Ints, Numbers
from iggp.ilp.learners.builtin.coverage.clauses import ANY, EQUAL, Body, BodyLiteral, in_order
from iggp.ilp.learners.builtin.coverage.database import Database
from iggp.ilp.learners.builtin.coverage.index import MAX_ARITY, TrieIndex

MAX_VARIABLES = 40
RELATION, POSITIVE, BINDS, ARGS = range(4)
"""The columns of a plan."""
_NEXT, _END = range(2)  # the rows of a table of the facts that are left to try


class BindingTable(NamedTuple):
    """Rows of values for the variables. Each holds in some examples of one word, and stems from one group."""

    values: Numbers  # (variables, rows)
    words: Numbers  # (rows,)
    masks: Bits  # (rows,)
    groups: Ints  # (rows,)


def ordered(body: Body, arity: int, database: Database) -> Body:
    """Return a body in the order to match it: each test as early as it can be, and else the fewest matches first."""

    def matches(literal: BodyLiteral, bound: set[int]) -> float:
        if bound.issuperset(literal.variables()):
            return -1
        if not literal.positive or literal.relation == EQUAL:
            return np.inf
        relation = database.relations[literal.relation]
        places = zip(relation.domains, literal.args, strict=True)
        return len(relation.facts) / prod(len(domain) for domain, arg in places if arg > 0 or arg in bound)

    return in_order(body, arity, matches)


def plan_of(body: Body, bound: int) -> Ints:
    """Return the plan of an ordered body whose first `bound` variables have values.

    Its shape is (literals, ARGS + MAX_ARITY).
    """
    known, rows = set[int](), []
    for relation, args, positive in body:
        binds = sum(1 << place for place, arg in enumerate(args) if arg < -bound and arg not in known)
        known.update(args)
        rows.append((relation, positive, binds, *args, *[ANY] * (MAX_ARITY - len(args))))
    return np.array(rows, np.int64).reshape(len(rows), ARGS + MAX_ARITY)


@inner
def _leaf(index: TrieIndex, plan: Ints, step: int, binding: Numbers) -> int:
    """The leaf for a literal, with `_` for the variables that it binds."""
    node, first = 1, index.first[plan[step, RELATION]]
    for place in range(index.arity[plan[step, RELATION]]):
        arg, level = plan[step, ARGS + place], first + place
        constant = ANY if plan[step, BINDS] >> place & 1 else arg if arg >= 0 else binding[~arg]
        edges_at = index.children_at[level] + node * index.width[level]
        node = index.children[edges_at + index.codes[level, constant]]
    return node


@inner
def _holding(index: TrieIndex, relation: int, leaf: int, word: int) -> Any:
    level = index.first[relation + 1] - 1
    return index.bits[index.bits_at[level] + word * index.stride[level] + leaf]


@inner
def _bind(index: TrieIndex, plan: Ints, step: int, fact: int, binding: Numbers) -> None:
    for place in range(index.arity[plan[step, RELATION]]):
        if plan[step, BINDS] >> place & 1:
            binding[~plan[step, ARGS + place]] = index.facts[fact, place]


@kernel
def prove(index: TrieIndex, plan: Ints, heads: Numbers, words: Numbers, within: Bits) -> Bits:
    """Return the cases among `within` where the body of `plan` holds.

    `heads` has each group's values for the head, in the shape (arity, groups). `words`, `within` and the result
    have the shape (groups,).
    """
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
def _backtrack(index: TrieIndex, plan: Ints, word: int, binding: Numbers, masks: Bits, ranges: Ints) -> Any:
    """The examples of `masks[0]` with a proof. Each step has its examples, and a range of facts left to try."""
    proved, step, entering = NONE, 0, True
    while step >= 0:
        relation, live, passed = plan[step, RELATION], masks[step] & ~proved, NONE
        if entering:
            leaf = _leaf(index, plan, step, binding)
            holding = _holding(index, relation, leaf, word)
            ranges[_NEXT, step] = ranges[_END, step] = 0
            if not plan[step, BINDS]:
                passed = live & (holding if plan[step, POSITIVE] else ~holding)
            elif live & holding:
                at = index.starts_at[relation] + leaf
                ranges[_NEXT, step], ranges[_END, step] = index.starts[at], index.starts[at + 1]
        while live and not passed and ranges[_NEXT, step] < ranges[_END, step]:
            fact = index.members[ranges[_NEXT, step]]
            ranges[_NEXT, step] += 1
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
def join(
    index: TrieIndex, plan: Ints, table: BindingTable, variables: int, limit: int
) -> tuple[BindingTable, int]:
    """Extend the rows of `table` in each way that makes the one literal of `plan` true.

    Returns:
        At most `limit` rows over `variables` variables, and the first group whose rows did not fit, or else -1.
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
    return BindingTable(columns, table.words[sources], masks[:count], table.groups[sources]), cut
