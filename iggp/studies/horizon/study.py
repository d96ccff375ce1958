"""The study's sizes, its choice of games, and the order of its jobs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import gdl
from iggp.catalogue import lookup
from iggp.catalogue.fresh.names import FreshName
from iggp.runtime.errors import InputError
from iggp.runtime.options import Count, NonNegative
from iggp.runtime.seeds import generator
from iggp.studies.game_setup import AnyGame, GameSetup
from iggp.studies.horizon import claims, figures, jobs, measures
from iggp.studies.horizon.jobs import OPPONENTS, REWARDS, Game, GameJob
from iggp.studies.horizon.learners import CLOSED_LOOP, NEURAL, TABULAR
from iggp.studies.horizon.variants import BASE, OPPONENT
from iggp.studies.runs import StudyRun, Tables
from iggp.studies.study import Study, StudyResults, check_size

_FRESH_LEVELS = 1, 2, 3
_FRESH_SEEDS = 10**9


class HorizonSize(NamedTuple):
    """How many games each part of the study takes, and how long its learners may run."""

    fresh_games: NonNegative
    """How many fresh games the seed draws, beside the named ones."""
    opponent_games: NonNegative
    """The most games whose opponent is moved from minimax to random."""
    runs: Count
    """Of each tabular learner, with each setting, on each MDP."""
    budget: Count
    """The most steps of such a run against the seeded opponent."""
    neural_games: NonNegative = 0
    """The most games that PPO and DQN learn against the seeded opponent, with and without shaping."""
    neural_opponent_games: NonNegative = 0
    """The most of the `opponent_games` that they learn."""
    neural_runs: Count = 3
    short_budget: Count = 100_000
    """The most steps of a run of PPO or DQN, and of any run against the opponents from minimax to random."""
    max_states: Count = 100_000
    """A game with more states is left out."""


DEFAULT = HorizonSize(fresh_games=60, opponent_games=20, runs=5, budget=100_000)
"""The default size, which has only the tabular learners."""
FULL = HorizonSize(
    fresh_games=150, opponent_games=80, runs=11, budget=1_000_000, neural_games=200, neural_opponent_games=40
)
"""The full size, which has more games and adds PPO and DQN."""


def run(
    out: str | Path,
    size: HorizonSize = DEFAULT,
    *,
    seed: int = 0,
    games: Sequence[AnyGame] | None = None,
    **options: Any,
) -> StudyResults:
    """Run or resume the study.

    Args:
        out: A folder that is new or empty, or that holds a run with the same settings.
        size: `DEFAULT`, `FULL`, or a changed copy of one.
        seed: It draws the fresh games, the seeded opponents, the games of each part, and the learners' runs.
        games: The games to study beside the fresh ones, by default the built-in suite. The opponent of a `GameSetup`
            is not used, since the study sets its own.
        **options: `overwrite`, `workers`, `scheduler` and `progress`, as in `iggp.studies.runs.RunOptions`.

    Returns:
        The tables and the claims.

    Raises:
        InputError: If an argument is wrong, no game can be studied, or the folder cannot be used.
    """
    check_size(size, HorizonSize, seed)
    named = _named_games(lookup.suite("builtin") if games is None else games)
    every = [*named, *_fresh_games(seed, size.fresh_games)]
    first_jobs = [
        GameJob(game, REWARDS, seed, size.max_states, TABULAR, size.budget, size.runs) for game in every
    ]
    if not size.fresh_games:
        _require_a_task(first_jobs)
    rules = {
        game.name: [game.setup.settings()[key] for key in ("rules", "role")] for game in named if game.setup
    }

    def gather(run: StudyRun) -> Tables:
        tables = _joined(_do_jobs(run, size, first_jobs))
        return tables | {"measures": measures.summary(tables)}

    settings = {"seed": seed, **size._asdict(), "games": rules}
    return Study("horizon", settings, gather, claims.judge, figures.draw).run(out, **options)


def _named_games(games: Sequence[AnyGame]) -> list[Game]:
    if isinstance(games, str | Path | GameSetup):
        raise InputError("games must be a list of games")
    named = [
        Game(game.source.name, game) if isinstance(game, GameSetup) else Game(str(game), GameSetup.of(game))
        for game in games
    ]
    for name, count in Counter(game.name for game in named).items():
        if count > 1:
            raise InputError(
                f"each game counts once and needs a name of its own, but {count} are named {name}"
            )
    return named


def _fresh_games(seed: int, count: int) -> list[Game]:
    """The first `count` games of the seed's own endless list, which takes the levels in turn."""
    first = int(generator(seed, "fresh games").integers(_FRESH_SEEDS))
    return [Game(str(FreshName(_FRESH_LEVELS[n % len(_FRESH_LEVELS)], first + n))) for n in range(count)]


def _require_a_task(first_jobs: Sequence[GameJob]) -> None:
    """Raise `InputError`, before a folder is claimed, unless some game has something to learn."""
    reason = "none is given"
    for job in first_jobs:
        try:
            (_, base), *_ = jobs.analyses(job)
        except gdl.Error as error:
            reason = f"{job.game.name}: {error.message}"
            continue
        if not base.all_policies_equal:
            return
        reason = f"{job.game.name}: {jobs.NOTHING_TO_LEARN}"
    raise InputError(f"no game can be studied ({reason})")


def _do_jobs(run: StudyRun, size: HorizonSize, first_jobs: list[GameJob]) -> list[Tables]:
    """Do the first jobs, and then those of each later part on a random sample of the games that suit it."""
    order = generator(first_jobs[0].seed, "samples").permutation(len(first_jobs))

    def sample(names: "pd.Series[str]", most: int, varied: str) -> list[GameJob]:
        chosen = [first_jobs[index] for index in order if first_jobs[index].game.name in names.values]
        return [job._replace(varied=varied, budget=size.short_budget) for job in chosen[:most]]

    parts = [run.gather(jobs.analyse_and_learn, first_jobs)]
    base = _joined(parts)["mdps"].query(f"variant == {BASE!r}")
    opposed = sample(base["game"][base["players"] > 1], size.opponent_games, OPPONENTS)
    parts.append(run.gather(jobs.analyse_and_learn, [job._replace(learners=CLOSED_LOOP) for job in opposed]))
    swept = _joined(parts)["mdps"].query(f"variant == {OPPONENT!r}")
    neural = sample(base["game"], size.neural_games, REWARDS)
    neural += sample(swept["game"], size.neural_opponent_games, OPPONENTS)
    each = [job._replace(learners=(learner,), runs=size.neural_runs) for job in neural for learner in NEURAL]
    return [*parts, run.gather(jobs.learn, each)]


def _joined(parts: Sequence[Tables]) -> Tables:
    """Join the parts' tables, and put back the infinities that a job's file cannot hold."""
    tables = {
        name: pd.DataFrame([row for part in parts if name in part for row in part[name].to_dict("records")])
        for name in ("mdps", "learning", "skipped")
    }
    if tables["mdps"].empty:
        raise InputError("no game can be studied: each is too large, or has nothing to learn")
    tables["skipped"] = tables["skipped"].reindex(columns=[*measures.KEY, "reason"])
    for table in tables.values():
        table["random_moves"] = table["random_moves"].astype(float)
        for column in table.filter(regex="^(steps|effective_horizon|log10_.*)$"):
            table[column] = table[column].astype(float).fillna(np.inf)
    return tables
