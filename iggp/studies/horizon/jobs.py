"""The study's jobs: making some of a game's MDPs, analysing them and learning them."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import gdl
from iggp.mdp import Analysis, Effort, analyze
from iggp.mdp.bridge.returns import return_distribution
from iggp.runtime.seeds import seed_for
from iggp.studies.game_setup import GameSetup
from iggp.studies.horizon import learners, variants
from iggp.studies.horizon.variants import OPPONENT, Variant
from iggp.studies.runs import JobRows

NEARLY_OPTIMAL = 0.95
"""The scaled return that counts as learned against the opponents from minimax to random. Elsewhere it is 1."""

NOTHING_TO_LEARN = "all policies are equally good"
REWARDS, OPPONENTS = "rewards", "opponents"
_MAKERS: dict[str, Callable[[gdl.Graph, str | None, int], Iterator[Variant]]] = {
    REWARDS: variants.reward_variants,
    OPPONENTS: variants.opponent_variants,
}
_without_game_warnings = partial(warnings.catch_warnings, action="ignore", category=gdl.GameWarning)


class Game(NamedTuple):
    """A game of the study."""

    name: str
    setup: GameSetup | None = None
    """None for a fresh game, which is made from its name only when a job needs it."""


class GameJob(NamedTuple):
    """The job of running some learners on the variants of a game that differ in their rewards or their opponents."""

    game: Game
    varied: str
    """`REWARDS` or `OPPONENTS`."""
    seed: int
    max_states: int
    learners: tuple[str, ...]
    budget: int
    runs: int


def analyses(job: GameJob) -> list[tuple[Variant, Analysis]]:
    """Build the job's MDPs. Raises `gdl.Error` if the game is too large, has chance or secrets, or is faulty."""
    setup = job.game.setup or GameSetup.of(job.game.name)
    with _without_game_warnings():
        graph = setup.source.load().graph(job.max_states)
        made = _MAKERS[job.varied](graph, setup.role, seed_for(job.seed, "opponent", job.game.name))
        return [(variant, analyze(variant.mdp)) for variant in made]


def analyse_and_learn(job: GameJob) -> JobRows:
    """Return the rows of each MDP's predictors and of its learners' steps, or of why an MDP is left out."""
    try:
        found = analyses(job)
        with _without_game_warnings():
            mdps = [
                _key(job, variant) | _describe(variant, analysis)
                for variant, analysis in _worth_learning(found)
            ]
    except gdl.Error as error:
        kind = OPPONENT if job.varied == OPPONENTS else variants.BASE
        return {"skipped": [{"game": job.game.name, "variant": kind, "reason": error.message}]}
    trivial = [_key(job, variant) for variant, analysis in found if analysis.all_policies_equal]
    skipped = [key | {"reason": NOTHING_TO_LEARN} for key in trivial]
    return {"mdps": mdps, "learning": list(_learn(job, found)), "skipped": skipped}


def learn(job: GameJob) -> JobRows:
    """Return only the rows of the learners' steps, for a game that `analyse_and_learn` has kept."""
    return {"learning": list(_learn(job, analyses(job)))}


def _worth_learning(found: list[tuple[Variant, Analysis]]) -> list[tuple[Variant, Analysis]]:
    return [(variant, analysis) for variant, analysis in found if not analysis.all_policies_equal]


def _key(job: GameJob, variant: Variant) -> dict[str, Any]:
    return {"game": job.game.name, "variant": variant.kind, "random_moves": variant.random_moves}


def _describe(variant: Variant, analysis: Analysis) -> dict[str, Any]:
    """An MDP's sizes, returns and predictors. Every opponent gets the stochastic horizon, so that they compare."""
    mdp, chance = variant.mdp, analysis.reward_optimal_probability
    horizon = (
        analysis.stochastic_effective_horizon if variant.kind == OPPONENT else analysis.effective_horizon
    )
    steps, actions = math.log10(mdp.steps), math.log10(mdp.num_actions)
    predictors = analysis.log10_bounds | {
        "effective_horizon": 2 * steps + horizon * actions,
        "k_min": 2 * steps + analysis.k_min * actions,
        "guessing": steps - math.log10(chance) if chance else math.inf,
    }
    return {
        "players": variant.players,
        "states": mdp.num_states,
        "horizon": mdp.steps,
        "actions": mdp.num_actions,
        "distinct_returns": len(return_distribution(mdp)[0]) if variant.kind == variants.BASE else None,
        "reward_exploration": analysis.reward_exploration,
        "reward_greedy": analysis.greedy_returns[0],
        "reward_optimal": analysis.reward_optimal,
        "k_min": analysis.k_min,
        "epw": analysis.epw,
        "effective_horizon": _stored(horizon),
        **{f"log10_{name}": _stored(value) for name, value in predictors.items()},
    }


def _learn(job: GameJob, found: list[tuple[Variant, Analysis]]) -> Iterator[dict[str, Any]]:
    for (variant, analysis), learner in product(_worth_learning(found), job.learners):
        key, target = _key(job, variant), analysis.reward_optimal
        if variant.kind == OPPONENT:
            target -= (1 - NEARLY_OPTIMAL) * (target - analysis.reward_exploration)
        effort = Effort(budget=job.budget, runs=job.runs, seed=seed_for(job.seed, learner, *key.values()))
        steps = learners.steps_to_learn(variant.mdp, learner, target, effort)
        yield key | {"learner": learner, "budget": job.budget, "steps": _stored(steps)}


def _stored(number: float) -> float | None:
    """A job's file is JSON, which has no infinity."""
    return number if number < math.inf else None
