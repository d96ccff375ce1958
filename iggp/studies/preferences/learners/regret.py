"""The regret learner, which knows that preferences come from regret, and so recovers a reward.

It scores a step as r(s, a) + V(s') - V(s), where r is linear in features. V is the best value under r among
fixed candidate policies, which successor features make linear too, and a soft maximum makes differentiable.

    policy = world.plan(fit_reward(world, pairs, rng))
"""

import math

import numpy as np
from scipy import sparse

from iggp.runtime.adam import Adam
from iggp.runtime.arrays import Floats, Ints, integers
from iggp.runtime.errors import unknown
from iggp.studies.preferences.learners.fitting import Loss
from iggp.studies.preferences.segments import Pairs
from iggp.studies.preferences.world import NOISE, World

FEATURES = "components", "one-hot"
_WEIGHTS = -50.0, -10.0, -2.0, -1.0, 0.0, 1.0, 5.0, 10.0, 50.0
_CANDIDATES = 100
_TEMPERATURE = 0.001


def fit_reward(
    world: World,
    pairs: Pairs,
    rng: np.random.Generator,
    *,
    features: str = "components",
    rate: float = 0.5,
    steps: int = 1000,
) -> Floats:
    """Fit a linear reward to labelled pairs under the regret model, by full-batch steps of Adam.

    Args:
        world: The world of the pairs.
        pairs: The labelled pairs.
        rng: The source of the candidate policies and of the first weights.
        features: `components` for those of the true reward, or `one-hot` for one feature for each state and action.
        rate: The learning rate.
        steps: How many steps to take.

    Returns:
        The reward under the weights that had the lowest loss, with shape (S, A).

    Raises:
        InputError: If an option is wrong, or the pairs do not fit the world.
    """
    matrix = _features(world, features)
    model = RegretModel(world, matrix, candidate_policies(world, rng), Loss(pairs, world.shape))
    size = matrix.shape[1]
    adam = Adam(rng.uniform(-1, 1, size) / math.sqrt(size), rate)
    lowest, best = math.inf, adam.values
    for _ in range(integers("steps", steps, (), range(2**31)) + 1):
        value, gradient = model.loss_and_gradient(adam.values)
        if value < lowest:
            lowest, best = value, adam.values.copy()
        adam.step(gradient)
    return np.asarray(matrix @ best).reshape(world.shape)


def candidate_policies(world: World, rng: np.random.Generator) -> Ints:
    """Return each candidate's action in each state, with shape (candidates, S).

    The candidates differ, and are optimal for random weights of the world's components. Those that are optimal for
    the true reward are left out, unless there are no others.
    """
    found: dict[bytes, Ints] = {}
    repeats = 0
    while len(found) < _CANDIDATES and repeats < _CANDIDATES:
        rewards = world.components @ rng.choice(_WEIGHTS, world.components.shape[1])
        actions = world.plan(rewards.reshape(world.shape)).argmax(axis=1)
        if actions.tobytes() in found or world.advantages[np.arange(len(actions)), actions].min() > -NOISE:
            repeats += 1
        else:
            found[actions.tobytes()] = actions
    return np.array(list(found.values()) or [actions])


def successor_features(world: World, features: sparse.csr_array, actions: Ints) -> sparse.csr_array:
    """Compute the expected discounted sum of the features from each state, under a deterministic policy.

    Args:
        world: The world.
        features: The features of each state and action, with shape (S * A, F).
        actions: The policy's action in each state, with shape (S,).

    Returns:
        The sums, with shape (S, F).
    """
    taken = np.arange(len(actions)) * world.mdp.num_actions + actions
    total, onward = features[taken], world.discount * world.mdp.transition_matrix()[taken]
    while onward.data.max(initial=0) > 1e-16:  # each round doubles the number of steps summed
        total, onward = total + onward @ total, onward @ onward
    return sparse.csr_array(total)


class RegretModel:
    """The loss as a function of the reward's weights.

    It keeps only the states that the pairs leave or may enter. In each, candidates with the same successor
    features are merged into one *option*, which has the weight of them all in the soft maximum.
    """

    def __init__(self, world: World, features: sparse.csr_array, candidates: Ints, loss: Loss) -> None:
        self._loss, self._features = loss, features[loss.used]
        leaving = sparse.eye_array(world.mdp.num_states, format="csr")[loss.used // world.mdp.num_actions]
        change = world.mdp.transition_matrix()[loss.used] - leaving
        states = np.union1d(leaving.indices, change.indices)
        self._change = change[:, states]
        blocks = [successor_features(world, features, each)[states] for each in candidates]
        successors = sparse.vstack(blocks, format="csr")
        hashes = successors @ np.random.default_rng(0).random(features.shape[1])
        keys = np.tile(np.arange(len(states)), len(candidates)) + 1j * hashes  # sorts by state, then by hash
        _, rows, self._merged = np.unique(keys, return_index=True, return_counts=True)
        self._options, self._owners = successors[rows], rows % len(states)
        self._firsts = np.searchsorted(self._owners, np.arange(len(states)))

    def loss_and_gradient(self, weights: Floats) -> tuple[float, Floats]:
        """Return the loss at some weights of the F features, and its gradient. Both arrays have shape (F,)."""
        values, owners, firsts = self._options @ weights, self._owners, self._firsts
        shares = self._merged * np.exp((values - np.maximum.reduceat(values, firsts)[owners]) / _TEMPERATURE)
        shares /= np.add.reduceat(shares, firsts)[owners]
        best = np.add.reduceat(shares * values, firsts)
        scores = self._features @ weights + self._change @ best
        by_score = self._loss.gradient(scores)
        by_value = (by_score @ self._change)[owners] * shares * (1 + (values - best[owners]) / _TEMPERATURE)
        return self._loss(scores), by_score @ self._features + by_value @ self._options


def _features(world: World, name: str) -> sparse.csr_array:
    """Return the named features, with those of state s and action a in row `s * A + a`."""
    if name == "components":
        return world.components
    if name == "one-hot":
        return sparse.eye_array(math.prod(world.shape), format="csr")
    raise unknown("features", name, FEATURES)
