"""A vector of games on a circuit. Each game has a lane, and each *block* of 512 games keeps its wires between steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import memory
from gdl.engines.circuit.evaluate import gather, run
from gdl.engines.circuit.lanes import (
    LANES,
    WORDS,
    Wires,
    any_lane,
    every,
    load,
    lowest_bit,
    new_wires,
    store,
    store_bits,
)
from gdl.engines.circuit.netlist import FIRST_INPUT, TRUE
from gdl.engines.circuit.playouts import blend, record_goals
from gdl.engines.circuit.propnet import MOVE, PLAY, SCORE, Propnet
from gdl.engines.goals import NO_GOAL
from gdl.engines.vectors import Observed, StateVector, Stepped, Truths
from gdl.jit import Ints, inner, kernel
from gdl.state import State

_MOVING, _LAST, _ENDED, _MASKS = range(4)
_SPILL = 64  # truth values that `store_bits` may write past the end of a table


class CircuitVector(StateVector):
    """A vector of `count` games on a propnet, which go back to `start` when they end.

    Raises:
        LimitError: If they do not fit in the free memory.
    """

    def __init__(self, propnet: Propnet, start: State, count: int) -> None:
        circuit, blocks, facts = propnet.circuit, -(-count // LANES), len(propnet.facts)
        memory.require(blocks * LANES * (circuit.wires + facts) // 8, f"a vector of {count:,} games")
        self._propnet, self._count = propnet, count
        self._wires = new_wires(blocks * circuit.wires).reshape(blocks, circuit.wires, WORDS)
        self._reached = new_wires(blocks * facts).reshape(blocks, facts, WORDS)
        self._square, self._masks = new_wires(64), new_wires(_MASKS)
        self._wires[:, TRUE] = ~np.uint64(0)
        self._shown = _Tables.of(
            [FIRST_INPUT + np.arange(facts), *np.split(propnet.legal_wires, propnet.role_starts[1:-1])]
        )
        owners = np.array([atom.args[0] for atom in propnet.percepts], object)
        self._seen = _Tables.of(
            [propnet.percept_wires[owners == role] for role in propnet.roles if len(owners)]
        )
        self.place(propnet.columns.holding([start]).repeat(count, axis=0), np.ones(count, np.bool_))
        self._start = self._wires[0, :, 0] & 1 != 0

    def place(self, facts: Truths, where: Truths) -> None:
        """Set the inputs of some lanes, and evaluate them."""
        circuit, count = self._propnet.circuit, self._count
        bits = np.zeros((1 + facts.shape[1], len(self._wires) * LANES), np.bool_)
        bits[0, :count], bits[1:, :count] = where, facts.T
        lanes = np.packbits(bits, axis=1, bitorder="little").view(np.uint64).reshape(len(bits), -1, WORDS)
        for block in np.flatnonzero(lanes[0].any(axis=1)):
            inputs, chosen = self._wires[block, FIRST_INPUT : self._propnet.first_move], lanes[0, block]
            inputs[:] = inputs & ~chosen | lanes[1:, block] & chosen
            run(circuit.gates, circuit.blocks, self._wires[block], PLAY)

    def observe(self) -> Observed:
        """Read the wires of the facts and of `legal`."""
        truths = self._shown.room(self._count)
        unplayable = _observe(
            self._wires, *self._shown[:2], self._propnet.terminal_wire, self._count, self._square, truths
        )
        facts, *legal = self._shown.split(truths, self._count)
        return Observed(facts, legal, unplayable)

    def first_illegal(self, actions: NDArray[np.int64], moving: Truths) -> int:
        """Read the `legal` wire of each action."""
        return _first_illegal(
            self._wires, self._propnet.legal_wires, self._propnet.role_starts, actions, moving
        )

    def step(self, actions: NDArray[np.int64], moving: Truths, last: Truths) -> Stepped:
        """Run the circuit on each block."""
        propnet, seen = self._propnet, self._seen.room(self._count)
        terminal, values = np.zeros(self._count, np.bool_), np.zeros(actions.shape, np.int16)
        game = (
            *propnet.circuit[:2],
            propnet.role_starts,
            propnet.next_wires,
            propnet.goal_wires,
            propnet.terminal_wire,
        )
        room = self._wires, self._reached, self._masks, self._square
        _step(*game, self._start, *self._seen[:2], *room, actions, moving, last, terminal, values, seen)
        return Stepped(terminal, values, self._seen.split(seen, self._count))

    def reached(self) -> Truths:
        """Read the copy that the latest step made of the facts' wires."""
        tables = _Tables.of([np.arange(self._reached.shape[1])])
        truths = tables.room(self._count)
        for block, wires in enumerate(self._reached):
            _read(wires, tables.wires, tables.bounds, block, self._count, self._square, truths)
        return tables.split(truths, self._count)[0]


class _Tables(NamedTuple):
    """Groups of wires, each read into a table of shape (games, its wires). One flat array holds all the tables."""

    wires: Ints
    bounds: Ints
    """Group `i` is `wires[bounds[i] : bounds[i + 1]]`."""
    spans: list[tuple[int, int]]
    """The first wire and the width of each group."""

    @staticmethod
    def of(groups: list[NDArray[np.integer]]) -> "_Tables":
        bounds = np.cumsum([0, *map(len, groups)], dtype=np.int32)
        wires = np.concatenate([bounds[:0], *groups]).astype(np.int32)
        return _Tables(wires, bounds, list(zip(bounds.tolist(), map(len, groups), strict=False)))

    def room(self, count: int) -> Truths:
        return np.empty(count * len(self.wires) + _SPILL * len(self.spans), np.bool_)

    def split(self, truths: Truths, count: int) -> list[Truths]:
        return [
            np.ndarray((count, width), np.bool_, truths, count * first + _SPILL * group)
            for group, (first, width) in enumerate(self.spans)
        ]


@kernel
def _read(
    wires: Wires, outputs: Ints, bounds: Ints, block: int, count: int, square: Wires, truths: Truths
) -> None:
    """Fill one block's rows of some `_Tables`. Last words go first, so what spills is overwritten."""
    for group in range(len(bounds) - 1):
        width = np.int64(bounds[group + 1] - bounds[group])
        first = count * bounds[group] + _SPILL * group + block * LANES * width
        for column in range((width - 1) & -64, -1, -64):
            gather(wires, outputs[bounds[group] + column : bounds[group + 1]], square)
            for lane in range(min(LANES, count - block * LANES)):
                store_bits(truths, first + lane * width + column, square[lane & 63, lane >> 6])


@kernel
def _observe(
    all_wires: Wires, outputs: Ints, bounds: Ints, terminal: int, count: int, square: Wires, truths: Truths
) -> int:
    """Fill the tables of the facts and of each role's moves, and return `Observed.unplayable`."""
    unplayable = count
    for block in range(len(all_wires)):
        wires = all_wires[block]
        _read(wires, outputs, bounds, block, count, square, truths)
        playable = ~load(wires, terminal)
        for role in range(1, len(bounds) - 1):
            able = every(False)
            for move in range(bounds[role], bounds[role + 1]):
                able |= load(wires, outputs[move])
            playable &= able
        store(square, 0, ~playable)
        for word in range(WORDS):
            if square[0, word]:
                unplayable = min(unplayable, block * LANES + 64 * word + lowest_bit(square[0, word]))
    return unplayable if unplayable < count else -1


@kernel
def _first_illegal(
    wires: Wires, legal: Ints, role_starts: Ints, actions: NDArray[np.int64], moving: Truths
) -> int:
    first = actions.size
    for role in range(actions.shape[1]):
        own = legal[role_starts[role] : role_starts[role + 1]]
        for game in range(len(actions)):
            action = np.uint64(actions[game, role])  # so that a negative one is too large
            if moving[game] and not (
                action < len(own)
                and wires[game >> 9, np.uint32(own[action]), game >> 6 & 7] >> np.uint64(game & 63)
                & np.uint64(1)
            ):
                first = min(first, game * actions.shape[1] + role)
    return first if first < actions.size else -1


@kernel
def _step(
    gates: Ints,
    blocks: Ints,
    role_starts: Ints,
    following: Ints,
    goals: Ints,
    terminal_wire: int,
    start: Truths,
    percepts: Ints,
    percept_bounds: Ints,
    all_wires: Wires,
    reached: Wires,
    masks: Wires,
    square: Wires,
    actions: NDArray[np.int64],
    moving: Truths,
    last: Truths,
    terminal: Truths,
    values: NDArray[np.int16],
    seen: Truths,
) -> None:
    """Do as `StateVector.step` says, and fill the last three arrays. `start` has each wire's value in the start state.

    The arguments are not gathered in a tuple, since Numba takes longer to unpack one than a small game takes to step.
    """
    first_move, own_rows = FIRST_INPUT + len(following), np.arange(LANES)
    for block in range(len(all_wires)):
        wires, games = all_wires[block], slice(block * LANES, (block + 1) * LANES)
        _mark(masks[_MOVING], moving[games])
        _mark(masks[_LAST], last[games])
        live = load(masks, _MOVING)
        _raise_moves(wires, first_move, role_starts, actions[games], moving[games])
        run(gates, blocks, wires, MOVE)
        _read(wires, percepts, percept_bounds, block, len(actions), square, seen)
        for fact, wire in enumerate(following):
            blend(wires, FIRST_INPUT + fact, load(wires, wire), live)
            store(reached[block], fact, load(wires, FIRST_INPUT + fact))
        run(gates, blocks, wires, PLAY)
        store(masks, _ENDED, load(wires, terminal_wire) & live)
        if any_lane(load(masks, _ENDED)):
            _begin_scores(masks[_ENDED], terminal[games], values[games])
            run(gates, blocks, wires, SCORE)
            record_goals(wires, goals, masks[_ENDED], own_rows, values[games])
        ended = load(masks, _ENDED) | load(masks, _LAST)
        for wire in range(FIRST_INPUT, len(wires) if any_lane(ended) else 0):
            blend(wires, wire, every(start[wire]), ended)


@inner
def _mark(lanes: Wires, chosen: Truths) -> None:
    """Set the bits of the chosen lanes, and clear the others."""
    for word in range(WORDS):
        bits = np.uint64(0)
        for bit, is_chosen in enumerate(chosen[64 * word : 64 * word + 64]):
            bits = bits | np.uint64(is_chosen) << np.uint64(bit)
        lanes[word] = bits


@inner
def _raise_moves(
    wires: Wires, first_move: int, role_starts: Ints, actions: NDArray[np.int64], moving: Truths
) -> None:
    """Make the input of each moving lane's actions true, and those of all other moves false."""
    for wire in range(first_move, first_move + role_starts[-1]):
        store(wires, wire, every(False))
    for lane in range(len(actions)):
        for role in range(actions.shape[1] if moving[lane] else 0):
            move = np.uint64(first_move + role_starts[role] + actions[lane, role])
            wires[move, lane >> 6] |= np.uint64(1) << np.uint64(lane & 63)


@inner
def _begin_scores(ended: Wires, terminal: Truths, values: NDArray[np.int16]) -> None:
    """Mark the games of some lanes as terminal, and as having no goal values yet."""
    for word in range(WORDS):
        bits = ended[word]
        while bits:
            lane = 64 * word + lowest_bit(bits)
            terminal[lane] = True
            for role in range(values.shape[1]):
                values[lane, role] = NO_GOAL
            bits &= bits - np.uint64(1)
