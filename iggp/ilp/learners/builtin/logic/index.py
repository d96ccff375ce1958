"""Relations as tries, in which any pattern of constants and `_` leads to the examples where it holds.

Each pattern that some fact matches is a *node*. Node 0 matches nothing, and the root has `_` everywhere. A
relation has a *level* for each argument, with a table that leads from a node and a constant to the next node.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inner, kernel
from iggp.ilp.learners.builtin.logic.bits import ONE, WORD_BITS, Bits, Floats, Ints, Numbers, ones

MAX_ARITY = 12
MAX_MATCHES = 8_000_000
"""The most pairs of a fact and a pattern that it matches, in one relation."""
MAX_CELLS = 30_000_000
"""The most entries in one level's table, and the most words of one relation's bits."""

ROOT = 1

ARITY, FIRST_LEVEL, BITS, STRIDE, FANS, STARTS, MEMBERS, FACTS, LEAVES = range(9)
"""The columns of `Index.relations`. A static relation has a `STRIDE` of 0, and others that of all the words."""
CODES, CHILDREN, WIDTH, CONSTANTS = range(4)
"""The columns of `Index.levels`."""

_GROWTH = 4  # of an array that is full


class Index(NamedTuple):
    """The tries of all relations, in the form that kernels read.

    `relations` and `levels` say where their tables start in the three flat arrays.

    - A node's examples are the words from `bits[BITS + node * STRIDE]` on.
    - Its *fan*, `fans[FANS + node]`, is how many facts match it, on average, in an example where any does.
    - Those facts are listed from `numbers[MEMBERS + numbers[STARTS + node]]` on, in sorted order.
    - A fact's constants start at `numbers[FACTS + fact * ARITY]`, and its own node is `numbers[LEAVES + fact]`.
    - A level's constants have codes from 1 up to its `WIDTH`, and are listed at `CONSTANTS`. Others have code 0.
    """

    relations: Ints
    levels: Ints
    numbers: Numbers
    bits: Bits
    fans: Floats


@inner
def child(index: Index, level: int, node: int, constant: int) -> int:
    """Return the node for a pattern with one more constant, which is at `level` and after all the others."""
    code = index.numbers[index.levels[level, CODES] + constant]
    return np.int64(index.numbers[index.levels[level, CHILDREN] + node * index.levels[level, WIDTH] + code])  # type: ignore[return-value]


@inner
def node_of(index: Index, relation: int, pattern: Ints) -> int:
    """Return the node for a pattern, which has 0 for `_`."""
    node = ROOT
    for place in range(index.relations[relation, ARITY]):
        if pattern[place]:
            node = child(index, index.relations[relation, FIRST_LEVEL] + place, node, pattern[place])
    return node


@inner
def members(index: Index, relation: int, node: int) -> tuple[int, int]:
    """Return where the list of a node's facts starts and ends in `index.numbers`."""
    at, first = index.relations[relation, STARTS] + node, index.relations[relation, MEMBERS]
    return first + index.numbers[at], first + index.numbers[at + 1]


@inner
def argument(index: Index, relation: int, fact: int, place: int) -> Any:
    """Return one constant of a fact."""
    return index.numbers[index.relations[relation, FACTS] + fact * index.relations[relation, ARITY] + place]


@inner
def holds(index: Index, relation: int, node: int, example: int) -> bool:
    """Return whether some fact of a node holds in an example."""
    if not index.relations[relation, STRIDE]:
        return node != 0
    at = index.relations[relation, BITS] + node * index.relations[relation, STRIDE] + example // WORD_BITS
    return bool(index.bits[at] >> np.uint64(example % WORD_BITS) & ONE)


class _Arena:
    """An array that grows at its end."""

    def __init__(self, dtype: type, *shape: int) -> None:
        self.array: NDArray[Any] = np.zeros((0, *shape), dtype)
        self.used = 0

    def reserve(self, count: int) -> int:
        """Make room for `count` more entries, which are zero, and return where they start."""
        start, self.used = self.used, self.used + count
        if self.used > len(self.array):
            old = self.array
            self.array = np.zeros((_GROWTH * self.used, *self.array.shape[1:]), self.array.dtype)
            self.array[:start] = old[:start]
        return start

    def append(self, entries: Any) -> int:
        start = self.reserve(len(entries))
        self.array[start : self.used] = entries
        return start


class IndexBuilder:
    """An index to which relations can be added. They are numbered in turn, and have fewer than `constants`."""

    def __init__(self, constants: int) -> None:
        self._constants = constants
        self._relations, self._levels = _Arena(np.int64, LEAVES + 1), _Arena(np.int64, CONSTANTS + 1)
        self._numbers, self._bits, self._fans = _Arena(np.uint32), _Arena(np.uint64), _Arena(np.float64)

    @property
    def words(self) -> int:
        """How many words of bits the index has."""
        return self._bits.used

    def index(self) -> Index:
        """Return the index of the relations so far."""
        return Index(
            *(each.array for each in (self._relations, self._levels, self._numbers, self._bits, self._fans))
        )

    def add(self, facts: Numbers, bits: Bits | None, most_words: int = MAX_CELLS) -> bool:
        """Add a relation, unless it is too large, and return whether it was added.

        Args:
            facts: The constants of each fact, sorted and of shape (facts, arity).
            bits: The examples in which each fact holds, of shape (facts, words), or None if it is static.
            most_words: The most words that the bits of its nodes may take.
        """
        (count, arity), stride = facts.shape, 0 if bits is None else bits.shape[1]
        if arity > MAX_ARITY or count << arity > MAX_MATCHES:
            return False
        matched, nodes, levels = np.full((1, count), ROOT, np.int64), ROOT + 1, []
        for column in facts.T:
            constants = np.unique(column)
            codes, width = np.zeros(self._constants, np.uint32), len(constants) + 1
            codes[constants] = np.arange(1, width)
            if nodes * width > MAX_CELLS:
                return False
            children, edges = np.zeros(nodes * width, np.uint32), matched * width + codes[column]
            children[edges] = 1
            taken = np.flatnonzero(children)
            children[taken] = nodes + np.arange(len(taken))
            matched, nodes = np.vstack([matched, children[edges]]), nodes + len(taken)
            levels.append((codes, children, width, constants))
        if nodes * stride > most_words:
            return False
        put = self._numbers.append
        first_level = self._levels.used
        bits_at = self._bits.reserve(nodes * stride)
        for codes, children, width, constants in levels:
            self._levels.append([(put(codes), put(children), width, put(constants))])
        merged = self._bits.array[bits_at : self._bits.used].reshape(nodes, stride)
        fans, starts, listed = _merge(
            matched, np.zeros((count, 0), np.uint64) if bits is None else bits, merged
        )
        tables = self._fans.append(fans), put(starts), put(listed), put(facts.ravel()), put(matched[-1])
        self._relations.append([(arity, first_level, bits_at, stride, *tables)])
        return True


@kernel
def _merge(matched: Ints, bits: Bits, merged: Bits) -> tuple[Floats, Numbers, Numbers]:
    """Fill in each node's examples, and return the nodes' fans, where their lists of facts start, and those lists.

    `matched` has the nodes that each fact matches, in the shape (patterns, facts).
    """
    nodes, words = merged.shape
    fans, starts = np.zeros(nodes), np.zeros(nodes + 2, np.uint32)
    for fact in range(len(bits)):
        held = 0 if words else 1
        for word in range(words):
            held += ones(bits[fact, word])
        for node in matched[:, fact]:
            fans[node] += held
            starts[node + 2] += 1
            for word in range(words):
                merged[node, word] |= bits[fact, word]
    for node in range(nodes):
        holding = 0
        for word in range(words):
            holding += ones(merged[node, word])
        fans[node] /= max(holding, 1)
        starts[node + 2] += starts[node + 1]
    listed = np.empty(matched.size, np.uint32)
    for fact in range(len(bits)):
        for node in matched[:, fact]:
            listed[starts[node + 1]] = fact
            starts[node + 1] += 1
    return fans, starts, listed
