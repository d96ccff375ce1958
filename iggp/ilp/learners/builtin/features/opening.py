"""Joining determinate openers to a frame. That gives it more variables, and no more rows."""

import numpy as np

from gdl.jit import inner, kernel
from iggp.ilp.learners.builtin.features.scanning import (
    ARGS,
    JOINED,
    RELATION,
    VARIABLES,
    WORK,
    Bank,
    Rows,
    Terms,
    example_of,
)
from iggp.ilp.learners.builtin.logic import index as tries
from iggp.ilp.learners.builtin.logic.bits import NONE, ONE, WORD_BITS, Floats, Ints, Numbers
from iggp.ilp.learners.builtin.logic.clauses import ANY, UNDEFINED
from iggp.ilp.learners.builtin.logic.index import ARITY, MAX_ARITY, Index

_ROW_WORK = 6  # finding a row's match takes as long as so many steps of a scan


@kernel
def join(index: Index, rows: Rows, terms: Terms, bank: Bank, chosen: Ints, discounts: Floats) -> None:
    """Join each of the `chosen` openers of a bank that gives new values, for as long as there is room.

    Their literals go to `terms.literals`, and their lengths, each less one of `discounts`, to `terms.lengths`.
    """
    pattern = np.zeros(MAX_ARITY, np.int64)
    for at, opener in enumerate(chosen):
        literal, number, first = bank.openers.literals[opener], bank.counts[JOINED], bank.counts[VARIABLES]
        arity = index.relations[literal[RELATION], ARITY]
        if (
            number == WORD_BITS
            or first + arity > len(terms.values)
            or _narrows_another(terms, number, literal)
        ):
            continue
        _fill(index, rows, terms, literal, number, first, pattern)
        bank.counts[WORK] += _ROW_WORK * len(rows.slots)
        count, has_inputs, is_local, is_new = 0, False, False, False
        for arg in literal[ARGS : ARGS + arity]:
            count, has_inputs = count + (arg == ANY), has_inputs or arg < 0
            is_local = is_local or (arg < 0 and terms.is_local[~arg])
        for variable in range(first, first + count):
            is_new = is_new or not _is_known(terms.values, variable, first, has_inputs)
        if is_new:
            for variable in range(first, first + count):
                terms.needs[variable] = bank.openers.needs[opener] | ONE << np.uint64(number)
                terms.follows[variable], terms.is_local[variable] = variable > first, is_local
            for column in range(len(literal)):
                terms.literals[number, column] = literal[column]
            terms.lengths[number] = bank.openers.lengths[opener] - discounts[at]
            bank.counts[JOINED], bank.counts[VARIABLES] = number + 1, first + count


@inner
def _narrows_another(terms: Terms, count: int, literal: Ints) -> bool:
    """Whether a literal is one of the first `count` openers, with some `_` filled in."""
    for number in range(count):
        narrows = terms.literals[number, RELATION] == literal[RELATION]
        for column in range(ARGS, len(literal)):
            narrows &= (
                terms.literals[number, column] == ANY or terms.literals[number, column] == literal[column]
            )
        if narrows:
            return True
    return False


@inner
def _fill(
    index: Index, rows: Rows, terms: Terms, literal: Ints, number: int, first: int, pattern: Ints
) -> None:
    """Write the values that an opener gives in each row, from the variable `first` on, and where it holds."""
    relation = literal[RELATION]
    arity = index.relations[relation, ARITY]
    for word in range(len(rows.valid)):
        terms.defined[number, word] = NONE
    for row in range(len(rows.slots)):
        example, variable = example_of(rows, row), first
        for place in range(arity):
            arg = literal[ARGS + place]
            pattern[place] = arg if arg >= 0 else terms.values[~arg, row]
        node = tries.node_of(index, relation, pattern)
        holds = tries.holds(index, relation, node, example)
        terms.defined[number, rows.slots[row] // WORD_BITS] |= np.uint64(holds) << np.uint64(
            rows.slots[row] % WORD_BITS
        )
        at, end = tries.members(index, relation, node)
        for place in range(arity):
            if literal[ARGS + place] == ANY:
                # The facts are sorted, so those with one constant here can be passed over together.
                while holds:
                    pattern[place] = tries.argument(index, relation, index.numbers[at], place)
                    if not index.relations[relation, tries.STRIDE]:
                        break
                    node = tries.node_of(index, relation, pattern)
                    if tries.holds(index, relation, node, example):
                        break
                    start, end = tries.members(index, relation, node)
                    at += end - start
                terms.values[variable, row] = pattern[place] if holds else UNDEFINED
                variable += 1


@inner
def _is_known(values: Numbers, variable: int, count: int, may_be_constant: bool) -> bool:
    """Whether a variable, wherever it is defined, equals one of the first `count`, or if it may a constant."""
    rows, own = values.shape[1], values[variable]
    for other in range(count):
        row = 0
        while row < rows and (own[row] == UNDEFINED or own[row] == values[other, row]):
            row += 1
        if row == rows:
            return True
    constant = UNDEFINED
    for value in own:
        if value != UNDEFINED and constant != UNDEFINED and value != constant:
            return False
        constant = constant if value == UNDEFINED else value
    return may_be_constant
