"""Reachability in a graph whose edges are there in only some examples, for all examples at once."""

from typing import NamedTuple

import numpy as np

from gdl.jit import kernel
from iggp.ilp.learners.builtin.logic.bits import NONE, Bits, Ints


class Edges(NamedTuple):
    """A directed graph. The edges from node n are those from `starts[n]` up to `starts[n + 1]`."""

    starts: Ints
    targets: Ints
    bits: Bits
    """The examples that have each edge, of shape (edges, words)."""


@kernel
def reach(first: Edges, further: Edges, limit: int) -> tuple[Ints, Bits]:
    """Find where one edge of `first`, and then any number of `further`, lead from each node.

    Returns:
        Pairs of nodes, of shape (pairs, 2), and the examples with such a path, of shape (pairs, words). If there
        are `limit` pairs, the search was cut short.
    """
    nodes, words = len(first.starts) - 1, first.bits.shape[1]
    pairs, bits, count = np.empty((limit, 2), np.int64), np.empty((limit, words), np.uint64), 0
    pair_of, is_waiting, queue = np.full(nodes, -1), np.zeros(nodes, np.bool_), np.empty(nodes + 1, np.int64)
    everywhere = ~np.zeros(words, np.uint64)
    for source in range(nodes):
        own, head, tail, edges, node, examples = count, 0, 0, first, source, everywhere
        while True:
            for edge in range(edges.starts[node], edges.starts[node + 1]):
                target, gained = edges.targets[edge], NONE
                if pair_of[target] < own:
                    if count == limit:
                        return pairs, bits
                    pair_of[target], pairs[count, 0], pairs[count, 1], bits[count] = (
                        count,
                        source,
                        target,
                        NONE,
                    )
                    count += 1
                reached, crossing = bits[pair_of[target]], edges.bits[edge]
                for word in range(words):
                    gained |= examples[word] & crossing[word] & ~reached[word]
                    reached[word] |= examples[word] & crossing[word]
                if gained and not is_waiting[target]:
                    is_waiting[target], queue[tail], tail = True, target, (tail + 1) % len(queue)
            if head == tail:
                break
            node, head = queue[head], (head + 1) % len(queue)
            is_waiting[node], edges, examples = False, further, bits[pair_of[node]]
    return pairs[:count], bits[:count]
