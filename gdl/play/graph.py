"""Every reachable state of a game and every joint move between them, found breadth first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, product
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl import memory
from gdl.engines import goals as goal_values
from gdl.engines.circuit.evaluate import pack, unpack
from gdl.engines.circuit.machine import Machine
from gdl.engines.circuit.state_sets import StateSet, count_joint_moves, list_joint_moves
from gdl.engines.goals import NO_GOAL, SEVERAL_GOALS
from gdl.errors import LimitError, PlayError
from gdl.language.terms import Term, in_order
from gdl.state import State

if TYPE_CHECKING:
    from gdl.game import Game

__all__ = ["NO_GOAL", "SEVERAL_GOALS", "Graph"]

MAX_STATES = 20_000_000
MAX_INTERPRETED_STATES = 20_000
_EDGES_A_STATE = 100  # on average, for each state that is allowed
_BATCH_BITS = 2**24  # bounds the memory that one batch of states or edges takes

Progress: TypeAlias = Callable[[int, int | None], None]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """States are numbered in the order found. The edges of state `s` are `offsets[s] : offsets[s + 1]`.

    They are the product of the roles' legal moves, with the last role's varying fastest. A terminal state has
    none, and nor has one in which a role cannot move.
    """

    roles: tuple[Term, ...]
    facts: tuple[Term, ...]
    actions: tuple[tuple[Term, ...], ...]
    """Each role's moves, sorted. Some facts and some moves may never occur."""
    starts: NDArray[np.int32]
    terminal: NDArray[np.bool_]
    goals: NDArray[np.int16]
    """For each state and role: its value, `NO_GOAL` or `SEVERAL_GOALS`."""
    offsets: NDArray[np.int64]
    targets: NDArray[np.int32]
    """The state that each edge leads to."""
    moves: NDArray[np.int32]
    """For each edge and role, an index into that role's `actions`."""
    states: StateSet

    def __len__(self) -> int:
        return len(self.terminal)

    def __repr__(self) -> str:
        return f"<Graph of {len(self):,} states and {len(self.targets):,} joint moves>"

    def features(self, indices: ArrayLike | slice = slice(None)) -> NDArray[np.bool_]:
        """Which of `facts` hold in each of these states."""
        return unpack(self.states.rows[indices], len(self.facts))  # type: ignore[index]

    def state(self, index: int) -> State:
        return State(tuple(compress(self.facts, self.features(index).tolist())))

    def index(self, state: State) -> int:
        bits = np.zeros((1, len(self.facts) + 1), np.bool_)
        bits[0, [self._columns.get(fact, -1) for fact in state]] = True
        found = -1 if bits[0, -1] else int(self.states.find(pack(bits[:, :-1]))[0])
        if found < 0:
            raise PlayError(f"play cannot reach the state {state}")
        return found

    @cached_property
    def _columns(self) -> dict[Term, int]:
        return {fact: column for column, fact in enumerate(self.facts)}


def explore(game: "Game", max_states: int | None, progress: Progress | None) -> Graph:
    """The game's graph. Raises `LimitError` past `max_states`, or if it does not fit in the free memory."""
    budget = _Budget(game, max_states, progress)
    with memory.refusing(f"the graph of {game.rulebook.name}"):
        return _on_circuit(game.machine, game.starts, budget) if game.machine else _interpreted(game, budget)


class _Budget:
    """Reports progress, and refuses a graph before it is too large."""

    def __init__(self, game: "Game", max_states: int | None, progress: Progress | None) -> None:
        usual = MAX_STATES if game.machine else MAX_INTERPRETED_STATES
        self._states = min(usual if max_states is None else max_states, 2**30)
        self._edges = _EDGES_A_STATE * max(self._states, usual // 200)
        self._memory = memory.free_bytes() // 3  # arrays are copied as they grow, and at the end
        self._name, self._roles, self._progress = game.rulebook.name, len(game.roles), progress

    def check(self, done: int, found: int, edges: float, set_bytes: int = 0) -> None:
        if found > self._states:
            raise LimitError(f"{self._name} has more states than the limit of {self._states:,}")
        if set_bytes + edges * (4 + 4 * self._roles) + found * (9 + 2 * self._roles) > self._memory:
            raise LimitError(
                f"{self._name} has more states and moves than fit in memory: {found:,} states so far"
            )
        if edges > self._edges:
            raise LimitError(
                f"{self._name} has over {self._edges:,} joint moves: a higher limit on states allows more"
            )
        if self._progress:
            self._progress(done, found)


def _on_circuit(machine: Machine, starts: Sequence[State], budget: _Budget) -> Graph:
    states = StateSet(len(machine.facts))
    start_indices = states.add(pack(machine.features(starts)))
    goals = goal_values.table(machine.others, machine.roles)
    wires = np.r_[machine.terminal_wire, machine.other_wires, machine.legal_wires].astype(np.int32)
    first_legal = 1 + len(machine.other_wires)
    bounds = machine.role_starts + first_legal
    batch = max(512, _BATCH_BITS // (len(wires) + len(machine.facts) + 256))
    parts: dict[str, list[Any]] = {name: [] for name in ("terminal", "goals", "counts", "targets", "moves")}
    parts["targets"].append(np.zeros(0, np.int32))
    parts["moves"].append(np.zeros((0, len(machine.roles)), np.int32))
    done, total = 0, 0.0
    while done < len(states):
        rows = states.rows[done : done + batch]
        views = machine.read(rows, wires)
        holds = unpack(views, first_legal)
        counts = np.where(holds[:, 0], 0, count_joint_moves(views, bounds))
        total += counts.sum()
        budget.check(done, len(states), total, states.nbytes)
        parts["terminal"].append(holds[:, 0].copy())
        parts["goals"].append(goal_values.of_states(holds[:, 1:], goals, len(machine.roles)))
        parts["counts"].append(counts.astype(np.int64))
        sources, moves = list_joint_moves(views, bounds, parts["counts"][-1])
        parts["moves"].append(moves)
        for first in range(0, len(moves), batch):
            edges = slice(first, first + batch)
            parts["targets"].append(states.add(machine.successors(rows[sources[edges]], moves[edges])))
            budget.check(done, len(states), total, states.nbytes)
        done += len(rows)
    budget.check(done, done, total)
    terminal, values, counts, targets, moves = (np.concatenate(parts.pop(name)) for name in list(parts))
    return Graph(
        machine.roles,
        machine.facts,
        machine.actions,
        start_indices,
        terminal,
        values,
        _offsets(counts),
        targets,
        moves,
        states,
    )


def _interpreted(game: "Game", budget: _Budget) -> Graph:
    found = list(dict.fromkeys(game.starts))
    numbers = {state: number for number, state in enumerate(found)}
    counts, targets = [], []
    joints: list[tuple[Term, ...]] = []
    for done, state in enumerate(found):  # grows as states are found
        legal, terminal, _ = game.view(state)
        before = len(joints)
        for joint in () if terminal else product(*legal.values()):
            after = game.next(state, dict(zip(game.roles, joint, strict=True)))
            if numbers.setdefault(after, len(found)) == len(found):
                found.append(after)
            targets.append(numbers[after])
            joints.append(joint)
            budget.check(done, len(found), len(joints))
        counts.append(len(joints) - before)
    budget.check(len(found), len(found), len(joints))

    facts = in_order({fact for state in found for fact in state})
    actions = tuple(in_order({joint[role] for joint in joints}) for role in range(len(game.roles)))
    ranks = [{move: rank for rank, move in enumerate(options)} for options in actions]
    states = StateSet(len(facts))
    states.add(pack(np.array([[fact in state for fact in facts] for state in map(set, found)], np.bool_)))
    return Graph(
        game.roles,
        facts,
        actions,
        np.array([numbers[start] for start in game.starts], np.int32),
        np.array([game.is_terminal(state) for state in found]),
        np.array([goal_values.of_state(game.view(state).others, game.roles) for state in found]),
        _offsets(counts),
        np.array(targets, np.int32),
        np.array([list(map(dict.get, ranks, joint)) for joint in joints], np.int32).reshape(
            -1, len(game.roles)
        ),
        states,
    )


def _offsets(counts: ArrayLike) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64, copy=False)
