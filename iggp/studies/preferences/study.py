"""The whole study: its experiments on gridworlds or on a game, then its tests, claims and figures.

results = run("preferences", game="tictactoe")
print(results.tables["summary"], results.claims)
"""

from pathlib import Path

from iggp.runtime.errors import InputError, unknown
from iggp.runtime.jobs import Progress
from iggp.studies.preferences import claims, experiments, statistics
from iggp.studies.preferences import figures as report
from iggp.studies.preferences.experiments import Size, Trial
from iggp.studies.preferences.segments import LENGTH, MODELS, longest_unpadded
from iggp.studies.preferences.world import World
from iggp.studies.results import Results
from iggp.studies.runs import Tables, open_run
from iggp.studies.seat import Seat

DEFAULT = Size(
    30, (300, 3000, 30_000), loop_trials=30, shaping_trials=30, shaping_pairs=30_000, regret_trials=10
)
GAME_DEFAULT = DEFAULT._replace(trials=10, loop_trials=10, shaping_trials=10, regret_trials=3)
FULL = Size(
    trials=30,
    pairs=(300, 1000, 3000, 10_000, 30_000, 100_000),
    loop_trials=90,
    shaping_trials=100,
    shaping_pairs=100_000,
    regret_trials=30,
)


def run(
    out: str | Path,
    size: Size | None = None,
    *,
    seed: int = 0,
    game: str | Path | Seat | None = None,
    model: str = "regret",
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run or resume the study in a folder. `model` is the model of preference that labels the pairs.

    A game is played by its first role against random opponents, unless it comes as a `Seat`.
    With `overwrite`, an earlier study in the folder is deleted first. Raises `InputError` if it cannot be used.
    """
    seat = Seat.of(game) if isinstance(game, str | Path) else game
    size = size or (GAME_DEFAULT if seat else DEFAULT)
    _check(size, model)
    length = longest_unpadded(World(seat.mdp(seed)), LENGTH) if seat else LENGTH
    settings = {"seed": seed, "model": model, **size._asdict(), **(seat.settings() if seat else {})}
    with open_run("preferences", out, settings, overwrite, workers, scheduler, progress) as folder:
        tables: Tables = {}
        for experiment, trials in [
            (experiments.absorbing, size.trials),
            (experiments.shifts if seat else experiments.loops, size.loop_trials),
            (experiments.shaping, size.shaping_trials),
            (experiments.learners, size.regret_trials),
        ]:
            tables |= folder.gather(
                experiment, [Trial(n, seed, size, model, length, seat) for n in range(trials)]
            )
        results = _conclude(tables, model)
        results.save(folder.drafts)
        report.draw(tables, folder.drafts)
    return results


def _check(size: Size, model: str) -> None:
    if model not in MODELS:
        raise unknown("preference model", model, MODELS)
    if min(size.trials, len(size.pairs), *size.pairs, size.shaping_pairs) < 1:
        raise InputError(f"{size} is too small: the study needs at least one trial and one pair")


def _conclude(tables: Tables, model: str) -> Results:
    tables["summary"] = statistics.summarise(tables["returns"], ["labels", "pairs", "absorbing", "learner"])
    tables["tests"] = statistics.absorbing_tests(tables["returns"], tables["maxima"])
    if "loops" in tables:
        tables["loops"] = statistics.judge_loops(tables["loops"])
    judged = claims.judge(tables)
    if model == "partial-return":  # the claims are about labels that come from regret
        judged = [claim._replace(holds=None) for claim in judged]
    return Results(tables, judged)
