"""A game's propositional network: its circuit, with what the input and output wires stand for."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, count, repeat
from operator import getitem

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.engines import goals
from gdl.engines.circuit.evaluate import Packed, evaluate, pack, unpack
from gdl.engines.circuit.layout import COMMON, wire
from gdl.engines.circuit.netlist import FIRST_INPUT
from gdl.ground.program import ABSENT, GroundProgram
from gdl.jit import Ints
from gdl.language.rules import DOES, LEGAL, NEXT, SEES, STATE_TARGETS, TARGETS, TERMINAL, TRUE
from gdl.language.terms import Symbol, Term, in_order
from gdl.state import State

PLAY, SCORE, MOVE = COMMON, 2, 4
"""The sections: for `legal` and `terminal`, for `goal`, and for `next` and `sees`. The last two need the first."""

RELATIONS = (TRUE, DOES, *TARGETS.values())
"""What the ground program must show."""

_WORDS = 1 << 18  # that are unpacked at a time


class Propnet:
    """A game's circuit. Its inputs are a wire for each of `facts`, and then one for each move of each role.

    Args:
        program: The game's ground program, which shows `RELATIONS`.
        roles: Its roles.
    """

    def __init__(self, program: GroundProgram, roles: Sequence[Term]) -> None:
        true, does, legal, following = map(program.arguments, (TRUE, DOES, LEGAL, NEXT))
        self.program = program
        self.roles = tuple(roles)
        self.facts = in_order(fact for (fact,) in true)
        """Every fact that a reachable state can hold, and perhaps more."""
        self.columns = Columns(self.facts)
        self.actions = tuple(in_order(move for who, move in does if who == role) for role in roles)
        """For each role, every move that can be legal, and perhaps more."""
        self.role_starts = np.cumsum([0, *map(len, self.actions)], dtype=np.int32)
        """Where each role's moves start, among those of all the roles."""
        self.first_move = FIRST_INPUT + len(self.facts)
        strays = {Term("legal", args): number for args, number in legal.items() if args[0] not in roles}
        others = program.atoms(*(r for r in STATE_TARGETS.values() if r not in (LEGAL, TERMINAL))) | strays
        self.others = in_order(others)
        """The other atoms of the targets of states: those of `goal`, and any of `legal` that are not about a role."""
        self.goal_table = goals.table(self.others, roles)
        """The role and the value of each of `others` that is a goal, as `goals.table` gives them."""
        seen = program.atoms(SEES)
        self.percepts = in_order(seen)
        """Every atom of `sees` that can hold, and perhaps more."""

        moves = [(role, move) for role, actions in zip(roles, self.actions, strict=True) for move in actions]
        inputs = [*(true[fact,] for fact in self.facts), *(does[move] for move in moves)]
        outputs = (
            [program.arguments(TERMINAL).get((), ABSENT), *(legal[move] for move in moves)],
            [others[atom] for atom in self.others],
            [*(following.get((fact,), ABSENT) for fact in self.facts), *map(seen.__getitem__, self.percepts)],
        )
        self.ground_atoms = inputs, outputs
        """The program's atoms that the inputs stand for, and those of the outputs of each section."""
        self.circuit, wires = wire(program.bodies, inputs, outputs, late=len(moves))
        play, self.other_wires, after = wires
        self.next_wires, self.percept_wires = after[: len(self.facts)].copy(), after[len(self.facts) :].copy()
        self.terminal_wire, self.legal_wires = int(play[0]), play[1:].copy()
        self.goal_wires = self.goal_table.copy()
        """The same as `goal_table`, with each goal's wire in place of its index."""
        self.goal_wires[:, 0] = self.other_wires[self.goal_table[:, 0]]

    @cached_property
    def inputs(self) -> list[Term]:
        """The `true` and `does` atoms that the input wires stand for."""
        roles = zip(self.roles, self.actions, strict=True)
        moves = [Term(DOES[0], [role, move]) for role, actions in roles for move in actions]
        return [*(Term(TRUE[0], [fact]) for fact in self.facts), *moves]

    @cached_property
    def outputs(self) -> dict[Term, int]:
        """The wire of each atom of the targets of states."""
        legal = [Term(LEGAL[0], move.args) for move in self.inputs[len(self.facts) :]]
        wires = [self.terminal_wire, *self.legal_wires, *self.other_wires]
        return dict(zip([Term(TERMINAL[0]), *legal, *self.others], wires, strict=True))

    def atoms(self, relation: Symbol) -> list[Term]:
        """Return the atoms of `true`, of `does` or of a target that the circuit has wires for."""
        if relation == NEXT:
            return [Term(NEXT[0], [fact]) for fact in self.facts]
        if relation == SEES:
            return list(self.percepts)
        atoms = self.inputs if relation in (TRUE, DOES) else self.outputs
        return [atom for atom in atoms if atom.name == relation[0]]

    def pack(self, states: Iterable[Iterable[Term]]) -> Packed:
        """Return some states packed, of shape (states, words). A fact that has no wire is left out."""
        return pack(self.columns.holding(states))

    def unpack(self, states: Packed) -> list[State]:
        """Return the states that an array of shape (states, words) holds."""
        facts = np.fromiter(self.facts, object, len(self.facts))
        parts = np.array_split(states, 1 + states.size // _WORDS)
        return [State(tuple(facts[holds].tolist())) for part in parts for holds in unpack(part, len(facts))]

    def joint_move(self, indices: Ints) -> dict[Term, Term]:
        """Return the joint move for an index into each role's `actions`, given as an array of shape (roles,)."""
        return dict(zip(self.roles, map(getitem, self.actions, indices.tolist()), strict=True))

    def read(self, states: Packed, wires: Ints) -> Packed:
        """Return the values of some `outputs` wires in each of some packed states, of shape (states, words)."""
        return evaluate(self.circuit, PLAY | SCORE, states, len(self.facts), wires)

    def successors(self, states: Packed, moves: Ints, wires: Ints | None = None) -> Packed:
        """Return the packed state that follows each packed state and joint move.

        Args:
            states: The states, of shape (states, words).
            moves: Indices into each role's `actions`, of shape (states, roles).
            wires: What to read in place of the next state, such as `percept_wires`.
        """
        wires = self.next_wires if wires is None else wires
        raised = (moves + self.role_starts[:-1] + self.first_move).astype(np.int32)
        return evaluate(self.circuit, PLAY | MOVE, states, len(self.facts), wires, raised)


class Columns(dict[Term, int]):
    """The place of each of some terms. It is not to be changed, and is hashed by its identity."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, terms: Sequence[Term]) -> None:
        super().__init__(zip(terms, count(), strict=False))
        self.terms = tuple(terms)

    def held(self, row: ArrayLike) -> tuple[Term, ...]:
        """Return the terms that a row of shape (terms,) marks."""
        return tuple(map(self.terms.__getitem__, np.flatnonzero(row).tolist()))

    def holding(self, groups: Iterable[Iterable[Term]]) -> NDArray[np.bool_]:
        """Return which of the terms each of some groups holds, of shape (groups, terms). Others are left out."""
        held = list(map(tuple, groups))
        holds = np.zeros((len(held), len(self) + 1), np.bool_)  # the last column takes any other terms
        rows = np.repeat(np.arange(len(held)), np.array(list(map(len, held)), np.intp))
        holds[rows, np.fromiter(map(self.get, chain(*held), repeat(-1)), np.intp)] = True
        return np.ascontiguousarray(holds[:, :-1])
