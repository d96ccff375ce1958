"""The protocol that every engine follows, so that no caller needs to know which one it has."""

import typing
import weakref
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, count
from types import MethodType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.propnet import Columns, Propnet
from gdl.engines.goals import Endings
from gdl.engines.spaces import Actions, StateSpace
from gdl.engines.vectors import StateVector
from gdl.language.rules import GOAL, LEGAL, TERMINAL
from gdl.language.terms import Term, cached_atom, in_order
from gdl.state import Joint, State

Item = typing.TypeVar("Item", bound=typing.Hashable)
Turn: TypeAlias = tuple[State, dict[Term, Term] | None]
"""A state of a playout with the joint move made there, which is None in the last."""
_Entry: TypeAlias = tuple[tuple[dict[Term, tuple[Term, ...]], bool, tuple[Term, ...]], Any, object]
"""The fields of a state's `Evaluation`, the engine's own form of the state, and a weak reference to it."""


class Evaluation(NamedTuple):
    """All that the rules say of a state before anybody moves. It is shared, so it must not be changed."""

    legal: dict[Term, tuple[Term, ...]]
    """Each role's moves, sorted."""
    terminal: bool
    others: tuple[Term, ...]
    """The other atoms of the targets, sorted: those of `goal`, and any of `legal` that are not about a role."""

    def atoms(self, target: str) -> tuple[Term, ...]:
        """Return the true atoms of the target with this name, which is one of `STATE_TARGETS`, sorted."""
        atoms = [atom for atom in self.others if atom.name == target]
        if target == LEGAL[0]:
            atoms += [cached_atom(target, role, move) for role, moves in self.legal.items() for move in moves]
        return (cached_atom(target),) * self.terminal if target == TERMINAL[0] else in_order(atoms)

    def goal_atoms(self, role: Term) -> list[Term]:
        """Return the `goal` atoms that are about a role."""
        return [atom for atom in self.others if atom.symbol == GOAL and atom.args[0] == role]


class IndexedLists(NamedTuple, typing.Generic[Item]):
    """Lists of items, as indices into the distinct ones."""

    items: Sequence[Item]
    sizes: NDArray[np.int64]
    """The length of each list, of shape (lists,)."""
    indices: NDArray[np.int32]
    """The indices of all the lists, one list after another, of shape (sum of the sizes,)."""

    @staticmethod
    def of(lists: Sequence[Sequence[Item]]) -> "IndexedLists[Item]":
        """Return some plain lists in this form."""
        columns: dict[Item, int] = defaultdict(count().__next__)
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        indices = np.fromiter(map(columns.__getitem__, chain.from_iterable(lists)), np.int32, sizes.sum())
        return IndexedLists(list(columns), sizes, indices)


class Numbering(NamedTuple):
    """The numbers that a game's terms have in arrays. They follow the sorted order, and some may never occur."""

    facts: Columns
    moves: dict[Term, Columns]
    """Those of each role."""
    percepts: dict[Term, Columns]
    """Those of each role. Empty if no role has any."""


class Reasoner(ABC):
    """An engine that is set up for one game. Threads may share it.

    It checks little, and takes terms in the game's own letter case: `Game` is the interface for users.

    Args:
        name: What stands for the game in messages.
        roles: The game's roles.
        starts: Its start states.
        chance: The role that moves at random, if there is one.
    """

    engine: typing.Literal["circuit", "interpreter"]
    """The engine's name, for reports."""
    step_cost: int
    """About how many gates could be evaluated in the time of one step."""
    max_states: int
    """How many states a graph may have, unless its caller says."""

    def __init__(
        self, name: str, roles: tuple[Term, ...], starts: tuple[State, ...], chance: Term | None
    ) -> None:
        self.name, self.roles, self.starts, self.chance = name, roles, starts, chance
        self.cache: dict[int, _Entry] = {}
        """For the `id` of each living state that has been evaluated, what `remember` returned."""

    def evaluate(self, state: State) -> Evaluation:
        """Return what the rules say of any state. It is computed once, and kept for as long as the state lives."""
        return tuple.__new__(Evaluation, (self.cache.get(id(state)) or self.remember(state))[0])

    def remember(self, state: State) -> _Entry:
        """Evaluate a state, and return its new entry in the cache.

        The key is the state's identity, since to hash its facts would take a good part of a step. The weak reference
        removes the entry when the state dies, before another object can have that identity.
        """
        key = id(state)
        forget = MethodType(self.cache.pop, key)  # like `partial`, and quicker to make
        entry = self.cache[key] = *self._evaluate(state), weakref.ref(state, forget)
        return entry

    @abstractmethod
    def successor(self, state: State, moves: Mapping[Term, Term]) -> State:
        """Return the state that follows when some roles make moves, which need not be legal."""

    @abstractmethod
    def sees(self, state: State, moves: Mapping[Term, Term]) -> tuple[Term, ...]:
        """Return the sorted atoms of `sees` that follow from a state and some moves, which need not be legal."""

    def legal_successor(self, state: State, moves: Joint) -> State | None:
        """Return the next state if the engine can tell at once that `moves` is a legal joint move, or else None."""
        return None

    @abstractmethod
    def derive_all(self, states: Sequence[State]) -> dict[str, IndexedLists[Term]]:
        """Return, for each target that does not depend on a move, its sorted atoms in some reachable states."""

    @cached_property
    def numbering(self) -> Numbering:
        """The numbers of the game's facts, moves and percepts. Raises as `possible_terms` does."""
        facts, actions = self.possible_terms()
        by_role = (
            dict(zip(self.roles, map(Columns, each), strict=False))
            for each in (actions, self.possible_percepts())
        )
        return Numbering(Columns(facts), *by_role)

    @abstractmethod
    def possible_terms(self) -> tuple[tuple[Term, ...], Actions]:
        """Return every fact that play can reach and each role's every move, sorted. Some may never occur.

        Raises:
            LimitError: If they are too many to list.
        """

    @abstractmethod
    def possible_percepts(self) -> Actions:
        """Return each role's every percept, sorted, or () if no role has any. Raises as `possible_terms` does."""

    @abstractmethod
    def vector(self, count: int) -> StateVector:
        """Return a vector of `count` games, all in the first start state. Raises as `possible_terms` does."""

    @abstractmethod
    def play(self, starts: Sequence[State], endings: Endings, seed: int, max_steps: int) -> None:
        """Make uniformly random playouts.

        Args:
            starts: States, from each of which in turn a playout begins.
            endings: Arrays to fill, with a row for each playout that is wanted.
            seed: What decides the moves. Each engine draws different ones from it.
            max_steps: The most joint moves in one playout.
        """

    @abstractmethod
    def state_space(self) -> StateSpace:
        """Return a new state space that holds the start states."""

    @abstractmethod
    def propnet(self) -> Propnet:
        """Return the game's ground program and circuit, which have the batch operations on packed states.

        Raises:
            LimitError: If the game has not been ground.
        """

    def random_walk(
        self,
        state: State,
        random: np.random.Generator,
        max_steps: int,
        draw: Callable[[np.random.Generator], NDArray[np.float64]] | None = None,
    ) -> Iterator[Turn]:
        """Yield each state of one playout with the joint move made there, which is None in the last.

        Args:
            state: Where to begin.
            random: The source of all choices. The same generator gives the same walk on every engine.
            max_steps: The most joint moves to make.
            draw: Gives a number from [0, 1) for each role, which chooses its move. It is uniform by default.
        """
        for _ in range(max_steps):
            legal, terminal, _ = self.evaluate(state)
            if terminal or not all(legal.values()):
                break
            shares = zip(legal, (draw(random) if draw else random.random(len(legal))).tolist(), strict=True)
            joint = {role: legal[role][int(share * len(legal[role]))] for role, share in shares}
            yield state, joint
            state = self.successor(state, joint)
        yield state, None

    @abstractmethod
    def _evaluate(self, state: State) -> tuple[Evaluation, Any]:
        """Return a state's evaluation, and the engine's own form of the state if it has one."""
