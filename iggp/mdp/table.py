"""The MDP itself: tables of next states and rewards, and what its states and actions stand for.

>>> mdp = MDP([[1, END], [END, END]], [[0, 1], [2, -10]], horizon=2)
>>> mdp.transition_matrix().toarray()[0], mdp.longest_path
(array([0., 1.]), 2)
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

import gdl
from gdl.jit import kernel
from iggp.mdp import arrays
from iggp.mdp.arrays import Bools, Bytes, Floats, Ints
from iggp.mdp.sampling import draw_rows
from iggp.runtime.errors import InputError

END = -1
"""The next state of a move that ends the episode. An array of values can keep a last entry of 0 for it."""

EPSILON = 1e-4
"""Returns that are closer than this count as equal."""

MAX_HORIZON = 1_000_000


class Outcomes(NamedTuple):
    """What each pair can lead to, as arrays of shape (S, A, K). Spare outcomes have probability 0."""

    states: Ints
    rewards: Floats
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class Labels:
    """The GDL terms that the states and actions of a game's MDP stand for."""

    facts: tuple[str, ...]
    bits: Bytes
    """Row s says which facts hold in state s, packed by `np.packbits`."""
    moves: tuple[str, ...]
    move_ids: Ints
    """Action a of state s plays `moves[move_ids[s, a]]`."""

    def features(self, states: ArrayLike) -> Bools:
        """For each of the states, whether each fact holds."""
        return np.unpackbits(self.bits[np.asarray(states)], axis=-1, count=len(self.facts)).view(np.bool_)

    def select(self, states: Ints) -> "Labels":
        return replace(self, bits=self.bits[states], move_ids=self.move_ids[states])


class Screens(NamedTuple):
    """State s looks like `images[mapping[s]]`."""

    images: Bytes
    mapping: Ints


class Source(NamedTuple):
    """Where an MDP came from: the columns of a summary that no analysis can work out."""

    origin: str = ""
    base_mdp_name: str = ""
    """For a reward-shaped MDP, the name of the one without shaping."""
    reward_factor: float = 1.0
    role: str | None = None
    opponent: str | None = None
    seed: int | None = None
    start: int | None = None
    """These four are what a game's MDP was built with. They are None if it is no game's, or they are unknown."""


class MDP:
    """A finite MDP that starts in state 0.

    `transitions` and `rewards` have shape (S, A), or (S, A, K) together with `probabilities`. In state s only
    the first `legal_counts[s]` actions are real: action a is a copy of action `a % legal_counts[s]`.
    """

    def __init__(
        self,
        transitions: ArrayLike,
        rewards: ArrayLike,
        probabilities: ArrayLike | None = None,
        *,
        horizon: int | None = None,
        legal_counts: ArrayLike | None = None,
        labels: Labels | None = None,
        screens: Screens | None = None,
        source: Source | None = None,
    ) -> None:
        shape = np.shape(transitions)
        axes = ("states", "actions") if probabilities is None else ("states", "actions", "outcomes")
        if len(shape) != len(axes) or 0 in shape:
            raise InputError(f"transitions has shape {shape}, but must be a table of {' by '.join(axes)}")
        self.num_states, self.num_actions = shape[:2]
        self.transitions = arrays.integers("transitions", transitions, shape, range(END, shape[0]))
        self.rewards = arrays.reals("rewards", rewards, shape)
        self.probabilities = (
            None if probabilities is None else arrays.distributions("probabilities", probabilities, shape)
        )
        counts = np.full(shape[0], shape[1]) if legal_counts is None else legal_counts
        self.legal_counts = arrays.integers("legal_counts", counts, shape[:1], range(1, shape[1] + 1))
        self.horizon = horizon
        if horizon is not None:
            self.horizon = int(arrays.integers("horizon", horizon, (), range(1, MAX_HORIZON + 1)))
        self.labels, self.screens, self.source = labels, screens, source or Source()
        self._check_copies()

    def _check_copies(self) -> None:
        tables = [each for each in (self.transitions, self.rewards, self.probabilities) if each is not None]
        for count in np.flatnonzero(np.bincount(self.legal_counts)[: self.num_actions]).tolist():
            states = np.flatnonzero(self.legal_counts == count)
            blocks = arrays.blocks((len(states), self.transitions[0].size))
            for rows in (table[states[block]] for table in tables for block in blocks):
                if (wrong := rows[:, count:] != rows[:, :-count]).any():
                    action = count + wrong.nonzero()[1].min()
                    raise InputError(
                        f"by legal_counts, action {action} is a copy in some state, but it differs"
                    )

    def __repr__(self) -> str:
        kind = "deterministic" if self.deterministic else "stochastic"
        return f"<{kind} MDP: {self.num_states} states, {self.num_actions} actions, horizon {self.horizon}>"

    def replace(self, **changes: Any) -> "MDP":
        """A copy with other values for some of the constructor's arguments, such as `rewards`."""
        tables = "transitions", "rewards", "probabilities", "legal_counts"
        names = *tables, "horizon", "labels", "screens", "source"
        return MDP(**{name: getattr(self, name) for name in names} | changes)

    @property
    def deterministic(self) -> bool:
        return self.transitions.shape[2:] in ((), (1,))

    @property
    def steps(self) -> int:
        """The horizon, for work that cannot do without one."""
        if self.horizon is None:
            raise InputError("the MDP has no horizon: give one with --horizon, or horizon= in Python")
        return self.horizon

    @cached_property
    def legal(self) -> Bools:
        """Which pairs are real, and not copies."""
        return np.arange(self.num_actions) < self.legal_counts[:, None]

    @cached_property
    def outcomes(self) -> Outcomes:
        """The tables in one form, whether or not the MDP is stochastic."""
        if self.probabilities is not None:
            return Outcomes(self.transitions, self.rewards, self.probabilities)
        states = self.transitions[:, :, None]
        return Outcomes(states, self.rewards[:, :, None], np.ones(states.shape))

    @cached_property
    def expected_rewards(self) -> Floats:
        """The mean reward of each pair, with shape (S, A)."""
        if self.probabilities is None:
            return self.rewards
        return np.asarray(np.einsum("sak,sak->sa", self.probabilities, self.rewards))

    @cached_property
    def longest_path(self) -> int | None:
        """The most steps that an episode can take from any state, or None if there is a cycle."""
        targets = self.transitions
        if self.probabilities is not None:
            targets = np.where(self.probabilities > 0, targets, END)
        order, depths = topological_order(np.arange(self.num_states + 1) * targets[0].size, targets.ravel())
        return int(depths.max()) + 1 if len(order) == self.num_states else None

    @cached_property
    def move_ids(self) -> Ints:
        """For each pair, a number for its move that means the same in every state."""
        if self.labels:
            return self.labels.move_ids
        return np.arange(self.num_actions, dtype=np.int32) % self.legal_counts[:, None]

    @property
    def num_moves(self) -> int:
        return len(self.labels.moves) if self.labels else self.num_actions

    def uniform_policy(self) -> Floats:
        """The probability of each action when the real ones are equally likely."""
        return self.legal / self.legal_counts[:, None]

    def transition_matrix(self) -> sparse.csr_array:
        """P(s' | s, a) in row `s * A + a` and column s'. What a row lacks to 1 is the chance of ending."""
        states, _, probabilities = self.outcomes
        live = (states != END) & (probabilities > 0)
        offsets = np.concatenate([[0], live.sum(axis=2).cumsum()])
        shape = self.num_states * self.num_actions, self.num_states
        matrix = sparse.csr_array((probabilities[live], states[live], offsets), shape=shape)
        matrix.sum_duplicates()
        return matrix

    def reward_matrix(self) -> sparse.csr_array:
        """`expected_rewards` as a sparse array."""
        return sparse.csr_array(self.expected_rewards)

    def sample(self, states: ArrayLike, actions: ArrayLike, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Draw the next state and the reward of each of the pairs."""
        pairs = np.asarray(states), np.asarray(actions)
        if self.probabilities is None:
            return self.transitions[pairs], self.rewards[pairs]
        weights = self.probabilities[pairs]
        rows = weights.reshape(-1, weights.shape[-1])
        drawn = draw_rows(rows, rng.random(len(rows))).reshape(weights.shape[:-1])
        return self.transitions[*pairs, drawn], self.rewards[*pairs, drawn]

    def state(self, state: int) -> tuple["gdl.Term", ...]:
        """The facts of a state of a game's MDP."""
        labels = self._labels()
        return tuple(gdl.term(labels.facts[fact]) for fact in np.flatnonzero(labels.features(state)))

    def move(self, state: int, action: int) -> "gdl.Term":
        """The move that an action plays in a state of a game's MDP."""
        return gdl.term(self._labels().moves[self.move_ids[state, action]])

    def _labels(self) -> Labels:
        if self.labels is None:
            raise InputError("this MDP was not built from a game, so it has no GDL terms")
        return self.labels


@kernel
def topological_order(offsets: Ints, targets: Ints) -> tuple[Ints, Ints]:
    """The vertices that no cycle leads to, each before its targets; and the longest path into each.

    The targets of vertex v are `targets[offsets[v] : offsets[v + 1]]`. Any that is `END` is skipped.
    """
    size = len(offsets) - 1
    waiting = np.zeros(size, np.int32)
    for target in targets:
        if target != END:
            waiting[target] += 1
    order, depths = np.empty(size, np.int32), np.zeros(size, np.int32)
    done = found = 0
    for vertex in range(size):
        if waiting[vertex] == 0:
            order[found] = vertex
            found += 1
    while done < found:
        vertex = order[done]
        done += 1
        for target in targets[offsets[vertex] : offsets[vertex + 1]]:
            if target == END:
                continue
            depths[target] = max(depths[target], depths[vertex] + 1)
            waiting[target] -= 1
            if waiting[target] == 0:
                order[found] = target
                found += 1
    return order[:found], depths
