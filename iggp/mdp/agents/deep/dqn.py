"""DQN, the deep Q-network (Mnih and others, 2015), with BRIDGE's settings and legal moves only."""

from functools import partial

import numpy as np

from gdl.jit import kernel
from iggp.mdp.agents.deep.network import Design
from iggp.mdp.agents.deep.observing import MakeNetwork
from iggp.mdp.agents.deep.training import (
    Agent,
    Steps,
    Updates,
    best_action,
    best_values,
    checked_runs,
    record_step,
)
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import MDP
from iggp.runtime.arrays import Floats, Ints, Singles

EXPLORATION_FRACTIONS = 0.1, 1.0
BUFFER, BATCH, UPDATE_EVERY, TARGET_EVERY, FINAL_EPSILON = 100_000, 32, 4, 1000, 0.01


def design(mdp: MDP) -> Design:
    """Return the design of DQN's network for `mdp`."""
    return Design((mdp.num_moves,), rate=1e-4, max_norm=10)


def measure(task: LearningTask) -> list[Runs]:
    """Return DQN's runs on `task`, for each of BRIDGE's two schedules of exploration."""
    return [attempt(task, share) for share in EXPLORATION_FRACTIONS]


def attempt(task: LearningTask, exploration_fraction: float) -> Runs:
    """Return DQN's runs on `task` when its share of random moves falls over this fraction of the budget."""
    setting = {"exploration_fraction": exploration_fraction}
    return checked_runs(task, partial(_train, task, exploration_fraction), setting)


def _train(task: LearningTask, fraction: float, make: MakeNetwork, rng: np.random.Generator) -> Updates:
    """Play and learn in rounds, each with a target network of its own, which is asked once about a state."""
    mdp, budget, factor = task.mdp, task.effort.budget, float(task.mdp.source.reward_factor)
    network, target = make(design(mdp), rng), make(design(mdp), rng)
    buffer, node, states = Steps.room_for(min(BUFFER, budget)), 0, task.unrolled.states
    no_outputs, discount = np.empty((0, mdp.num_moves), np.float32), float(task.effort.discount)
    for start in range(0, budget, TARGET_EVERY):
        target.set_weights(network.weights())
        values = np.append(np.full(mdp.num_states, np.nan), 0.0)  # by the target network; the last is for END
        clock = np.arange(start, min(start + TARGET_EVERY, budget))
        epsilons = np.interp(clock, [0, fraction * budget], [1, FINAL_EPSILON])
        explores, uniforms = (
            (rng.random(len(clock)) < epsilons).tolist(),
            rng.random((len(clock), 2)).tolist(),
        )
        for step, is_random, (choice, chance) in zip(clock.tolist(), explores, uniforms, strict=True):
            outputs = no_outputs if is_random else network.outputs(states[node : node + 1])
            node = _act(task.unrolled, mdp.move_ids, outputs, node, choice, chance, buffer, step % BUFFER)
            if (step + 1) % UPDATE_EVERY == 0 or step + 1 == budget:
                batch, sampled, unknown = _sample(buffer, min(step + 1, BUFFER), rng.random(BATCH), values)
                if len(unknown):
                    values[unknown] = best_values(target.outputs(unknown), mdp.move_ids, unknown)
                network.descend(sampled, loss_gradient, batch, mdp.move_ids, buffer, values, factor, discount)
                yield step + 1, Agent(network)


@kernel
def _act(
    mdp: Unrolled,
    move_ids: Ints,
    outputs: Singles,
    node: int,
    choice: float,
    chance: float,
    buffer: Steps,
    index: int,
) -> int:
    """Take the best action by the one row of `outputs`, or a random one if it has none, and return the next node.

    `choice` and `chance` are the uniform numbers for the action and for its outcome.
    """
    state = mdp.states[node]
    action = (
        best_action(outputs[0], move_ids[state]) if len(outputs) else int(choice * mdp.legal_counts[state])
    )
    return record_step(mdp, node, action, chance, buffer, index)


@kernel
def _sample(buffer: Steps, size: int, uniforms: Floats, values: Floats) -> tuple[Ints, Ints, Ints]:
    """Draw from the first `size` steps. Return their indices, their states, and their arrivals that lack `values`."""
    batch = np.empty(len(uniforms), np.int64)
    states, unknown, count = np.empty(len(batch), np.int32), np.empty(len(batch), np.int32), 0
    for place, uniform in enumerate(uniforms):
        batch[place] = index = int(uniform * size)
        states[place], unknown[count] = buffer.states[index], buffer.arrivals[index]
        count += np.isnan(values[buffer.arrivals[index]])
    return batch, states, unknown[:count]


@kernel
def loss_gradient(
    outputs: Singles,
    rows: Ints,
    batch: Ints,
    move_ids: Ints,
    buffer: Steps,
    values: Floats,
    factor: float,
    discount: float,
) -> Singles:
    """Return the gradient by `outputs` of the mean Huber loss of some steps of the `buffer`.

    `batch` lists the steps, and `rows` has their rows of `outputs`. A step's target is its reward over `factor`, plus
    `discount` times the entry of `values` for the state that it led to.
    """
    gradient = np.zeros_like(outputs)
    for place, index in enumerate(batch):
        row, move = rows[place], move_ids[buffer.states[index], buffer.actions[index]]
        error = (
            outputs[row, move] - buffer.rewards[index] / factor - discount * values[buffer.arrivals[index]]
        )
        gradient[row, move] += min(max(error, -1.0), 1.0) / len(batch)
    return gradient
