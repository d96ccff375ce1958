"""The whole study: every approach on the grid, the slider and the cheetah, or else on a game."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from iggp.runtime.errors import InputError, require
from iggp.runtime.jobs import Progress
from iggp.studies.results import Results
from iggp.studies.reward_access import claims, trials
from iggp.studies.reward_access import figures as report
from iggp.studies.reward_access.cheetah import Cheetah
from iggp.studies.reward_access.goals import Goals
from iggp.studies.reward_access.grid import Grid
from iggp.studies.reward_access.play import GREEDY_EVERY
from iggp.studies.reward_access.slider import Slider
from iggp.studies.reward_access.trials import Trial
from iggp.studies.runs import Run, Tables, open_run
from iggp.studies.seat import Seat


class Size(NamedTuple):
    """How many seeds and episodes each family gets. One with no episodes is left out."""

    seeds: int = 25
    grid_episodes: int = 40
    slider_episodes: int = 600
    cheetah_seeds: int = 1
    cheetah_episodes: int = 0
    game_seeds: int = 5
    game_episodes: int = 50_000


DEFAULT = Size()
FULL = Size(cheetah_seeds=5, cheetah_episodes=200, game_seeds=25, game_episodes=500_000)


def run(
    out: str | Path,
    size: Size = DEFAULT,
    *,
    seed: int = 0,
    game: str | Path | Seat | None = None,
    tasks: Sequence[Sequence[float]] = (),
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run or resume the study in a folder.

    A game is played by its first role against random opponents, unless it comes as a `Seat`. Each of its
    `tasks` says what to pay for each goal value, in ascending order; by default they are the permutations.
    With `overwrite`, an earlier study in the folder is deleted first. Raises `InputError` if it cannot be used.
    """
    seat = Seat.of(game) if isinstance(game, str | Path) else game
    _check(size, seat, tasks)
    family = Goals(seat.mdp(seed), tasks) if seat else None
    settings = {"seed": seed, **size._asdict(), **(seat.settings() if seat else {}), "tasks": tasks}
    with open_run("reward-access", out, settings, overwrite, workers, scheduler, progress) as folder:
        tables = (
            _on_game(folder, seat, family, size, seed) if seat and family else _on_own(folder, size, seed)
        )
        left_out = [] if seat or size.cheetah_episodes else [claims.CHEETAH]
        results = Results(tables | {"summary": claims.summarise(tables)}, claims.judge(tables) + left_out)
        results.save(folder.drafts)
        report.draw(tables, folder.drafts)
    return results


def _check(size: Size, seat: Seat | None, tasks: Sequence[Sequence[float]]) -> None:
    own = [size.grid_episodes, size.slider_episodes, size.cheetah_episodes]
    episodes = [count for count in ([size.game_episodes] if seat else own) if count]
    if (
        min(size.seeds, size.cheetah_seeds, size.game_seeds) < 1
        or min(episodes, default=0) < 2 * GREEDY_EVERY
    ):
        raise InputError(
            f"the study needs at least one seed, and {2 * GREEDY_EVERY} episodes of what it runs"
        )
    if tasks and not seat:
        raise InputError("tasks assign a game's goal values: name the game too")
    if size.cheetah_episodes and not seat:
        require("stable_baselines3", "learn")
        Cheetah()


def _trials(approaches: Sequence[str], seed: int, seeds: int, episodes: int) -> list[Trial]:
    return [Trial(approach, seed, trial, episodes) for approach in approaches for trial in range(seeds)]


def _on_own(folder: Run, size: Size, seed: int) -> Tables:
    tables: Tables = {}
    for function, approaches, seeds, episodes in [
        (trials.grid, Grid.approaches, size.seeds, size.grid_episodes),
        (trials.slider, Slider.approaches, size.seeds, size.slider_episodes),
        (trials.cheetah, Cheetah.approaches, size.cheetah_seeds, size.cheetah_episodes),
    ]:
        if episodes:
            tables |= folder.gather(function, _trials(approaches, seed, seeds, episodes))
    return tables


def _on_game(folder: Run, seat: Seat, family: Goals, size: Size, seed: int) -> Tables:
    todo = _trials(family.approaches, seed, size.game_seeds, size.game_episodes)
    tables = folder.gather(trials.game, [(seat, family.assignments, trial) for trial in todo])
    tasks = [
        {"task": task, "goal_value": value, "paid": paid}
        for task, assignment in enumerate(family.assignments)
        for value, paid in zip(family.values, assignment, strict=True)
    ]
    ceilings = {"game": seat.source.name, **family.ceilings()._asdict(), "discount": family.discount}
    return tables | {"game_tasks": pd.DataFrame(tasks), "game_ceilings": pd.DataFrame([ceilings])}
