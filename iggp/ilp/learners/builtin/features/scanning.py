"""Listing a frame's features and openers in order of length, by walking each trie with all the rows at once.

Lengths here are in bits, as in `lengths`, but they also count how odd the order of a literal's arguments is.
"""

from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.ilp.learners.builtin.logic import index as tries
from iggp.ilp.learners.builtin.logic.bits import (
    NONE,
    ONE,
    WORD_BITS,
    Bits,
    Flags,
    Floats,
    Ints,
    Numbers,
    ones,
)
from iggp.ilp.learners.builtin.logic.clauses import ANY, EQUAL, UNDEFINED
from iggp.ilp.learners.builtin.logic.index import ARITY, FIRST_LEVEL, MAX_ARITY, ROOT, STRIDE, WIDTH, Index

RELATION, FORM, ARGS = range(3)
"""The columns of a list of literals."""
HOLDS, FAILS, EXCEPTED = range(3)
"""The forms of a feature: its openers hold and its test does or does not, or else they do not hold together."""
FEATURES, OPENERS, VARIABLES, JOINED, WORK = range(5)
"""What a bank counts. `JOINED` is of the openers that are in the frame, and `WORK` of steps with one row."""

_LENGTH, _CHAIN = range(2)  # a path's lengths: of its literal, and of the openers that this needs
_CHOICE, _BUFFER, _IS_LOCAL, _CONSTANTS = range(4)
_LITERAL_WORK = 30  # trying a literal takes as long as so many rows, however few it has
_FAN_ROWS = 32  # enough to estimate an opener's matches
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF_WORD = np.uint64(32)


class Language(NamedTuple):
    """What literals are made of, and how many bits each choice takes."""

    relations: Ints
    """The relations that may be read, of shape (relations,)."""
    lengths: Floats
    """Their lengths, of the same shape."""
    sorts: Ints
    """The sort of each level of the index."""
    splits: Floats
    """For each level that goes on with a place, the length of filling it in another way than the level before."""
    links: Floats
    """The length of a join between two sorts, of shape (sorts, sorts)."""
    constants: Floats
    """The length of each constant in an equality."""
    equality: float
    variable: float
    following: float
    """The length of a variable after the one that it was brought in after, as with a square's coordinates."""
    repeat: float
    """What it adds to have a variable twice in one literal, or a second constant in a static one."""
    constant: float
    """What a constant takes beyond the choice among those of its argument."""
    gap: float
    """The length of a run of `_` before another argument."""
    negation: float
    exception: float
    outside: float
    """How much later a literal is listed if it has no local variable."""


class Rows(NamedTuple):
    """The rows of a frame, with those of positives first. The first three arrays have the shape (rows,)."""

    words: Numbers
    shifts: Bits
    """Each row's example, as a word of the database and a bit of that."""
    slots: Numbers
    """The place of each row's bit in a feature. The negatives start a word."""
    valid: Bits
    """Those bits, of shape (words,)."""
    positives: int
    support: float
    """The share of the positives' rows, or of the negatives', in which an opener must hold."""
    forms: int
    """How many of the forms features may take."""


class Terms(NamedTuple):
    """The variables of a frame, and its determinate openers. Each array has room for more."""

    values: Numbers
    """Of shape (variables, rows). The next four have the shape (variables,)."""
    sorts: Ints
    needs: Bits
    """The openers that each variable needs, as bits."""
    follows: Flags
    is_local: Flags
    """Whether it depends on an opener that is not determinate."""
    lengths: Floats
    """The length of each opener, of shape (WORD_BITS,)."""
    defined: Bits
    """The rows in which each opener holds, of shape (WORD_BITS, words)."""
    literals: Ints


class Listed(NamedTuple):
    """Literals, of shape (literals, ARGS + MAX_ARITY), with what is known of each."""

    literals: Ints
    lengths: Floats
    """Without the openers that it needs."""
    totals: Floats
    """With them."""
    needs: Bits


class Bank(NamedTuple):
    """What the scans of one frame have found. Of features that hold in the same rows, it has only the shortest."""

    features: Listed
    bits: Bits
    """The rows in which each feature holds, of shape (features, words)."""
    hashes: Bits
    table: Ints
    """A hash table of the features' numbers, counted from 1."""
    openers: Listed
    fans: Floats
    """How many matches each opener has in a row where it has any. It is 1 just for a determinate one."""
    counts: Ints


class _Path(NamedTuple):
    """A way down one trie. For each depth it has the argument, the choices, lengths and needs that led there.

    A *buffer* has the `rows` in which the literal so far holds, their `nodes`, and how many there are.
    """

    args: Ints
    state: Ints
    lengths: Floats
    needs: Bits
    rows: Numbers
    nodes: Numbers
    sizes: Ints
    holding: Bits


class _Scan(NamedTuple):
    tries: Index
    language: Language
    rows: Rows
    terms: Terms
    bank: Bank
    path: _Path
    low: float
    high: float


@kernel
def scan(
    index: Index, language: Language, rows: Rows, terms: Terms, bank: Bank, low: float, high: float, work: int
) -> None:
    """Add to a bank the literals whose total length is above `low` and at most `high`, until `work` is spent."""
    depths, count = MAX_ARITY + 1, len(rows.slots)
    path = _Path(
        np.zeros(MAX_ARITY, np.int64),
        np.zeros((depths, 4), np.int64),
        np.zeros((depths, 2)),
        np.zeros(depths, np.uint64),
        np.empty((depths, count), np.uint32),
        np.empty((depths, count), np.uint32),
        np.zeros(depths, np.int64),
        np.zeros(len(rows.valid), np.uint64),
    )
    job = _Scan(index, language, rows, terms, bank, path, low, high)
    _scan_equalities(job, np.zeros(len(language.constants), np.bool_))
    for at, relation in enumerate(language.relations):
        if language.lengths[at] <= high:
            _walk(job, relation, language.lengths[at], work)


@inner
def opened_length(lengths: Floats, needs: np.uint64) -> float:
    """Return the sum of the `lengths` of the openers in a set."""
    total = 0.0
    while needs:
        total += lengths[ones(~needs & (needs - ONE))]
        needs &= needs - ONE
    return total


@kernel
def _scan_equalities(job: _Scan, is_tried: Flags) -> None:
    """List the equalities of each variable with earlier ones, and with its own values."""
    terms, language, path, count = job.terms, job.language, job.path, len(job.rows.slots)
    for variable in range(job.bank.counts[VARIABLES]):
        own, shortest = terms.values[variable], language.equality + language.variable
        if shortest + opened_length(terms.lengths, terms.needs[variable]) > job.high:
            continue
        is_tried[:] = False
        is_tried[UNDEFINED] = True
        for choice in range(variable + count):
            needs, is_local, constant = terms.needs[variable], terms.is_local[variable], ANY
            if choice < variable:
                length = (
                    shortest + language.variable + language.links[terms.sorts[variable], terms.sorts[choice]]
                )
                needs, is_local = needs | terms.needs[choice], is_local or terms.is_local[choice]
            elif is_tried[own[choice - variable]]:
                continue
            else:
                constant = own[choice - variable]
                length, is_tried[constant] = shortest + language.constants[constant], True
            total = length + opened_length(terms.lengths, needs)
            if job.low < total + language.outside * (not is_local) <= job.high:
                size = 0
                for row in range(count):
                    path.rows[0, size] = row
                    size += own[row] != UNDEFINED and own[row] == (constant or terms.values[choice, row])
                path.sizes[0], path.args[0], path.args[1] = size, ~variable, constant or ~choice
                job.bank.counts[WORK] += count
                _note_features(job, EQUAL, 0, length, total, needs)
    path.args[:] = ANY


@kernel
def _walk(job: _Scan, relation: int, length: float, work: int) -> None:
    """Try each way to fill a relation's arguments that is short enough, depth first."""
    index, language, terms, path = job.tries, job.language, job.terms, job.path
    args, state, variables = path.args, path.state, job.bank.counts[VARIABLES]
    arity, first = index.relations[relation, ARITY], index.relations[relation, FIRST_LEVEL]
    last_local = _last_local(job, first, arity)
    if last_local < 0 and length + language.outside > job.high:
        return
    _start(job, relation)
    if job.low < length + language.outside * (not arity) <= job.high:
        _note(job, relation, 0, length, length, NONE)
    state[0, :], path.needs[0], path.lengths[0, _LENGTH], path.lengths[0, _CHAIN] = 0, NONE, length, 0.0
    depth = 0 if arity else -1
    while depth >= 0 and job.bank.counts[WORK] <= work:
        level, choice = first + depth, state[depth, _CHOICE]
        state[depth, _CHOICE] += 1
        constants = index.levels[level, WIDTH] - 1
        if choice > variables + constants or (choice == variables + constants and depth + 1 == arity):
            args[depth] = ANY
            depth -= 1
            continue
        length, needs = path.lengths[depth, _LENGTH], path.needs[depth]
        chain, is_local, buffer = path.lengths[depth, _CHAIN], state[depth, _IS_LOCAL], state[depth, _BUFFER]
        before = args[depth - 1] if depth else ANY
        if choice < variables:
            args[depth] = ~choice
            length += language.links[terms.sorts[choice], language.sorts[level]]
            if length + chain > job.high:
                continue
            length += _variable_length(job, depth, level)
            chain += opened_length(terms.lengths, terms.needs[choice] & ~needs)
            needs, is_local = needs | terms.needs[choice], is_local | terms.is_local[choice]
        elif choice < variables + constants:
            args[depth] = index.numbers[index.levels[level, tries.CONSTANTS] + choice - variables]
            length += language.constant + np.log2(constants) + language.splits[level] * (before <= 0)
            length += 0.0 if index.relations[relation, STRIDE] else language.repeat * state[depth, _CONSTANTS]
        else:
            args[depth] = ANY
            length += language.gap + language.splits[level] if not depth or before != ANY else 0.0
        total, delay = length + chain, 0.0 if is_local else language.outside
        if total + (delay if depth >= last_local else 0.0) > job.high:
            state[depth, _CHOICE] = variables + constants if args[depth] > 0 else choice + 1
            continue
        ending = language.splits[level + 1] if depth + 1 < arity else 0.0
        is_new = args[depth] != ANY and job.low < total + ending + delay <= job.high
        goes_on = depth + 1 < arity and total + language.following <= job.high
        if args[depth] != ANY and (is_new or goes_on):
            goes_on &= _descend(job, relation, depth, buffer) > 0
            buffer = depth + 1
            if is_new and path.sizes[buffer]:
                _note(job, relation, buffer, length + ending, total + ending, needs)
        if goes_on:
            depth += 1
            state[depth, _CHOICE], state[depth, _BUFFER], state[depth, _IS_LOCAL] = 0, buffer, is_local
            state[depth, _CONSTANTS] = state[depth - 1, _CONSTANTS] + (args[depth - 1] > 0)
            path.needs[depth] = needs
            path.lengths[depth, _LENGTH] = length
            path.lengths[depth, _CHAIN] = chain
    args[:] = ANY


@inner
def _last_local(job: _Scan, first: int, arity: int) -> int:
    """The last argument that a local variable could fill, or -1."""
    last = -1
    for place in range(arity):
        for variable in range(job.bank.counts[VARIABLES]):
            link = job.language.links[job.terms.sorts[variable], job.language.sorts[first + place]]
            last = place if job.terms.is_local[variable] and link < np.inf else last
    return last


@inner
def _variable_length(job: _Scan, depth: int, level: int) -> float:
    args = job.path.args
    for place in range(depth):
        if args[place] == args[depth]:
            return job.language.variable + job.language.repeat
    is_following = depth > 0 and args[depth - 1] == args[depth] + 1 and job.terms.follows[~args[depth]]
    return job.language.following if is_following else job.language.variable + job.language.splits[level]


@inner
def example_of(rows: Rows, row: int) -> int:
    """Return the place of a row's example among the database's bits."""
    return int(np.int64(rows.words[row]) * WORD_BITS + np.int64(rows.shifts[row]))


@inner
def _start(job: _Scan, relation: int) -> None:
    """Fill the first buffer with the rows in which the relation has any fact."""
    size = 0
    for row in range(len(job.rows.slots)):
        job.path.rows[0, size], job.path.nodes[0, size] = row, ROOT
        size += tries.holds(job.tries, relation, ROOT, example_of(job.rows, row))
    job.path.sizes[0] = size
    job.bank.counts[WORK] += len(job.rows.slots)


@inner
def _descend(job: _Scan, relation: int, depth: int, source: int) -> int:
    """Fill the buffer after `depth` with the rows of another that still hold with that argument, and count them."""
    index, path, arg = job.tries, job.path, job.path.args[depth]
    level = index.relations[relation, FIRST_LEVEL] + depth
    stride = np.uint64(index.relations[relation, STRIDE])
    codes = np.uint64(index.levels[level, tries.CODES])
    children = np.uint64(index.levels[level, tries.CHILDREN])
    width, bits = np.uint64(index.levels[level, WIDTH]), np.uint64(index.relations[relation, tries.BITS])
    rows, nodes, values = path.rows[source], path.nodes[source], job.terms.values[~min(arg, -1)]
    new_rows, new_nodes, size = path.rows[depth + 1], path.nodes[depth + 1], NONE
    for at in range(np.uint64(path.sizes[source])):
        row = rows[at]
        constant = np.uint64(values[row] if arg < 0 else arg)
        node = index.numbers[children + nodes[at] * width + index.numbers[codes + constant]]
        new_rows[size], new_nodes[size] = row, node
        if stride:
            size += index.bits[bits + node * stride + job.rows.words[row]] >> job.rows.shifts[row] & ONE
        else:
            size += np.uint64(node != 0)
    path.sizes[depth + 1] = size
    job.bank.counts[WORK] += path.sizes[source] + _LITERAL_WORK
    return int(path.sizes[depth + 1])


@inner
def _note(job: _Scan, relation: int, buffer: int, length: float, total: float, needs: np.uint64) -> None:
    """List the path's literal, which holds in the rows of a buffer, as features and perhaps as an opener."""
    _note_features(job, relation, buffer, length, total, needs)
    index, rows, path, bank = job.tries, job.rows, job.path, job.bank
    blanks, positives, size, count = 0, 0, path.sizes[buffer], bank.counts[OPENERS]
    for place in range(index.relations[relation, ARITY]):
        blanks += path.args[place] == ANY
    if not blanks or count == len(bank.fans):
        return
    for word in range(-(-rows.positives // WORD_BITS)):
        positives += ones(path.holding[word])
    negatives = len(rows.slots) - rows.positives
    if positives <= rows.support * rows.positives and size - positives <= rows.support * negatives:
        return
    matches, counted = 0.0, 0
    while counted < size and (counted < _FAN_ROWS or matches == counted):
        matches += index.fans[index.relations[relation, tries.FANS] + path.nodes[buffer, counted]]
        counted += 1
    _list(bank.openers, count, relation, HOLDS, path.args, length, total, needs)
    bank.fans[count] = matches / counted
    bank.counts[OPENERS] += 1


@kernel
def _note_features(
    job: _Scan, relation: int, buffer: int, length: float, total: float, needs: np.uint64
) -> None:
    """List each form of the path's literal that holds in some rows but not all, unless a shorter one is like it."""
    rows, path, bank, holding = job.rows, job.path, job.bank, job.path.holding
    words, alive = np.uint64(len(holding)), path.rows[buffer]
    holding[:] = NONE
    for at in range(np.uint64(path.sizes[buffer])):
        slot = np.uint64(rows.slots[alive[at]])
        holding[slot // np.uint64(WORD_BITS)] |= ONE << slot % np.uint64(WORD_BITS)
    bank.counts[WORK] += path.sizes[buffer] + _LITERAL_WORK + rows.forms * len(holding)
    for form in range(rows.forms if bank.counts[FEATURES] + rows.forms < len(bank.bits) else 0):
        number, left = bank.counts[FEATURES], needs if form == FAILS else NONE
        bits, digest, held, missed = bank.bits[number], NONE, NONE, NONE
        for word in range(words):
            bits[word] = holding[word] if form == HOLDS else rows.valid[word] & ~holding[word]
        while left:
            defined = job.terms.defined[ones(~left & (left - ONE))]
            left &= left - ONE
            for word in range(words):
                bits[word] &= defined[word]
        for word in range(words):
            digest = (digest ^ bits[word]) * _MIXER
            digest = digest ^ digest >> _HALF_WORD
            held = held | bits[word]
            missed = missed | bits[word] ^ rows.valid[word]
        if not (held and missed):
            continue
        extra = 0.0 if form == HOLDS else job.language.negation if form == FAILS else job.language.exception
        at = int(np.int64(digest % np.uint64(len(bank.table))))
        while bank.table[at] and bank.hashes[bank.table[at] - 1] != digest:
            at = (at + 1) % len(bank.table)
        if not bank.table[at]:
            bank.table[at], bank.hashes[number], bank.features.totals[number] = number + 1, digest, np.inf
            bank.counts[FEATURES] += 1
        if total + extra < bank.features.totals[bank.table[at] - 1]:
            _list(
                bank.features,
                bank.table[at] - 1,
                relation,
                form,
                path.args,
                length + extra,
                total + extra,
                needs,
            )


@inner
def _list(
    listed: Listed,
    at: int,
    relation: int,
    form: int,
    args: Ints,
    length: float,
    total: float,
    needs: np.uint64,
) -> None:
    listed.literals[at, RELATION], listed.literals[at, FORM] = relation, form
    for place in range(MAX_ARITY):
        listed.literals[at, ARGS + place] = args[place]
    listed.lengths[at], listed.totals[at], listed.needs[at] = length, total, needs
