"""The circuit as an engine. It takes a single step by propagation, and hands batches to the propnet."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MethodType
from weakref import ref

import numpy as np

from gdl.engines.circuit import playouts
from gdl.engines.circuit.evaluate import unpack
from gdl.engines.circuit.propnet import Propnet
from gdl.engines.circuit.stepping import ANY_MOVES, EVALUATE, LEGAL_MOVES, PERCEIVE, Stepper
from gdl.engines.circuit.vector import CircuitVector
from gdl.engines.goals import Endings
from gdl.engines.reasoner import Evaluation, IndexedLists, Reasoner
from gdl.engines.spaces import Actions, PackedSpace, StateSpace
from gdl.engines.vectors import StateVector
from gdl.language.rules import STATE_TARGETS
from gdl.language.terms import Term, in_order
from gdl.state import Joint, State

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

    def successor(self, state: State, moves: Mapping[Term, Term]) -> State:
        """Return the state after some moves, by the fallback if the state or a move has no wire."""
        after = self.legal_successor(state, moves, ANY_MOVES)
        return self._fallback.successor(state, moves) if after is None else after

    def sees(self, state: State, moves: Mapping[Term, Term]) -> tuple[Term, ...]:
        """Return the atoms of `sees` after some moves, by the fallback if the state or a move has no wire."""
        seen = self.legal_successor(state, moves, PERCEIVE)
        return self._fallback.sees(state, moves) if seen is None else seen.facts

    def legal_successor(self, state: State, moves: Joint, mode: int = LEGAL_MOVES) -> State | None:
        """Return the next state if each role has a legal move that is spelled as the game spells it, or else None.

        In another `mode`, it is the state of the terms that `Stepper.advance` then gives. A Python call costs a few
        percent of a step, so this makes few.
        """
        stepper, cache = self._stepper, self.cache
        request = (cache.get(id(state)) or self.remember(state))[1]
        try:
            for role, move in moves.items():
                request += stepper.moves[role][move]
        except (KeyError, TypeError):  # a move has no wire, or the state has no code
            return None
        if request is None or not (found := stepper.advance(request, mode)):
            return None
        facts, evaluation, code = found
        key = id(after := State(facts))
        cache[key] = evaluation, code, ref(after, MethodType(cache.pop, key))  # as `remember` does
        return after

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

    def possible_percepts(self) -> Actions:
        """Return the percepts that the propnet has wires for."""
        atoms = self._propnet.percepts
        return tuple(tuple(a.args[1] for a in atoms if a.args[0] == role) for role in self.roles if atoms)

    def vector(self, count: int) -> StateVector:
        """Return a vector whose games are stepped 512 at a time."""
        return CircuitVector(self._propnet, self.starts[0], count)

    def play(self, starts: Sequence[State], endings: Endings, seed: int, max_steps: int) -> None:
        """Fill `endings` with playouts that are made 512 at a time. The arguments are those of `Reasoner.play`."""
        if all(fact in self._propnet.columns for start in starts for fact in start.facts):
            playouts.play(self._propnet, self._propnet.pack(starts), endings, seed, max_steps)
        else:
            self._fallback.play(starts, endings, seed, max_steps)

    def state_space(self) -> StateSpace:
        """Return a new space of packed states."""
        return PackedSpace(self._propnet, self.starts)

    def propnet(self) -> Propnet:
        """Return the propnet."""
        return self._propnet

    @cached_property
    def _stepper(self) -> Stepper:
        return Stepper(self._propnet)

    def _evaluate(self, state: State) -> tuple[Evaluation, bytes | None]:
        stepper = self._stepper
        if (code := stepper.code(state.facts)) is None:
            return self._fallback.evaluate(state), None
        return stepper.advance(code, EVALUATE)[1], code
