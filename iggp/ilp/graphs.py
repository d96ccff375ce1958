"""A task as arrays for graph networks: a graph for each example, the statics included.

The kinds of nodes and edges do not depend on the examples, so they are the same for all the splits of a task.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import LimitError
from iggp.dataset.atoms import by_symbol, in_natural_order
from iggp.dataset.task import Task
from iggp.ilp.tensors import MAX_CELLS, Floats, Ints, arguments_of, checked_task, indicator
from iggp.runtime.options import checks_options


class ExampleGraph(NamedTuple):
    """One example as a graph, under PyTorch Geometric's names."""

    x: Floats
    """A one for the kind of each node, with shape (nodes, kinds)."""
    edge_index: Ints
    """The source and the destination of each edge, with shape (2, edges)."""
    edge_type: Ints
    """The kind of each edge, with shape (edges,)."""
    y: Floats
    """A one for each atom of the target that holds, with shape (nodes,)."""
    mask: NDArray[np.bool_]
    """Which nodes are the task's atoms, with shape (nodes,). They come first, in the task's order."""


class Graphs:
    """The graph of each example of a task, which is made when it is asked for by its index.

    There is a node for each atom of the target, each term, each static, each fact that holds, and the example itself.
    An atom has an edge to and from each of its arguments and, unless it is a static, the example's node.

    Args:
        task: The examples.
        max_cells: The most numbers in one graph.

    Attributes:
        node_kinds: What each column of `x` stands for: the example, a predicate such as `true_cell/3`, or a term.
        edge_kinds: How many values `edge_type` has. It is `2 * n` from an atom to its argument `n`, and `2 * n + 1`
            back. Arguments are counted from 1, and 0 is the example's node.

    Raises:
        LimitError: If a graph would have more than `max_cells` numbers.
    """

    @checks_options
    def __init__(self, task: Task, *, max_cells: int = MAX_CELLS) -> None:
        self._task = checked_task(task)
        atoms = [*task.positives.spellings, *task.static_spellings, *task.backgrounds.spellings]
        rows, groups = arguments_of(atoms), by_symbol(atoms)
        terms = in_natural_order(term for row in rows for term in row)
        self.node_kinds = ("example", *terms, *map(indicator, groups))
        self.edge_kinds = 2 * (1 + max(map(len, rows), default=0))
        asked, fixed = len(task.positives.spellings), len(atoms) - len(task.backgrounds.spellings)
        nodes = fixed + 1 + len(terms) + int(task.backgrounds.sizes.max(initial=0))
        if (total := nodes * (len(self.node_kinds) + 3 * self.edge_kinds)) > max_cells:
            raise LimitError(
                f"a graph of {nodes:,} nodes would hold up to {total:,} numbers, and the limit is {max_cells:,}"
            )
        self._kinds = np.empty(len(atoms), np.int64)
        for kind, columns in enumerate(groups.values(), 1 + len(terms)):
            self._kinds[columns] = kind
        index = {term: node for node, term in enumerate(terms, asked + 1)}
        self._ends = np.full((len(atoms), self.edge_kinds // 2), -1)  # the node at each place of each atom
        self._ends[:asked, 0] = self._ends[fixed:, 0] = asked
        for atom, row in enumerate(rows):
            self._ends[atom, 1 : 1 + len(row)] = [index[term] for term in row]
        self._asked, self._fixed, self._terms = asked, fixed, len(terms)

    def __len__(self) -> int:
        return len(self._task)

    def __getitem__(self, example: int) -> ExampleGraph:
        asked, others = self._asked, 1 + self._terms
        facts = self._fixed + self._task.backgrounds.row(example)
        atoms = np.concatenate([np.arange(self._fixed), facts], dtype=np.int64)
        kinds = np.insert(self._kinds[atoms], asked, np.arange(others))
        x, y = np.zeros((len(kinds), len(self.node_kinds)), np.float32), np.zeros(len(kinds), np.float32)
        x[np.arange(len(kinds)), kinds] = y[self._task.positives.row(example)] = 1
        rows, places = np.nonzero(self._ends[atoms] >= 0)
        edges = np.stack([rows + others * (rows >= asked), self._ends[atoms[rows], places]])
        both_ways, edge_type = np.hstack([edges, edges[::-1]]), np.append(2 * places, 2 * places + 1)
        return ExampleGraph(x, both_ways, edge_type, y, np.arange(len(kinds)) < asked)
