"""The whole study: its experiments on gridworlds or on a game, then its tests, claims and figures.

results = run("preferences", game="tictactoe")
print(results.tables["summary"], results.claims)
"""

from pathlib import Path
from typing import Any

from iggp.runtime.errors import InputError, unknown
from iggp.studies.game_setup import AnyGame, setup_of
from iggp.studies.preferences import claims, experiments, figures, statistics
from iggp.studies.preferences.experiments import PreferencesSize, WorldTrial
from iggp.studies.preferences.segments import LENGTH, MODELS, longest_unpadded
from iggp.studies.preferences.world import World
from iggp.studies.runs import StudyRun, Tables, default_size
from iggp.studies.study import Claim, Study, StudyResults, check_size

DEFAULT = PreferencesSize(
    60, (300, 3000, 30_000), loop_trials=90, shaping_trials=30, shaping_pairs=30_000, regret_trials=20
)
"""The default size on gridworlds."""
GAME_DEFAULT = DEFAULT._replace(trials=40, loop_trials=10, shaping_trials=10, regret_trials=5)
FULL = PreferencesSize(
    trials=30,
    pairs=(300, 1000, 3000, 10_000, 30_000, 100_000),
    loop_trials=90,
    shaping_trials=100,
    shaping_pairs=100_000,
    regret_trials=30,
)
"""The paper's size, which has fewer gridworlds and more pairs."""


def run(
    out: str | Path,
    size: PreferencesSize | None = None,
    *,
    seed: int = 0,
    game: AnyGame | None = None,
    model: str = "regret",
    **options: Any,
) -> StudyResults:
    """Run or resume the study.

    Args:
        out: A folder that is new or empty, or that holds a run with the same settings.
        size: `DEFAULT`, `FULL`, or a changed copy of one. By default a game has fewer trials than `DEFAULT`.
        seed: The same seed gives the same results.
        game: A game to study, in place of the gridworlds.
        model: The model of preference that labels the pairs: regret, regret-shortcut or partial-return.
        **options: `overwrite`, `workers`, `scheduler` and `progress`, as in `iggp.studies.runs.RunOptions`.

    Returns:
        The tables and the claims.

    Raises:
        InputError: If an argument is wrong, or the folder cannot be used.
    """
    setup = setup_of(game)
    size = size or default_size(out, GAME_DEFAULT if setup else DEFAULT, options)
    check_size(size, PreferencesSize, seed)
    if model not in MODELS:
        raise unknown("preference model", model, MODELS)
    if min(size.trials, len(size.pairs), *size.pairs, size.shaping_pairs) < 1:
        raise InputError(f"{size} is too small: the study needs at least one trial and one pair")
    length = longest_unpadded(World(setup.mdp(seed)), LENGTH) if setup else LENGTH
    settings = {"seed": seed, "model": model, **size._asdict(), **(setup.settings() if setup else {})}

    def gather(run: StudyRun) -> Tables:
        tables: Tables = {}
        for experiment, trials in [
            (experiments.absorbing, size.trials),
            (experiments.shifts if setup else experiments.loops, size.loop_trials),
            (experiments.shaping, size.shaping_trials),
            (experiments.learners, size.regret_trials),
        ]:
            jobs = [WorldTrial(number, seed, size, model, length, setup) for number in range(trials)]
            tables |= run.gather(experiment, jobs)
        conditions = ["labels", "pairs", "absorbing", "learner"]
        tables["summary"] = statistics.summarise(tables["returns"], conditions)
        tables["tests"] = statistics.absorbing_tests(tables["returns"], tables["maxima"])
        return tables | ({"loops": statistics.judge_loops(tables["loops"])} if "loops" in tables else {})

    def judge(tables: Tables) -> list[Claim]:
        judged = claims.judge(tables)  # the claims are about labels that come from regret
        return [claim._replace(holds=None) for claim in judged] if model == "partial-return" else judged

    return Study("preferences", settings, gather, judge, figures.draw).run(out, **options)
