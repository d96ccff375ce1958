"""The study on a Gymnasium environment: a behaviour agent fills a batch, and each learner learns from it."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from math import isnan, nan

import numpy as np

from iggp.studies.batch.continuous import BCQ, Cloning, DiscretisedDQN, VAECloning
from iggp.studies.batch.discrete import DiscreteBCQ
from iggp.studies.batch.experiments.networks import train_offline
from iggp.studies.batch.experiments.simulators import Array, Policy, Simulator, roll_out
from iggp.studies.batch.experiments.trials import BEHAVIOUR, RANDOM, RegimeTrial
from iggp.studies.batch.regimes import CONCURRENT, Regime
from iggp.studies.batch.transitions import Batch, TransitionRow
from iggp.studies.deep.baselines import DDPG, DQN
from iggp.studies.deep.core import DISCOUNT, NeuralLearner, Replay, seeded
from iggp.studies.runs import JobRows, Row

_EPISODES = 10  # in each evaluation, from the same starts for every learner
_PROBES = 16  # pairs whose true value is measured
_HORIZON = 500  # of a true value: later rewards have less than 1% of the weight
_SCALED = -1, 1  # the bounds of a simulator's continuous actions


class EnvironmentExperiment:
    """One trial in the environment `name`. Episode k of its batch starts from the seed `_first_seed + k`."""

    def __init__(self, name: str, trial: RegimeTrial) -> None:
        self._trial, self._rng = trial, trial.generator(BEHAVIOUR)
        self._evaluators = [Simulator(name) for _ in range(max(_EPISODES, _PROBES))]
        self._simulator = Simulator(name)
        self._first_seed = trial.seed_for("episodes")
        self._beginnings: list[int] = []

    def learners(self) -> dict[str, Callable[[], NeuralLearner]]:
        """Return a function that makes each learner for this environment, by the learner's name."""
        shape, widths = (self._simulator.inputs, self._simulator.outputs), self._trial.layers
        if self._simulator.discrete:
            return {
                "dqn": partial(DQN, *shape, hidden=widths(256, 256)),
                "bcq": partial(DiscreteBCQ, *shape, hidden=widths(256, 256)),
                "cloning": partial(DiscreteBCQ, *shape, hidden=widths(256, 256), threshold=1),
            }
        return {
            "ddpg": partial(DDPG, *shape, hidden=widths(400, 300)),
            "dqn": partial(DiscretisedDQN, *shape, hidden=widths(400, 300), bounds=_SCALED),
            "bcq": partial(BCQ, *shape, hidden=widths(400, 300), vae_hidden=widths(750, 750), bounds=_SCALED),
            "cloning": partial(Cloning, *shape, hidden=widths(400, 300), bounds=_SCALED),
            "vae-cloning": partial(VAECloning, *shape, hidden=widths(750, 750), bounds=_SCALED),
        }

    def collect(self) -> tuple[Batch, list[Row]]:
        """Return the regime's batch, and the rows of the behaviour that the learners are measured against."""
        trial, regime = self._trial, self._trial.regime
        agent = self.learners()["dqn" if self._simulator.discrete else "ddpg"]()
        batch, scores = self._train_online(agent, regime if regime.learning else CONCURRENT)
        final = self._score(agent.act)
        if not regime.learning:
            batch = Batch.of(islice(self._experience(agent, regime), trial.batch_steps))
            final = regime.clean * final + (1 - regime.clean) * self._score(partial(self._noisy, agent))
        seen = {done: regime.visible(trial.steps, done, trial.updates) for done in trial.checkpoints}
        return batch, [trial.row(BEHAVIOUR, done, scores.get(steps, final)) for done, steps in seen.items()]

    def chance(self, batch: Batch) -> Iterator[Row]:
        """Yield the rows of uniformly random play, on the starts and the batch's pairs that judge the learners."""
        draw = partial(self._simulator.random_action, self._trial.generator(RANDOM))

        def policy(observations: Array) -> Array:
            return np.array([draw() for _ in observations])

        score = self._score(policy)
        for done in self._trial.checkpoints:
            rows = self._trial.probes(len(batch.rewards), done, _PROBES)
            yield self._trial.row(RANDOM, done, score, truth=self.true_value(policy, batch, rows))

    def study(self, name: str, batch: Batch) -> Iterator[Row]:
        """Train the named learner on the batch that `collect` gave, and yield a row for each checkpoint."""
        learner = self.learners()[name]()
        for done in train_offline(learner, batch, self._trial):
            rows = self._trial.probes(len(batch.rewards), done, _PROBES)
            estimate = float(learner.value(batch.states[rows], batch.actions[rows]).mean())
            truth = nan if isnan(estimate) else self.true_value(learner.act, batch, rows)
            yield self._trial.row(name, done, self._score(learner.act), estimate, truth)

    def _train_online(self, agent: NeuralLearner, regime: Regime) -> tuple[Batch, dict[int, float]]:
        """Train an agent as it acts. Return all that it saw and, if the batch grows, its return at each checkpoint."""
        trial, simulator = self._trial, self._simulator
        warm_up = min(trial.steps // 20, 1000 if simulator.discrete else 25_000)
        marks = {regime.visible(trial.steps, done, trial.updates) for done in trial.checkpoints}
        replay = Replay.empty(trial.steps, np.zeros(simulator.inputs), simulator.random_action(self._rng))
        steps, scores = [], {}
        for step in islice(self._experience(agent, regime, warm_up), trial.steps):
            steps.append(step)
            replay.add(*step)
            if replay.size > warm_up:
                agent.train(replay, 1)
            if trial.regime.growing and replay.size in marks:
                scores[replay.size] = self._score(agent.act)
        return Batch.of(steps), scores

    def _experience(self, agent: NeuralLearner, regime: Regime, warm_up: int = 0) -> Iterator[TransitionRow]:
        """Yield the agent's steps without end. The first `warm_up` of them are random."""
        simulator, rng, done = self._simulator, self._rng, 0
        self._beginnings = []
        for seed in count(self._first_seed):
            observation, clean = simulator.reset(seed), rng.random() < regime.clean
            self._beginnings.append(done)
            for _ in range(simulator.limit):
                action = simulator.random_action(rng) if done < warm_up else agent.act(observation[None])[0]
                if done >= warm_up and not clean:
                    action = simulator.explore(action, regime, rng)
                following, reward, ended = simulator.step(action)
                yield observation, action, reward, following, ended
                observation, done = following, done + 1
                if ended:
                    break

    def _noisy(self, agent: NeuralLearner, observations: Array) -> Array:
        explore, regime = self._simulator.explore, self._trial.regime
        return np.array([explore(best, regime, self._rng) for best in agent.act(observations)])

    def _score(self, policy: Policy) -> float:
        evaluators, seed = self._evaluators[:_EPISODES], self._trial.seed_for("evaluation")
        starts = [evaluator.reset(seed + index) for index, evaluator in enumerate(evaluators)]
        return float(roll_out(evaluators, starts, policy, self._simulator.limit, 1.0).mean())

    def true_value(self, policy: Policy, batch: Batch, rows: Array) -> float:
        """Return a policy's mean discounted return from the pairs in some `rows` of the batch.

        Each pair is reached by playing its episode again.
        """
        going = rows[~batch.terminals[rows]]
        for evaluator, row in zip(self._evaluators, going, strict=False):
            episode = bisect_right(self._beginnings, row) - 1
            evaluator.reset(self._first_seed + episode)
            for action in batch.actions[self._beginnings[episode] : row + 1]:
                evaluator.step(action)
        later = roll_out(self._evaluators, list(batch.next_states[going]), policy, _HORIZON, DISCOUNT)
        return float((batch.rewards[rows].sum() + DISCOUNT * later.sum()) / len(rows))


def environment(job: tuple[str, RegimeTrial]) -> JobRows:
    """Collect a batch in the job's environment, train every learner on it, and return their curves."""
    name, trial = job
    experiment = EnvironmentExperiment(name, trial)
    with seeded(trial.seed_for(BEHAVIOUR)):
        batch, rows = experiment.collect()
    rows += experiment.chance(batch)
    for learner in experiment.learners():
        with seeded(trial.seed_for(learner)):
            rows += experiment.study(learner, batch)
    return {"curves": rows}
