"""Ground rules to gates. Constants are folded, copies dropped, and equal gates shared.

Until `layout` gives them wires, a gate's value is a *node*: the index of its first row. A *signal* is a node,
or minus a node for its negation.
"""

from typing import NamedTuple

import numpy as np

from gdl.ground.program import Bodies, Components
from gdl.jit import Ints, kernel

FALSE, TRUE = 0, 1
"""The two constant nodes, and their wires. The inputs come next. As a signal, false is `-TRUE`."""
FIRST_INPUT = 2


class Netlist(NamedTuple):
    """Gates that are being made, in `rows` of shape (room, 5)."""

    rows: Ints
    """Each is `head, a, b, c, loop`. `loop` is the first row of the cycle that the gate is part of, or else 0."""
    size: Ints
    """Holds one number: how many rows are in use."""
    recent: Ints
    """The latest node for each hash of a gate's terms."""

    @staticmethod
    def for_program(bodies: Bodies, inputs: int, outputs: int) -> "Netlist":
        """Return an empty netlist with room for so many inputs and outputs, and for lowering `bodies` twice."""
        size = len(bodies.literals) + len(bodies.starts)
        rows = np.zeros((FIRST_INPUT + inputs + 2 * size + outputs + 1, 5), np.int32)
        recent = np.zeros(1 << size.bit_length(), np.int32)
        return Netlist(rows, np.array([FIRST_INPUT + inputs], np.int32), recent)


@kernel
def lower(net: Netlist, bodies: Bodies, components: Components, signals: Ints, stale: Ints) -> None:
    """Add to a netlist the gates of each atom that has rules and is stale, or depends on one that is.

    Args:
        net: The netlist.
        bodies: The program's rules.
        components: The atoms to consider, in the order of their dependencies.
        signals: Each atom's signal, of shape (atoms,). Those of the atoms that get gates are filled in.
        stale: Whether each atom is stale, of shape (atoms,). Those that depend on one are marked too.
    """
    literals = bodies.literals
    uses = np.zeros(len(signals), np.int32)
    for literal in literals:
        uses[abs(literal)] += 1
    terms = np.empty((len(literals) + 1, 3), np.int32)
    scratch = np.empty((2, len(literals) + 1), np.int32)
    for component in range(len(components.starts) - 1):
        atoms = components.atoms[components.starts[component] : components.starts[component + 1]]
        if not _spread(bodies, atoms, stale):
            continue
        if len(atoms) == 1:
            count = _terms(net, bodies, atoms[0], signals, uses, terms, scratch)
            signals[atoms[0]] = _sum(net, terms, count)
            continue
        first = net.size[0]
        for atom in atoms:
            signals[atom] = _append(net, net.size[0], FALSE, FALSE, FALSE)
        for atom in atoms:
            for term in range(_terms(net, bodies, atom, signals, uses, terms, scratch)):
                _append(net, signals[atom], terms[term, 0], terms[term, 1], terms[term, 2])
        net.rows[first : net.size[0], 4] = first


@kernel
def as_nodes(net: Netlist, signals: Ints, first_gate: int) -> Ints:
    """Return a node of a netlist for each of some signals, of shape (signals,).

    An input, which is a node before `first_gate`, gets a copy, so that an output never changes when an input is set.
    """
    nodes = signals.copy()
    for index, signal in enumerate(signals):
        if signal == -TRUE:
            nodes[index] = FALSE
        elif signal < 0:
            nodes[index] = _append(net, net.size[0], TRUE, TRUE, -signal)
        elif FIRST_INPUT <= signal < first_gate:
            nodes[index] = _append(net, net.size[0], signal, TRUE, FALSE)
    return nodes


@kernel
def _spread(bodies: Bodies, atoms: Ints, stale: Ints) -> bool:
    """Mark a component stale if it has rules, and is stale or reads an atom that is."""
    found = False
    for atom in atoms:
        for at in range(bodies.starts[atom], bodies.starts[atom + 1]):
            found |= stale[atom] != 0 or stale[abs(bodies.literals[at])] != 0
    for atom in atoms:
        stale[atom] |= found
    return found


@kernel
def _terms(
    net: Netlist, bodies: Bodies, atom: int, signals: Ints, uses: Ints, terms: Ints, scratch: Ints
) -> int:
    """Fill `terms` with an `(a, b, c)` for each rule of the atom that can fire, and count them.

    The most used literals of a body go first, since the gates that join them are the likeliest to be shared.
    """
    body, ranks = scratch[0], scratch[1]
    count = size = 0
    dead = False
    for at in range(bodies.starts[atom], bodies.starts[atom + 1]):
        literal = bodies.literals[at]
        signal = signals[literal] if literal >= 0 else -signals[-literal]
        dead |= signal == -TRUE or literal == atom
        if literal == 0:
            if not dead:
                terms[count, 0], terms[count, 1], terms[count, 2] = _product(net, body, size)
                count += 1
            size, dead = 0, False
        elif signal != TRUE and not dead:
            place, rank = size, uses[abs(literal)]
            while place and (ranks[place - 1], body[place - 1]) < (rank, signal):
                ranks[place], body[place] = ranks[place - 1], body[place - 1]
                place -= 1
            ranks[place], body[place] = rank, signal
            size += 1
    return count


@kernel
def _product(net: Netlist, body: Ints, size: int) -> tuple[int, int, int]:
    """One term for a conjunction of signals. What does not fit in it goes into a chain of gates before it."""
    a, b, c = TRUE, TRUE, FALSE
    positive = negative = 0
    while True:
        while positive < size and (body[positive] < 0 or b == TRUE):
            node = body[positive]
            if node > 0:
                a, b = (node, TRUE) if a == TRUE else (min(a, node), max(a, node))
            positive += 1
        while negative < size and (body[negative] > 0 or c == FALSE):
            if body[negative] < 0:
                c = -body[negative]
            negative += 1
        if positive == size and negative == size:
            return a, b, c
        a, b, c = _shared(net, _append(net, net.size[0], a, b, c)), TRUE, FALSE


@kernel
def _sum(net: Netlist, terms: Ints, count: int) -> int:
    """The signal for the disjunction of the first `count` terms."""
    node = net.size[0]
    if count == 0:
        return -TRUE
    for term in range(count):
        a, b, c = terms[term, 0], terms[term, 1], terms[term, 2]
        if a == TRUE and c == FALSE:
            return TRUE
        if count == 1 and b == TRUE and (a == TRUE or c == FALSE):
            return int(a if c == FALSE else -c)
    for term in range(count):
        _append(net, node, terms[term, 0], terms[term, 1], terms[term, 2])
    return _shared(net, node)


@kernel
def _append(net: Netlist, head: int, a: int, b: int, c: int) -> int:
    """Add the row `head, a, b, c` to a netlist, and return its head."""
    rows, at = net.rows, net.size[0]
    rows[at, 0], rows[at, 1], rows[at, 2], rows[at, 3] = head, a, b, c
    net.size[0] += 1
    return head


@kernel
def _shared(net: Netlist, node: int) -> int:
    """The newest gate, or an earlier one with the same rows, in which case the newest is taken back."""
    rows, count = net.rows, net.size[0] - node
    code = 0
    for row in range(node, node + count):
        code = ((code + rows[row, 1]) * 1000003 + rows[row, 2]) * 1000003 + rows[row, 3]
        code *= 0x2545F4914F6CDD1D
    slot = (code >> 32) & (len(net.recent) - 1)
    twin = net.recent[slot]
    same = twin != 0 and rows[twin + count, 0] != twin
    for offset in range(count):
        same = same and rows[twin + offset, 0] == twin
        for column in range(1, 4):
            same = same and rows[twin + offset, column] == rows[node + offset, column]
    if same:
        net.size[0] = node
        return int(twin)
    net.recent[slot] = node
    return node
