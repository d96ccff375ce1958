"""GORP, greedy over a random policy (Laidlaw, Russell and Dragan, 2023).

It fixes one action an iteration. It tries each sequence of the next k actions m times, exploring after it,
and keeps the first action of the sequence with the best mean return.
"""

from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.mdp.agents.episodes import explore, horizon_return, take_step
from iggp.mdp.agents.learning import LearningTask, Runs
from iggp.mdp.solving.unrolled import Unrolled
from iggp.mdp.table import END
from iggp.runtime.arrays import Floats, Ints

_ABREAST = 256  # episodes that advance together, so that their reads from memory overlap


class GorpRun(NamedTuple):
    """What one run of GORP found, and what it cost."""

    actions: Ints
    """The action that was fixed for each step, with shape (T,)."""
    mean_returns: Floats
    """The mean return of all the episodes of each iteration, with shape (T,)."""
    steps: int
    """All the steps that an agent takes, those that replay the fixed actions included."""


def measure(task: LearningTask) -> list[Runs]:
    """Return, for each lookahead, GORP's runs on `task` with the fewest rollouts that are enough."""
    return task.search(_attempt, task.mdp.num_actions)


def _attempt(task: LearningTask, k: int, m: int) -> Runs:
    runs = [run(task.unrolled, k, m, task.effort.rank_by_best, rng) for rng in task.streams(k, m)]
    actions, means, _ = map(np.array, zip(*runs, strict=True))
    details = {"actions": actions.T.tolist(), "mean_rewards": means.T.tolist()}
    details["timesteps_per_iteration"] = m * task.mdp.num_actions**k * task.mdp.steps
    results = [(each.steps, horizon_return(task.unrolled, each.actions, True)) for each in runs]
    return task.judge(results, {"k": k, "m": m})._replace(details=details)


@kernel
def run(mdp: Unrolled, k: int, m: int, by_best: bool, rng: np.random.Generator) -> GorpRun:
    """Run GORP once in `mdp`, with lookahead `k` and `m` rollouts of each sequence.

    With `by_best`, a sequence is ranked by its best return and not by its mean.
    """
    actions = mdp.successors.shape[1]
    plan, means, steps = np.zeros(mdp.horizon + k, np.int64), np.zeros(mdp.horizon), 0
    nodes, returns = np.empty(_ABREAST, np.int64), np.empty(_ABREAST)
    for fixed in range(mdp.horizon):
        best, first = -np.inf, 0
        for sequence in range(actions**k):
            digits = sequence
            for place in range(fixed + k - 1, fixed - 1, -1):
                digits, plan[place] = divmod(digits, actions)
            total, highest, taken = _play(mdp, plan[: fixed + k], m, rng, nodes, returns)
            means[fixed] += total / m / actions**k
            steps += taken
            score = highest if by_best else total
            if score > best:
                best, first = score, plan[fixed]
        plan[fixed] = first
    return GorpRun(plan[: mdp.horizon], means, steps)


@inner
def _play(
    mdp: Unrolled, plan: Ints, m: int, rng: np.random.Generator, nodes: Ints, returns: Floats
) -> tuple[float, float, int]:
    """Play m episodes that follow the plan and then explore: their total return, best return and steps."""
    start, banked, shared = 0, 0.0, 0
    while mdp.successors.shape[2] == 1 and shared < len(plan) and start != END:  # alike in every episode
        start, reward = take_step(mdp, start, plan[shared], rng)
        banked, shared = banked + reward, shared + 1
    if start == END:
        return m * banked, banked, m * shared
    total, highest, steps = 0.0, -np.inf, m * shared
    for begun in range(0, m, _ABREAST):
        live, step = min(_ABREAST, m - begun), shared
        nodes[:live], returns[:live] = start, 0.0
        while live:
            kept = 0
            for episode in range(live):
                node = nodes[episode]
                action = plan[step] if step < len(plan) else explore(mdp, node, rng)
                node, reward = take_step(mdp, node, action, rng)
                total += reward
                nodes[kept], returns[kept] = node, returns[episode] + reward
                highest = max(highest, returns[kept] if node == END else -np.inf)
                kept += node != END
            steps, live, step = steps + live, kept, step + 1
    return m * banked + total, banked + highest, steps
