"""The whole study: every approach on the grid, the slider and the cheetah, or else on a game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from iggp.runtime.errors import InputError, require
from iggp.studies.game_setup import AnyGame, GameSetup, setup_of
from iggp.studies.reward_access import claims, figures, trials
from iggp.studies.reward_access.families.cheetah import Cheetah
from iggp.studies.reward_access.families.goals import Goals
from iggp.studies.reward_access.families.grid import Grid
from iggp.studies.reward_access.families.slider import Slider
from iggp.studies.reward_access.lifetime import GREEDY_EVERY
from iggp.studies.reward_access.trials import ApproachTrial
from iggp.studies.runs import StudyRun, Tables, default_size
from iggp.studies.study import Study, StudyResults, check_size


class RewardAccessSize(NamedTuple):
    """How many seeds and episodes each family gets. One with no episodes is left out."""

    seeds: int = 25
    grid_episodes: int = 40
    slider_episodes: int = 600
    cheetah_seeds: int = 1
    cheetah_episodes: int = 0
    game_seeds: int = 5
    game_episodes: int = 50_000


DEFAULT = RewardAccessSize()
"""The default size, which is the source's on the grid and the slider, and leaves out HalfCheetah."""
FULL = RewardAccessSize(cheetah_seeds=5, cheetah_episodes=200, game_seeds=25, game_episodes=500_000)
"""The full size, which adds HalfCheetah at the source's size, and has more seeds and episodes on a game."""


def run(
    out: str | Path,
    size: RewardAccessSize | None = None,
    *,
    seed: int = 0,
    game: AnyGame | None = None,
    tasks: Sequence[Sequence[float]] = (),
    **options: Any,
) -> StudyResults:
    """Run or resume the study.

    Args:
        out: A folder that is new or empty, or that holds a run with the same settings.
        size: `DEFAULT`, `FULL`, or a changed copy of one. By default it is the first.
        seed: The same seed gives the same results.
        game: A game to study, in place of the grid, the slider and the cheetah.
        tasks: What each task of the game pays for each goal value, from the lowest. By default the tasks are the
            permutations of those values.
        **options: `overwrite`, `workers`, `scheduler` and `progress`, as in `iggp.studies.runs.RunOptions`.

    Returns:
        The tables and the claims.

    Raises:
        InputError: If an argument is wrong, an extra is missing, or the folder cannot be used.
    """
    size = size or default_size(out, DEFAULT, options)
    check_size(size, RewardAccessSize, seed)
    setup = setup_of(game)
    _check(size, setup, tasks)
    family = Goals(setup.mdp(seed), tasks) if setup else None
    settings = {"seed": seed, **size._asdict(), **(setup.settings() if setup else {}), "tasks": tasks}

    def gather(run: StudyRun) -> Tables:
        tables = _on_game(run, setup, family, size, seed) if setup and family else _on_own(run, size, seed)
        return tables | {"summary": claims.summarise(tables)}

    return Study("reward-access", settings, gather, claims.judge, figures.draw).run(out, **options)


def _check(size: RewardAccessSize, setup: GameSetup | None, tasks: Sequence[Sequence[float]]) -> None:
    own = [size.grid_episodes, size.slider_episodes, size.cheetah_episodes]
    episodes = [count for count in ([size.game_episodes] if setup else own) if count]
    least = 2 * GREEDY_EVERY
    if min(size.seeds, size.cheetah_seeds, size.game_seeds) < 1 or min(episodes, default=0) < least:
        raise InputError(f"the study needs at least one seed, and {least} episodes of what it runs")
    if tasks and not setup:
        raise InputError("tasks assign a game's goal values: name the game too")
    if size.cheetah_episodes and not setup:
        require("stable_baselines3", "learn")
        Cheetah()


def _trials(approaches: Sequence[str], seed: int, seeds: int, episodes: int) -> list[ApproachTrial]:
    return [ApproachTrial(name, seed, trial, episodes) for name in approaches for trial in range(seeds)]


def _on_own(run: StudyRun, size: RewardAccessSize, seed: int) -> Tables:
    tables: Tables = {}
    for function, approaches, seeds, episodes in [
        (trials.grid, Grid.approaches, size.seeds, size.grid_episodes),
        (trials.slider, Slider.approaches, size.seeds, size.slider_episodes),
        (trials.cheetah, Cheetah.approaches, size.cheetah_seeds, size.cheetah_episodes),
    ]:
        if episodes:
            tables |= run.gather(function, _trials(approaches, seed, seeds, episodes))
    return tables


def _on_game(run: StudyRun, setup: GameSetup, family: Goals, size: RewardAccessSize, seed: int) -> Tables:
    todo = _trials(family.approaches, seed, size.game_seeds, size.game_episodes)
    tables = run.gather(trials.game, [(setup, family.assignments, trial) for trial in todo])
    tasks = [
        {"task": task, "goal_value": value, "paid": paid}
        for task, assignment in enumerate(family.assignments)
        for value, paid in zip(family.values, assignment, strict=True)
    ]
    ceilings = {"game": setup.source.name, **family.ceilings()._asdict(), "discount": family.discount}
    return tables | {"game_tasks": pd.DataFrame(tasks), "game_ceilings": pd.DataFrame([ceilings])}
