"""Relations as tries, in which any pattern of constants and `_` leads to the examples where it holds.

A relation of arity n has n + 1 levels of nodes. In each, node 0 is the dead end; in the first, node 1 is the
root. From a node there is an edge for `_` and for each constant of the next argument.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdl.jit import kernel
from iggp.ilp.learners.builtin.coverage.bits import Bits, Floats, Ints, Numbers, ones

MAX_ARITY = 12
MAX_CELLS = 30_000_000
"""The most entries in one level's table."""


class TrieLevel(NamedTuple):
    """The nodes at one depth of a trie. `TrieIndex` gives the meaning of each field."""

    bits: Bits  # (words, nodes)
    fans: Floats  # (nodes,)
    codes: Numbers  # (constants,)
    children: Numbers  # (nodes, edges)


class Trie(NamedTuple):
    """The trie of one relation. `TrieIndex` gives the meaning of each field."""

    levels: list[TrieLevel]
    facts: Numbers  # (facts, MAX_ARITY)
    leaves: Numbers  # (facts,)
    starts: Ints  # (leaves + 1,)
    members: Ints  # (facts * 2**arity,)


class TrieIndex(NamedTuple):
    """The tries of all relations, end to end, in the form that kernels read.

    `codes` has the shape (levels, constants), and `facts` (facts, MAX_ARITY). The other arrays are flat. One whose
    name ends in `_at` says where each level or relation starts in the array that it is named after.
    """

    arity: Ints
    first: Ints
    """Each relation's first level."""
    codes: Numbers
    """For each level and constant, which of a node's `width` edges it takes."""
    width: Ints
    children: Numbers
    children_at: Ints
    bits: Bits
    """A node's examples in one word are at `bits_at[level] + word * stride[level] + node`."""
    bits_at: Ints
    stride: Ints
    fans: Floats
    """How many facts match a node, on average, in an example where any does."""
    fans_at: Ints
    starts: Ints
    """A leaf's facts are `members[starts[i]:starts[i + 1]]`, where i is `starts_at[relation] + leaf`."""
    starts_at: Ints
    members: Ints
    facts: Numbers
    leaves: Numbers
    """The leaf of each fact itself."""


def build_trie(facts: Numbers, bits: Bits, constants: int) -> Trie | None:
    """Return the trie of a relation, or None if it would be too large.

    Args:
        facts: The constants of each fact, of shape (facts, arity).
        bits: The examples in which each fact holds, of shape (facts, words).
        constants: How many constants there are, counting `_`.
    """
    count, arity = facts.shape
    if arity > MAX_ARITY or count << arity > MAX_CELLS // 4:
        return None
    nodes, members, total, levels = np.ones(count, np.int64), np.arange(count), 2, []
    for position in range(arity + 1):
        column = facts[:, position] if position < arity else facts[:0, :0].ravel()
        domain = np.unique(column)
        width = len(domain) + 2
        if total * max(width, bits.shape[1]) > MAX_CELLS:
            return None
        codes = np.full(constants, width - 1, np.uint32)
        codes[np.append(0, domain)] = np.arange(width - 1)
        children = np.zeros((total, width), np.uint32)
        levels.append(TrieLevel(*_merge(nodes, members, bits, total), codes, children))
        if position < arity:
            edges = np.concatenate([nodes * width, nodes * width + codes[column[members]]])
            flat = children.ravel()
            flat[edges] = 1
            flat *= flat.cumsum(dtype=np.uint32)
            nodes, members, total = flat[edges].astype(np.int64), np.tile(members, 2), int(flat.max()) + 1
    padded = np.pad(facts, ((0, 0), (0, MAX_ARITY - arity)))
    starts = _offsets(np.bincount(nodes, minlength=total))
    return Trie(levels, padded, nodes[-count:].astype(np.uint32), starts, members[np.argsort(nodes)])


@kernel
def _merge(nodes: Ints, members: Ints, bits: Bits, total: int) -> tuple[Bits, Floats]:
    """For each node, the examples where any of its facts holds, and how many hold there on average."""
    merged = np.zeros((bits.shape[1], total), np.uint64)
    held, holding = np.zeros(total), np.zeros(total)
    for word in range(bits.shape[1]):
        for entry, node in enumerate(nodes):
            examples = bits[members[entry], word]
            held[node] += ones(examples)
            holding[node] += ones(examples & ~merged[word, node])
            merged[word, node] |= examples
    return merged, held / np.maximum(holding, 1)


def build_index(tries: Sequence[Trie]) -> TrieIndex:
    """Return the tries joined into one index, in which each relation has the number of its place."""
    levels = [level for trie in tries for level in trie.levels]
    facts_at = _offsets([len(trie.facts) for trie in tries])
    members_at = _offsets([len(trie.members) for trie in tries])
    return TrieIndex(
        arity=np.array([len(trie.levels) - 1 for trie in tries]),
        first=_offsets([len(trie.levels) for trie in tries]),
        codes=np.stack([level.codes for level in levels]),
        width=np.array([level.children.shape[1] for level in levels]),
        children=np.concatenate([level.children.ravel() for level in levels]),
        children_at=_offsets([level.children.size for level in levels]),
        bits=np.concatenate([level.bits.ravel() for level in levels]),
        bits_at=_offsets([level.bits.size for level in levels]),
        stride=np.array([level.bits.shape[1] * (len(level.bits) > 1) for level in levels]),
        fans=np.concatenate([level.fans for level in levels]),
        fans_at=_offsets([len(level.fans) for level in levels]),
        starts=np.concatenate([trie.starts + at for trie, at in zip(tries, members_at, strict=False)]),
        starts_at=_offsets([len(trie.starts) for trie in tries]),
        members=np.concatenate([trie.members + at for trie, at in zip(tries, facts_at, strict=False)]),
        facts=np.concatenate([trie.facts for trie in tries]),
        leaves=np.concatenate([trie.leaves for trie in tries]),
    )


def _offsets(sizes: Sequence[int] | Ints) -> Ints:
    return np.append(0, np.cumsum(sizes, dtype=np.int64))
