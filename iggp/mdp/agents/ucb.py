"""Tabular UCB for a deterministic MDP: act greedily on a model in which an untried move pays the most for ever.

Trying a move can only lower the model's values. So the model is not solved again after each step: old values
are kept as upper bounds, and tightened only along the paths that look best.
"""

from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END, EPSILON
from iggp.runtime.arrays import Bools, Floats, Ints


class _Model(NamedTuple):
    mdp: Unrolled
    tried: Bools
    ceilings: Floats
    """By node: the largest reward, for each step that is left."""
    bounds: Floats
    path: Ints
    """Scratch space."""


def measure(task: LearningTask) -> list[Runs]:
    """Return UCB's runs on `task`. It has only one setting."""
    results = [run(task.unrolled, task.optimum, task.effort.budget, rng) for rng in task.streams()]
    return [task.judge(results, {})]


@kernel
def run(mdp: Unrolled, optimum: float, budget: int, rng: np.random.Generator) -> tuple[int, float]:
    """Play until an episode's return is `optimum`, or `budget` steps are spent.

    Returns the steps taken, and the best return of any episode.
    """
    ceilings = np.zeros(len(mdp.states) + 1)
    for step in range(len(mdp.layers) - 1):
        ceilings[mdp.layers[step] : mdp.layers[step + 1]] = max(0.0, mdp.rewards.max()) * (mdp.horizon - step)
    tried, path = np.zeros(mdp.rewards.shape, np.bool_), np.empty(mdp.horizon, np.int64)
    model, steps, best = _Model(mdp, tried, ceilings, ceilings.copy(), path), 0, -np.inf
    while steps < budget and best < optimum - EPSILON:
        node, total = 0, 0.0
        while node != END:
            state, action = mdp.states[node], _choose(model, node, rng)
            tried[state, action] = True
            total += mdp.rewards[state, action]
            node, steps = mdp.successors[node, action, 0], steps + 1
        best = max(best, total)
    return steps, best


@inner
def _choose(model: _Model, node: int, rng: np.random.Generator) -> int:
    """Draw uniformly from the actions that are best in the model."""
    state = model.mdp.states[node]
    enough = _settle(model, node) - EPSILON
    while True:
        action = int(rng.random() * model.mdp.legal_counts[state])
        if model.tried[state, action] and _bound(model, node, action) >= enough:
            _settle(model, model.mdp.successors[node, action, 0])
        if _bound(model, node, action) >= enough:
            return action


@inner
def _bound(model: _Model, node: int, action: int) -> float:
    state = model.mdp.states[node]
    if not model.tried[state, action]:
        return float(model.ceilings[node])
    return float(model.mdp.rewards[state, action] + model.bounds[model.mdp.successors[node, action, 0]])


@inner
def _tighten(model: _Model, node: int) -> int:
    """Set a node's bound to that of its best action, and return the node which that is known to lead to."""
    state, best, onward = model.mdp.states[node], -np.inf, END
    for action in range(model.mdp.legal_counts[state]):
        if not model.tried[state, action]:
            model.bounds[node] = model.ceilings[node]
            return END
        if _bound(model, node, action) > best:
            best, onward = _bound(model, node, action), model.mdp.successors[node, action, 0]
    model.bounds[node] = best
    return onward


@inner
def _settle(model: _Model, start: int) -> float:
    """Make a node's bound exact: search depth first, and back up whenever a bound falls."""
    node, depth = start, 0
    while node != END:
        before = model.bounds[node]
        onward = _tighten(model, node)
        if model.bounds[node] < before and depth:
            depth -= 1
            node = model.path[depth]
        else:
            model.path[depth], node, depth = node, onward, depth + 1
    return float(model.bounds[start])
