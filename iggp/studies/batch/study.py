"""The whole study: each regime on a game and on a Gymnasium environment, or a dataset as a game's batch."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from iggp.mdp import MDP
from iggp.runtime.errors import InputError, require
from iggp.runtime.seeds import generator
from iggp.studies.batch import claims, figures
from iggp.studies.batch.claims import ComparedLearners
from iggp.studies.batch.dataset import Recording, from_dataset
from iggp.studies.batch.experiments.games import GameTrial, tabular
from iggp.studies.batch.experiments.trials import RegimeTrial
from iggp.studies.batch.regimes import DATASET, MIXED, REGIMES, Regime
from iggp.studies.batch.transitions import Batch
from iggp.studies.evidence import exact, judged
from iggp.studies.game_setup import AnyGame, discount_for, setup_of
from iggp.studies.runs import StudyRun, Tables, default_size, fingerprint
from iggp.studies.study import Claim, Study, StudyResults, check_size

GAME, ENVIRONMENT = "tictactoe", "Pendulum-v1"
"""What is studied when neither a game nor an environment is named."""


class BatchStudySize(NamedTuple):
    """The number of seeds, of steps in a batch, of each learner's updates, and of evaluations among them."""

    seeds: int = 5
    steps: int = 10_000
    updates: int = 5000
    evaluations: int = 10
    width: int | None = 64
    """Of every hidden layer. None leaves each network as its paper has it."""
    max_env_seeds: int | None = None
    """The most of the seeds that an environment gets, where each takes minutes."""

    def trials(self, regimes: Sequence[Regime], seed: int, most: int | None = None) -> list[RegimeTrial]:
        """Return a trial for each of the regimes and each repeat, or the `most` of them, under the run's `seed`."""
        repeats = range(self.seeds)[:most]
        sizes = self.steps, self.updates, self.evaluations, self.width
        return [RegimeTrial(regime, seed, trial, *sizes) for trial in repeats for regime in regimes]


DEFAULT = BatchStudySize(max_env_seeds=1)
"""The default size, with small batches and networks, and one seed in an environment."""
FULL = BatchStudySize(seeds=5, steps=1_000_000, updates=1_000_000, evaluations=200, width=None)
"""The paper's size."""


def run(
    out: str | Path,
    size: BatchStudySize | None = None,
    *,
    seed: int = 0,
    game: AnyGame | Recording | None = None,
    env: str | None = None,
    **options: Any,
) -> StudyResults:
    """Run or resume the study. Without the `learn` extra, only the tabular learners run.

    Args:
        out: A folder that is new or empty, or that holds a run with the same settings.
        size: `DEFAULT`, `FULL`, or a changed copy of one. By default it is the first.
        seed: The same seed gives the same results.
        game: A game to study, or a `Recording`, which is then the game's only batch.
        env: The id of a Gymnasium environment to study. With neither this nor `game`, the study uses `GAME` and
            `ENVIRONMENT`.
        **options: `overwrite`, `workers`, `scheduler` and `progress`, as in `iggp.studies.runs.RunOptions`.

    Returns:
        The tables and the claims.

    Raises:
        InputError: If an argument is wrong, `env` is given without the `learn` extra, or the folder cannot be used.
    """
    size = size or default_size(out, DEFAULT, options)
    check_size(size, BatchStudySize, seed)
    if min(number for number in size if number is not None) < 1:
        raise InputError(f"{size} is too small: each number must be at least 1")
    if not (game or env):
        game, env = GAME, ENVIRONMENT
    elif env:
        require("stable_baselines3", "learn")
    regimes = _regimes(env) if env and _has_networks() else []
    setup = game.setup() if isinstance(game, Recording) else setup_of(game)
    mdp = setup.mdp(seed) if setup else None  # a game that has none is refused before the folder is made
    given, loaded = _load(game, mdp, seed) if isinstance(game, Recording) and mdp else (None, None)
    settings = {"seed": seed, **size._asdict(), "env": env, "batch": given and fingerprint(given)}
    settings |= setup.settings() if setup else {}
    name = setup.source.name if setup else None
    comparisons, skipped = _comparisons(name, mdp, env, discrete=MIXED in regimes)

    def gather(run: StudyRun) -> Tables:
        tables = dict(loaded.tables) if loaded else {}
        if setup:
            trials = size.trials([DATASET] if given else [*REGIMES, MIXED], seed)
            tables |= _on_game(run, [GameTrial(setup, trial, given) for trial in trials])
        if env and regimes:
            from iggp.studies.batch.experiments.environments import environment

            trials = size.trials(regimes, seed, size.max_env_seeds)
            curves = run.gather(environment, [(env, trial) for trial in trials])["curves"]
            tables |= {"environment": curves, "environment_summary": claims.summarise(curves)}
        return tables

    def judge(tables: Tables) -> Iterator[Claim]:
        yield from loaded.claims if loaded else ()
        yield from claims.theorems(tables["game_batches"], name) if name else ()
        for kind, compared in comparisons.items():
            table = kind.partition("_")[0]
            judge_curves = claims.judge_dataset if given and table == "game" else claims.judge
            yield from judge_curves(tables[table], compared)
        yield from skipped

    return Study("batch", settings, gather, judge, partial(figures.draw, comparisons)).run(out, **options)


def _has_networks() -> bool:
    return find_spec("stable_baselines3") is not None


def _regimes(env: str) -> list[Regime]:
    """Return the regimes of an environment. Raises `InputError` if it cannot be studied."""
    from iggp.studies.batch.experiments.simulators import Simulator

    return [*REGIMES, MIXED] if Simulator(env).discrete else [*REGIMES]


def _comparisons(
    game: str | None, mdp: MDP | None, env: str | None, discrete: bool
) -> tuple[dict[str, ComparedLearners], list[Claim]]:
    """Return the learners to compare, by the name of their figures, and the claims that cannot be tested."""
    found, skipped = {}, []
    if game and mdp:
        others = ("q-learning-0",)
        found["game_tabular"] = ComparedLearners(game, "q-learning-100", "bcql", "tabular-cloning", others)
        if _has_networks():
            found["game_neural"] = ComparedLearners(game, "dqn", "bcq", "cloning", lag=_lag(mdp))
        else:
            skipped.append(claims.not_run(f"{game}: the claims about DQN, discrete BCQ and cloning"))
    if env and not _has_networks():
        skipped.append(claims.not_run(f"{env}: the claims about DDPG, BCQ and cloning"))
    elif env:
        baseline, rivals = ("dqn", ()) if discrete else ("ddpg", ("dqn", "vae-cloning"))
        found["environment"] = ComparedLearners(env, baseline, "bcq", "cloning", rivals, _lag(None))
    return found, skipped


def _lag(mdp: MDP | None) -> float:
    """Return the updates in which a target network passes a reward back over a game's MDP, or an environment."""
    from iggp.studies.deep.core import DISCOUNT, TAU

    if mdp and mdp.longest_path is not None:
        return mdp.longest_path / TAU
    return round(1 / (1 - (discount_for(mdp) if mdp else DISCOUNT)) / TAU)


def _load(recording: Recording, mdp: MDP, seed: int) -> tuple[Batch, StudyResults]:
    """Return a recording as a batch of the game's MDP, with a table and a claim about what was kept."""
    loaded = from_dataset(recording.folder, recording.game, str(mdp.source.role), recording.splits)
    batch = loaded.on(mdp, generator(seed, "dataset"))
    counts = {"kept": len(loaded.batch.rewards), **loaded.dropped._asdict(), "steps": len(batch.rewards)}
    claim = judged(
        f"{recording.game}: the dataset's batch is coherent",
        "Theorems 2 and 4 need a batch that acts in every state that it leads to",
        exact("states that it leads to and never acts in", len(batch.dead_ends)).at_most(0),
        note=f"{loaded}. They make {len(batch.rewards):,} steps of the role's MDP",
    )
    return batch, StudyResults({"dataset": pd.DataFrame([counts])}, [claim])


def _on_game(run: StudyRun, jobs: list[GameTrial]) -> Tables:
    """Run the tabular learners on a game, and the neural ones if torch is installed."""
    found = run.gather(tabular, jobs)
    curves = found["curves"]
    if _has_networks():
        from iggp.studies.batch.experiments.networks import neural

        curves = pd.concat([curves, run.gather(neural, jobs)["curves"]], ignore_index=True)
    return {"game": curves, "game_summary": claims.summarise(curves), "game_batches": found["batches"]}
