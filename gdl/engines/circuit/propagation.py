"""A ground program that holds one state, and follows only what changes in it.

Each atom is a *node*, numbered in the order of evaluation, and each rule is a *row*. A row counts its false literals,
and a node counts its true rows. A node whose count passes zero is *woken*, and woken nodes are visited in order, so
each one changes at most once. The circuit's gates are not used, since they join a rule's literals in a chain, all of
which would change with the first.

A node such as whose turn it is has thousands of readers, and changes at every move. So a row leaves out of its count
the literal with the most readers, its *hub*, and hears from that node only while it waits for nothing else.

The nodes of a loop could hold each other up. So when one of them loses a row it is first made false, by way of an
earlier node that stands for its *loss*, and it is then derived again if it can be.

An output is a *port*: a bit that is kept up to date, so that the true ones can be listed quickly.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.lanes import lowest_bit
from gdl.engines.circuit.netlist import FALSE, FIRST_INPUT, TRUE
from gdl.ground.program import ABSENT, ALWAYS, Bodies, Components, components
from gdl.jit import Ints, inner, kernel

Words: TypeAlias = NDArray[np.uint32]
BITS = 32
"""How many bits a word holds."""

signed: Any = np.int64
unsigned: Any = np.uint64
"""An index of this type is used as it is, with no test of whether it counts from the end."""

_FALSE_LITERALS, _HEAD, _HUB, _PLACE, _ROW = range(5)
_ON_LOSS, _ON_GAIN, _TRUE_ROWS, _PORT, _VALUE, _OWNER, _FIRST_READER, _END_READER, _END_WAITING, _NODE = (
    range(10)
)
_MANY_READERS = 32  # for a node to be a hub


class Network(NamedTuple):
    """A program as it is propagated. The arrays are flat, so that one array can hold them all."""

    rows: Words
    """`_ROW` words for each row. `_HUB` is twice a node, plus one under a negation, and `_PLACE` is in `readers`."""
    nodes: Words
    """`_NODE` words for each node. `_ON_LOSS` and `_ON_GAIN` are the nodes to wake when one of its rows turns false
    or true, or `FALSE` if nothing reads it. `_OWNER` is itself, or the node whose loss it stands for."""
    readers: Words
    """For each node, the rows that count it, and then those that wait for it as their hub. Each is given as its place
    in `rows`, plus one if it reads the node under a negation."""
    awake: Words
    """A bit for each node."""
    awake_words: Words
    """A bit for each word of `awake` that is not zero."""
    ports: Words
    """A bit for each port, and then a spare word for the nodes that have none."""


def network(bodies: Bodies, inputs: Ints, ports: Ints, is_early: NDArray[np.bool_]) -> tuple[Network, int]:
    """Return a ground program's network, with every input false and nothing yet propagated.

    Args:
        bodies: The program's rules.
        inputs: The atoms that are set from outside. They are the nodes from `FIRST_INPUT` on.
        ports: The atom of each port, or `ABSENT`, of shape (ports,), where that is a multiple of `BITS`.
        is_early: Which ports are wanted more often than the others, of shape (ports,).

    Returns:
        The network, and how many of its first nodes the early ports depend on.
    """
    early, late = (ports[chosen & (ports != ABSENT)] for chosen in (is_early, ~is_early))
    order, early_atoms = components(bodies, np.r_[early, late]), len(components(bodies, early).atoms)
    heads, literals, nodes, stop = _number_nodes(bodies, order, inputs, ports, early_atoms)
    counts = np.bincount(np.abs(literals), minlength=len(nodes))
    counts[:FIRST_INPUT] = 0
    nodes[:, _FIRST_READER] = nodes[:, _END_READER] = counts.cumsum() - counts
    nodes[counts == 0, _ON_LOSS : _ON_GAIN + 1] = FALSE
    sizes = counts.sum(), len(nodes) // BITS + 1, len(nodes) // BITS**2 + 1, len(ports) // BITS + 1
    net = Network(
        np.zeros(_ROW * len(heads), np.uint32), nodes.ravel(), *(np.zeros(size, np.uint32) for size in sizes)
    )
    _connect(net, heads, literals, counts)
    return net, stop


@kernel
def _number_nodes(
    bodies: Bodies, order: Components, inputs: Ints, ports: Ints, early_atoms: int
) -> tuple[Ints, Ints, Words, int]:
    """Give nodes to the atoms in `order`. An atom that only copies a literal gets none, and has that one's signal.

    Returns the head of each row; the rows' signals, with a 0 after each row; the nodes, of shape (nodes, `_NODE`);
    and the first node after those of the `early_atoms`. A port whose node is not its own gets a row that copies it.
    """
    starts, size = bodies.starts, len(bodies.literals) + 2 * len(ports)
    heads, literals = np.empty(size, np.int32), np.empty(size, np.int32)
    nodes = np.empty((FIRST_INPUT + len(inputs) + 2 * len(order.atoms) + len(ports), _NODE), np.uint32)
    signals = np.full(len(starts), -TRUE, np.int32)  # the extra one at the end is that of ABSENT
    signals[ALWAYS], count, rows, used = TRUE, 0, 0, 0
    while count < FIRST_INPUT + len(inputs):
        count = _add_node(nodes, count, len(ports))
    for place, atom in enumerate(inputs):
        signals[atom] = FIRST_INPUT + place
    first_gate = stop = count
    for component in range(len(order.starts) - 1):
        atoms = order.atoms[order.starts[component] : order.starts[component + 1]]
        body = bodies.literals[starts[atoms[0]] : starts[atoms[0] + 1]]
        is_loop = len(atoms) > 1
        for literal in body:
            is_loop |= literal == atoms[0]
        if not is_loop and len(body) == 2 and body[0]:
            signals[atoms[0]] = np.sign(body[0]) * signals[abs(body[0])]
        elif len(body):
            for _ in range(len(atoms) * (1 + is_loop)):
                count = _add_node(nodes, count, len(ports))
            for place, atom in enumerate(atoms):
                signals[atom] = node = count - len(atoms) + place
                loss = node - len(atoms) * is_loop
                nodes[loss, _OWNER], nodes[node, _ON_LOSS] = node, loss
            for atom in atoms:
                for literal in bodies.literals[starts[atom] : starts[atom + 1]]:
                    literals[used], heads[rows] = np.sign(literal) * signals[abs(literal)], signals[atom]
                    used, rows = used + 1, rows + (literal == 0)
        stop = count if order.starts[component] < early_atoms else stop
    for port, atom in enumerate(ports):
        node = signed(signals[atom])
        if node < first_gate or nodes[node, _PORT] != len(ports):
            literals[used], literals[used + 1], heads[rows] = node, 0, count
            node, count, used, rows = count, _add_node(nodes, count, len(ports)), used + 2, rows + 1
        nodes[node, _PORT] = port
    return heads[:rows], literals[:used], nodes[:count], stop


@inner
def _add_node(nodes: Words, node: int, no_port: int) -> int:
    """Begin a node that is false and has no port, and return the number of the next."""
    nodes[node, _ON_LOSS] = nodes[node, _ON_GAIN] = nodes[node, _OWNER] = node
    nodes[node, _TRUE_ROWS], nodes[node, _VALUE], nodes[node, _PORT] = 0, 0, no_port
    return node + 1


@kernel
def _connect(net: Network, heads: Ints, literals: Ints, readers: NDArray[np.intp]) -> None:
    """Fill in the rows, and the lists of readers, while all nodes but `TRUE` are false. `readers` has their sizes."""
    first = 0
    for row in range(0, len(net.rows), _ROW):
        last, hub, most = first, -1, _MANY_READERS - 1
        while literals[last]:
            if readers[abs(literals[last])] > most:
                hub, most = last, readers[abs(literals[last])]
            last += 1
        net.rows[row + _HEAD], net.rows[row + _HUB] = heads[row // _ROW], 2 * TRUE
        for at in range(first, last):
            node, is_negated = abs(literals[at]), literals[at] < 0
            if at == hub:
                net.rows[row + _HUB] = 2 * node + is_negated
                continue
            net.rows[row + _FALSE_LITERALS] += (node == TRUE) == is_negated
            if node >= FIRST_INPUT:
                net.readers[net.nodes[_NODE * node + _END_READER]] = row + is_negated
                net.nodes[_NODE * node + _END_READER] += 1
        first = last + 1
    for base in range(0, len(net.nodes), _NODE):
        net.nodes[base + _END_WAITING] = net.nodes[base + _END_READER]
    for row in range(0, len(net.rows), _ROW):
        if not net.rows[row + _FALSE_LITERALS] and _set_waiting(net, row, 1):
            _turn(net, row, 1)


@inner
def set_input(net: Network, node: int, value: bool) -> None:
    """Give an input a value, which takes effect when the network is next propagated."""
    net.nodes[unsigned(_NODE * node + _TRUE_ROWS)] = value
    _wake(net, node, 1)


@inner
def propagate(net: Network, stop: int) -> None:
    """Bring the nodes before `stop`, and their ports, up to date."""
    top = 0
    while top < len(net.awake_words):
        words = signed(net.awake_words[unsigned(top)])
        if not words:
            top += 1
            continue
        word = BITS * top + lowest_bit(unsigned(words))
        bits = signed(net.awake[unsigned(word)])
        woken = BITS * word + lowest_bit(unsigned(bits))
        if woken >= stop:
            return
        net.awake[unsigned(word)] = bits & (bits - 1)
        net.awake_words[unsigned(top)] = words & (words - (bits & (bits - 1) == 0))
        node = signed(net.nodes[unsigned(_NODE * woken + _OWNER)])
        value = net.nodes[unsigned(_NODE * woken + _TRUE_ROWS)] != 0
        if node != woken:
            _wake(net, node, 1)
        if net.nodes[unsigned(_NODE * node + _VALUE)] != value:
            top = min(top, _flip(net, node, value) // BITS**2)


@inner
def _flip(net: Network, node: int, value: bool) -> int:
    """Give a node its other value, and tell the rows that read it. Returns the least node that may now be awake."""
    base, least = _NODE * node, node
    net.nodes[unsigned(base + _VALUE)] = value
    first_waiting = net.nodes[unsigned(base + _END_READER)]
    for at in range(first_waiting, net.nodes[unsigned(base + _END_WAITING)]):
        reader = signed(net.readers[unsigned(at)])
        least = min(least, _turn(net, reader & -_ROW, (reader & 1) ^ value) or node)
    for at in range(net.nodes[unsigned(base + _FIRST_READER)], first_waiting):
        reader = signed(net.readers[unsigned(at)])
        row, holds = reader & -_ROW, (reader & 1) ^ value
        false_literals = signed(net.rows[unsigned(row + _FALSE_LITERALS)]) + 1 - 2 * holds
        net.rows[unsigned(row + _FALSE_LITERALS)] = false_literals
        if false_literals + holds == 1 and _set_waiting(
            net, row, holds
        ):  # the count has left or reached zero
            least = min(least, _turn(net, row, holds) or node)
    return least


@inner
def _set_waiting(net: Network, row: int, is_waiting: int) -> bool:
    """Put a row in the list of its hub, or take it out. Returns whether the hub's literal holds, or there is none."""
    hub = signed(net.rows[unsigned(row + _HUB)])
    if hub == 2 * TRUE:
        return True
    base = _NODE * (hub >> 1)
    end = signed(net.nodes[unsigned(base + _END_WAITING)])
    if is_waiting:
        reader, place = row + (hub & 1), end
    else:
        reader, place = signed(net.readers[unsigned(end - 1)]), signed(net.rows[unsigned(row + _PLACE)])
    net.readers[unsigned(place)], net.rows[unsigned((reader & -_ROW) + _PLACE)] = reader, place
    net.nodes[unsigned(base + _END_WAITING)] = end + 2 * is_waiting - 1
    return bool(net.nodes[unsigned(base + _VALUE)] != hub & 1)


@inner
def _turn(net: Network, row: int, is_true: int) -> int:
    """Tell a row's head that the row has turned true, or false. Returns the node that this may wake, or 0."""
    head = signed(net.rows[unsigned(row + _HEAD)])
    true_rows = signed(net.nodes[unsigned(_NODE * head + _TRUE_ROWS)]) + 2 * is_true - 1
    net.nodes[unsigned(_NODE * head + _TRUE_ROWS)] = true_rows
    changes, port = signed(true_rows == is_true), signed(net.nodes[unsigned(_NODE * head + _PORT)])
    net.ports[unsigned(port >> 5)] ^= changes << (port & 31)
    woken: int = signed(net.nodes[unsigned(_NODE * head + _ON_LOSS + is_true)])
    _wake(net, woken, (changes | (woken != head)) & (woken != FALSE))
    return woken


@inner
def _wake(net: Network, node: int, bit: int) -> None:
    """Wake a node if `bit` is 1, and do nothing if it is 0."""
    net.awake[unsigned(node >> 5)] |= bit << (node & 31)
    net.awake_words[unsigned(node >> 10)] |= bit << (node >> 5 & 31)
