"""An MDP as the study sees it: where episodes and segments start, and how good a policy is.

>>> world = World(MDP([[1, -1], [-1, -1]], [[0, 1], [2, -10]]), discount=1)
>>> world.scaled_return(world.greedy(world.advantages)), world.scaled_return(world.mdp.uniform_policy())
(1.0, 0.0)
"""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from iggp.mdp.arrays import Floats, Ints
from iggp.mdp.solving import solvers
from iggp.mdp.table import MDP

DISCOUNT = 0.999
NEAR_OPTIMAL = 0.9
"""The scaled return from which a policy counts as near-optimal."""

NOISE = 1e-9
"""Values this close differ only by rounding."""


class World:
    """An MDP with its discount, which by default is 1 unless the MDP has a cycle. It has no horizon.

    Episodes start in state 0, and segments in any state.
    """

    def __init__(self, mdp: MDP, discount: float | None = None) -> None:
        self.mdp, self.shape = mdp, (mdp.num_states, mdp.num_actions)
        self.discount = discount if discount is not None else DISCOUNT if mdp.longest_path is None else 1.0
        self.starts: Ints = np.zeros(1, np.int64)
        """An episode starts in any of these states with equal chance."""
        self.live: Ints = np.arange(mdp.num_states)
        """The states in which an action can be taken."""

    @cached_property
    def components(self) -> sparse.csr_array:
        """Features in which the reward is linear, in row `s * A + a`: the chance of each amount ever paid."""
        _, rewards, chances = self.mdp.outcomes
        possible = np.flatnonzero(chances)
        amounts = np.unique(rewards.take(possible), return_inverse=True)[1]
        return sparse.csr_array((chances.take(possible), (possible // chances.shape[2], amounts)))

    @cached_property
    def optimal(self) -> solvers.Solution:
        return solvers.solve(self.mdp, self.discount)

    @cached_property
    def advantages(self) -> Floats:
        return self.optimal.advantages

    @cached_property
    def optimal_return(self) -> float:
        return float(self.optimal.v[self.starts].mean())

    @cached_property
    def uniform_return(self) -> float:
        return self.expected_return(self.mdp.uniform_policy())

    def expected_return(self, policy: Floats) -> float:
        """The mean true value of the start states."""
        return float(solvers.evaluate(self.mdp, policy, self.discount).v[self.starts].mean())

    def expected_length(self, policy: Floats) -> float:
        """The mean number of steps in an episode, discounted as rewards are."""
        counting = self._paying(np.ones(self.shape))
        return float(solvers.evaluate(counting, policy, self.discount).v[self.starts].mean())

    def scaled_return(self, policy: Floats) -> float:
        """0 for the uniform policy and 1 for an optimal one. Undefined, so NaN, if those two do equally well."""
        gap = self.optimal_return - self.uniform_return
        if gap <= NOISE * max(1, abs(self.optimal_return)):
            return math.nan
        return (self.expected_return(policy) - self.uniform_return) / gap

    def greedy(self, table: Floats) -> Floats:
        """The policy that takes the legal actions with the highest entries, without planning."""
        return solvers.greedy(table, self.mdp.legal, NOISE)

    def plan(self, rewards: Floats) -> Floats:
        """The policy that would be optimal if the table held the reward of each pair."""
        return self.greedy(solvers.solve(self._paying(rewards), self.discount).q)

    def state_terms(self, state: int) -> list[str]:
        """What a file of pairs calls a state: its facts in a game (or `empty`), and otherwise its number."""
        labels = self.mdp.labels
        if labels is None:
            return [str(state)]
        return [labels.facts[fact] for fact in np.flatnonzero(labels.features(state))] or ["empty"]

    def action_names(self, state: int) -> list[str]:
        """What a file of pairs calls each legal action of a state."""
        moves = self.mdp.move_ids[state, : self.mdp.legal_counts[state]]
        return [self.mdp.labels.moves[move] if self.mdp.labels else str(move) for move in moves]

    def _paying(self, rewards: Floats) -> MDP:
        originals = np.arange(self.mdp.num_actions) % self.mdp.legal_counts[:, None]
        rewards = np.take_along_axis(rewards, originals, axis=1)
        if self.mdp.probabilities is not None:
            rewards = np.broadcast_to(rewards[:, :, None], self.mdp.probabilities.shape)
        return self.mdp.replace(rewards=rewards)
