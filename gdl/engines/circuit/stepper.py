"""One state at a time on a game's circuit, in a single kernel call for each move.

A state's *code* lists its true outputs. Those fall into groups: its facts, each role's legal moves, `terminal`
and the others. The code opens with the index at which each group starts in it, and the index at which it ends.
"""

from itertools import chain, count
from typing import Any

import numpy as np

from gdl.engines.circuit.evaluate import power_up, run
from gdl.engines.circuit.lanes import Wires, every, store
from gdl.engines.circuit.machine import MOVE, PLAY, SCORE, Machine
from gdl.engines.circuit.netlist import FIRST_INPUT
from gdl.jit import Ints, kernel
from gdl.language.terms import Term
from gdl.state import Joint, State, View

_NO_MOVES = np.zeros(0, np.int32)
_LOOK, _MOVE, _LEGAL_MOVE = range(3)


class Stepper:
    def __init__(self, machine: Machine) -> None:
        groups = [machine.facts, *machine.actions, [Term("terminal")], machine.others]
        self._header = len(groups) + 1
        bounds = np.cumsum([self._header, *map(len, groups)]).tolist()
        self._terms = np.array([*[None] * self._header, *chain(*groups)], object)
        outputs = np.r_[machine.next_wires, machine.legal_wires, machine.terminal_wire, machine.other_wires]
        self._ports = np.r_[bounds, outputs].astype(np.int32)
        numbers = [dict(zip(group, count(start))) for group, start in zip(groups, bounds, strict=False)]
        self._fact_numbers = numbers[0]
        self._move_numbers: dict[str, dict[Any, int]] = dict(zip(machine.roles, numbers[1:], strict=False))
        self._roles = list(enumerate(machine.roles, 1))
        self._gates, self._blocks = machine.circuit.gates, machine.circuit.blocks
        self._wires = power_up(machine.circuit)
        self._loaded = np.zeros(len(self._ports), np.int32)

    def look(self, state: State) -> bool:
        """Give the state its view and its code, unless it has a fact that the circuit lacks."""
        try:
            facts = [self._fact_numbers[fact] for fact in state.facts]
        except KeyError:
            return False
        code = np.array([self._header, *[self._header + len(facts)] * (self._header - 1), *facts], np.int32)
        seen = self._advance(code, _NO_MOVES, _LOOK)
        assert seen is not None
        state.view, state.code = seen.view, seen.code
        return True

    def step(self, code: Ints, moves: Joint, must_be_legal: bool) -> State | None:
        """The next state, with its view and code. None if a move is unknown, or illegal when it must be legal."""
        try:
            numbers = [self._move_numbers[role][move] for role, move in moves.items()]
        except KeyError:
            return None
        return self._advance(code, np.array(numbers, np.int32), _LEGAL_MOVE if must_be_legal else _MOVE)

    def _advance(self, code: Ints, moves: Ints, mode: int) -> State | None:
        code = _advance(self._gates, self._blocks, self._wires, self._ports, self._loaded, code, moves, mode)
        if not len(code):
            return None
        at = code[: self._header].tolist()
        terms = tuple(self._terms.take(code, mode="clip").tolist())  # those under the header are not used
        state = State(terms[at[0] : at[1]])
        legal = {role: terms[at[group] : at[group + 1]] for group, role in self._roles}
        state.view, state.code = View(legal, at[-2] > at[-3], terms[at[-2] :]), code
        return state


@kernel
def _advance(
    gates: Ints, blocks: Ints, wires: Wires, ports: Ints, loaded: Ints, code: Ints, moves: Ints, mode: int
) -> Ints:
    """The code of the state after the moves, or of the same state. Empty if a move must be legal and is not.

    `ports` is laid out like a code in which every output is true, and holds the outputs' wires. `loaded` is the
    code of the state that the wires hold, which is most often the one wanted.
    """
    header = ports[0]
    to_input = (
        FIRST_INPUT - header
    )  # facts and moves are in the same order among the inputs as among the ports
    same = loaded[1] == code[1]
    for at in range(header, code[1]):
        same &= loaded[at] == code[at]
    if not same:
        for port in range(header, ports[1]):
            store(wires, port + to_input, every(False))
        for at in range(header, code[1]):
            store(wires, code[at] + to_input, every(True))
        run(gates, blocks, wires, PLAY | SCORE)
        _read(wires, ports, loaded)
    if mode != _LOOK:
        for move in moves:
            if mode == _LEGAL_MOVE and not wires[ports[move], 0]:
                return code[:0].copy()
        for move in moves:
            store(wires, move + to_input, every(True))
        run(gates, blocks, wires, MOVE)
        for move in moves:
            store(wires, move + to_input, every(False))
        for port in range(header, ports[1]):
            store(wires, port + to_input, every(wires[ports[port], 0] != 0))
        run(gates, blocks, wires, PLAY | SCORE)
        _read(wires, ports, loaded)
    return loaded[: loaded[header - 1]].copy()


@kernel
def _read(wires: Wires, ports: Ints, code: Ints) -> None:
    """Write down the code of the state that the wires hold."""
    header = size = code[0] = ports[0]
    for group in range(header - 1):
        for port in range(ports[group], ports[group + 1]):
            code[size] = port
            size += wires[ports[port] if group else port + FIRST_INPUT - header, 0] != 0
        code[group + 1] = size
