"""A game's circuit, and what its input and output wires stand for."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed, evaluate
from gdl.engines.circuit.layout import COMMON, lay_out
from gdl.engines.circuit.netlist import FIRST_INPUT, TRUE, as_nodes, lower, new_netlist, new_signals
from gdl.ground.program import GroundProgram, components
from gdl.jit import Ints
from gdl.language.rules import DOES, GOAL, LEGAL, NEXT, TERMINAL
from gdl.language.rules import TRUE as TRUE_RELATION
from gdl.language.terms import Term, in_order

PLAY, SCORE, MOVE = COMMON, 2, 4
"""The sections: for `legal` and `terminal`, for `goal`, and for `next`. The last two need the first."""

RELATIONS = (TRUE_RELATION, DOES, LEGAL, NEXT, GOAL, TERMINAL)
"""What the ground program must show."""


class Machine:
    """The inputs are a wire for each of `facts`, then one for each move of each role, in order."""

    def __init__(self, program: GroundProgram, roles: Sequence[Term]) -> None:
        true, does, legal, following = map(program.arguments, (TRUE_RELATION, DOES, LEGAL, NEXT))
        self.program = program
        self.roles = tuple(roles)
        self.facts = in_order(fact for (fact,) in true)
        """Every fact that a reachable state can hold, and perhaps more."""
        self.actions = tuple(in_order(move for who, move in does if who == role) for role in roles)
        """For each role, every move that can be legal, and perhaps more."""
        self.role_starts = np.cumsum([0, *map(len, self.actions)], dtype=np.int32)
        """Where each role's moves start, among those of all the roles."""
        self.first_move = FIRST_INPUT + len(self.facts)
        strays = {Term("legal", args): number for args, number in legal.items() if args[0] not in roles}
        others = program.atoms(GOAL) | strays
        self.others = in_order(others)
        """The `goal` atoms, and any `legal` atoms about something that is not a role."""

        moves = [(role, move) for role, actions in zip(roles, self.actions, strict=True) for move in actions]
        inputs = [true[fact,] for fact in self.facts], [does[move] for move in moves]
        outputs = (
            [program.arguments(TERMINAL).get(()), *(legal[move] for move in moves)],
            [others[atom] for atom in self.others],
            [following.get((fact,)) for fact in self.facts],
        )
        self._wire(program, inputs, outputs)

    def _wire(
        self,
        program: GroundProgram,
        inputs: tuple[list[int], list[int]],
        outputs: Sequence[Sequence[int | None]],
    ) -> None:
        """Lower the program twice: with `does` false for what precedes a move, then as an input for `next`."""
        bodies, (facts, moves) = program.bodies, inputs
        roots = np.array([atom for group in outputs for atom in group if atom is not None], np.int32)
        order = components(bodies, roots)
        first_gate = self.first_move + len(moves)
        net, signals = new_netlist(bodies, len(facts) + len(moves), len(roots)), new_signals(bodies)

        def nodes(atoms: Sequence[int | None]) -> Ints:
            values = signals.tolist()
            return as_nodes(
                net, np.array([-TRUE if a is None else values[a] for a in atoms], np.int32), first_gate
            )

        signals[facts] = range(FIRST_INPUT, self.first_move)
        lower(net, bodies, order, signals, np.ones_like(signals))
        before = nodes(outputs[0]), nodes(outputs[1])
        stale = np.zeros_like(signals)
        signals[moves], stale[moves] = range(self.first_move, first_gate), 1
        lower(net, bodies, order, signals, stale)
        self.circuit, wires = lay_out(net, first_gate, [*before, nodes(outputs[2])])
        self.terminal_wire, self.legal_wires = int(wires[0][0]), wires[0][1:].copy()
        self.other_wires, self.next_wires = wires[1:]

    def read(self, states: Packed, wires: Ints) -> Packed:
        """For each state, the values of some of the terminal, legal and other wires."""
        none = np.zeros((len(states), 0), np.int32)
        return evaluate(self.circuit, PLAY | SCORE, states, len(self.facts), none, wires)

    def successors(self, states: Packed, moves: Ints) -> Packed:
        """The state after each state and joint move. `moves[i, r]` indexes `actions[r]`."""
        raised = (moves + self.role_starts[:-1] + self.first_move).astype(np.int32)
        return evaluate(self.circuit, PLAY | MOVE, states, len(self.facts), raised, self.next_wires)

    @cached_property
    def inputs(self) -> list[Term]:
        """The `true` and `does` atoms that the input wires stand for."""
        roles = zip(self.roles, self.actions, strict=True)
        moves = [Term(DOES[0], [role, move]) for role, actions in roles for move in actions]
        return [*(Term(TRUE_RELATION[0], [fact]) for fact in self.facts), *moves]

    def features(self, states: Iterable[Iterable[Term]]) -> NDArray[np.bool_]:
        """Which of `facts` hold in each state."""
        held = list(map(tuple, states))
        columns = {fact: column for column, fact in enumerate(self.facts)}
        holds = np.zeros((len(held), len(columns) + 1), np.bool_)  # the last column takes any other facts
        rows = np.repeat(np.arange(len(held)), np.array(list(map(len, held)), np.intp))
        holds[rows, np.fromiter(map(columns.get, chain(*held), repeat(-1)), np.intp)] = True
        return np.ascontiguousarray(holds[:, :-1])
