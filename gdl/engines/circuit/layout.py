"""From a ground program to a runnable circuit: unused gates go, the rest fall into sections, and wires are reused.

A wire is free once the last gate that reads it has run. That keeps the working set in the processor's cache.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdl.engines.circuit.netlist import FIRST_INPUT, TRUE, Netlist, as_nodes, lower
from gdl.ground.program import ABSENT, ALWAYS, Bodies, components
from gdl.jit import Ints, kernel

COMMON = 1
"""The first section. It holds every gate that the first outputs need, or that two sections would share."""


class Circuit(NamedTuple):
    """Gates in the order in which to run them, of shape (gates, 4), and their blocks, of shape (blocks, 4)."""

    gates: Ints
    """Each row is `head, a, b, c`."""
    blocks: Ints
    """Each row is `start, stop, section, is_loop`: a run of gates. A section is a single bit."""
    wires: int
    first_gate: int
    """The wires before this one are the constants and the inputs."""


def wire(
    bodies: Bodies,
    inputs: Sequence[int],
    outputs: Sequence[ArrayLike],
    late: int = 0,
    roots: Ints | None = None,
) -> tuple[Circuit, list[Ints]]:
    """Make a circuit from a ground program.

    Args:
        bodies: The program's rules.
        inputs: The atoms that the input wires stand for, in order.
        outputs: For each section, the atoms that it is to compute. One that is `ABSENT` is always false.
        late: How many of the last inputs are false for all the outputs but those of the last section.
        roots: The output atoms in the order in which to make their gates, if it is not that of `outputs`.

    Returns:
        The circuit, and for each section the wires of its outputs, of shape (atoms,).
    """
    groups = [np.asarray(atoms, np.int32) for atoms in outputs]
    roots = np.concatenate(groups) if roots is None else roots
    order = components(bodies, roots[roots != ABSENT])
    net = Netlist.for_program(bodies, len(inputs), len(roots))
    early, first_gate = len(inputs) - late, FIRST_INPUT + len(inputs)
    signals = np.full(len(bodies.starts), -TRUE, np.int32)  # the extra one at the end is that of ABSENT
    signals[[ALWAYS, *inputs[:early]]] = range(TRUE, FIRST_INPUT + early)
    lower(net, bodies, order, signals, np.ones_like(signals))
    nodes = [as_nodes(net, signals[atoms], first_gate) for atoms in groups[:-1]]
    if late:
        stale = np.zeros_like(signals)
        signals[inputs[early:]], stale[inputs[early:]] = range(FIRST_INPUT + early, first_gate), 1
        lower(net, bodies, order, signals, stale)
    return _lay_out(net, first_gate, [*nodes, as_nodes(net, signals[groups[-1]], first_gate)])


def _lay_out(net: Netlist, first_gate: int, outputs: Sequence[Ints]) -> tuple[Circuit, list[Ints]]:
    """The circuit, and the wires of the output nodes. The i-th array of those is ready after section `2**i`."""
    rows = net.rows[: net.size[0]]
    units = np.where(rows[:, 4] > 0, rows[:, 4], rows[:, 0])  # a gate, or a whole loop
    sections = np.zeros(len(rows), np.int32)
    for index, nodes in enumerate(outputs):
        sections[units[nodes]] |= 1 << index
    _spread_back(rows, units, sections, first_gate)
    sections = np.where(sections & (sections - 1), COMMON, sections)[units]
    sections[:first_gate] = 0

    order = np.concatenate([np.flatnonzero(sections == 1 << index) for index in range(len(outputs))])
    gates = np.ascontiguousarray(rows[order, :4])
    pinned = np.zeros(len(rows), np.int32)
    pinned[:first_gate] = pinned[np.concatenate(outputs)] = 1
    operands = gates[:, 1:]
    pinned[operands[sections[operands] != sections[order, None]]] = 1
    wires = _allocate(gates, units[order], pinned, first_gate)

    kinds = np.column_stack([sections[order], rows[order, 4]])
    starts = np.flatnonzero(np.diff(kinds, axis=0, prepend=-1).any(axis=1))
    blocks = np.column_stack([starts, np.append(starts, len(order))[1:], kinds[starts]]).astype(np.int32)
    circuit = Circuit(wires[gates], blocks, int(wires.max()) + 1, first_gate)
    return circuit, [wires[nodes] for nodes in outputs]


@kernel
def _spread_back(rows: Ints, units: Ints, sections: Ints, first_gate: int) -> None:
    """Add to each unit the sections of the units that read it."""
    for row in range(len(rows) - 1, first_gate - 1, -1):
        for column in range(1, 4):
            sections[units[rows[row, column]]] |= sections[units[row]]


@kernel
def _allocate(gates: Ints, units: Ints, pinned: Ints, first_gate: int) -> Ints:
    """The wire of each node. Those that are not pinned are released after the last unit that reads them."""
    last_reader = np.zeros(len(pinned), np.int32)
    for row in range(len(gates)):
        for column in range(1, 4):
            last_reader[gates[row, column]] = row
    wires = np.full(len(pinned), -1, np.int32)
    for node in range(first_gate):
        wires[node] = node
    free = np.zeros(len(pinned), np.int32)
    spare, total, start = 0, first_gate, 0
    for row in range(len(gates)):
        if wires[gates[row, 0]] < 0:
            if spare:
                spare -= 1
                wires[gates[row, 0]] = free[spare]
            else:
                wires[gates[row, 0]] = total
                total += 1
        if row + 1 < len(gates) and units[row + 1] == units[row]:
            continue
        for reader in range(start, row + 1):
            for column in range(1, 4):
                node = gates[reader, column]
                if last_reader[node] == reader and not pinned[node]:
                    last_reader[node] = -1
                    free[spare] = wires[node]
                    spare += 1
        start = row + 1
    return wires
