"""Conditions on a game's states and moves, as one circuit that reads them packed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.engines.circuit.evaluate import Packed, evaluate, pack, unpack
from gdl.engines.circuit.lanes import lowest_bit
from gdl.engines.circuit.layout import COMMON, lay_out
from gdl.engines.circuit.machine import RELATIONS, Machine
from gdl.engines.circuit.netlist import FIRST_INPUT, as_nodes, lower, new_netlist, new_signals
from gdl.ground.grounding import Extras, ground
from gdl.ground.program import GroundProgram, components
from gdl.jit import Ints, inner
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term

ABSENT = -1
"""In place of the ground atom of a probe that has no ground instance."""

_PROBE: Symbol = (";probe", 1)
_SWITCH: Symbol = (";switch", 1)
_OF_STATES, _OF_MOVES = 2, 4  # the circuit's sections


class Probe(NamedTuple):
    """A condition that holds if any of some rule bodies does."""

    bodies: tuple[tuple[Literal, ...], ...]
    on_move: bool = False
    """Whether it is about a state with a legal joint move. If not, `does` is false."""


class Hits(NamedTuple):
    """Pairs of a row and a probe that holds there, in the order of the rows."""

    rows: Ints
    probes: Ints


def switch(number: int) -> Term:
    """An atom that rules may read, and whose truth is chosen for each row that a gauge reads."""
    return Term(_SWITCH[0], [Term(str(number))])


def probe_rules(number: int, probe: Probe) -> list[Rule]:
    """The rules that derive the atom of the probe with this number."""
    return [Rule(Term(_PROBE[0], [Term(str(number))]), body) for body in probe.bodies]


def ground_probes(
    machine: Machine, rules: Sequence[Rule], count: int, switches: int = 0, extras: Extras | None = None
) -> tuple[GroundProgram, Ints]:
    """Ground a game's rules with those of `count` probes. Returns the program, and each probe's atom in it."""
    inputs = [*machine.inputs, *map(switch, range(switches))]
    program = ground(rules, list(map(Rule, inputs)), [*RELATIONS, _SWITCH, _PROBE], True, extras)
    atoms = np.full(count, ABSENT, np.int32)
    for (number,), atom in program.arguments(_PROBE).items():
        atoms[int(number)] = atom
    return program, atoms


class Gauge:
    """Evaluates some atoms of a ground program that includes a game's. Each atom is a probe."""

    def __init__(
        self, machine: Machine, program: GroundProgram, atoms: ArrayLike, on_move: ArrayLike
    ) -> None:
        self.machine, self.program = machine, program
        self.atoms = np.asarray(atoms, np.int32)
        """The ground atom of each probe, or `ABSENT`."""
        self.on_move = np.broadcast_to(np.asarray(on_move, np.bool_), self.atoms.shape)
        inputs = [*machine.inputs, *map(switch, range(len(program.arguments(_SWITCH))))]
        self.inputs = np.array([program.arguments(atom.symbol)[atom.args] for atom in inputs], np.int32)
        """The ground atoms of the machine's facts, of its moves, and of the switches."""
        self._wire()

    @staticmethod
    def of(machine: Machine, rules: Sequence[Rule], probes: Sequence[Probe], switches: int = 0) -> "Gauge":
        """Probes over some rules, which are the game's and any others. The rules may read the first few switches."""
        tests = [rule for number, probe in enumerate(probes) for rule in probe_rules(number, probe)]
        program, atoms = ground_probes(machine, [*rules, *tests], len(probes), switches)
        return Gauge(machine, program, atoms, [probe.on_move for probe in probes])

    def __len__(self) -> int:
        return len(self.atoms)

    def _wire(self) -> None:
        bodies, first_gate = self.program.bodies, FIRST_INPUT + len(self.inputs)
        net, signals = new_netlist(bodies, len(self.inputs), len(self)), new_signals(bodies)
        signals[self.inputs] = np.arange(FIRST_INPUT, first_gate)
        present = self.atoms != ABSENT
        lower(net, bodies, components(bodies, self.atoms[present]), signals, np.ones_like(signals))
        self._members = [np.flatnonzero((self.on_move == kind) & present) for kind in (False, True)]
        nodes = [as_nodes(net, signals[self.atoms[members]], first_gate) for members in self._members]
        self.circuit, (_, *self._outputs) = lay_out(net, first_gate, [np.zeros(0, np.int32), *nodes])

    def read(self, states: Packed, moves: Ints | None, switches: Ints | None = None) -> Packed:
        """For each row, the probes of states that are not absent, or with `moves` those of moves, in their order."""
        return self._evaluate(states, moves, switches, self._outputs[moves is not None])

    def hits(self, states: Packed, moves: Ints | None, most: Ints, switches: Ints | None = None) -> Hits:
        """Where the probes of states hold, or with `moves` those of moves: the first `most[probe]` of each."""
        on_move = moves is not None
        wanted = most[self._members[on_move]] > 0
        members = self._members[on_move][wanted]
        room = np.minimum(most[members], len(states)).astype(np.int32)
        rows, places = np.empty((2, room.sum()), np.int32)
        found = 0
        if len(rows):
            holds = self._evaluate(states, moves, switches, self._outputs[on_move][wanted])
            found = _first_hits(holds, room, pack(room[None] > 0)[0], rows, places)
        return Hits(rows[:found], members[places[:found]].astype(np.int32))

    def table(self, states: Packed, moves: Ints | None = None) -> NDArray[np.bool_]:
        """Which probes hold in each row: an array of rows by probes."""
        holds, members = np.zeros((len(states), len(self)), np.bool_), self._members[moves is not None]
        holds[:, members] = unpack(self.read(states, moves), len(members))
        return holds

    def _evaluate(self, states: Packed, moves: Ints | None, switches: Ints | None, outputs: Ints) -> Packed:
        machine, raised = self.machine, [np.zeros((len(states), 0), np.int32)]
        if moves is not None:
            raised.append(machine.first_move + machine.role_starts[:-1] + moves)
        if switches is not None:
            raised.append(machine.first_move + machine.role_starts[-1] + switches[:, None])
        sections = COMMON | (_OF_STATES if moves is None else _OF_MOVES)
        wires = np.concatenate(raised, axis=1, dtype=np.int32)
        return evaluate(self.circuit, sections, states, len(machine.facts), wires, outputs)


@inner
def _first_hits(holds: Packed, room: Ints, wanted: Packed, rows: Ints, columns: Ints) -> int:
    """List the row and the column of the first `room[column]` set bits of each wanted column, and count them."""
    found = 0
    for row in range(len(holds)):
        for word in range(len(wanted)):
            bits = holds[row, word] & wanted[word]
            while bits:
                column = 64 * word + lowest_bit(bits)
                rows[found], columns[found] = row, column
                found += 1
                room[column] -= 1
                if not room[column]:
                    wanted[word] &= ~(np.uint64(1) << np.uint64(column & 63))
                bits &= bits - np.uint64(1)
    return found
