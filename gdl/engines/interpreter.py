"""The plain engine: clingo, run on the facts of one state at a time.

It plays the games that are too large to ground and the states that the circuit has no wires for. It shares none
of the circuit's splitting or grounding, so it is also the circuit's check.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import cycle, product
from math import prod

import numpy as np
from numpy.typing import NDArray

from gdl.engines import goals
from gdl.engines.circuit.evaluate import pack
from gdl.engines.circuit.propnet import Columns, Propnet
from gdl.engines.circuit.state_sets import StateSet
from gdl.engines.reasoner import Evaluation, IndexedLists, Reasoner
from gdl.engines.spaces import Actions, Frontier, Moves, StateSpace
from gdl.engines.vectors import StateVector, SteppedVector
from gdl.errors import LimitError, RulesError
from gdl.ground.asp import client, text
from gdl.ground.rewrite.demand import on_demand
from gdl.ground.rewrite.estimates import Estimator
from gdl.jit import Ints
from gdl.language.dependencies import dependents, reachable, reads
from gdl.language.domains import Domains, Slot, domains, terms_in
from gdl.language.rules import DOES, INIT, LEGAL, NEXT, SEES, STATE_TARGETS, TERMINAL, TRUE, Rule
from gdl.language.terms import Symbol, Term, in_order
from gdl.state import State

HUGE = 50_000
"""A relation that could have more atoms than this is computed only for the arguments asked about."""

LIMITS = client.SolverLimits()
UNBOUNDED_LIMITS = client.SolverLimits(seconds=5)
"""For rules whose terms might grow for ever."""

LISTED_BYTES = 32 * 2**20
"""The most that the ground rules of a static relation may take if it is to be listed: about 1.8 million atoms."""
_SURELY_LISTED = 1_000_000  # atoms
_RECENT = 4096  # evaluations that are kept for states that come again
_FACTS: Slot = True, *TRUE, 0
_MOVES: Slot = True, *DOES, 1
_PERCEPTS: Slot = True, *SEES, 1


class Solver:
    """Derives atoms from any stratified rules with clingo, for one set of given atoms at a time.

    Args:
        rules: The rules.
        name: What stands for them in messages.
    """

    def __init__(self, rules: Sequence[Rule], name: str) -> None:
        self.rules, self.name = rules, name
        self._programs: dict[tuple[Symbol, ...], str] = {}

    def derive(self, relations: tuple[Symbol, ...], atoms: Iterable[Term] = ()) -> tuple[Term, ...]:
        """Return the atoms of some relations that follow from the given `atoms`, sorted.

        Raises:
            RulesError: If negation turns out not to be stratified.
            LimitError: If clingo takes too much time or memory.
        """
        if relations not in self._programs:
            rules = on_demand(self.rules, relations, lambda r: self._estimator.capacity(r) > HUGE)
            self._programs[relations] = text.program(rules) + text.show(relations)
        try:
            models = client.solve(self._programs[relations] + text.program(map(Rule, atoms)), self._limits)
            if len(models) != 1:
                raise RulesError(f"{self.name}: negation is not stratified, so the rules have no one meaning")
            return in_order(map(text.Decoder(), models[0]))
        except LimitError as error:
            cause = ": its terms may grow without bound" if self._limits is UNBOUNDED_LIMITS else ""
            raise LimitError(f"{self.name}: {error}{cause}") from None

    def too_large(self, relations: Iterable[Symbol]) -> list[Symbol]:
        """Return those of some static relations whose atoms are too many to list, sorted.

        The estimates err on the large side, so a relation that they suspect is ground until it passes the limit.
        """
        rules = self.rules
        derived = {rule.head.symbol for rule in rules if rule.body}
        suspects = dependents(rules, [r for r in derived if self._estimator.capacity(r) > _SURELY_LISTED])
        edges = reads(rules)
        found: list[Symbol] = []
        for relation in sorted(
            suspects.intersection(relations), key=lambda r: (len(reachable(edges, [r])), r)
        ):
            # What it reads was tried before it, and is computed in full unless that proved too large.
            program = text.program(on_demand(rules, [relation], found.__contains__)) + text.show(())
            try:
                client.ground(program, self._limits._replace(size=LISTED_BYTES))
            except LimitError:
                found.append(relation)
        return sorted(found)

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(domains(self.rules), {})

    @cached_property
    def _limits(self) -> client.SolverLimits:
        return UNBOUNDED_LIMITS if self._estimator.is_unbounded() else LIMITS


class Interpreter(Reasoner):
    """Plays a game by solving its rules in each state.

    Args:
        solver: The solver of the game's rules.
        roles: The game's roles.
        starts: Its start states.
        chance: The role that moves at random, if there is one.
    """

    engine, max_states, step_cost = "interpreter", 20_000, 2**30 // 250

    def __init__(
        self, solver: Solver, roles: tuple[Term, ...], starts: tuple[State, ...], chance: Term | None
    ) -> None:
        super().__init__(solver.name, roles, starts, chance)
        self._solver = solver
        self._derived = lru_cache(_RECENT)(partial(solver.derive, tuple(STATE_TARGETS.values())))

    def successor(self, state: State, moves: Mapping[Term, Term]) -> State:
        """Return the state of the `next` atoms that follow from a state and some moves."""
        atoms = self._solver.derive((NEXT,), given(state, moves.items()))
        return State(tuple(atom.args[0] for atom in atoms))

    def sees(self, state: State, moves: Mapping[Term, Term]) -> tuple[Term, ...]:
        """Return the atoms of `sees` that follow from a state and some moves."""
        return self._solver.derive((SEES,), given(state, moves.items()))

    def derive_all(self, states: Sequence[State]) -> dict[str, IndexedLists[Term]]:
        """Return the sorted atoms of each target of states in some states, one state at a time."""
        found = list(map(self.evaluate, states))
        return {target: IndexedLists.of([each.atoms(target) for each in found]) for target in STATE_TARGETS}

    def possible_terms(self) -> tuple[tuple[Term, ...], Actions]:
        """Return the facts and the moves that the domains allow. Every role is given the moves of them all."""
        found = self._domains
        return in_order(terms_in(found, _FACTS)), (in_order(terms_in(found, _MOVES)),) * len(self.roles)

    def possible_percepts(self) -> Actions:
        """Return the percepts that the domains allow. Every role is given those of them all."""
        percepts = in_order(terms_in(self._domains, _PERCEPTS))
        return (percepts,) * len(self.roles) if percepts else ()

    def vector(self, count: int) -> StateVector:
        """Return a vector whose games are stepped one by one."""
        return SteppedVector(self, count)

    def play(self, starts: Sequence[State], endings: goals.Endings, seed: int, max_steps: int) -> None:
        """Fill `endings` with playouts that are made one by one. The arguments are those of `Reasoner.play`."""
        random = np.random.default_rng(seed)
        for index, start in zip(range(len(endings.lengths)), cycle(starts)):
            *before, (state, _) = self.random_walk(start, random, max_steps)
            _, endings.finished[index], others = self.evaluate(state)
            endings.lengths[index], endings.goals[index] = len(before), goals.of_state(others, self.roles)

    def state_space(self) -> StateSpace:
        """Return a new state space that takes single steps."""
        return _SteppedSpace(self)

    def propnet(self) -> Propnet:
        """Raise a `LimitError`, since an interpreted game has not been ground."""
        raise LimitError(f"{self.name} runs on the interpreter, and searching needs the circuit engine")

    @cached_property
    def _domains(self) -> Domains:
        starts = [Rule(Term(INIT[0], [fact])) for start in self.starts for fact in start]
        return domains([*self._solver.rules, *starts])

    def _evaluate(self, state: State) -> tuple[Evaluation, None]:
        atoms = self._derived(tuple(given(state)))
        moves = [atom for atom in atoms if atom.symbol == LEGAL and atom.args[0] in self.roles]
        legal = {role: tuple(atom.args[1] for atom in moves if atom.args[0] == role) for role in self.roles}
        return Evaluation(legal, TERMINAL[0] in atoms, in_order({*atoms} - {*moves, TERMINAL[0]})), None


class _SteppedSpace(StateSpace):
    """A state space that needs no list of facts or moves beforehand. Its arrays of moves hold the terms themselves."""

    batch_size = 1

    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner, self._roles = reasoner, reasoner.roles
        self._states, self._numbers = list[State](), dict[State, int]()
        self.starts = np.array(list(map(self._number, reasoner.starts)), np.int32)

    def __len__(self) -> int:
        return len(self._states)

    def frontier(self, states: Ints) -> Frontier:
        found = self._evaluated(states)
        counts = [prod(map(len, legal.values()), start=float(not terminal)) for legal, terminal, _ in found]
        return Frontier(states, np.array([[each.terminal] for each in found], np.uint64), np.array(counts))

    def goals(self, frontier: Frontier) -> NDArray[np.int16]:
        values = [goals.of_state(each.others, self._roles) for each in self._evaluated(frontier.states)]
        return np.array(values, np.int16).reshape(-1, len(self._roles))

    def joint_moves(self, frontier: Frontier) -> tuple[Ints, Moves]:
        live = self._evaluated(frontier.states[frontier.counts > 0])
        moves = np.array([joint for each in live for joint in product(*each.legal.values())], object)
        return frontier.states.repeat(frontier.counts.astype(int)), moves.reshape(-1, len(self._roles))

    def add_successors(self, sources: Ints, moves: Moves) -> Ints:
        joints = (dict(zip(self._roles, joint, strict=True)) for joint in moves)
        reached = map(self._reasoner.successor, (self._states[source] for source in sources), joints)
        return np.array(list(map(self._number, reached)), np.int32)

    def export(self, moves: Moves) -> tuple[tuple[Term, ...], Actions, StateSet, Ints]:
        facts = in_order({fact for state in self._states for fact in state})
        actions, ranks = zip(*(np.unique(column, return_inverse=True) for column in moves.T), strict=True)
        states = StateSet(len(facts))
        states.add(pack(Columns(facts).holding(self._states)))
        return facts, tuple(map(tuple, actions)), states, np.stack(ranks, axis=1, dtype=np.int32)

    def _number(self, state: State) -> int:
        if self._numbers.setdefault(state, len(self)) == len(self):
            self._states.append(state)
        return self._numbers[state]

    def _evaluated(self, states: Ints) -> list[Evaluation]:
        return [self._reasoner.evaluate(self._states[number]) for number in states]


def given(facts: Iterable[Term], moves: Iterable[tuple[Term, Term]] = ()) -> list[Term]:
    """Return the `true` atoms of some facts, and the `does` atoms of some pairs of a role and a move."""
    return [Term(TRUE[0], [fact]) for fact in facts] + [Term(DOES[0], pair) for pair in moves]
