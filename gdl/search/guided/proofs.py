"""Proofs by induction that a probe holds in no reachable state.

The guesses are that some groups of facts hold none, at most one, or at least one of their members. The solver
drops every guess that a start state breaks, or that one move can break while all the others hold. What is left is
an invariant. A probe is then refuted if no start state satisfies it, and no move can lead from a state of the
invariant that does not to one that does.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from gdl.engines.circuit.evaluate import Packed, pack, unpack
from gdl.errors import LimitError
from gdl.game import Game
from gdl.ground.asp import client
from gdl.ground.asp.aspif import Aspif
from gdl.ground.program import ABSENT, ALWAYS, components
from gdl.jit import Ints
from gdl.language.rules import DOES, LEGAL, NEXT, TERMINAL
from gdl.language.terms import Term
from gdl.search.guided.monitor import Monitor

_MAX_CONFLICTS = 5_000  # for one call of the solver
_EFFORT = 50_000_000  # the most that those may be, times the literals
_MAX_LITERALS = 100_000
_MAX_ARITY = 5  # of a fact whose arguments are tried in every combination
_LIMITS = client.SolverLimits(seconds=300)  # far above what those allow, so that the clock decides nothing


class ProofAttempt(NamedTuple):
    """What the solver says of a probe."""

    is_refuted: bool = False
    candidate: Packed | None = None
    """A state that keeps to the guesses, and in which the probe holds. Play may or may not reach it."""


def refute(game: Game, monitor: Monitor, probes: Sequence[int], seen: Packed) -> dict[int, ProofAttempt]:
    """Try to prove that each of some probes never holds, and return the attempt for each.

    Args:
        game: The game.
        monitor: The monitor that has the probes.
        probes: Their numbers in it.
        seen: Reachable packed states, of shape (states, words), which rule out guesses early.
    """
    program = monitor.program
    atoms, on_move = monitor.atoms[list(probes)], monitor.on_move[list(probes)]
    present = atoms != ABSENT
    before = [*program.atoms(LEGAL, TERMINAL).values(), *atoms[present & ~on_move]]
    read_before = components(program.bodies, np.array(before, np.int32)).atoms
    roots = np.array([*before, *program.arguments(NEXT).values(), *atoms[present]], np.int32)
    read = components(program.bodies, roots).atoms
    sees_move = np.isin(read_before, list(program.arguments(DOES).values())).any()  # which it must not
    size = 1 + int(np.diff(program.bodies.starts)[read].sum())
    if sees_move or size > _MAX_LITERALS:
        return dict.fromkeys(probes, ProofAttempt())
    step = _InductionStep(game, monitor, read)
    guesses = step.guesses(seen)
    goals = list(map(step.goal, atoms.tolist(), on_move))
    conflicts = min(_MAX_CONFLICTS, _EFFORT // size)
    try:
        answers = client.induct(str(step.aspif), guesses, goals, step.after.facts, conflicts, _LIMITS)
    except LimitError:
        return dict.fromkeys(probes, ProofAttempt())
    states = (pack(np.array([each])) if isinstance(each, list) else None for each in answers)
    return dict(zip(probes, map(ProofAttempt, (each is True for each in answers), states), strict=True))


class _StateRules:
    """The rules of a game for one state, in which a legal joint move may be made."""

    def __init__(self, aspif: Aspif, monitor: Monitor, read: Ints) -> None:
        program, propnet = monitor.program, monitor.propnet
        self.offset = aspif.copy(program.bodies.starts, program.bodies.literals, read)
        """What is added to an atom of the ground program to give its copy."""
        self.facts = (monitor.inputs[: len(propnet.facts)] + self.offset).tolist()
        self.moves = aspif.atom()
        """The atom that a move is made."""
        aspif.rule(self.offset + ALWAYS)
        aspif.choice([self.moves])
        for terminal in program.arguments(TERMINAL).values():
            aspif.forbid(self.moves, self.offset + terminal)
        legal, does = program.arguments(LEGAL), program.arguments(DOES)
        for role, actions in zip(propnet.roles, propnet.actions, strict=True):
            moves = [(role, move) for move in actions if (role, move) in legal]
            for move in moves:
                aspif.choice([self.offset + does[move]], self.moves, self.offset + legal[move])
            made = [self.offset + does[move] for move in moves]
            aspif.forbid(self.moves, -aspif.at_least(1, made))
            aspif.forbid(aspif.at_least(2, made))


class _InductionStep:
    """A state `after` that is a start state, or else follows a legal move in any state `before`."""

    def __init__(self, game: Game, monitor: Monitor, read: Ints) -> None:
        self._propnet = monitor.propnet
        self.aspif = aspif = Aspif()
        self.before, self.after = _StateRules(aspif, monitor, read), _StateRules(aspif, monitor, read)
        starts = [aspif.atom() for _ in game.starts]
        aspif.choice(starts)
        aspif.forbid(-aspif.at_least(1, [*starts, self.before.moves]))
        aspif.forbid(aspif.at_least(2, [*starts, self.before.moves]))
        aspif.choice(self.before.facts, self.before.moves)
        following = monitor.program.arguments(NEXT)
        for fact, atom in zip(self._propnet.facts, self.after.facts, strict=True):
            if (fact,) in following:
                aspif.rule(atom, self.before.moves, self.before.offset + following[fact,])
        for start, fact in zip(*np.nonzero(self._propnet.columns.holding(game.starts)), strict=True):
            aspif.rule(self.after.facts[fact], starts[start])

    def guesses(self, seen: Packed) -> list[client.Guess]:
        """Each guess that the states seen allow: it is assumed of the state before, and may be broken after."""
        aspif, guesses = self.aspif, []
        holds = np.ascontiguousarray(unpack(seen, len(self._propnet.facts)).T)
        for group in _groups(self._propnet.facts):
            counts = holds[list(group)].sum(axis=0)
            most = min(len(group), 2)  # so many of the group are too many
            low, high = counts.min(), counts.max()
            at_least_one, at_most = (1, -1, low > 0, low < high), (most, 1, high < most, most == 1)
            for bound, sign, is_allowed, is_frail in at_least_one, at_most:
                if is_allowed:
                    members = ([copy.facts[fact] for fact in group] for copy in (self.before, self.after))
                    was, becomes = (sign * aspif.at_least(bound, atoms) for atoms in members)
                    guesses.append(client.Guess(aspif.atom(), aspif.atom(), bool(is_frail)))
                    aspif.choice([guesses[-1].assumed])
                    aspif.forbid(guesses[-1].assumed, self.before.moves, was)
                    aspif.rule(guesses[-1].broken, guesses[-1].assumed, becomes)
        return guesses

    def goal(self, atom: int, on_move: bool) -> int:
        """A new atom that holds if the probe with this atom comes to hold in the step."""
        goal, held = self.aspif.atom(), self.aspif.atom()
        if atom != ABSENT:
            self.aspif.rule(held, self.before.moves, self.before.offset + atom)
            self.aspif.rule(goal, -held, self.after.offset + atom, *[self.after.moves] * int(on_move))
        return goal


def _groups(facts: Sequence[Term]) -> list[tuple[int, ...]]:
    """Each fact alone, and the facts of one functor that agree in some of their arguments."""
    groups = defaultdict(list)
    for number, fact in enumerate(facts):
        groups[fact.symbol, fact.args].append(number)
        for pattern in product(*((None, arg) for arg in fact.args)) if len(fact.args) <= _MAX_ARITY else ():
            if None in pattern:
                groups[fact.symbol, pattern].append(number)  # type: ignore[index]
    return list(dict.fromkeys(map(tuple, groups.values())))
