"""Running the study, and what it claims."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gdl import TARGETS
from iggp.dataset.generate.samplers import SAMPLERS
from iggp.ilp.programs.program import read_text
from iggp.runtime import files
from iggp.runtime.errors import InputError
from iggp.runtime.jobs import Progress
from iggp.studies.learned_game import trials
from iggp.studies.learned_game.planning import Arena
from iggp.studies.results import Claim, Results
from iggp.studies.runs import fingerprint, open_run
from iggp.studies.seat import Seat

GAMES = "tictactoe", "nim", "river_crossing", "hanoi"

_OPTIMAL = 1 - 1e-6
_SOURCE = "this study's own"


class Size(NamedTuple):
    episodes: tuple[int, ...]
    """The sizes of dataset to learn from."""
    trials: int
    mutants: int
    """The most for one game."""
    seconds: float
    """The learner's CPU time for each sub-target."""


DEFAULT = Size((3, 100), trials=1, mutants=20, seconds=3)
FULL = Size((1, 3, 10, 30, 100), trials=5, mutants=1000, seconds=10)


def run(
    out: str | Path,
    size: Size = DEFAULT,
    *,
    seed: int = 0,
    game: str | Path | Seat | None = None,
    programs: Sequence[str | Path] = (),
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run or resume the study in a folder, and keep each assembled game in its `games/`.

    With `programs`, the files that define the four targets of `game`, those are the model and nothing is learned.
    With `overwrite`, an earlier study in the folder is deleted first. Raises `InputError` if it cannot be used.
    """
    if min(size.trials, *size.episodes, len(size.episodes)) < 1 or size.mutants < 0 or size.seconds <= 0:
        raise InputError(f"{size} is too small")
    if programs and not game:
        raise InputError("programs need the game that they are about")
    seats = [each if isinstance(each, Seat) else Seat.of(each) for each in ([game] if game else GAMES)]
    for seat in seats:
        Arena(seat, seed)  # refuses a game before the folder is claimed for it
    texts = tuple((str(path), read_text(path)) for path in programs)
    given = trials.submit(trials.Submission(seats[0], seed, texts)) if texts else {}
    settings = {"seed": seed, **size._asdict(), "games": [seat.settings() for seat in seats]}
    settings["programs"] = fingerprint([text for _, text in texts]) if texts else None
    with open_run("learned-game", out, settings, overwrite, workers, scheduler, progress) as folder:
        tables = folder.gather(trials.mutate, [trials.Mutations(seat, seed, size.mutants) for seat in seats])
        if given:
            folder.require_same_code()
            tables |= {name: pd.DataFrame(list(rows)) for name, rows in given.items()}
        else:
            choices = product(seats, [seed], SAMPLERS, size.episodes, range(size.trials), [size.seconds])
            tables |= folder.gather(trials.learn_game, [trials.Lesson(*choice) for choice in choices])
        for path, text in tables.pop("files").itertuples(index=False):
            files.write(files.inside(folder.drafts, path), text)
        results = Results(tables, [*_of_rules(tables["rules"]), *_of_models(tables["models"])])
        results.save(folder.drafts)
        if not given:
            from iggp.studies.learned_game.figures import draw

            draw(tables["models"], folder.drafts)
    return results


def _of_rules(rules: pd.DataFrame) -> Iterator[Claim]:
    true, wrong = (
        rules.loc[rules["model"] == model, "scaled_return"] for model in (trials.TRUE_RULES, trials.MUTANT)
    )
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
        bool((wrong <= 2 - _OPTIMAL).all()) if len(costly) else None,
    )


def _of_models(models: pd.DataFrame) -> Iterator[Claim]:
    returns = models["scaled_return"]
    proved = returns[models["proved"] == len(TARGETS)]
    yield Claim(
        "A model whose four programs are proved gives a scaled return of 1.",
        _SOURCE,
        f"{len(proved)} of {len(models)} models are proved: {_spread(proved)}",
        bool((proved >= _OPTIMAL).all()) if len(proved) else None,
    )
    if trials.GIVEN in set(models["model"]):
        ours = " ".join([f"the scaled return is {returns.iloc[0]:.3f}", *models["failure"]]).strip()
        yield Claim("The given programs plan optimally.", _SOURCE, ours, bool(returns.iloc[0] >= _OPTIMAL))
        return
    uniform, covering = (returns[models["model"] == sampler].mean() for sampler in SAMPLERS)
    yield Claim(
        "Rules learned from covering data plan at least as well as those learned from random play.",
        _SOURCE,
        f"the mean scaled return is {covering:.3f}, against {uniform:.3f}",
        bool(covering >= uniform - 1e-6),
    )


def _spread(returns: "pd.Series[float]") -> str:
    if returns.empty:
        return "none"
    low, high = f"{returns.min():.3f}", f"{returns.max():.3f}"
    return low if low == high else f"from {low} to {high}"
