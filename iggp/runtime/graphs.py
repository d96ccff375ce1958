"""The order and the cycles of a directed graph.

The targets of vertex v are `targets[offsets[v] : offsets[v + 1]]`, as in a sparse matrix in CSR form.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gdl.jit import kernel
from iggp.runtime.arrays import Bools, Ints


def strong_components(links: sparse.csr_array) -> tuple[Ints, Bools]:
    """Find the strongly connected components of the graph whose (N, N) adjacency matrix is `links`.

    Returns each vertex's component, and whether the vertex lies on a cycle, both with shape (N,). The entries of
    `links` are sorted and merged in place.
    """
    links.sum_duplicates()  # SciPy's search for components never ends if an edge is listed twice
    _, components = csgraph.connected_components(links, connection="strong")
    return components, (np.bincount(components)[components] > 1) | (links.diagonal() != 0)


@kernel
def topological_order(offsets: Ints, targets: Ints) -> tuple[Ints, Ints]:
    """Sort the vertices by Kahn's algorithm, which SciPy lacks. Negative `targets`, such as `END`, are skipped.

    Returns the vertices that no cycle leads to, each before its targets; and the length of the longest path
    into each vertex, with shape (N,).
    """
    size = len(offsets) - 1
    waiting = np.zeros(size, np.int32)
    for target in targets:
        if target >= 0:
            waiting[target] += 1
    order, depths = np.empty(size, np.int32), np.zeros(size, np.int32)
    done = found = 0
    for vertex in range(size):
        if waiting[vertex] == 0:
            order[found] = vertex
            found += 1
    while done < found:
        vertex = order[done]
        done += 1
        for target in targets[offsets[vertex] : offsets[vertex + 1]]:
            if target < 0:
                continue
            depths[target] = max(depths[target], depths[vertex] + 1)
            waiting[target] -= 1
            if waiting[target] == 0:
                order[found] = target
                found += 1
    return order[:found], depths
