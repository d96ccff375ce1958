"""Every reachable state of a game and every joint move between them, found breadth first."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl import memory
from gdl.engines.circuit.evaluate import pack, unpack
from gdl.engines.circuit.state_sets import StateSet
from gdl.engines.reasoner import Reasoner
from gdl.engines.spaces import Actions, StateSpace, breadth_first
from gdl.errors import LimitError, PlayError, check_counts
from gdl.language.terms import Term
from gdl.state import State

_EDGES_A_STATE = 100  # on average, for each state that is allowed

Progress: TypeAlias = Callable[[int, int | None], None]


@dataclass(frozen=True, eq=False, repr=False)
class StateGraph:
    """A game's reachable states, numbered in the order found, and the joint moves between them, which are its edges.

    The edges of state `s` are `offsets[s] : offsets[s + 1]`. They are the product of the roles' legal moves, with
    the last role's varying fastest. A terminal state has none, and nor has one in which a role cannot move.
    """

    roles: tuple[Term, ...]
    facts: tuple[Term, ...]
    actions: Actions
    """Each role's moves, sorted. Some facts and some moves may never occur."""
    starts: NDArray[np.int32]
    """The number of each start state, of shape (starts,)."""
    terminal: NDArray[np.bool_]
    """Whether each state is terminal, of shape (states,)."""
    goals: NDArray[np.int16]
    """Each role's value, or `NO_GOAL` or `SEVERAL_GOALS`, of shape (states, roles)."""
    offsets: NDArray[np.int64]
    """Where each state's edges start, of shape (states + 1,)."""
    targets: NDArray[np.int32]
    """The state that each edge leads to, of shape (edges,)."""
    moves: NDArray[np.int32]
    """Indices into each role's `actions`, of shape (edges, roles)."""
    states: StateSet
    """The states, packed."""
    chance: Term | None
    """The role that moves at random, if there is one."""

    def __len__(self) -> int:
        return len(self.terminal)

    def __repr__(self) -> str:
        return f"<Graph of {len(self):,} states and {len(self.targets):,} joint moves>"

    def features(self, indices: ArrayLike | slice = slice(None)) -> NDArray[np.bool_]:
        """Return which of `facts` hold in the states with some indices, or in all, of shape (states, facts)."""
        return unpack(self.states.rows[indices], len(self.facts))  # type: ignore[index]

    def state(self, index: int) -> State:
        """Return the state with an index."""
        return State(tuple(compress(self.facts, self.features(index).tolist())))

    def index(self, state: State) -> int:
        """Return the index of a state, or raise a `PlayError` if play cannot reach it."""
        bits = np.zeros((1, len(self.facts) + 1), np.bool_)
        bits[0, [self._columns.get(fact, -1) for fact in state]] = True
        found = -1 if bits[0, -1] else int(self.states.find(pack(bits[:, :-1]))[0])
        if found < 0:
            raise PlayError(f"play cannot reach the state {state}")
        return found

    @cached_property
    def _columns(self) -> dict[Term, int]:
        return {fact: column for column, fact in enumerate(self.facts)}


def explore(reasoner: Reasoner, max_states: int | None, progress: Progress | None) -> StateGraph:
    """Return the graph of a reasoner's game. The other arguments and the errors are those of `Game.graph`."""
    check_counts({"max_states": max_states or 0})
    budget, space = _GraphLimits(reasoner, max_states, progress), reasoner.state_space()
    parts: dict[str, list[Any]] = defaultdict(list, counts=[[0]], targets=[space.starts[:0]])
    size, done, edges = space.batch_size, 0, 0.0
    with memory.refusing(f"the graph of {reasoner.name}"):
        for frontier in chain.from_iterable(frontiers for _, frontiers in breadth_first(space, size)):
            edges += frontier.counts.sum()
            budget.check(space, done, edges)
            sources, moves = space.joint_moves(frontier)
            parts["terminal"].append(frontier.is_terminal)
            parts["goals"].append(space.goals(frontier))
            parts["counts"].append(frontier.counts.astype(np.int64))
            parts["moves"].append(moves)
            for first in range(0, len(moves), 2 * size):
                chosen = slice(first, first + 2 * size)
                parts["targets"].append(space.add_successors(sources[chosen], moves[chosen]))
                budget.check(space, done, edges)
            done += len(frontier.states)
        budget.check(space, done, edges)
        arrays = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
        facts, actions, states, arrays["moves"] = space.export(arrays["moves"])
        offsets = np.cumsum(arrays.pop("counts"))
        return StateGraph(
            reasoner.roles,
            facts,
            actions,
            space.starts,
            offsets=offsets,
            states=states,
            chance=reasoner.chance,
            **arrays,
        )


class _GraphLimits:
    """Reports progress, and refuses a graph before it is too large."""

    def __init__(self, reasoner: Reasoner, max_states: int | None, progress: Progress | None) -> None:
        self._states = min(reasoner.max_states if max_states is None else max_states, 2**30)
        self._edges = _EDGES_A_STATE * max(self._states, reasoner.max_states // 200)
        self._memory = memory.free_bytes() // 3  # arrays are copied as they grow, and at the end
        self._name, self._roles, self._progress = reasoner.name, len(reasoner.roles), progress

    def check(self, space: StateSpace, done: int, edges: float) -> None:
        """Raise a `LimitError` if a space with so many edges passes a limit. `done` states have been expanded."""
        name, found = self._name, len(space)
        if found > self._states:
            raise LimitError(f"{name} has more states than the limit of {self._states:,}")
        if space.nbytes + edges * (4 + 4 * self._roles) + found * (9 + 2 * self._roles) > self._memory:
            raise LimitError(f"{name} has more states and moves than fit in memory: {found:,} states so far")
        if edges > self._edges:
            advice = "a higher limit on states allows more"
            raise LimitError(f"{name} has over {self._edges:,} joint moves: {advice}")
        if self._progress:
            self._progress(done, found)
