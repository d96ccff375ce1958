"""Many games of the same rules, stepped at once.

>>> from gdl import loads
>>> env = loads("(role r) (legal r go) (next done) (<= terminal (true done)) (goal r 100)").vector(2)
>>> env.reset().legal["r"].tolist(), env.step([[0], [0]]).rewards.tolist()
([[True], [True]], [[100.0], [100.0]])
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl import memory
from gdl.engines import goals
from gdl.engines.reasoner import Reasoner
from gdl.engines.vectors import Stepped, Truths
from gdl.errors import PlayError, check_counts
from gdl.jit import kernel
from gdl.language.terms import Term
from gdl.state import State

_BYTES_A_TERM, _BYTES_A_ROLE = 3, 32  # of each game, in the arrays of two steps and their copies


class VectorStep(NamedTuple):
    """Where each of n games stands, and what came of its last move. A game that has just ended is at its start."""

    observation: Truths
    """Which facts hold, of shape (n, facts). This is the whole state, also in a game with hidden information."""
    legal: dict[Term, Truths]
    """Which moves are legal for each role, of shape (n, its moves)."""
    rewards: NDArray[np.float32]
    """Each role's goal value if the move ended the game, and else 0, of shape (n, roles). Chance's is always 0."""
    terminated: Truths
    """Whether the move led to a terminal state, of shape (n,)."""
    truncated: Truths
    """Whether it was the last that `max_steps` allows, and did not, of shape (n,)."""
    percepts: dict[Term, Truths]
    """What each role saw as the move was made, of shape (n, its percepts). Empty if the game has no `sees`."""


class VectorGame:
    """Games that are stepped at once, and start again when they end. Make one with `Game.vector`.

    Facts, moves and percepts are numbered in sorted order. Some of those that are listed may never occur.
    """

    def __init__(self, reasoner: Reasoner, count: int, seed: int | None, max_steps: int | None) -> None:
        check_counts({"the number of games": count, "the seed": seed or 0, "max_steps": max_steps or 0})
        if 0 in (count, max_steps):
            raise PlayError("a vector needs at least one game, and max_steps must be at least 1")
        self.count, self.max_steps, self.roles = int(count), max_steps, reasoner.roles
        self._columns, moves, percepts = reasoner.numbering
        terms = len(self._columns) + sum(map(len, [*moves.values(), *percepts.values()]))
        memory.require(
            self.count * (_BYTES_A_TERM * terms + _BYTES_A_ROLE * len(moves)), f"a vector of {count:,} games"
        )
        self.facts = self._columns.terms
        self.moves = {role: own.terms for role, own in moves.items()}
        """The moves of each role."""
        self.percepts = {role: own.terms for role, own in percepts.items()}
        """The percepts of each role. Empty if the game has no `sees`."""
        self.random = np.random.default_rng(seed)
        """What draws the moves of chance, and the start states if there are several."""
        self.steps = np.zeros(self.count, np.int64)
        """How many moves each game has had, of shape (n,). They are counted only if there is a `max_steps`."""
        self._reasoner, self._games = reasoner, reasoner.vector(self.count)
        self._chance = self.roles.index(reasoner.chance) if reasoner.chance else None
        self._starts = self._columns.holding(reasoner.starts)
        self._all, self._none = np.ones(self.count, np.bool_), np.zeros(self.count, np.bool_)
        self._legal: list[Truths] = []

    def __len__(self) -> int:
        return self.count

    def reset(self, *, seed: int | None = None, where: ArrayLike | None = None) -> VectorStep:
        """Start the games again, and return where they stand.

        Args:
            seed: A new seed for chance and the start states, or None to go on drawing.
            where: Which games to start, of shape (n,). By default, all.

        Raises:
            PlayError: If an argument is wrong, a start state is terminal, or a role has no move in one.
        """
        if seed is not None:
            check_counts({"the seed": seed})
            self.random = np.random.default_rng(seed)
        return self.set_states(self._drawn_starts(), where=where)

    def set_states(self, states: Sequence[State] | Truths, *, where: ArrayLike | None = None) -> VectorStep:
        """Put the games in given states, and return where they stand.

        Args:
            states: A state for each game, or an earlier observation of shape (n, facts).
            where: Which games to change, of shape (n,). By default, all.

        Raises:
            PlayError: If a shape is wrong, or a state is terminal, leaves a role no move, or has an unknown fact.
        """
        if not isinstance(states, np.ndarray):
            if strange := [fact for state in states for fact in state if fact not in self._columns]:
                raise PlayError(f"play cannot reach a state with the fact {strange[0]}")
            states = self._columns.holding(states)
        if states.shape != (self.count, len(self.facts)):
            raise PlayError(
                f"expected {self.count} states of {len(self.facts)} facts, not the shape {states.shape}"
            )
        chosen = self._mask(where)
        self._games.place(states.astype(np.bool_), chosen)
        self.steps[chosen] = 0
        unseen = [np.zeros((self.count, len(each)), np.bool_) for each in self.percepts.values()]
        nothing = Stepped(self._none.copy(), np.zeros((self.count, len(self.roles)), np.int16), unseen)
        return self._report(nothing, self._none.copy())

    def step(self, actions: ArrayLike, *, where: ArrayLike | None = None) -> VectorStep:
        """Make a joint move in each game, and return where the games then stand.

        Args:
            actions: Indices into each role's `moves`, of shape (n, roles). Chance moves by itself: its column is
                ignored, and may be left out.
            where: Which games move, of shape (n,). By default, all. The actions of the others are ignored.

        Raises:
            PlayError: If an action is not legal, in which case no game moves. Also if a game ends without exactly
                one goal value for each player, or a role is left with no move.
        """
        moving, joint = self._mask(where), self._joint(actions)
        if (fault := self._games.first_illegal(joint, moving)) >= 0:
            raise self._illegal(*divmod(fault, len(self.roles)), int(joint.flat[fault]))
        last = self._none.copy()
        if self.max_steps:
            self.steps += moving
            last = moving & (self.steps >= self.max_steps)
        stepped = self._games.step(joint, moving, last)
        if self.max_steps or len(self._starts) > 1:
            ended = stepped.terminal | last
            self.steps[ended], last = 0, last & ~stepped.terminal
            if len(self._starts) > 1 and ended.any():
                self._games.place(self._drawn_starts(), ended)
        for seen in stepped.percepts if where is not None else ():
            seen[~moving] = False
        return self._report(stepped, last)

    def final_observation(self) -> Truths:
        """Return the facts that the latest step led to, before any game started again, of shape (n, facts)."""
        return self._games.reached()

    def state(self, observation: ArrayLike) -> State:
        """Return the state that one row of an observation shows."""
        return State(self._columns.held(observation))

    def _drawn_starts(self) -> Truths:
        return self._starts[self.random.integers(len(self._starts), size=self.count)]

    def _mask(self, where: ArrayLike | None) -> Truths:
        mask = self._all if where is None else np.array(where)
        if mask.dtype != np.bool_ or mask.shape != self._all.shape:
            raise PlayError(f"`where` must be {self.count} Booleans, not {mask.dtype} of shape {mask.shape}")
        return mask

    def _joint(self, actions: ArrayLike) -> NDArray[np.int64]:
        """The actions as the engine takes them, with chance's drawn."""
        if not self._legal:
            raise PlayError("no games are under way: call reset")
        joint, shape = np.asarray(actions), (self.count, len(self.roles))
        if self._chance is not None and joint.shape == (shape[0], shape[1] - 1):
            joint = np.insert(joint, self._chance, 0, axis=1)
        if joint.shape != shape or joint.dtype.kind not in "iu":
            raise PlayError(f"expected integers of shape {shape}, not {joint.dtype} of shape {joint.shape}")
        joint = joint.astype(np.int64, order="C")
        if self._chance is not None:
            joint[:, self._chance] = random_actions(self._legal[self._chance], self.random)
        return joint

    def _illegal(self, game: int, place: int, action: int) -> PlayError:
        role, moves = self.roles[place], self.moves[self.roles[place]]
        start = f"{self._reasoner.name}, game {game}: "
        if not 0 <= action < len(moves):
            return PlayError(f"{start}{role} has no action {action}, only 0 to {len(moves) - 1}")
        state = self.state(self._games.observe().facts[game])
        return PlayError(
            f"{start}action {action}, {moves[action]}, is not legal for {role} in the state {state}"
        )

    def _report(self, stepped: Stepped, truncated: Truths) -> VectorStep:
        """Observe the games, and refuse any that cannot go on or have ended badly."""
        facts, legal, unplayable = self._games.observe()
        self._legal, values = legal, stepped.goals
        if self._chance is not None:
            values[:, self._chance] = 0
        if values.min() <= goals.UNFIT:
            game, place = np.argwhere(values <= goals.UNFIT)[0]
            state = self.state(self.final_observation()[game])
            raise goals.fault(self.roles[place], values[game, place], state)
        if unplayable >= 0:
            self._legal, state = [], self.state(facts[unplayable])
            stuck = [role for role, mask in zip(self.roles, legal, strict=True) if not mask[unplayable].any()]
            is_over = self._reasoner.evaluate(state).terminal
            fault = (
                "the game is over"
                if is_over
                else f"{stuck[0]} has no legal move, though the game is not over,"
            )
            raise PlayError(f"{self._reasoner.name}, game {unplayable}: {fault} in the state {state}")
        masks, seen = (dict(zip(self.roles, each, strict=False)) for each in (legal, stepped.percepts))
        return VectorStep(facts, masks, values.astype(np.float32), stepped.terminal, truncated, seen)


def random_actions(legal: Truths, random: np.random.Generator) -> NDArray[np.int64]:
    """Return a uniformly random legal action for each row of a mask of shape (n, moves), drawn from `random`."""
    return _nth_legal(np.ascontiguousarray(legal, np.bool_).view(np.uint8), random.random(len(legal)))


@kernel
def _nth_legal(legal: NDArray[np.uint8], shares: NDArray[np.float64]) -> NDArray[np.int64]:
    """For each row, the legal action that lies a given share of the way through them."""
    actions = np.zeros(len(legal), np.int64)
    for row in range(len(legal)):
        rank, passed, action = int(shares[row] * legal[row].sum()), 0, 0
        for move in range(legal.shape[1]):
            passed += legal[row, move]
            action += passed <= rank
        actions[row] = action
    return actions
