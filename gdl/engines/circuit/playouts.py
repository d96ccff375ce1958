"""Random playouts on a game's circuit, one in each lane.

A lane whose playout has ended keeps its last state. Once enough lanes wait, their goals are computed, and they
start new playouts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines import goals as goal_values
from gdl.engines.circuit.choice import SCRATCH, choose
from gdl.engines.circuit.evaluate import power_up, run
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
from gdl.engines.circuit.machine import MOVE, PLAY, SCORE, Machine
from gdl.engines.circuit.netlist import FIRST_INPUT
from gdl.engines.goals import NO_GOAL, SEVERAL_GOALS
from gdl.jit import Ints, kernel

_RESTART_AT = LANES // 4  # lanes that wait
_WORK = 2**28  # gates that one kernel call evaluates, so that Ctrl-C is heard within a second


class _Game(NamedTuple):
    gates: Ints
    blocks: Ints
    terminal: int
    legal: Ints
    role_starts: Ints
    following: Ints
    goals: Ints
    """Rows of `wire, role, value`."""
    starts: NDArray[np.bool_]


class _Lanes(NamedTuple):
    wires: Wires
    scratch: Wires
    random: Wires
    masks: Wires
    """Rows `_LIVE` and `_WAITING`, a spare one, and then one for each start state."""
    playout: NDArray[np.int64]
    """Which playout each lane has."""
    born: NDArray[np.int64]
    """The tick at which it began."""
    counters: NDArray[np.int64]


_LIVE, _WAITING, _SPARE, _STARTING = range(4)
_TICK, _BEGUN, _ENDED, _SCORED, _OLDEST = range(5)


class Results(NamedTuple):
    lengths: Ints
    goals: NDArray[np.int16]
    finished: NDArray[np.bool_]


def play(machine: Machine, starts: NDArray[np.bool_], results: Results, seed: int, max_steps: int) -> None:
    """Fill in the results. Playout `i` begins at `starts[i % len(starts)]`, which says which facts hold."""
    goals = goal_values.table(machine.others, machine.roles)
    goals[:, 0] = machine.other_wires[goals[:, 0]]
    gates, blocks = machine.circuit.gates, machine.circuit.blocks
    game = _Game(
        gates,
        blocks,
        machine.terminal_wire,
        machine.legal_wires,
        machine.role_starts,
        machine.next_wires,
        goals,
        starts,
    )
    random = new_wires(5)
    random[:] = np.random.SeedSequence(seed).generate_state(random.size, np.uint64).reshape(random.shape)
    numbers = (np.zeros(size, np.int64) for size in (LANES, LANES, 5))
    lanes = _Lanes(
        power_up(machine.circuit), new_wires(SCRATCH), random, new_wires(_STARTING + len(starts)), *numbers
    )
    while lanes.counters[_SCORED] < len(results.lengths):
        _play(game, lanes, results, max_steps, 1 + _WORK // (len(gates) + 1000))


@kernel
def _play(game: _Game, lanes: _Lanes, results: Results, max_steps: int, ticks: int) -> None:
    """Make one move in each live lane, `ticks` times or until all playouts are scored."""
    gates, blocks, wires, masks, counters = game.gates, game.blocks, lanes.wires, lanes.masks, lanes.counters
    first_move = FIRST_INPUT + len(game.following)
    for _ in range(ticks):
        if counters[_ENDED] - counters[_SCORED] >= _RESTART_AT or counters[_ENDED] == counters[_BEGUN]:
            _score(game, lanes, results)
            if counters[_SCORED] == len(results.lengths):
                return
            _begin(game, lanes, len(results.lengths))
        run(gates, blocks, wires, PLAY)
        terminal = load(wires, game.terminal)
        live = load(masks, _LIVE) & ~terminal
        if counters[_TICK] - counters[_OLDEST] >= max_steps:
            live &= ~_too_old(lanes, max_steps)
        for role in range(len(game.role_starts) - 1):
            start, stop = game.role_starts[role], game.role_starts[role + 1]
            live = choose(
                wires, game.legal[start:stop], first_move + start, live, lanes.scratch, lanes.random
            )
        _end(lanes, results, load(masks, _LIVE) & ~live, game.terminal)
        store(masks, _LIVE, live)
        run(gates, blocks, wires, MOVE)
        for fact, wire in enumerate(game.following):
            store(
                wires,
                FIRST_INPUT + fact,
                (load(wires, wire) & live) | (load(wires, FIRST_INPUT + fact) & ~live),
            )
        counters[_TICK] += 1


@kernel
def _too_old(lanes: _Lanes, max_steps: int) -> Lanes:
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
def _end(lanes: _Lanes, results: Results, ending: Lanes, terminal: int) -> None:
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
            results.lengths[playout] = tick - lanes.born[64 * word + bit]
            results.finished[playout] = (finished >> np.uint64(bit)) & np.uint64(1)
            bits &= bits - np.uint64(1)
            ended += 1
    lanes.counters[_ENDED] += ended


@kernel
def _score(game: _Game, lanes: _Lanes, results: Results) -> None:
    """Record the goals of the waiting lanes. The first section has seen their last states."""
    run(game.gates, game.blocks, lanes.wires, SCORE)
    for row in range(len(game.goals)):
        wire, role, value = game.goals[row, 0], game.goals[row, 1], game.goals[row, 2]
        for word in range(WORDS):
            bits = lanes.wires[wire, word] & lanes.masks[_WAITING, word]
            while bits:
                playout = lanes.playout[64 * word + lowest_bit(bits)]
                results.goals[playout, role] = (
                    value if results.goals[playout, role] == NO_GOAL else SEVERAL_GOALS
                )
                bits &= bits - np.uint64(1)
    store(lanes.masks, _WAITING, every(False))
    lanes.counters[_SCORED] = lanes.counters[_ENDED]


@kernel
def _begin(game: _Game, lanes: _Lanes, playouts: int) -> None:
    """Give a playout to each lane that has none, while there are any left."""
    masks, wires, begun = lanes.masks, lanes.wires, lanes.counters[_BEGUN]
    start = begun % len(game.starts)
    for word in range(WORDS):
        bits = ~masks[_LIVE, word]
        while bits and begun < playouts:
            bit = lowest_bit(bits)
            lanes.playout[64 * word + bit], lanes.born[64 * word + bit] = begun, lanes.counters[_TICK]
            masks[_STARTING + start, word] |= np.uint64(1) << np.uint64(bit)
            start = start + 1 if start + 1 < len(game.starts) else 0
            bits &= bits - np.uint64(1)
            begun += 1
    lanes.counters[_BEGUN] = begun
    for start in range(len(game.starts)):
        starting = load(masks, _STARTING + start)
        for fact in range(game.starts.shape[1]):
            kept = load(wires, FIRST_INPUT + fact) & ~starting
            store(wires, FIRST_INPUT + fact, kept | (starting & every(game.starts[start, fact])))
        store(masks, _LIVE, load(masks, _LIVE) | starting)
        store(masks, _STARTING + start, every(False))
