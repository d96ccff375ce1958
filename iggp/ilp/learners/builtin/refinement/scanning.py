"""Trying every literal on a sample of cases, by walking each relation's trie with all the rows at once."""

from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.ilp.learners.builtin.coverage.bits import ALL, NONE, Bits, Floats, Ints, Numbers, ones
from iggp.ilp.learners.builtin.coverage.clauses import ANY, EQUAL
from iggp.ilp.learners.builtin.coverage.database import LITERAL_PRICE
from iggp.ilp.learners.builtin.coverage.index import MAX_ARITY, TrieIndex
from iggp.ilp.learners.builtin.coverage.matching import BindingTable
from iggp.ilp.learners.builtin.refinement import shortlists
from iggp.ilp.learners.builtin.refinement.bias import Prices
from iggp.ilp.learners.builtin.refinement.shortlists import ARGS, LOW, NEGATIVE, ScanRequest

TESTS = 6  # the length of the shortlist of tests
_GATE_CASES, _GATE_PARTS = 12, 6  # the gate comes after so many cases of each sign, and a sixth of the rows
_FAN_ROWS = 8  # enough to estimate a literal's matches
_BASE_CONSTANT_PRICE = 0.15  # so that a variable is tried sooner
_CONSTANT_BIT_PRICE = 0.05  # for each bit that it takes to pick a constant from its sort
_CONSTANT_SHUFFLES = 0.4  # constants multiply the ways to fill a relation, as shuffles do
_GAP_SHUFFLES = 0.6  # and so does an argument after a `_`
_VARIABLE_PRICE = 0.03  # enough for `_` to win a tie
_TEST_DISCOUNT = 0.3  # a test shows its worth at once, so odd arguments count less against it
_NO_MORE = 1 << 32


class CountingRows(NamedTuple):
    """A table of bindings, prepared for counting cases. Each array has the shape (rows,)."""

    words: Numbers
    masks: Bits
    carries: Bits
    """All ones where the next row is of the same group."""
    shifts: Ints
    gate: int
    """A literal that matches no row before this one is too rare to pursue."""


class Scan(NamedTuple):
    """What one scan reads, and the two shortlists that it fills."""

    tries: TrieIndex
    prices: Prices
    request: ScanRequest
    values: Numbers
    sorts: Ints
    rows: CountingRows
    tests: Floats
    openers: Floats


class TriePath(NamedTuple):
    """A way down one relation's trie: for each depth, the argument, the next choice and the price so far.

    Those have the shape (arity,). `nodes` has each row's node at each depth, in the shape (MAX_ARITY + 1, rows).
    """

    relation: int
    args: Ints
    choices: Ints
    spent: Floats
    nodes: Numbers


@kernel
def scan(
    index: TrieIndex,
    prices: Prices,
    table: BindingTable,
    shifts: Ints,
    sorts: Ints,
    request: ScanRequest,
    count: int,
) -> tuple[Floats, Floats]:
    """Try every affordable literal on a sample of cases.

    Args:
        index: The relations.
        prices: The prices of their literals.
        table: The sample, as rows of values for the variables.
        shifts: 0 for each group of positives and `NEGATIVE` for each of negatives, of shape (groups,).
        sorts: The sort of each variable, of shape (variables,).
        request: What to look for.
        count: How many openers to keep.

    Returns:
        The shortlist of `TESTS` tests, and that of `count` openers.
    """
    tests, openers = np.zeros((TESTS, ARGS + MAX_ARITY)), np.zeros((count, ARGS + MAX_ARITY))
    job = Scan(index, prices, request, table.values, sorts, _prepare(table, shifts), tests, openers)
    nodes = np.ones((MAX_ARITY + 1, len(table.words)), np.uint32)
    for relation in range(len(prices.relations)):
        arity = index.arity[relation]
        args, choices = np.zeros(arity, np.int64), np.zeros(arity, np.int64)
        path = TriePath(relation, args, choices, np.zeros(arity), nodes)
        if relation != EQUAL and not request.first_needed:
            _offer_blank(job, path)
        _walk(job, path)
    return tests, openers


@kernel
def _prepare(table: BindingTable, shifts: Ints) -> CountingRows:
    count = len(table.words)
    carries, gate, counted, seen = np.zeros(count, np.uint64), count, 0, NONE
    for row in range(count):
        carries[row] = ALL if row + 1 < count and table.groups[row + 1] == table.groups[row] else NONE
        counted += ones(table.masks[row] & ~seen) << shifts[table.groups[row]]
        seen = (seen | table.masks[row]) & carries[row]
        enough = min(counted & LOW, counted >> NEGATIVE) >= _GATE_CASES and _GATE_PARTS * row >= count
        if enough and not carries[row]:
            gate = min(gate, row + 1)
    return CountingRows(table.words, table.masks, carries, shifts[table.groups], gate)


@inner
def _offer_blank(job: Scan, path: TriePath) -> None:
    """Offer the literal that has `_` for every argument."""
    root, price = job.tries.first[path.relation], job.prices.relations[path.relation]
    held, failed = _count(job.tries, root, job.rows, path.nodes, 0, 0, len(job.rows.words))
    shortlists.offer_test(job.tests, job.request, path.relation, path.args, held, failed, price)
    if len(path.args):
        fan = job.tries.fans[job.tries.fans_at[root] + 1]
        shortlists.offer_opener(job.openers, job.request, path.relation, path.args, held, fan, LITERAL_PRICE)


@inner
def _walk(job: Scan, path: TriePath) -> None:
    """Try each affordable way to fill a relation's arguments, depth first."""
    relation, args, choices, spent, nodes = path
    arity, first, needed = len(args), job.tries.first[relation], job.request.first_needed
    last = _last_chance(job.prices, first, arity, job.sorts, needed) if relation != EQUAL else arity
    depth = 0 if arity else -1
    while depth >= 0:
        # An equality starts with a variable, and goes on with something of that one's sort.
        starts_equality = relation == EQUAL and not depth
        sort = job.sorts[~args[0]] if relation == EQUAL and depth else job.prices.sorts[first + depth]
        args[depth] = _choice(job.prices, sort, len(job.sorts), choices[depth])
        choices[depth] += 1
        if args[depth] == _NO_MORE or (starts_equality and args[depth] >= 0):
            args[depth] = ANY
            depth -= 1
            continue
        price = spent[depth] + _arg_price(job.prices, relation, args, depth, sort, job.sorts)
        is_hopeless = depth >= last and not _uses(args, needed)
        if price > job.request.allowance or is_hopeless or (args[depth] == ANY and depth + 1 == arity):
            continue
        if args[depth] == ANY or starts_equality:
            _descend(job.tries, first + depth, args[depth], job.values, nodes, depth, 0, len(job.rows.words))
        elif not _try(job, path, depth, price):
            continue
        if depth + 1 < arity:
            depth += 1
            choices[depth], spent[depth] = 0, price


@inner
def _choice(prices: Prices, sort: int, variables: int, number: int) -> int:
    """An argument by its number among the variables, the sort's constants, and `_`."""
    at, end = prices.constants_at[sort] + number - variables, prices.constants_at[sort + 1]
    if number < variables:
        return ~number
    return prices.constants[at] if at < end else ANY if at == end else _NO_MORE


@inner
def _try(job: Scan, path: TriePath, depth: int, args_price: float) -> bool:
    """Count and offer the literal that is filled down to `depth`, and say whether to fill it further."""
    index, request, rows, relation, args = job.tries, job.request, job.rows, path.relation, path.args
    level, held, failed = index.first[relation] + depth, 0, 0
    for start, end in ((0, rows.gate), (rows.gate, len(rows.words))):
        _descend(index, level, args[depth], job.values, path.nodes, depth, start, end)
        more_held, more_failed = _count(index, level + 1, rows, path.nodes, depth + 1, start, end)
        held, failed = held + more_held, failed + more_failed
        if not held:
            return False
    price = job.prices.relations[relation] + args_price
    test_price = price - _TEST_DISCOUNT * args_price
    if _uses(args, request.first_needed) and _uses(args, request.second_needed):
        shortlists.offer_test(job.tests, request, relation, args, held, failed, test_price)
        if len(job.openers) and _has_any(args):
            fan = _fan(index, level + 1, path.nodes, depth + 1)
            shortlists.offer_opener(job.openers, request, relation, args, held, fan, price)
            if index.stride[level] and request.first_needed:
                shortlists.offer_filter(job.openers, request, relation, args, held, failed, price)
    return shortlists.is_promising(request, held, test_price, job.openers)


@inner
def _last_chance(prices: Prices, first: int, arity: int, sorts: Ints, needed: int) -> int:
    """The last argument that one of the needed variables could fill."""
    last = -1
    for place in range(arity):
        for variable, sort in enumerate(sorts):
            if needed >> variable & 1 and prices.links[sort, prices.sorts[first + place]] < np.inf:
                last = place
    return last


@inner
def _uses(args: Ints, variables: int) -> bool:
    """Whether the arguments have one of a set of variables, or that set is empty."""
    used = 0
    for arg in args:
        used |= 1 << ~arg if arg < 0 else 0
    return not variables or used & variables != 0


@inner
def _has_any(args: Ints) -> bool:
    count = 0
    for arg in args:
        count += arg == ANY
    return count > 0


@inner
def _arg_price(prices: Prices, relation: int, args: Ints, depth: int, sort: int, sorts: Ints) -> float:
    """The price of the argument at `depth`. Variables are cheap in the order that they came in.

    A constant costs more the more there are to choose from, and so does anything after a `_`.
    """
    arg, shuffle = args[depth], prices.shuffles[relation]
    price = _GAP_SHUFFLES * shuffle if arg != ANY and depth and args[depth - 1] == ANY else 0.0
    if arg > 0:
        bits = np.log2(prices.constants_at[sort + 1] - prices.constants_at[sort])
        price += _BASE_CONSTANT_PRICE + _CONSTANT_SHUFFLES * shuffle + _CONSTANT_BIT_PRICE * bits
    elif arg < 0 and (relation != EQUAL or depth):
        others, in_order = False, False
        for place in range(depth):
            others |= args[place] < 0
            in_order |= args[place] < 0 and args[place] - arg == depth - place
            price += np.inf if args[place] == arg else 0.0
        order_price = shuffle if others and not in_order else 0.0
        price += _VARIABLE_PRICE + prices.links[sorts[~arg], sort] + order_price
    return price


@inner
def _descend(
    index: TrieIndex, level: int, arg: int, values: Numbers, nodes: Numbers, depth: int, start: int, end: int
) -> None:
    """Move some rows down a level, along the edges for one argument."""
    at, width = np.uint64(index.children_at[level]), np.uint64(index.width[level])
    if arg >= 0:
        at += index.codes[level, arg]
        for row in range(np.uint64(start), np.uint64(end)):
            nodes[depth + 1, row] = index.children[at + nodes[depth, row] * width]
    else:
        for row in range(np.uint64(start), np.uint64(end)):
            code = index.codes[level, values[~arg, row]]
            nodes[depth + 1, row] = index.children[at + nodes[depth, row] * width + code]


@inner
def _count(
    index: TrieIndex, level: int, rows: CountingRows, nodes: Numbers, depth: int, start: int, end: int
) -> tuple[int, int]:
    """The counts of cases with a row where a literal holds, and of those with a row where it fails."""
    at, stride = np.uint64(index.bits_at[level]), np.uint64(index.stride[level])
    held, failed, seen_held, seen_failed = 0, 0, NONE, NONE
    for row in range(np.uint64(start), np.uint64(end)):
        holds = rows.masks[row] & index.bits[at + rows.words[row] * stride + nodes[depth, row]]
        fails = rows.masks[row] ^ holds
        held += ones(holds & ~seen_held) << rows.shifts[row]
        failed += ones(fails & ~seen_failed) << rows.shifts[row]
        seen_held = (seen_held | holds) & rows.carries[row]
        seen_failed = (seen_failed | fails) & rows.carries[row]
    return held, failed


@inner
def _fan(index: TrieIndex, level: int, nodes: Numbers, depth: int) -> float:
    """How many facts a literal matches in an example, going by its first few rows."""
    total, count = 0.0, 0
    for row in range(nodes.shape[1]):
        if nodes[depth, row]:
            total, count = total + index.fans[index.fans_at[level] + nodes[depth, row]], count + 1
            if count == _FAN_ROWS:
                break
    return total / count
