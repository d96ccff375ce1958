"""A circuit that holds one state, and follows only what changes in it.

Each gate gets a *node* of its own, numbered in the order of evaluation, which counts how many of its rows are true.
A *literal* is twice a node, plus one for its negation. As in a SAT solver, a false row *watches* just one of its
false literals, so a node that thousands of rows read, such as whose turn it is, wakes only the few that wait for
it alone. A true row watches all three.

The nodes of a loop could hold each other up. So when one of them loses a row it is first made false, by way of an
earlier node that stands for its loss, and it is then derived again if it can be.

An output is a *port*: a bit that is kept up to date, so that the true ones can be listed quickly.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.lanes import lowest_bit
from gdl.engines.circuit.layout import Circuit
from gdl.engines.circuit.netlist import FALSE, TRUE
from gdl.jit import Ints, inner, kernel

Words: TypeAlias = NDArray[np.uint32]
BITS = 32
"""How many bits a word holds."""

signed: Any = np.int64
unsigned: Any = np.uint64
"""An index of this type is used as it is, with no test of whether it counts from the end."""

_HEAD, _LOSS, _WATCHED, _ROW = 3, 4, 5, 8  # a row's three literals come first
_TRUE_ROWS, _VALUE, _FIRST_WATCH, _END_WATCH, _NODE = range(5)


class Network(NamedTuple):
    """All that changes as a circuit is propagated. The arrays are flat, so that one array can hold them all."""

    rows: Words
    """`_ROW` words for each row. `_LOSS` is the node to wake when it turns false, and `_WATCHED` has three bits."""
    nodes: Words
    """`_NODE` words for each node."""
    owners: Words
    """For each node, the one whose value it sets. That is itself, unless it stands for a loss."""
    watches: Words
    """For each node, the places in `rows` of the literals that watch it."""
    awake: Words
    """A bit for each node that may have changed."""
    awake_words: Words
    """A bit for each word of `awake` that is not zero."""
    ports: Words
    """A bit for each port. In a row, the head of a port is its number plus the number of nodes."""


def network(circuit: Circuit, ports: Ints) -> tuple[Network, Ints]:
    """Return a circuit's network, with every input false and nothing yet propagated.

    Args:
        circuit: The circuit. Its constants and inputs keep their numbers as nodes.
        ports: The wire of each port, of shape (ports,), where that is a multiple of `BITS`.

    Returns:
        The network, and the first node of each of the circuit's blocks, followed by the number of nodes.
    """
    rows, owners, firsts = _number_nodes(
        circuit.gates, circuit.blocks, circuit.wires, circuit.first_gate, ports
    )
    count = int(firsts[-1])
    readers = np.bincount(rows[:, :_HEAD].ravel() >> 1, minlength=count)
    nodes = np.zeros((count, _NODE), np.uint32)
    nodes[:, _FIRST_WATCH] = nodes[:, _END_WATCH] = readers.cumsum() - readers
    nodes[TRUE, _TRUE_ROWS] = nodes[TRUE, _VALUE] = 1
    sizes = readers.sum(), count // BITS + 1, count // BITS**2 + 1, len(ports) // BITS
    made = Network(
        rows.ravel(), nodes.ravel(), owners[:count], *(np.zeros(size, np.uint32) for size in sizes)
    )
    _start_watching(made)
    return made, firsts


@kernel
def _number_nodes(
    gates: Ints, blocks: Ints, wires: int, first_gate: int, ports: Ints
) -> tuple[Words, Words, Ints]:
    """Undo the reuse of wires. Returns the rows, of shape (rows, `_ROW`), the owners, and each block's first node."""
    rows = np.zeros((len(gates) + len(ports), _ROW), np.uint32)
    owners = np.arange(first_gate + 2 * len(gates)).astype(np.uint32)
    node_of, firsts, count = np.zeros(wires, np.int64), np.zeros(len(blocks) + 1, np.int32), first_gate
    for node in range(first_gate):
        node_of[node] = node
    for block in range(len(blocks)):
        start, stop, is_loop = blocks[block, 0], blocks[block, 1], blocks[block, 3] != 0
        firsts[block], size = count, 0
        for row in range(
            start, stop if is_loop else start
        ):  # a loop's losses come first, and then its `size` nodes
            if node_of[gates[row, 0]] < count:
                node_of[gates[row, 0]], size = count + size, size + 1
        for loss in range(count, count + size):
            owners[loss] += size
        count += 2 * size
        for row in range(start, stop):
            head, a, b, c = (
                gates[row, 0],
                node_of[gates[row, 1]],
                node_of[gates[row, 2]],
                node_of[gates[row, 3]],
            )
            if not is_loop and (row == start or head != gates[row - 1, 0]):
                node_of[head], count = count, count + 1
            _fill_row(rows[row], owners[a], owners[b], owners[c], owners[node_of[head]], node_of[head])
    firsts[-1] = count
    for port, wire in enumerate(ports):
        _fill_row(rows[len(gates) + port], owners[node_of[wire]], TRUE, FALSE, count + port, count + port)
    return rows, owners, firsts


@inner
def _fill_row(row: Words, a: int, b: int, c: int, head: int, loss: int) -> None:
    """Write the row `head |= a and b and not c`, in such a way that no node but a constant stands in it twice."""
    is_dead = (a == c) | (b == c)
    row[0], row[1], row[2] = 2 * (FALSE if is_dead else a), 2 * (TRUE if is_dead | (a == b) else b), 2 * c + 1
    row[_HEAD], row[_LOSS] = head, loss


@kernel
def _start_watching(net: Network) -> None:
    """Count the rows that are true while every node is false, and let each row watch all its literals."""
    for row in range(0, len(net.rows), _ROW):
        for place in range(3):
            _watch(net, row, place)
        if _holds(net, row) and _holds(net, row + 1) and _holds(net, row + 2):
            _count(net, row, True)


@inner
def set_input(net: Network, node: int, value: bool) -> None:
    """Give an input a value, which takes effect when the network is next propagated."""
    net.nodes[unsigned(_NODE * node + _TRUE_ROWS)] = value
    _wake(net, node)


@inner
def propagate(net: Network, stop: int) -> None:
    """Bring the nodes before `stop`, and their ports, up to date."""
    top = 0
    while top < len(net.awake_words):
        words = net.awake_words[unsigned(top)]
        if not words:
            top += 1
            continue
        word = BITS * top + lowest_bit(unsigned(words))
        bits = net.awake[unsigned(word)]
        woken = BITS * word + lowest_bit(unsigned(bits))
        if woken >= stop:
            return
        net.awake[unsigned(word)] = bits & (bits - 1)
        net.awake_words[unsigned(top)] = words if bits & (bits - 1) else words & (words - 1)
        node, value = (
            signed(net.owners[unsigned(woken)]),
            net.nodes[unsigned(_NODE * woken + _TRUE_ROWS)] != 0,
        )
        if node != woken:
            _wake(net, node)
        if net.nodes[unsigned(_NODE * node + _VALUE)] != value:
            top = min(top, _flip(net, node, value) // BITS**2)


@inner
def _flip(net: Network, node: int, value: bool) -> int:
    """Give a node its other value, and visit the rows that watch it. Returns the least node that may be woken."""
    rows, nodes, watches, base, least = net.rows, net.nodes, net.watches, _NODE * node, node
    nodes[unsigned(base + _VALUE)] = value
    at, end = signed(nodes[unsigned(base + _FIRST_WATCH)]), signed(nodes[unsigned(base + _END_WATCH)])
    while at < end:
        watch = signed(watches[unsigned(at)])
        row, place = watch & -_ROW, watch & (_ROW - 1)
        second, third = (place == 0) * 1, 2 - (place == 2)
        second_holds = _holds(net, row + second)
        if second_holds & _holds(net, row + third):
            is_true = value != (place == 2)
            if is_true:
                _watch(net, row, second)
                _watch(net, row, third)
            _count(net, row, is_true)
            least, at = min(least, signed(rows[unsigned(row + _LOSS)])), at + 1
        else:
            _watch(net, row, third if second_holds else second)
            rows[unsigned(row + _WATCHED)] ^= 1 << place
            end -= 1
            watches[unsigned(at)] = watches[unsigned(end)]
    nodes[unsigned(base + _END_WATCH)] = end
    return least


@inner
def _holds(net: Network, place: int) -> bool:
    """Whether the literal in this place of `rows` holds."""
    literal = net.rows[unsigned(place)]
    return bool(net.nodes[unsigned(_NODE * (literal >> 1) + _VALUE)] != literal & 1)


@inner
def _watch(net: Network, row: int, place: int) -> None:
    """Let a row watch one of its literals, unless it does already."""
    if not net.rows[unsigned(row + _WATCHED)] >> place & 1:
        net.rows[unsigned(row + _WATCHED)] |= 1 << place
        end = unsigned(_NODE * (net.rows[unsigned(row + place)] >> 1) + _END_WATCH)
        net.watches[net.nodes[end]] = row + place
        net.nodes[end] += 1


@inner
def _count(net: Network, row: int, is_true: bool) -> None:
    """Tell a row's head that the row has turned true, or false."""
    head = signed(net.rows[unsigned(row + _HEAD)])
    if head >= len(net.owners):
        port = head - len(net.owners)
        net.ports[unsigned(port >> 5)] ^= 1 << (port & 31)
    else:
        net.nodes[unsigned(_NODE * head + _TRUE_ROWS)] += 1 if is_true else -1
        _wake(net, head if is_true else signed(net.rows[unsigned(row + _LOSS)]))


@inner
def _wake(net: Network, node: int) -> None:
    net.awake[unsigned(node >> 5)] |= 1 << (node & 31)
    net.awake_words[unsigned(node >> 10)] |= 1 << (node >> 5 & 31)
