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
from iggp.runtime import arrays
from iggp.runtime.arrays import Bools, Bytes, Floats, Ints
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.graphs import topological_order
from iggp.runtime.sampling import draw_rows

END = -1
"""The next state of a move that ends the episode. An array of values can keep a last entry of 0 for it."""

EPSILON = 1e-4
"""Returns that are closer than this count as equal."""

MAX_HORIZON = 1_000_000
MAX_OUTCOMES = 400_000_000
"""The most outcomes that a table may have, also when it is unrolled over its horizon."""

PERCEPTS, WHOLE_STATE = "percepts", "state"
"""What the agent can be shown in a game with hidden information."""


class Outcomes(NamedTuple):
    """What each state-action pair can lead to, as three arrays of shape (S, A, K).

    Attributes:
        states: The next state of each outcome, or `END`.
        rewards: The reward of each outcome.
        probabilities: The probability of each outcome. It is 0 for those that only pad a pair to K outcomes.
    """

    states: Ints
    rewards: Floats
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class Labels:
    """The GDL terms that the states and actions of a game's MDP stand for.

    They have the numbers that they have in the game's environments, so some may never occur.
    """

    facts: tuple[str, ...]
    """With hidden information, these are the features of the role's observations, such as `(saw (own 3))`."""
    bits: Bytes
    """Row s says which facts hold in state s, packed by `np.packbits`. The shape is (S, ceil(facts / 8))."""
    moves: tuple[str, ...]
    """The agent's moves."""
    move_ids: Ints
    """Action a of state s plays `moves[move_ids[s, a]]`. The shape is (S, A)."""

    def features(self, states: ArrayLike) -> Bools:
        """Unpack the facts of some states.

        Args:
            states: The number of a state, or an array of such numbers.

        Returns:
            Whether each fact holds in each state. The shape is that of `states`, followed by (facts,).
        """
        return np.unpackbits(self.bits[np.asarray(states)], axis=-1, count=len(self.facts)).view(np.bool_)


class Screens(NamedTuple):
    """What an emulator's states look like: state s is `images[mapping[s]]`, of shape (height, width, 3)."""

    images: Bytes
    mapping: Ints


class Provenance(NamedTuple):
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
    observes: str | None = None
    """In a game with hidden information, `PERCEPTS` if the states are information states, and else `WHOLE_STATE`."""


class MDP:
    """A finite MDP with S states and A actions, which starts in state 0.

    Args:
        transitions: The next state of each pair, or `END`. The shape is (S, A), or (S, A, K) if each pair has K
            outcomes.
        rewards: The reward of each pair or outcome, with the same shape.
        probabilities: The probability of each outcome, with shape (S, A, K), or None for tables of shape (S,
            A).
        horizon: The most steps in an episode, or None for no limit.
        legal_counts: How many actions of each state are legal, with shape (S,); by default all. The others are
            padding: action a of state s must be a copy of action `a % legal_counts[s]`.
        labels: The facts and the moves of a game's MDP.
        screens: The images of an emulator's MDP.
        source: Where the MDP came from.

    Raises:
        InputError: If an array has the wrong shape, type or values.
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
        source: Provenance | None = None,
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
        self.labels, self.screens, self.source = labels, screens, source or Provenance()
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
        """Make a copy of the MDP with some parts changed.

        Args:
            **changes: New values for the constructor's arguments, such as `rewards=...`.

        Returns:
            The new MDP.

        Raises:
            InputError: If a name is not one of those arguments, or the constructor refuses a value.
        """
        tables = "transitions", "rewards", "probabilities", "legal_counts"
        names = *tables, "horizon", "labels", "screens", "source"
        if wrong := changes.keys() - names:
            raise unknown("part of an MDP", min(wrong), names)
        return MDP(**{name: getattr(self, name) for name in names} | changes)

    def descriptions(self, states: Ints) -> dict[str, Any]:
        """Select the legal moves, facts and screens of some states, for an MDP that is derived from this one.

        Args:
            states: For each state of the new MDP, the state of this one that it stands for.

        Returns:
            The arguments `legal_counts`, `labels` and `screens` for `replace`.
        """
        labels, screens = self.labels, self.screens
        labels = labels and replace(labels, bits=labels.bits[states], move_ids=labels.move_ids[states])
        screens = screens and Screens(screens.images, screens.mapping[states])
        return {"legal_counts": self.legal_counts[states], "labels": labels, "screens": screens}

    @property
    def deterministic(self) -> bool:
        """Whether each pair has just one outcome."""
        return self.transitions.shape[2:] in ((), (1,))

    @property
    def steps(self) -> int:
        """The horizon, for work that cannot do without one. Raises `InputError` if there is none."""
        if self.horizon is None:
            raise InputError("the MDP has no horizon: give one with --horizon, or horizon= in Python")
        return self.horizon

    @cached_property
    def legal(self) -> Bools:
        """Whether each action of each state is legal, and not a copy, with shape (S, A)."""
        return np.arange(self.num_actions) < self.legal_counts[:, None]

    @cached_property
    def outcomes(self) -> Outcomes:
        """The tables with shape (S, A, K), whether or not the MDP is stochastic."""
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
        """For each pair, a number for its move that means the same in every state. The shape is (S, A)."""
        if self.labels:
            return self.labels.move_ids
        return np.arange(self.num_actions, dtype=np.int32) % self.legal_counts[:, None]

    @property
    def num_moves(self) -> int:
        """The number of distinct values that `move_ids` can take."""
        return len(self.labels.moves) if self.labels else self.num_actions

    def uniform_policy(self) -> Floats:
        """Return the policy under which a state's legal actions are equally likely, with shape (S, A)."""
        return self.legal / self.legal_counts[:, None]

    def transition_matrix(self) -> sparse.csr_array:
        """Return the sparse (S * A, S) matrix with P(s' | s, a) in row `s * A + a` and column s'.

        What a row lacks to sum to 1 is the probability that the episode ends.
        """
        states, _, probabilities = self.outcomes
        live = (states != END) & (probabilities > 0)
        offsets = np.concatenate([[0], live.sum(axis=2).cumsum()])
        shape = self.num_states * self.num_actions, self.num_states
        matrix = sparse.csr_array((probabilities[live], states[live], offsets), shape=shape)
        matrix.sum_duplicates()
        return matrix

    def reward_matrix(self) -> sparse.csr_array:
        """Return `expected_rewards` as a sparse array of shape (S, A)."""
        return sparse.csr_array(self.expected_rewards)

    def sample(self, states: ArrayLike, actions: ArrayLike, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Draw an outcome of each of some pairs.

        Args:
            states: One state, or an array of them.
            actions: The action in each state, with the same shape.
            rng: The source of randomness. A deterministic MDP draws nothing from it.

        Returns:
            The next states, which may be `END`, and the rewards. Both have the shape of `states`.
        """
        pairs = np.asarray(states), np.asarray(actions)
        if self.probabilities is None:
            return self.transitions[pairs], self.rewards[pairs]
        weights = self.probabilities[pairs]
        rows = weights.reshape(-1, weights.shape[-1])
        drawn = draw_rows(rows, rng.random(len(rows))).reshape(weights.shape[:-1])
        return self.transitions[*pairs, drawn], self.rewards[*pairs, drawn]

    def state(self, state: int) -> tuple["gdl.Term", ...]:
        """Look up what a state stands for in the game.

        Args:
            state: The number of the state.

        Returns:
            The facts that hold in it or, with hidden information, the features that the agent observes.

        Raises:
            InputError: If the MDP was not built from a game.
        """
        labels = self._labels()
        return tuple(gdl.term(labels.facts[fact]) for fact in np.flatnonzero(labels.features(state)))

    def move(self, state: int, action: int) -> "gdl.Term":
        """Look up what an action stands for in the game.

        Args:
            state: The number of the state.
            action: The number of the action.

        Returns:
            The move that the action plays in that state.

        Raises:
            InputError: If the MDP was not built from a game.
        """
        return gdl.term(self._labels().moves[self.move_ids[state, action]])

    def _labels(self) -> Labels:
        if self.labels is None:
            raise InputError("this MDP was not built from a game, so it has no GDL terms")
        return self.labels
