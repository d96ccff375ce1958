"""The whole study: the true rules, their mutants, and the models that are learned or given."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from iggp.ilp.programs.program import read_text
from iggp.runtime import files
from iggp.runtime.errors import InputError
from iggp.studies.game_setup import AnyGame, GameSetup
from iggp.studies.learned_game import claims, figures, jobs
from iggp.studies.learned_game.planning import TrueGame
from iggp.studies.runs import StudyRun, Tables, default_size, fingerprint
from iggp.studies.study import Study, StudyResults, check_size

GAMES = "tictactoe", "nim", "river_crossing", "hanoi"


class LearnedGameSize(NamedTuple):
    """How many datasets and mutants the study uses, and how long the learner may take."""

    episodes: tuple[int, ...]
    """The sizes of dataset to learn from."""
    trials: int
    mutants: int
    """The most for one game."""
    seconds: float
    """The learner's CPU time for each sub-target."""


DEFAULT = LearnedGameSize((3, 100), trials=5, mutants=20, seconds=3)
"""The default size."""
FULL = LearnedGameSize((1, 3, 10, 30, 100), trials=5, mutants=1000, seconds=10)
"""The full size, which has more sizes of dataset, more mutants and more time for the learner."""


def run(
    out: str | Path,
    size: LearnedGameSize | None = None,
    *,
    seed: int = 0,
    game: AnyGame | None = None,
    programs: Sequence[str | Path] = (),
    **options: Any,
) -> StudyResults:
    """Run or resume the study, and keep each assembled game in the folder's `games/`.

    Args:
        out: A folder that is new or empty, or that holds a run with the same settings.
        size: `DEFAULT`, `FULL`, or a changed copy of one. By default it is the first.
        seed: The same seed gives the same results, as long as the learner ends within its time limit.
        game: The game to study, in place of `GAMES`.
        programs: Files that define the four targets of `game`. With them, nothing is learned.
        **options: `overwrite`, `workers`, `scheduler` and `progress`, as in `iggp.studies.runs.RunOptions`.

    Returns:
        The tables and the claims.

    Raises:
        InputError: If an argument is wrong, random play is optimal in a game, or the folder cannot be used.
    """
    size = size or default_size(out, DEFAULT, options)
    check_size(size, LearnedGameSize, seed)
    if min(size.trials, *size.episodes, len(size.episodes)) < 1 or size.mutants < 0 or size.seconds <= 0:
        raise InputError(f"{size} is too small")
    if programs and not game:
        raise InputError("programs need the game that they are about")
    setups = [
        each if isinstance(each, GameSetup) else GameSetup.of(each) for each in ([game] if game else GAMES)
    ]
    for setup in setups:
        TrueGame(setup, seed)  # refuses a game before the folder is claimed for it
    texts = tuple((str(path), read_text(path)) for path in programs)
    given = jobs.judge_given(setups[0], seed, texts) if texts else {}
    settings = {"seed": seed, **size._asdict(), "games": [setup.settings() for setup in setups]}
    settings["programs"] = fingerprint([text for _, text in texts]) if texts else None

    def gather(run: StudyRun) -> Tables:
        tables = run.gather(jobs.mutate, [jobs.MutationJob(setup, seed, size.mutants) for setup in setups])
        if given:
            run.require_same_code()
            tables |= {name: pd.DataFrame(list(rows)) for name, rows in given.items()}
        else:
            choices = product(
                setups, [seed], jobs.SAMPLERS, size.episodes, range(size.trials), [size.seconds]
            )
            tables |= run.gather(jobs.learn_game, [jobs.LearningJob(*choice) for choice in choices])
        for path, text in tables.pop("files").itertuples(index=False):
            files.write(files.inside(run.drafts, path), text)
        return tables

    return Study("learned-game", settings, gather, claims.judge, figures.draw).run(out, **options)
