"""Running the study, and what it claims."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gdl import COMMON_TARGETS
from iggp.ilp.programs.program import read_text
from iggp.runtime import files
from iggp.runtime.errors import InputError
from iggp.studies.game_setup import AnyGame, GameSetup
from iggp.studies.learned_game import figures, jobs
from iggp.studies.learned_game.planning import TrueGame
from iggp.studies.runs import StudyRun, Tables, fingerprint
from iggp.studies.study import Claim, Study, StudyResults, check_size

GAMES = "tictactoe", "nim", "river_crossing", "hanoi"
SAMPLERS = "uniform", "covering"

_ROUNDING = 1e-6
_OPTIMAL = 1 - _ROUNDING
_SOURCE = "this study's own"


class LearnedGameSize(NamedTuple):
    """How many datasets and mutants the study uses, and how long the learner may take."""

    episodes: tuple[int, ...]
    """The sizes of dataset to learn from."""
    trials: int
    mutants: int
    """The most for one game."""
    seconds: float
    """The learner's CPU time for each sub-target."""


DEFAULT = LearnedGameSize((3, 100), trials=1, mutants=20, seconds=3)
FULL = LearnedGameSize((1, 3, 10, 30, 100), trials=5, mutants=1000, seconds=10)


def run(
    out: str | Path,
    size: LearnedGameSize = DEFAULT,
    *,
    seed: int = 0,
    game: AnyGame | None = None,
    programs: Sequence[str | Path] = (),
    **options: Any,
) -> StudyResults:
    """Run or resume the study, and keep each assembled game in the folder's `games/`.

    Args:
        out: A folder that is new or empty, or that holds a run with the same settings.
        size: `DEFAULT`, `FULL`, or a changed copy of one.
        seed: The same seed gives the same results, as long as the learner ends within its time limit.
        game: The game to study, in place of `GAMES`.
        programs: Files that define the four targets of `game`. With them, nothing is learned.
        **options: `overwrite`, `workers`, `scheduler` and `progress`, as in `iggp.studies.runs.RunOptions`.

    Returns:
        The tables and the claims.

    Raises:
        InputError: If an argument is wrong, random play is optimal in a game, or the folder cannot be used.
    """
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
            choices = product(setups, [seed], SAMPLERS, size.episodes, range(size.trials), [size.seconds])
            tables |= run.gather(jobs.learn_game, [jobs.LearningJob(*choice) for choice in choices])
        for path, text in tables.pop("files").itertuples(index=False):
            files.write(files.inside(run.drafts, path), text)
        return tables

    return Study("learned-game", settings, gather, _judge, figures.draw).run(out, **options)


def _judge(tables: Tables) -> Iterator[Claim]:
    """Yield the claims about the true rules and their mutants, and then those about the models."""
    rules, models = tables["rules"], tables["models"]
    true, wrong = (rules["scaled_return"][rules["model"] == kind] for kind in (jobs.TRUE_RULES, jobs.MUTANT))
    yield Claim(
        "The true rules, assembled as learned ones are, give a scaled return of 1.",
        _SOURCE,
        f"{_spread(true)} in {len(true)} game{'s' * (len(true) > 1)}",
        bool((true >= _OPTIMAL).all()),
    )
    costly = wrong[wrong < _OPTIMAL]
    yield Claim(
        "One deleted rule or literal can matter, and then the scaled return is less.",
        _SOURCE,
        f"{len(costly)} of {len(wrong)} mutants give less: {_spread(costly)}",
        bool((wrong <= 1 + _ROUNDING).all()) if len(costly) else None,
    )
    returns = models["scaled_return"]
    proved = returns[models["proved"] == len(COMMON_TARGETS)]
    yield Claim(
        "A model whose four programs are proved gives a scaled return of 1.",
        _SOURCE,
        f"{len(proved)} of {len(models)} models are proved: {_spread(proved)}",
        bool((proved >= _OPTIMAL).all()) if len(proved) else None,
    )
    if jobs.GIVEN in set(models["model"]):
        ours = " ".join([f"the scaled return is {returns.iloc[0]:.3f}", *models["failure"]]).strip()
        yield Claim("The given programs plan optimally.", _SOURCE, ours, bool(returns.iloc[0] >= _OPTIMAL))
        return
    uniform, covering = (returns[models["model"] == sampler].mean() for sampler in SAMPLERS)
    yield Claim(
        "Rules learned from covering data plan at least as well as those learned from random play.",
        _SOURCE,
        f"the mean scaled return is {covering:.3f}, against {uniform:.3f}",
        bool(covering >= uniform - _ROUNDING),
    )


def _spread(returns: "pd.Series[float]") -> str:
    if returns.empty:
        return "none"
    low, high = f"{returns.min():.3f}", f"{returns.max():.3f}"
    return low if low == high else f"from {low} to {high}"
