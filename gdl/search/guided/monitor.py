"""Conditions on a game's states and moves, as one circuit that reads them packed."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.engines.circuit.evaluate import Packed, evaluate, pack, unpack
from gdl.engines.circuit.lanes import lowest_bit
from gdl.engines.circuit.layout import COMMON, wire
from gdl.engines.circuit.propnet import RELATIONS, Propnet
from gdl.ground.grounding import Extras, ground
from gdl.ground.program import ABSENT, GroundProgram
from gdl.jit import Ints, inner
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term

_PROBE: Symbol = (";probe", 1)
_SWITCH: Symbol = (";switch", 1)
_OF_STATES, _OF_MOVES = 2, 4  # the circuit's sections

Hits: TypeAlias = tuple[Ints, Ints]
"""Some rows in order, and a probe that holds in each. Both have the shape (hits,)."""


class Probe(NamedTuple):
    """A condition that holds if any of some rule bodies does."""

    bodies: tuple[tuple[Literal, ...], ...]
    on_move: bool = False
    """Whether it is about a state with a legal joint move. If not, `does` is false."""


def switch(number: int) -> Term:
    """Return the switch with a number: an atom that rules may read, whose truth is chosen for each row of a monitor."""
    return Term(_SWITCH[0], [Term(str(number))])


def probe_rules(number: int, probe: Probe) -> list[Rule]:
    """Return the rules that derive the atom of a probe, to which this number is given."""
    return [Rule(Term(_PROBE[0], [Term(str(number))]), body) for body in probe.bodies]


def ground_probes(
    propnet: Propnet,
    rules: Sequence[Rule],
    probes: Sequence[Probe],
    switches: int = 0,
    extras: Extras | None = None,
) -> tuple[GroundProgram, Ints]:
    """Ground a game's rules together with those of some probes.

    Args:
        propnet: The game's propnet, whose inputs the program shares.
        rules: The game's rules, and any others that the probes read.
        probes: The probes.
        switches: How many switches the rules read.
        extras: A group of `probe_rules` for each further probe, to ground as far as their budget goes.

    Returns:
        The program, and each probe's atom in it or `ABSENT`, of shape (probes,).

    Raises:
        LimitError: If the rules are too large to ground.
    """
    inputs = [*propnet.inputs, *map(switch, range(switches))]
    rules = [*rules, *(rule for number, probe in enumerate(probes) for rule in probe_rules(number, probe))]
    program = ground(rules, list(map(Rule, inputs)), [*RELATIONS, _SWITCH, _PROBE], True, extras)
    atoms = np.full(len(probes) + len(extras.groups if extras else ()), ABSENT, np.int32)
    for (number,), atom in program.arguments(_PROBE).items():
        atoms[int(number)] = atom
    return program, atoms


class Monitor:
    """Evaluates some atoms of a ground program that includes a game's. Each atom is a probe.

    Its methods take packed `states` of shape (rows, words). With `moves` of shape (rows, roles) they evaluate the
    probes of steps, and without them the probes of states.

    Args:
        propnet: The game's propnet.
        program: The program.
        atoms: Each probe's atom in it or `ABSENT`, of shape (probes,).
        on_move: Whether each probe is about a step, or one value for them all.
    """

    def __init__(
        self, propnet: Propnet, program: GroundProgram, atoms: ArrayLike, on_move: ArrayLike
    ) -> None:
        self.propnet, self.program = propnet, program
        self.atoms = np.asarray(atoms, np.int32)
        """The ground atom of each probe, or `ABSENT`."""
        self.on_move = np.broadcast_to(np.asarray(on_move, np.bool_), self.atoms.shape)
        inputs = [*propnet.inputs, *map(switch, range(len(program.arguments(_SWITCH))))]
        numbers = [program.arguments(atom.symbol)[atom.args] for atom in inputs]
        self.inputs = np.array(numbers, np.int32)
        """The ground atoms of the propnet's facts, of its moves, and of the switches."""
        self._members = [np.flatnonzero((self.on_move == kind) & (self.atoms != ABSENT)) for kind in (0, 1)]
        sections = [self.atoms[:0], *(self.atoms[members] for members in self._members)]
        self.circuit, (_, *self._outputs) = wire(program.bodies, numbers, sections, roots=self.atoms)

    @staticmethod
    def of(propnet: Propnet, rules: Sequence[Rule], probes: Sequence[Probe], switches: int = 0) -> "Monitor":
        """Return the monitor of some probes over a game's rules and any others, which may read so many `switches`."""
        program, atoms = ground_probes(propnet, rules, probes, switches)
        return Monitor(propnet, program, atoms, [probe.on_move for probe in probes])

    def __len__(self) -> int:
        return len(self.atoms)

    def read(self, states: Packed, moves: Ints | None) -> Packed:
        """Return the values in each row of the probes that are not absent, packed into the shape (rows, words)."""
        return self._evaluate(states, moves, None, self._outputs[moves is not None])

    def hits(self, states: Packed, moves: Ints | None, most: Ints, switches: Ints | None = None) -> Hits:
        """Return the first `most[probe]` rows in which each probe holds. `switches` has the one to turn on in each
        row.
        """
        on_move = moves is not None
        wanted = most[self._members[on_move]] > 0
        members = self._members[on_move][wanted]
        room = np.minimum(most[members], len(states)).astype(np.int32)
        rows, places = np.empty((2, room.sum()), np.int32)
        found = 0
        if len(rows):
            holds = self._evaluate(states, moves, switches, self._outputs[on_move][wanted])
            found = _first_hits(holds, room, pack(room[None] > 0)[0], rows, places)
        return rows[:found], members[places[:found]].astype(np.int32)

    def table(self, states: Packed, moves: Ints | None = None) -> NDArray[np.bool_]:
        """Return which probes hold in each row, of shape (rows, probes)."""
        holds, members = np.zeros((len(states), len(self)), np.bool_), self._members[moves is not None]
        holds[:, members] = unpack(self.read(states, moves), len(members))
        return holds

    def _evaluate(self, states: Packed, moves: Ints | None, switches: Ints | None, outputs: Ints) -> Packed:
        propnet, raised = self.propnet, [np.zeros((len(states), 0), np.int32)]
        if moves is not None:
            raised.append(propnet.first_move + propnet.role_starts[:-1] + moves)
        if switches is not None:
            raised.append(propnet.first_move + propnet.role_starts[-1] + switches[:, None])
        sections = COMMON | (_OF_STATES if moves is None else _OF_MOVES)
        wires = np.concatenate(raised, axis=1, dtype=np.int32)
        return evaluate(self.circuit, sections, states, len(propnet.facts), outputs, wires)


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
