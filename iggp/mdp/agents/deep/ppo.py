"""PPO, proximal policy optimisation (Schulman and others, 2017), with BRIDGE's settings and legal moves only.

Its network has a logit for each move, and then the state's value.
"""

from functools import partial

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.agents.deep.network import Design, Network
from iggp.mdp.agents.deep.observing import MakeNetwork
from iggp.mdp.agents.deep.training import Agent, Steps, Updates, checked_runs, record_step
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END, MDP
from iggp.runtime.arrays import Floats, Ints, Singles
from iggp.runtime.sampling import draw

ROLLOUT_LENGTHS = 128, 1280
ENVIRONMENTS, EPOCHS, BATCH = 8, 4, 256
CLIP, VALUE_WEIGHT, ENTROPY_WEIGHT, GAE_LAMBDA = 0.1, 0.5, 0.01, 0.95
_SPREAD_FLOOR = 1e-8  # added to the standard deviation of a batch's advantages


def design(mdp: MDP) -> Design:
    """Return the design of PPO's network for `mdp`."""
    return Design((mdp.num_moves, 1), rate=2.5e-4, max_norm=0.5, epsilon=1e-5, gains=(0.01, 1.0))


def measure(task: LearningTask) -> list[Runs]:
    """Return PPO's runs on `task`, for each of BRIDGE's two lengths of rollout."""
    return [attempt(task, n_steps) for n_steps in ROLLOUT_LENGTHS]


def attempt(task: LearningTask, n_steps: int) -> Runs:
    """Return PPO's runs on `task` when each environment takes `n_steps` between updates."""
    return checked_runs(task, partial(_train, task, n_steps), {"n_steps": n_steps})


def _train(task: LearningTask, n_steps: int, make: MakeNetwork, rng: np.random.Generator) -> Updates:
    mdp, budget = task.mdp, task.effort.budget
    network, nodes = make(design(mdp), rng), np.zeros(ENVIRONMENTS, np.int32)
    for taken in range(0, budget, n_steps * ENVIRONMENTS):
        count = min(n_steps * ENVIRONMENTS, budget - taken)
        steps, chances, values = _collect(task, network, nodes, count, rng)
        rewards = steps.rewards / mdp.source.reward_factor
        advantages = estimate_advantages(rewards, steps.arrivals, values, float(task.effort.discount))
        rollout = mdp.move_ids, mdp.legal_counts, steps, chances, advantages, advantages + values[:count]
        for _ in range(EPOCHS):
            for batch in np.split(rng.permutation(count), range(BATCH, count, BATCH)):
                network.descend(steps.states[batch], loss_gradient, batch, *rollout)
        yield taken + count, Agent(network, samples=True)


def _collect(
    task: LearningTask, network: Network, nodes: Ints, count: int, rng: np.random.Generator
) -> tuple[Steps, Floats, Floats]:
    """Take `count` steps, in the environments in turn, and move their `nodes` on.

    Returns the steps; each action's probability; and the value of each step's state, then of those that come next.
    """
    mdp, move_ids, uniforms = task.unrolled, task.mdp.move_ids, rng.random((count, 2))
    steps, chances, values = Steps.room_for(count), np.empty(count), np.empty(count + ENVIRONMENTS)
    for first in range(0, count, ENVIRONMENTS):
        outputs = network.outputs(mdp.states[nodes])
        _act(mdp, move_ids, outputs, nodes, uniforms, first, steps, chances, values)
    values[count:] = np.roll(network.outputs(mdp.states[nodes])[:, -1], -count)
    return steps, chances, values


@kernel
def _act(
    mdp: Unrolled,
    move_ids: Ints,
    outputs: Singles,
    nodes: Ints,
    uniforms: Floats,
    first: int,
    steps: Steps,
    chances: Floats,
    values: Floats,
) -> None:
    """Take a step in each environment, and write those from entry `first` on."""
    space = np.empty(move_ids.shape[1])
    for env in range(min(ENVIRONMENTS, len(chances) - first)):
        index, state = first + env, mdp.states[nodes[env]]
        policy = space[: mdp.legal_counts[state]]
        softmax(outputs[env], move_ids[state], policy)
        action = draw(policy, uniforms[index, 0])
        chances[index], values[index] = policy[action], outputs[env, -1]
        nodes[env] = record_step(mdp, nodes[env], action, uniforms[index, 1], steps, index)


@inner
def softmax(logits: Singles, moves: Ints, policy: Floats) -> float:
    """Fill `policy` with the probabilities of a state's legal actions, and return their entropy.

    `logits` is the state's row of outputs, `moves` has each action's move, and `policy` is as long as there are legal
    actions.
    """
    highest, total, mean = -np.inf, 0.0, 0.0
    for action in range(len(policy)):
        highest = max(highest, logits[moves[action]])
    for action in range(len(policy)):
        policy[action] = np.exp(logits[moves[action]] - highest)
        total, mean = total + policy[action], mean + policy[action] * (logits[moves[action]] - highest)
    for action in range(len(policy)):
        policy[action] /= total
    return float(np.log(total) - mean / total)


@kernel
def estimate_advantages(rewards: Floats, arrivals: Ints, values: Floats, discount: float) -> Floats:
    """Return the generalised advantage estimates of n steps that the environments took in turn.

    `rewards` and `arrivals` have shape (n,). `values` goes on for one more step of each environment.
    """
    advantages = np.zeros(len(values))
    for index in range(len(rewards) - 1, -1, -1):
        advantages[index], following = rewards[index] - values[index], index + ENVIRONMENTS
        if arrivals[index] != END:
            advantages[index] += discount * (values[following] + GAE_LAMBDA * advantages[following])
    return advantages[: len(rewards)]


@kernel
def loss_gradient(
    outputs: Singles,
    rows: Ints,
    batch: Ints,
    move_ids: Ints,
    legal_counts: Ints,
    steps: Steps,
    chances: Floats,
    advantages: Floats,
    returns: Floats,
) -> Singles:
    """Return the gradient by `outputs` of the clipped loss, with its terms for the value and the entropy.

    `batch` lists some of a rollout's `steps`, and `rows` has their rows of `outputs`. The last three arrays have, for
    every step, the probability that its action had, its advantage and its value's target.
    """
    gradient, space = np.zeros_like(outputs), np.empty(move_ids.shape[1])
    mean, square = 0.0, 0.0
    for index in batch:
        mean += advantages[index] / len(batch)
    for index in batch:
        square += (advantages[index] - mean) ** 2
    spread = np.sqrt(square / max(1, len(batch) - 1)) + _SPREAD_FLOOR
    for place, index in enumerate(batch):
        row, state, taken = rows[place], steps.states[index], steps.actions[index]
        policy, advantage = space[: legal_counts[state]], (advantages[index] - mean) / spread
        entropy = softmax(outputs[row], move_ids[state], policy)
        ratio = policy[taken] / chances[index]
        is_clipped = ratio > 1 + CLIP if advantage > 0 else ratio < 1 - CLIP
        pull = 0.0 if is_clipped else advantage * ratio
        for action, chance in enumerate(policy):
            by_entropy = -chance * (np.log(chance) + entropy) if chance > 0 else 0.0
            by_logit = -pull * ((action == taken) - chance) - ENTROPY_WEIGHT * by_entropy
            gradient[row, move_ids[state, action]] += by_logit / len(batch)
        gradient[row, -1] += 2 * VALUE_WEIGHT * (outputs[row, -1] - returns[index]) / len(batch)
    return gradient
