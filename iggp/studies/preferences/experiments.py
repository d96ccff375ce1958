"""The study's jobs. Each runs one experiment on one world, and gives rows for the tables."""

from itertools import product
from typing import NamedTuple

import numpy as np

from iggp.runtime.arrays import Floats
from iggp.runtime.seeds import generator
from iggp.studies.game_setup import GameSetup
from iggp.studies.preferences.gridworlds import delivery_world, loop_world
from iggp.studies.preferences.learners import regret
from iggp.studies.preferences.learners.fitting import fit
from iggp.studies.preferences.learners.shaping import INTERVAL, area_above, learning_curve
from iggp.studies.preferences.segments import LENGTH, Pairs, label, sample_segments
from iggp.studies.preferences.world import World
from iggp.studies.runs import JobRows, Row

LABELS = "noiseless", "stochastic"
_LOOP_LENGTHS, _LOOP_PAIRS = (1, 2), (10, 100, 1000)
_REGRET_PAIRS = 3000
_SHIFTS = -100, -10, -1, 0, 1, 10, 100
_MAXIMA = 200  # the most states of a world whose largest entry of g is recorded


class PreferencesSize(NamedTuple):
    """How many trials each experiment has, and on how many pairs. A trial has a gridworld of its own."""

    trials: int
    pairs: tuple[int, ...]
    loop_trials: int
    shaping_trials: int
    shaping_pairs: int
    regret_trials: int


class Condition(NamedTuple):
    """How one set of pairs is drawn and labelled."""

    labels: str
    pairs: int
    absorbing: bool = True
    length: int = LENGTH


class WorldTrial(NamedTuple):
    """The job of running one experiment on one world. On a game, trials differ only in their pairs."""

    number: int
    seed: int
    size: PreferencesSize
    model: str
    length: int
    setup: GameSetup | None

    def rng(self, *purpose: str | int) -> np.random.Generator:
        """Return this trial's random stream for a purpose."""
        return generator(self.seed, self.number, *purpose)

    def world(self) -> World:
        """Return the game's world, or else a delivery gridworld of this trial's own."""
        return World(self.setup.mdp(self.seed)) if self.setup else delivery_world(self.rng("world"))

    def pairs(self, world: World, condition: Condition) -> Pairs:
        """Draw and label pairs in a world, as the condition says."""
        rng = self.rng("pairs", *condition)
        labels, count, absorbing, length = condition
        segments = sample_segments(world, count, rng, length=length, absorbing=absorbing)
        noise = rng if labels == "stochastic" else None
        return Pairs(segments, label(world, segments, model=self.model, noise=noise))

    def fit(self, world: World, pairs: Pairs) -> Floats:
        """Return the table g that fits some pairs of a world, with shape (S, A)."""
        return fit(pairs, world.shape, self.rng("start"))

    def noiseless_pairs(self, world: World, count: int) -> Pairs:
        """Draw `count` pairs with absorbing transitions in a world, and label them without noise."""
        return self.pairs(world, Condition("noiseless", count, length=self.length))


def absorbing(trial: WorldTrial) -> JobRows:
    """Fit g with and without absorbing transitions, use it in both ways, and return rows for Figures 3, 4, 10 and
    11.
    """
    world, returns, maxima = trial.world(), list[Row](), list[Row]()
    states = np.sort(trial.rng("states").permutation(world.live)[:_MAXIMA])
    for values in product(LABELS, trial.size.pairs, (True, False), [trial.length]):
        condition = Condition(*values)
        pairs = trial.pairs(world, condition)
        g, key = trial.fit(world, pairs), {"trial": trial.number, **condition._asdict()}
        for learner, score in _both_uses(world, g).items():
            returns.append(key | {"learner": learner, "scaled_return": score, "ties": pairs.ties})
        largest = g.max(axis=1, where=world.mdp.legal, initial=-np.inf)
        maxima += [key | {"state": state, "maximum": largest[state]} for state in states]
    about = {"optimal_return": world.optimal_return, "uniform_return": world.uniform_return}
    worlds = [{"trial": trial.number, "states": len(world.live), **about}]
    return {"worlds": worlds, "returns": returns, "maxima": maxima}


def loops(trial: WorldTrial) -> JobRows:
    """Return the rows of Figure 5, which sets the best loop under g against what planning with g gains or loses."""
    kind, rows = trial.number % 3 + 1, []
    world = loop_world(trial.rng("loop world"), kind)
    for values in product(LABELS, _LOOP_PAIRS, [True], _LOOP_LENGTHS):
        condition = Condition(*values)
        g = trial.fit(world, trial.pairs(world, condition))
        greedy, as_reward = np.clip(list(_both_uses(world, g).values()), -1, 1)
        found = {"largest_loop": world.largest_loop(g), "gain": as_reward - greedy}
        rows.append({"trial": trial.number, "class": kind, **condition._asdict(), **found})
    return {"loops": rows}


def shifts(trial: WorldTrial) -> JobRows:
    """Add constants to g, and return rows of how long and how well its plans play. On a game this replaces `loops`."""
    world, rows = trial.world(), []
    g = trial.fit(world, trial.noiseless_pairs(world, trial.size.shaping_pairs))
    shortest, longest = (world.expected_length(world.plan(np.full(world.shape, pay))) for pay in (-1, 1))
    extremes = {"shortest": shortest, "longest": longest}
    for shift in _SHIFTS:
        policy = world.plan(g + shift)
        found = {"scaled_return": world.scaled_return(policy), "length": world.expected_length(policy)}
        rows.append({"trial": trial.number, "shift": shift, **found, **extremes})
    return {"shifts": rows}


def shaping(trial: WorldTrial) -> JobRows:
    """Return the rows of Figure 6, which shows Q-learning on the true reward and on g."""
    world, curves = trial.world(), list[Row]()
    g = trial.fit(world, trial.noiseless_pairs(world, trial.size.shaping_pairs))
    summary = {"trial": trial.number, "greedy": np.clip(world.scaled_return(world.greedy(g)), -1, 1)}
    for name, rewards in {"true": None, "g": g}.items():
        curve = learning_curve(world, trial.rng("episodes"), rewards=rewards)
        summary[f"area_{name}"] = area_above(curve)
        for point, score in enumerate(curve):
            episode = point * INTERVAL
            curves.append({"trial": trial.number, "reward": name, "episode": episode, "scaled_return": score})
    return {"curves": curves, "shaping": [summary]}


def learners(trial: WorldTrial) -> JobRows:
    """Return a row for each of the three learners, which all learn from the same pairs."""
    world = trial.world()
    pairs = trial.noiseless_pairs(world, _REGRET_PAIRS)
    scores = _both_uses(world, trial.fit(world, pairs))
    for features in ["components"] if trial.setup else regret.FEATURES:
        rewards = regret.fit_reward(world, pairs, trial.rng("regret"), features=features)
        scores[f"regret-{features}"] = world.scaled_return(world.plan(rewards))
    key = {"trial": trial.number, "pairs": _REGRET_PAIRS}
    return {"learners": [key | {"learner": name, "scaled_return": score} for name, score in scores.items()]}


def _both_uses(world: World, g: Floats) -> dict[str, float]:
    return {"greedy": world.scaled_return(world.greedy(g)), "as-reward": world.scaled_return(world.plan(g))}
