"""Matching literals against the index.

A *plan* is a body in the order to match it. Each row has a literal's relation, its sign, a bit for each
argument that binds a variable, and then its arguments.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.ilp.learners.builtin.logic import index as tries
from iggp.ilp.learners.builtin.logic.bits import ALL, NONE, Bits, Ints, Numbers
from iggp.ilp.learners.builtin.logic.clauses import ANY, EQUAL, BodyLiteral
from iggp.ilp.learners.builtin.logic.index import ARITY, BITS, LEAVES, MAX_ARITY, STRIDE, Index

RELATION, POSITIVE, BINDS, ARGS = range(4)
"""The columns of a plan."""
_NEXT, _END, _MASK = range(3)  # for each step: the facts that are left to try, and where its examples start
_WORDS_A_STEP = 16  # so many words take as long as one step without them


class Groups(NamedTuple):
    """Values for a head's variables, each with a run of words. A set of cases has those words, end to end."""

    heads: Numbers
    """The values, of shape (groups, arity)."""
    first: Ints
    """Which of the database's words each run starts with, of shape (groups,)."""
    starts: Ints
    """Where each run starts in a set of cases, of shape (groups + 1,)."""


class _Search(NamedTuple):
    """The state of matching a plan for one group. `masks` holds the examples that have passed each step."""

    plan: Ints
    binding: Ints
    pattern: Ints
    stack: Ints
    masks: Bits
    proved: Bits


def plan_of(body: Iterable[BodyLiteral], bound: Iterable[int]) -> Ints:
    """Return the plan of an ordered body, of shape (literals, ARGS + MAX_ARITY).

    Its variables are renumbered, and start with those that are `bound` already.
    """
    numbers, rows = {variable: ~n for n, variable in enumerate(bound)}, []
    for relation, args, positive in body:
        binds = sum(1 << place for place, arg in enumerate(args) if arg < 0 and arg not in numbers)
        renumbered = [arg if arg >= 0 else numbers.setdefault(arg, ~len(numbers)) for arg in args]
        rows.append((relation, positive, binds, *renumbered, *[ANY] * (MAX_ARITY - len(args))))
    return np.array(rows, np.int64).reshape(len(rows), ARGS + MAX_ARITY)


@kernel
def prove(index: Index, plan: Ints, groups: Groups, cases: Bits, limit: int) -> int:
    """Remove from `cases` those where the body of `plan` fails, and return how many steps that took.

    It stops, with the work undone, once it has taken more than `limit` steps.
    """
    widest, arity = 0, groups.heads.shape[1]
    for group in range(len(groups.first)):
        widest = max(widest, groups.starts[group + 1] - groups.starts[group])
    binding, pattern = np.zeros(arity + len(plan) * MAX_ARITY, np.int64), np.zeros(MAX_ARITY, np.int64)
    masks, proved = np.empty((len(plan) + 1) * widest, np.uint64), np.empty(widest, np.uint64)
    search, steps = _Search(plan, binding, pattern, np.zeros((len(plan) + 1, 3), np.int64), masks, proved), 0
    for group in range(len(groups.first)):
        at, wanted = np.uint64(groups.starts[group]), NONE
        words = np.uint64(groups.starts[group + 1]) - at
        for word in range(words):
            masks[word], proved[word] = cases[at + word], NONE
            wanted |= cases[at + word]
        if wanted and steps <= limit:
            for variable in range(arity):
                binding[variable] = groups.heads[group, variable]
            steps += _backtrack(index, search, groups.first[group], int(np.int64(words)), limit - steps)
            for word in range(words):
                cases[at + word] = proved[word]
    return steps


@inner
def _backtrack(index: Index, search: _Search, first: int, words: int, limit: int) -> int:
    """Find which examples of the first mask have a proof, and return how many steps that took."""
    plan, stack, step, steps, is_entering = search.plan, search.stack, 0, 0, True
    while step >= 0 and steps <= limit:
        relation, passed = plan[step, RELATION], False
        if is_entering:
            stack[step, _NEXT] = stack[step, _END] = 0
            _fill_pattern(index, plan, step, search.binding, search.pattern)
            if relation == EQUAL:
                passed = (search.pattern[0] == search.pattern[1]) == plan[step, POSITIVE]
                stack[step + 1, _MASK] = stack[step, _MASK]
            else:
                node = tries.node_of(index, relation, search.pattern)
                passed = _narrow(index, search, step, node, first, words)
                if passed and plan[step, BINDS]:
                    passed = False
                    stack[step, _NEXT], stack[step, _END] = tries.members(index, relation, node)
        while not passed and stack[step, _NEXT] < stack[step, _END]:
            fact = index.numbers[stack[step, _NEXT]]
            stack[step, _NEXT] += 1
            steps += 1 + words // _WORDS_A_STEP
            leaf = index.numbers[index.relations[relation, LEAVES] + fact]
            passed = _narrow(index, search, step, leaf, first, words) and _bind(index, search, step, fact)
        steps += 1
        is_entering = passed and step + 1 < len(plan)
        if is_entering:
            step += 1
        elif not passed:
            step -= 1
        elif _note_proof(search, stack[step + 1, _MASK], words):
            break
    return steps


@inner
def _fill_pattern(index: Index, plan: Ints, step: int, binding: Ints, pattern: Ints) -> None:
    """Write a literal's arguments as constants, with `_` for the variables that it binds."""
    for place in range(index.relations[plan[step, RELATION], ARITY]):
        arg = plan[step, ARGS + place]
        pattern[place] = ANY if plan[step, BINDS] >> place & 1 else arg if arg >= 0 else binding[~arg]


@inner
def _narrow(index: Index, search: _Search, step: int, node: int, first: int, words: int) -> bool:
    """Pass on the unproved examples in which a step's literal holds of a node, and say whether there are any."""
    relation, positive = search.plan[step, RELATION], search.plan[step, POSITIVE]
    stride, masks = index.relations[relation, STRIDE], search.masks
    if not (stride and node):
        search.stack[step + 1, _MASK] = search.stack[step, _MASK]
        return bool((node != 0) == positive)
    search.stack[step + 1, _MASK] = (step + 1) * words
    old, new = np.uint64(search.stack[step, _MASK]), np.uint64((step + 1) * words)
    at = np.uint64(index.relations[relation, BITS] + node * stride + first)
    flip, left = NONE if positive else ALL, NONE
    for word in range(np.uint64(words)):
        kept = masks[old + word] & (index.bits[at + word] ^ flip) & ~search.proved[word]
        masks[new + word] = kept
        left |= kept
    return bool(left)


@inner
def _bind(index: Index, search: _Search, step: int, fact: int) -> bool:
    """Give a literal's new variables the values of a fact, and say whether one that occurs twice got just one."""
    plan, relation, agrees = search.plan, search.plan[step, RELATION], True
    for is_checking in range(2):
        for place in range(index.relations[relation, ARITY]):
            if plan[step, BINDS] >> place & 1:
                variable, value = ~plan[step, ARGS + place], tries.argument(index, relation, fact, place)
                agrees &= not is_checking or search.binding[variable] == value
                search.binding[variable] = value
    return agrees


@inner
def _note_proof(search: _Search, at: int, words: int) -> bool:
    """Add the examples of one mask to those that are proved, and say whether that is now all."""
    left = NONE
    for word in range(np.uint64(words)):
        search.proved[word] |= search.masks[np.uint64(at) + word]
        left |= search.masks[word] & ~search.proved[word]
    return not left


@kernel
def matches(index: Index, plan: Ints, values: Numbers, examples: Ints, limit: int) -> tuple[Ints, Ints, int]:
    """List the facts that match the one positive literal of `plan`, for each row of a table in turn.

    Args:
        index: The relations.
        plan: The plan.
        values: The values of the bound variables, of shape (rows, variables).
        examples: Each row's example, of shape (rows,).
        limit: The most matches to list.

    Returns:
        The row and the fact of each match, and how many rows have all their matches listed.
    """
    rows, facts, count, relation = np.empty(limit, np.int64), np.empty(limit, np.int64), 0, plan[0, RELATION]
    binding, pattern = np.zeros(values.shape[1], np.int64), np.zeros(MAX_ARITY, np.int64)
    for row, example in enumerate(examples):
        for variable in range(len(binding)):
            binding[variable] = values[row, variable]
        _fill_pattern(index, plan, 0, binding, pattern)
        node = tries.node_of(index, relation, pattern)
        start, end = tries.members(index, relation, node)
        for at in range(start, end if tries.holds(index, relation, node, example) else start):
            fact = index.numbers[at]
            if tries.holds(index, relation, index.numbers[index.relations[relation, LEAVES] + fact], example):
                if count == limit:
                    return rows, facts, row
                rows[count], facts[count] = row, fact
                count += 1
    return rows[:count], facts[:count], len(examples)
