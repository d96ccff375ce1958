"""The circuit as an engine. It takes a single step in one kernel call, and hands batches to the propnet.

A state's *code* lists its true outputs. Those fall into groups: its facts, each role's legal moves, `terminal`
and the others. The code opens with the index at which each group starts in it, and the index at which it ends.
"""

from collections.abc import Mapping, Sequence
from itertools import chain, compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit import playouts
from gdl.engines.circuit.evaluate import power_up, run, unpack
from gdl.engines.circuit.lanes import Wires, every, store
from gdl.engines.circuit.netlist import FIRST_INPUT
from gdl.engines.circuit.propnet import MOVE, PLAY, SCORE, Propnet, features
from gdl.engines.goals import Endings
from gdl.engines.reasoner import Evaluation, IndexedLists, Reasoner
from gdl.engines.spaces import Actions, PackedSpace, StateSpace
from gdl.jit import Ints, kernel
from gdl.language.rules import STATE_TARGETS, TERMINAL
from gdl.language.terms import Term, in_order
from gdl.state import Joint, State

_EVALUATE, _ANY_MOVE, _LEGAL_MOVE = range(3)  # what `_advance` is to do
_Code = NDArray[np.intp]  # the type of an index, so that `take` need not convert it
_CELLS = 1 << 24  # truth values held at a time


class CircuitReasoner(Reasoner):
    """Plays a game on its propnet.

    Args:
        propnet: The game's propnet.
        fallback: A reasoner for the same game, which takes any state or move that the propnet has no wire for.
    """

    engine, max_states = "circuit", 20_000_000

    def __init__(self, propnet: Propnet, fallback: Reasoner) -> None:
        super().__init__(fallback.name, fallback.roles, fallback.starts, fallback.chance)
        self._propnet, self._fallback, self.step_cost = propnet, fallback, 1 + len(propnet.circuit.gates)
        groups = [propnet.facts, *propnet.actions, [Term(TERMINAL[0])], propnet.others]
        self._header = len(groups) + 1
        bounds = np.cumsum([self._header, *map(len, groups)]).tolist()
        self._terms = np.array([*[None] * self._header, *chain(*groups), None], object)
        outputs = np.r_[propnet.next_wires, propnet.legal_wires, propnet.terminal_wire, propnet.other_wires]
        self._ports = np.r_[bounds, outputs].astype(np.int32)
        numbers = [dict(zip(group, count(start))) for group, start in zip(groups, bounds, strict=False)]
        self._fact_numbers = numbers[0]
        self._move_numbers: dict[str, dict[Any, int]] = dict(zip(self.roles, numbers[1:], strict=False))
        self._role_groups = list(enumerate(self.roles, 1))
        self._gates, self._blocks = propnet.circuit.gates, propnet.circuit.blocks
        self._wires = power_up(propnet.circuit)
        self._loaded = np.zeros(len(self._ports), np.intp)

    def successor(self, state: State, moves: Mapping[Term, Term]) -> State:
        """Return the state after some moves, by the fallback if the state or a move has no wire."""
        after = self._step(state, moves, _ANY_MOVE)
        return self._fallback.successor(state, moves) if after is None else after

    def sees(self, state: State, moves: Mapping[Term, Term]) -> tuple[Term, ...]:
        """Return the atoms of `sees` after some moves, by the fallback if the state or a move has no wire."""
        propnet = self._propnet
        try:
            made = [propnet.actions[place].index(moves[role]) for place, role in enumerate(self.roles)]
        except (KeyError, ValueError):
            return self._fallback.sees(state, moves)
        if not all(fact in self._fact_numbers for fact in state):
            return self._fallback.sees(state, moves)
        holds = propnet.successors(propnet.pack([state]), np.array([made], np.int32), propnet.percept_wires)
        return tuple(compress(propnet.percepts, unpack(holds[0], len(propnet.percepts))))

    def legal_successor(self, state: State, moves: Joint) -> State | None:
        """Return the next state if each role has a legal move that is spelled as the game spells it, or else None."""
        return self._step(state, moves, _LEGAL_MOVE) if len(moves) == len(self.roles) else None

    def derive_all(self, states: Sequence[State]) -> dict[str, IndexedLists[Term]]:
        """Return the sorted atoms of each target of states in some reachable states, which are run in batches."""
        propnet, derived = self._propnet, {}
        step = 1 + _CELLS // (len(propnet.facts) + len(propnet.outputs))
        parts = [propnet.pack(states[first : first + step]) for first in range(0, len(states), step)]
        for target, relation in STATE_TARGETS.items():
            atoms, sizes, indices = in_order(propnet.atoms(relation)), [], []
            wires = np.array([propnet.outputs[atom] for atom in atoms], np.int32)
            for part in parts:
                holds = np.flatnonzero(unpack(propnet.read(part, wires), len(atoms)))
                rows, columns = np.divmod(holds, len(atoms) or 1)
                sizes.append(np.bincount(rows, minlength=len(part)))
                indices.append(columns.astype(np.int32))
            derived[target] = IndexedLists(atoms, np.concatenate(sizes), np.concatenate(indices))
        return derived

    def possible_terms(self) -> tuple[tuple[Term, ...], Actions]:
        """Return the facts, and each role's moves, that the propnet has wires for."""
        return self._propnet.facts, self._propnet.actions

    def play(self, starts: Sequence[State], endings: Endings, seed: int, max_steps: int) -> None:
        """Fill `endings` with playouts that are made 512 at a time. The arguments are those of `Reasoner.play`."""
        playouts.play(self._propnet, features(starts, self._propnet.facts), endings, seed, max_steps)

    def state_space(self) -> StateSpace:
        """Return a new space of packed states."""
        return PackedSpace(self._propnet, self.starts)

    def propnet(self) -> Propnet:
        """Return the propnet."""
        return self._propnet

    def _evaluate(self, state: State) -> tuple[Evaluation, _Code | None]:
        try:
            facts = [self._fact_numbers[fact] for fact in state.facts]
        except KeyError:
            return self._fallback.evaluate(state), None
        code = np.array([self._header, *[self._header + len(facts)] * (self._header - 1), *facts], np.intp)
        same = self._step(state, {}, _EVALUATE, code)
        return self._cache[id(same)][:2]

    def _step(self, state: State, moves: Joint, mode: int, code: _Code | None = None) -> State | None:
        """Return the state that `_advance` gives, with its evaluation in the cache.

        The result is None if the state or a move has no wire, or if a move is refused. The state's `code` is taken
        from the cache unless it is given. A Python call costs a few percent of a step, so this makes few.
        """
        if code is None:
            code = (self._cache.get(id(state)) or self._remember(state, *self._evaluate(state)))[1]
        numbers, legal = [], {}
        try:
            for role, move in moves.items():
                numbers.append(self._move_numbers[role][move])
        except KeyError:
            return None
        if code is None:
            return None
        made = np.array(numbers, np.intp)
        code = _advance(self._gates, self._blocks, self._wires, self._ports, self._loaded, code, made, mode)
        if not len(code):
            return None
        at = code[: self._header].tolist()
        terms = tuple(self._terms.take(code).tolist())  # those under the header are not used
        for group, role in self._role_groups:
            legal[role] = terms[at[group] : at[group + 1]]
        after = State(terms[at[0] : at[1]])
        self._remember(after, tuple.__new__(Evaluation, (legal, at[-2] > at[-3], terms[at[-2] :])), code)
        return after


@kernel
def _advance(
    gates: Ints, blocks: Ints, wires: Wires, ports: Ints, loaded: _Code, code: _Code, moves: _Code, mode: int
) -> _Code:
    """The code of the state after the moves, or of the same state. Empty if a move must be legal and is not.

    `ports` is laid out like a code in which every output is true, and holds the outputs' wires. `loaded` is the
    code of the state that the wires hold, which is most often the one wanted.
    """
    header = ports[0]
    to_input = FIRST_INPUT - header  # facts and moves have the same order among the inputs and the ports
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
    if mode != _EVALUATE:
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
def _read(wires: Wires, ports: Ints, code: _Code) -> None:
    """Write down the code of the state that the wires hold."""
    header = size = code[0] = ports[0]
    for group in range(header - 1):
        for port in range(ports[group], ports[group + 1]):
            code[size] = port
            size += wires[ports[port] if group else port + FIRST_INPUT - header, 0] != 0
        code[group + 1] = size
