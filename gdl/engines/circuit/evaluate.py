"""Run a circuit: the one kernel that serves every game, and its use on batches of states.

Outside the circuit, a set of atoms is *packed*: a row of 64-bit words, with atom `i` at bit `i % 64` of word `i // 64`.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.lanes import LANES, Wires, any_lane, every, every_word, load, new_wires, store
from gdl.engines.circuit.layout import Circuit
from gdl.engines.circuit.netlist import FIRST_INPUT, TRUE
from gdl.jit import Ints, inner, kernel

Packed: TypeAlias = NDArray[np.uint64]


def pack(bits: NDArray[np.bool_]) -> Packed:
    """Return truth values of shape (rows, atoms) packed into the shape (rows, words)."""
    octets = np.zeros((len(bits), -(-bits.shape[1] // 64) * 8), np.uint8)
    octets[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return octets.view(np.uint64)


def unpack(packed: Packed, count: int) -> NDArray[np.bool_]:
    """Return the first `count` truth values of each packed row: from the shape (..., words) to (..., count)."""
    return np.unpackbits(packed.view(np.uint8), axis=-1, count=count, bitorder="little").view(np.bool_)


def power_up(circuit: Circuit) -> Wires:
    """Return wires for a circuit, of shape (wires, WORDS), with every input false."""
    wires = new_wires(circuit.wires, cleared=circuit.first_gate)
    wires[TRUE] = ~np.uint64(0)
    return wires


def evaluate(
    circuit: Circuit, sections: int, inputs: Packed, width: int, outputs: Ints, raised: Ints | None = None
) -> Packed:
    """Run a circuit on many rows, and return the outputs of each, packed into the shape (rows, words).

    Args:
        circuit: The circuit.
        sections: The sections to run, as a sum of bits.
        inputs: The values of the first input wires, packed into the shape (rows, words).
        width: How many wires those are.
        outputs: The wires to read, of shape (outputs,).
        raised: Further input wires that are true in each row, of shape (rows, wires for each).
    """
    raised = np.zeros((len(inputs), 0), np.int32) if raised is None else raised
    result = np.zeros((len(inputs), -(-len(outputs) // 64)), np.uint64)
    _evaluate(circuit, power_up(circuit), sections, inputs, width, raised, outputs, result, new_wires(64))
    return result


@kernel
def run(gates: Ints, blocks: Ints, wires: Wires, sections: int) -> None:
    """Evaluate a `Circuit`'s gates and blocks on some wires, in every lane, for the sections whose bits are set."""
    for block in range(len(blocks)):
        start, stop = np.uint64(blocks[block, 0]), np.uint64(blocks[block, 1])
        if not blocks[block, 2] & sections:
            continue
        if blocks[block, 3]:
            _least_fixed_point(gates[start:stop], wires)
            continue
        previous, value = -1, every(False)
        for row in range(start, stop):
            head = gates[row, 0]
            term = load(wires, gates[row, 1]) & load(wires, gates[row, 2]) & ~load(wires, gates[row, 3])
            value = term | value if head == previous else term
            store(wires, head, value)
            previous = head


@kernel
def _least_fixed_point(gates: Ints, wires: Wires) -> None:
    """Evaluate gates that feed each other, from false, until nothing changes."""
    for row in range(len(gates)):
        store(wires, gates[row, 0], every(False))
    changed = every(True)
    while any_lane(changed):
        changed = every(False)
        for row in range(len(gates)):
            before = load(wires, gates[row, 0])
            term = load(wires, gates[row, 1]) & load(wires, gates[row, 2]) & ~load(wires, gates[row, 3])
            changed |= term & ~before
            store(wires, gates[row, 0], before | term)


@kernel
def _evaluate(
    circuit: Circuit,
    wires: Wires,
    sections: int,
    inputs: Packed,
    width: int,
    raised: Ints,
    outputs: Ints,
    result: Packed,
    square: Wires,
) -> None:
    """Fill `result` as `evaluate` describes, for 512 rows at a time.

    Rows become lanes, and lanes rows again, by being transposed in `square`, which has the shape (64, WORDS).
    """
    for first in range(0, len(inputs), LANES):
        lanes = min(LANES, len(inputs) - first)
        for word in range(inputs.shape[1]):
            for lane in range(lanes):
                square[lane & 63, lane >> 6] = inputs[first + lane, word]
            transpose(square)
            for bit in range(min(64, width - 64 * word)):
                store(wires, FIRST_INPUT + 64 * word + bit, load(square, bit))
        for lane in range(lanes):
            for column in range(raised.shape[1]):
                wires[raised[first + lane, column], lane >> 6] |= np.uint64(1) << np.uint64(lane & 63)
        run(circuit.gates, circuit.blocks, wires, sections)
        for word in range(result.shape[1]):
            gather(wires, outputs[64 * word :], square)
            for lane in range(lanes):
                result[first + lane, word] = square[lane & 63, lane >> 6]
        for lane in range(lanes):
            for column in range(raised.shape[1]):
                wires[raised[first + lane, column], lane >> 6] = 0


@inner
def gather(wires: Wires, outputs: Ints, square: Wires) -> None:
    """Put the first 64 `outputs` of each lane in one word, at `square[lane & 63, lane >> 6]`."""
    for bit in range(64):
        store(square, bit, load(wires, outputs[bit]) if bit < len(outputs) else every(False))
    transpose(square)


@kernel
def transpose(square: Wires) -> None:
    """Transpose each column of 64 words as a 64 by 64 matrix of bits, by swapping ever smaller corners."""
    size, mask = 32, every_word(np.uint64(0xFFFFFFFF))
    while size:
        shift = every_word(np.uint64(size))
        for pair in range(32):
            upper = pair + (pair & -size)
            first, second = load(square, upper), load(square, upper + size)
            swapped = ((first >> shift) ^ second) & mask
            store(square, upper, first ^ (swapped << shift))
            store(square, upper + size, second ^ swapped)
        size >>= 1
        mask = mask ^ (mask << every_word(np.uint64(size)))
