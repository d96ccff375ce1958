"""Random playouts on a game's circuit, one in each lane.

A lane whose playout has ended keeps its last state. Once enough lanes wait, their goals are computed, and they
start new playouts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.choice import SCRATCH, choose
from gdl.engines.circuit.evaluate import Packed, power_up, run, transpose
from gdl.engines.circuit.lanes import (
    LANES,
    WORDS,
    Lanes,
    Wires,
    any_lane,
    every,
    load,
    lowest_bit,
    new_wires,
    store,
)
from gdl.engines.circuit.netlist import FIRST_INPUT
from gdl.engines.circuit.propnet import MOVE, PLAY, SCORE, Propnet
from gdl.engines.goals import Endings, record
from gdl.jit import Ints, inner, kernel

_RESTART_AT = LANES // 4  # lanes that wait
_WORK = 2**28  # gates that one kernel call evaluates, so that Ctrl-C is heard within a second


class _Wiring(NamedTuple):
    """A propnet's gates and output wires, in the form that a kernel takes."""

    gates: Ints
    blocks: Ints
    terminal: int
    legal: Ints
    role_starts: Ints
    following: Ints
    goals: Ints
    """Rows of `wire, role, value`."""
    starts: Packed


class _Workspace(NamedTuple):
    """All that changes in play, which is kept from one kernel call to the next."""

    wires: Wires
    scratch: Wires
    random: Wires
    masks: Wires
    """Rows `_LIVE` and `_WAITING`, and a spare one."""
    square: Wires
    """Room in which to transpose start states, of shape (64, WORDS)."""
    playout: NDArray[np.int64]
    """Which playout each lane has."""
    born: NDArray[np.int64]
    """The tick at which it began."""
    counters: NDArray[np.int64]


_LIVE, _WAITING, _SPARE, _MASKS = range(4)
_TICK, _BEGUN, _ENDED, _SCORED, _OLDEST = range(5)


def play(propnet: Propnet, starts: Packed, endings: Endings, seed: int, max_steps: int) -> None:
    """Make uniformly random playouts on a propnet.

    Args:
        propnet: The game's propnet.
        starts: The start states, packed into the shape (starts, words). The playouts take them in turn.
        endings: Arrays to fill, with a row for each playout that is wanted.
        seed: What decides the moves.
        max_steps: The most joint moves in one playout.
    """
    gates, blocks = propnet.circuit.gates, propnet.circuit.blocks
    outputs = propnet.terminal_wire, propnet.legal_wires, propnet.role_starts, propnet.next_wires
    game = _Wiring(gates, blocks, *outputs, propnet.goal_wires, starts)
    random = new_wires(5)
    random[:] = np.random.SeedSequence(seed).generate_state(random.size, np.uint64).reshape(random.shape)
    numbers = (np.zeros(size, np.int64) for size in (LANES, LANES, 5))
    lanes = _Workspace(
        power_up(propnet.circuit), new_wires(SCRATCH), random, new_wires(_MASKS), new_wires(64), *numbers
    )
    while lanes.counters[_SCORED] < len(endings.lengths):
        _play(game, lanes, endings, max_steps, 1 + _WORK // (len(gates) + 1000))


@kernel
def _play(game: _Wiring, lanes: _Workspace, endings: Endings, max_steps: int, ticks: int) -> None:
    """Make one move in each live lane, `ticks` times or until all playouts are scored."""
    gates, blocks, wires, masks, counters = game.gates, game.blocks, lanes.wires, lanes.masks, lanes.counters
    first_move = FIRST_INPUT + len(game.following)
    for _ in range(ticks):
        if counters[_ENDED] - counters[_SCORED] >= _RESTART_AT or counters[_ENDED] == counters[_BEGUN]:
            _score(game, lanes, endings)
            if counters[_SCORED] == len(endings.lengths):
                return
            _begin(game, lanes, len(endings.lengths))
        run(gates, blocks, wires, PLAY)
        terminal = load(wires, game.terminal)
        live = load(masks, _LIVE) & ~terminal
        if counters[_TICK] - counters[_OLDEST] >= max_steps:
            live &= ~_too_old(lanes, max_steps)
        for role in range(len(game.role_starts) - 1):
            start = game.role_starts[role]
            legal = game.legal[start : game.role_starts[role + 1]]
            live = choose(wires, legal, first_move + start, live, lanes.scratch, lanes.random)
        _end(lanes, endings, load(masks, _LIVE) & ~live, game.terminal)
        store(masks, _LIVE, live)
        run(gates, blocks, wires, MOVE)
        for fact, wire in enumerate(game.following):
            blend(wires, FIRST_INPUT + fact, load(wires, wire), live)
        counters[_TICK] += 1


@kernel
def _too_old(lanes: _Workspace, max_steps: int) -> Lanes:
    """The lanes that have made all their moves. Notes when the oldest of the others began."""
    tick = oldest = lanes.counters[_TICK]
    for word in range(WORDS):
        bits = np.uint64(0)
        for bit in range(64):
            born = lanes.born[64 * word + bit]
            bits |= np.uint64(tick - born >= max_steps) << np.uint64(bit)
            oldest = min(oldest, tick if tick - born >= max_steps else born)
        lanes.masks[_SPARE, word] = bits
    lanes.counters[_OLDEST] = oldest
    return load(lanes.masks, _SPARE)


@kernel
def _end(lanes: _Workspace, endings: Endings, ending: Lanes, terminal: int) -> None:
    """Record how long the ending lanes played, and make them wait."""
    if not any_lane(ending):
        return
    masks, tick, ended = lanes.masks, lanes.counters[_TICK], 0
    store(masks, _WAITING, load(masks, _WAITING) | ending)
    store(masks, _SPARE, ending)
    for word in range(WORDS):
        bits, finished = masks[_SPARE, word], lanes.wires[terminal, word]
        while bits:
            bit = lowest_bit(bits)
            playout = lanes.playout[64 * word + bit]
            endings.lengths[playout] = tick - lanes.born[64 * word + bit]
            endings.finished[playout] = (finished >> np.uint64(bit)) & np.uint64(1)
            bits &= bits - np.uint64(1)
            ended += 1
    lanes.counters[_ENDED] += ended


@kernel
def _score(game: _Wiring, lanes: _Workspace, endings: Endings) -> None:
    """Record the goals of the waiting lanes. The first section has seen their last states."""
    run(game.gates, game.blocks, lanes.wires, SCORE)
    record_goals(lanes.wires, game.goals, lanes.masks[_WAITING], lanes.playout, endings.goals)
    store(lanes.masks, _WAITING, every(False))
    lanes.counters[_SCORED] = lanes.counters[_ENDED]


@kernel
def _begin(game: _Wiring, lanes: _Workspace, playouts: int) -> None:
    """Give a playout to each lane that has none, while there are any left."""
    masks, wires, square, begun = lanes.masks, lanes.wires, lanes.square, lanes.counters[_BEGUN]
    store(masks, _SPARE, every(False))
    for word in range(WORDS):
        bits = ~masks[_LIVE, word]
        while bits and begun < playouts:
            bit = lowest_bit(bits)
            lanes.playout[64 * word + bit], lanes.born[64 * word + bit] = begun, lanes.counters[_TICK]
            masks[_SPARE, word] |= np.uint64(1) << np.uint64(bit)
            bits &= bits - np.uint64(1)
            begun += 1
    lanes.counters[_BEGUN], starting = begun, load(masks, _SPARE)
    store(masks, _LIVE, load(masks, _LIVE) | starting)
    for word in range(game.starts.shape[1]):
        if len(game.starts) == 1:
            for bit in range(64):
                store(square, bit, every(game.starts[0, word] >> np.uint64(bit) & np.uint64(1) != 0))
        else:
            for lane in range(LANES):
                start = np.uint32(lanes.playout[lane]) % np.uint32(len(game.starts))
                square[lane & 63, lane >> 6] = game.starts[start, word]
            transpose(square)
        for bit in range(min(64, len(game.following) - 64 * word)):
            blend(wires, FIRST_INPUT + 64 * word + bit, load(square, bit), starting)


@inner
def blend(wires: Wires, wire: int, value: Lanes, where: Lanes) -> None:
    """Give a wire a value in some lanes, and leave it as it is in the others."""
    store(wires, wire, load(wires, wire) & ~where | value & where)


@inner
def record_goals(
    wires: Wires, goals: Ints, where: Wires, rows: NDArray[np.int64], values: NDArray[np.int16]
) -> None:
    """Write down the goal values in some lanes.

    Args:
        wires: The circuit's wires, on which the section `SCORE` has run.
        goals: A row `wire, role, value` for each goal.
        where: The lanes, of shape (WORDS,).
        rows: The row of `values` that each lane has, of shape (LANES,).
        values: Of shape (rows, roles). Those of the lanes must start as `NO_GOAL`.
    """
    for goal in range(len(goals)):
        wire, role, value = goals[goal, 0], goals[goal, 1], goals[goal, 2]
        for word in range(WORDS):
            bits = wires[wire, word] & where[word]
            while bits:
                record(values, rows[64 * word + lowest_bit(bits)], role, value)
                bits &= bits - np.uint64(1)
