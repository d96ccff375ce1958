"""Train the learners with networks on BRIDGE's kinds of MDP, and time them against stable-baselines3.

Usage: python benchmarks/mdp_networks.py [speed | LEARNER:ENVIRONMENT...]

Each row is one setting of a learner, with 5 runs. "Constant" is the best return of repeating one action: where that
is optimal, an untrained network can be too.
"""

import sys

import numpy as np
from common import timed

from iggp.mdp import Effort, Recipe, TableEnv, build, with_sticky_actions
from iggp.mdp.agents.deep import dqn, ppo, sqirl
from iggp.mdp.agents.episodes import horizon_return
from iggp.mdp.agents.learning import LearningTask
from iggp.runtime.errors import MissingExtraError

LEARNERS = {
    "ppo": (Effort(budget=50_000), lambda task: ppo.attempt(task, 128)),
    "dqn": (Effort(budget=20_000), lambda task: dqn.attempt(task, 0.1)),
    "neural-sqirl": (Effort(budget=10**6, max_k=1, discount=0.99), lambda task: sqirl.measure(task)[0]),
}
ROWS = [
    *(
        "ppo:freeway_10_fs30",
        "ppo:maze_easy_l0_30_fs1",
        "ppo:maze_easy_l1_30_fs1",
        "ppo:maze_easy_l2_30_fs1",
        "ppo:fruitbot_easy_l0_6_fs8",
    ),
    *("dqn:freeway_10_fs30", "dqn:maze_easy_l2_30_fs1", "dqn:fruitbot_easy_l0_6_fs8"),
    *("neural-sqirl:MiniGrid-Empty-5x5-v0", "neural-sqirl:MiniGrid-Empty-6x6-v0"),
]


def row(learner, name):
    mdp, (effort, attempt) = Recipe(env=name).build(), LEARNERS[learner]
    task = LearningTask(with_sticky_actions(mdp) if learner == "neural-sqirl" else mdp, effort, 5, None)
    constant = max(horizon_return(task.unrolled, np.full(mdp.steps, a), True) for a in range(mdp.num_actions))
    runs, seconds = timed(lambda: attempt(task))
    return (
        f"optimum {task.optimum:.6g}, constant {constant:.3g}, {runs.setting}, steps {runs.costs.tolist()}, "
        f"returns {runs.returns.round(5).tolist()}, {seconds:.0f} s"
    )


def speed():
    """Steps a CPU second, with the same settings. Theirs needs no masks, as a slot of the table is always legal."""
    import stable_baselines3 as sb3
    import torch

    torch.set_num_threads(1)
    mdp, relu = build("tictactoe", opponent="random"), {"activation_fn": torch.nn.ReLU}
    envs = sb3.common.vec_env.DummyVecEnv([lambda: TableEnv(mdp)] * ppo.ENVIRONMENTS)
    theirs = {
        "ppo": sb3.PPO("MultiInputPolicy", envs, n_steps=128, batch_size=256, n_epochs=4, policy_kwargs=relu),
        "dqn": sb3.DQN("MultiInputPolicy", TableEnv(mdp), buffer_size=dqn.BUFFER, learning_starts=0),
    }
    for name, model in theirs.items():
        effort, attempt = LEARNERS[name]
        attempt(LearningTask(mdp, Effort(budget=20), 1, None))  # compiles
        task = LearningTask(mdp, effort, 1, None)
        task.optimum = np.inf
        ours, other = (
            timed(lambda a=attempt, t=task: a(t))[1],
            timed(lambda m=model, e=effort: m.learn(e.budget))[1],
        )
        print(
            f"{name}: {effort.budget / ours:,.0f} steps a second, against {model.num_timesteps / other:,.0f}"
        )


def main():
    for job in sys.argv[1:] or ["speed", *ROWS]:
        try:
            speed() if job == "speed" else print(f"{job}: {row(*job.split(':'))}", flush=True)
        except MissingExtraError as error:
            print(f"{job}: {error}")


if __name__ == "__main__":
    main()
