"""An MDP as the study sees it: where episodes and segments start, and how good a policy is.

>>> world = World(MDP([[1, -1], [-1, -1]], [[0, 1], [2, -10]]), discount=1)
>>> world.scaled_return(world.greedy(world.advantages)), world.scaled_return(world.mdp.uniform_policy())
(1.0, 0.0)
"""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from iggp.mdp import MDP, Solution, expected_return, greedy, solve
from iggp.runtime.arrays import Floats, Ints

DISCOUNT = 0.999
NEAR_OPTIMAL = 0.9
"""The scaled return from which a policy counts as near-optimal."""

NOISE = 1e-9
"""Values this close differ only by rounding."""


class World:
    """An MDP with its discount, and without a horizon. Episodes start in state 0, and segments in any state.

    Policies, rewards and other tables of a world have its `shape`, which is (S, A).

    Args:
        mdp: The MDP.
        discount: By default it is 1, or 0.999 if the MDP has a cycle.
    """

    def __init__(self, mdp: MDP, *, discount: float | None = None) -> None:
        self.mdp, self.shape = mdp, (mdp.num_states, mdp.num_actions)
        self.discount = discount if discount is not None else DISCOUNT if mdp.longest_path is None else 1.0
        self.starts: Ints = np.zeros(1, np.int64)
        """An episode starts in any of these states with equal chance."""
        self.live: Ints = np.arange(mdp.num_states)
        """The states in which an action can be taken."""

    @cached_property
    def components(self) -> sparse.csr_array:
        """The features in which the reward is linear, with shape (S * A, F): the chance of each amount ever paid."""
        _, rewards, chances = self.mdp.outcomes
        possible = np.flatnonzero(chances)
        amounts = np.unique(rewards.take(possible), return_inverse=True)[1]
        return sparse.csr_array((chances.take(possible), (possible // chances.shape[2], amounts)))

    @cached_property
    def optimal(self) -> Solution:
        """The optimal values under the true reward."""
        return solve(self.mdp, self.discount)

    @cached_property
    def advantages(self) -> Floats:
        """The optimal advantage of each pair, with shape (S, A)."""
        return self.optimal.advantages

    @cached_property
    def optimal_return(self) -> float:
        """The mean return of an optimal policy."""
        return float(self.optimal.v[self.starts].mean())

    @cached_property
    def uniform_return(self) -> float:
        """The mean return of the policy that picks legal actions uniformly."""
        return self.expected_return(self.mdp.uniform_policy())

    def expected_return(self, policy: Floats) -> float:
        """Compute a policy's return exactly.

        Args:
            policy: The probability of each action in each state, with shape (S, A).

        Returns:
            The mean return over the start states.

        Raises:
            InputError: If the policy has another shape, or its rows are not distributions.
        """
        return expected_return(self.mdp, policy, discount=self.discount, starts=self.starts)

    def expected_length(self, policy: Floats) -> float:
        """Compute how long a policy's episodes last.

        Args:
            policy: The probability of each action in each state, with shape (S, A).

        Returns:
            The mean number of steps, discounted as rewards are.

        Raises:
            InputError: If the policy has another shape, or its rows are not distributions.
        """
        counting = self._paying(np.ones(self.shape))
        return expected_return(counting, policy, discount=self.discount, starts=self.starts)

    def scaled_return(self, policy: Floats) -> float:
        """Score a policy exactly, on a scale from the uniform policy to an optimal one.

        Args:
            policy: The probability of each action in each state, with shape (S, A).

        Returns:
            0 for the uniform policy and 1 for an optimal one, or NaN if those two do equally well.

        Raises:
            InputError: If the policy has another shape, or its rows are not distributions.
        """
        gap = self.optimal_return - self.uniform_return
        if gap <= NOISE * max(1, abs(self.optimal_return)):
            return math.nan
        return (self.expected_return(policy) - self.uniform_return) / gap

    def greedy(self, table: Floats) -> Floats:
        """Make the policy that acts greedily on a table, without planning.

        Args:
            table: A number for each state and action, such as g, with shape (S, A).

        Returns:
            The policy, with shape (S, A). It takes the legal actions that have the highest entries.
        """
        return greedy(table, self.mdp.legal, NOISE)

    def plan(self, rewards: Floats) -> Floats:
        """Make the policy that would be optimal under another reward.

        Args:
            rewards: What each action would pay in each state, with shape (S, A).

        Returns:
            The policy, with shape (S, A).
        """
        return self.greedy(solve(self._paying(rewards), self.discount).q)

    def state_terms(self, state: int) -> list[str]:
        """Return what a file of pairs calls a state: its facts in a game (or `empty`), and otherwise its number."""
        labels = self.mdp.labels
        if labels is None:
            return [str(state)]
        return [labels.facts[fact] for fact in np.flatnonzero(labels.features(state))] or ["empty"]

    def action_names(self, state: int) -> list[str]:
        """Return what a file of pairs calls each legal action of a state."""
        moves = self.mdp.move_ids[state, : self.mdp.legal_counts[state]]
        return [self.mdp.labels.moves[move] if self.mdp.labels else str(move) for move in moves]

    def _paying(self, rewards: Floats) -> MDP:
        originals = np.arange(self.mdp.num_actions) % self.mdp.legal_counts[:, None]
        rewards = np.take_along_axis(rewards, originals, axis=1)
        if self.mdp.probabilities is not None:
            rewards = np.broadcast_to(rewards[:, :, None], self.mdp.probabilities.shape)
        return self.mdp.replace(rewards=rewards)
