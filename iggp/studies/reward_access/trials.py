"""The jobs of the study: each is one approach under one seed, and gives rows of tidy tables."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from numpy.random import Generator

from iggp.runtime.seeds import generator, seed_for
from iggp.studies.game_setup import GameSetup
from iggp.studies.reward_access.dqn import SmallDQN
from iggp.studies.reward_access.families.cheetah import Cheetah, CheetahAgent
from iggp.studies.reward_access.families.family import Episodes, Family
from iggp.studies.reward_access.families.goals import Goals
from iggp.studies.reward_access.families.grid import CELLS, SIDE, Grid
from iggp.studies.reward_access.families.slider import Slider
from iggp.studies.reward_access.lifetime import Episode, Lifetime, TabularAgent, TaskAgent
from iggp.studies.runs import JobRows, Row

BLOCKS, BLOCK_STEPS = 30, 100
_CHECKPOINTS = 10


class ApproachTrial(NamedTuple):
    """The job of playing a number of episodes with one approach. `trial` numbers the repeats under `seed`."""

    approach: str
    seed: int
    trial: int
    episodes: int

    def lifetime(self, family: Family, new_agent: Callable[[int, Generator], TaskAgent]) -> Lifetime:
        """Start the run on a family. `new_agent` is given the length of an observation, and a random stream.

        Every approach gets the same two streams: one for the tasks, and another for its agent.
        """
        rng = generator(self.seed, family.name, "agent", self.trial)
        seed = seed_for(self.seed, family.name, "tasks", self.trial)
        return Lifetime(Episodes(family, self.approach), lambda inputs: new_agent(inputs, rng), seed)

    def row(self, cells: Row) -> Row:
        """Return a table's row that has the approach, the trial and these cells."""
        return {"approach": self.approach, "trial": self.trial, **cells}

    def episode_row(self, number: int, episode: Episode) -> Row:
        """Return the table's row for an episode with this number."""
        cells = {"episode": number, "task": episode.task, "greedy": episode.greedy, "return": episode.total}
        return self.row(cells)


def grid(job: ApproachTrial) -> JobRows:
    """Return rows for each episode on the grid, and for the goals and visits of a second run in blocks of steps."""

    def new_agent(inputs: int, rng: Generator) -> TabularAgent:
        epsilon = 1.0 if job.approach == "random" else 0.1
        return TabularAgent(Grid.actions, rng, epsilon=epsilon, discount=0.9, rate=0.5)

    lifetime = job.lifetime(Grid(), new_agent)
    episodes = [job.episode_row(number, lifetime.play()) for number in range(1, job.episodes + 1)]
    lifetime = job.lifetime(Grid(), new_agent)
    blocks = [list(lifetime.block(BLOCK_STEPS)) for _ in range(BLOCKS)]
    goals = [sum(episode.ended for episode in block) for block in blocks]
    visits = Counter(state for block in blocks for episode in block for state in episode.states)
    return {
        "grid": episodes,
        "grid_goals": [job.row({"block": block, "goals": count}) for block, count in enumerate(goals, 1)],
        "grid_visits": [
            job.row({"row": cell // SIDE, "column": cell % SIDE, "cell": kind, "visits": visits[cell]})
            for cell, kind in enumerate(CELLS)
        ],
    }


def slider(job: ApproachTrial) -> JobRows:
    """Return a row for each greedy episode of a DQN on the slider."""
    lifetime = job.lifetime(Slider(), lambda inputs, rng: SmallDQN(inputs, Slider.actions, rng))
    played = lifetime.schedule(job.episodes)
    return {"slider": [job.episode_row(number, episode) for number, episode in played if episode.greedy]}


def cheetah(job: ApproachTrial) -> JobRows:
    """Return a row for each episode of DDPG on the cheetah."""
    from iggp.studies.deep.core import seeded

    steps = job.episodes * Cheetah.limit
    with seeded(seed_for(job.seed, "cheetah", "torch", job.trial)):
        lifetime = job.lifetime(Cheetah(), lambda inputs, rng: CheetahAgent(inputs, steps, rng))
        return {"cheetah": [job.episode_row(*pair) for pair in lifetime.schedule(job.episodes)]}


def game(job: tuple[GameSetup, Sequence[Sequence[float]], ApproachTrial]) -> JobRows:
    """Run Q-learning that explores half the time, and return its greedy policy's exact return at each checkpoint.

    The job gives the game, what each task pays for each goal value, and the trial.
    """
    setup, tasks, trial = job
    family, rng = Goals(setup.mdp(trial.seed), tasks), generator(trial.seed, "game", "agent", trial.trial)
    agent = TabularAgent(family.actions, rng, epsilon=0.5, discount=family.discount, rate=1.0, decay=0.7)
    lifetime, rows = trial.lifetime(family, lambda *_: agent), []
    checkpoints = {-(-trial.episodes * part // _CHECKPOINTS) for part in range(1, _CHECKPOINTS + 1)}
    for number in range(1, trial.episodes + 1):
        lifetime.play()
        if number in checkpoints:
            score = family.greedy_return(agent, lifetime.episodes)
            rows.append(trial.row({"episode": number, "return": score}))
    return {"game": rows}
