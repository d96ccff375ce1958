"""The whole study: each regime on a game and on a Gymnasium environment, or a dataset as a game's batch."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from iggp.dataset.folder import Dataset
from iggp.runtime.errors import InputError, require, unknown
from iggp.runtime.jobs import Progress
from iggp.studies.batch import claims, games
from iggp.studies.batch import figures as report
from iggp.studies.batch.claims import Cast
from iggp.studies.batch.dataset import from_dataset
from iggp.studies.batch.games import GameTrial
from iggp.studies.batch.regimes import DATASET, MIXED, REGIMES, Regime
from iggp.studies.batch.transitions import Batch
from iggp.studies.batch.trials import Trial
from iggp.studies.results import Claim, Results
from iggp.studies.runs import Run, Tables, fingerprint, generator, open_run
from iggp.studies.seat import Seat

GAME, ENVIRONMENT = "tictactoe", "Pendulum-v1"
"""What is studied when neither a game nor an environment is named."""


class Size(NamedTuple):
    """The number of seeds, of steps in a batch, of each learner's updates, and of evaluations among them."""

    seeds: int = 1
    steps: int = 10_000
    updates: int = 10_000
    evaluations: int = 10
    width: int | None = 64
    """Of every hidden layer. None leaves each network as its paper has it."""

    def trials(self, regimes: Sequence[Regime], seed: int) -> list[Trial]:
        return [Trial(regime, seed, trial, *self[1:]) for trial in range(self.seeds) for regime in regimes]


DEFAULT = Size()
FULL = Size(seeds=5, steps=1_000_000, updates=1_000_000, evaluations=200, width=None)


class Recording(NamedTuple):
    """A game of a dataset, whose files in some splits make one role's batch. The dataset has the rules too."""

    folder: str | Path
    game: str
    role: str | None = None
    splits: Sequence[str] = ("train",)

    def seat(self) -> Seat:
        dataset = Dataset(self.folder)
        if self.game not in dataset.games:
            raise unknown("game", self.game, dataset.games)
        return Seat(dataset.source(self.game), self.role, "random")


def run(
    out: str | Path,
    size: Size = DEFAULT,
    *,
    seed: int = 0,
    game: str | Path | Seat | Recording | None = None,
    env: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run or resume the study in a folder. Without the `learn` extra, only the tabular learners run.

    A game is played by its first role against random opponents, unless it comes as a `Seat`. One that comes
    as a `Recording` has that for its only batch.
    With `overwrite`, an earlier study in the folder is deleted first. Raises `InputError` if it cannot be used.
    """
    if min(*size[:4], 1 if size.width is None else size.width) < 1:
        raise InputError(f"{size} is too small: each number must be at least 1")
    if env:
        _regimes(env)
    if not (game or env):
        game, env = GAME, ENVIRONMENT
    seat, given, loaded = _prepare(game, seed)
    settings = {"seed": seed, **size._asdict(), "env": env, "batch": given and fingerprint(given)}
    settings |= seat.settings() if seat else {}
    with open_run("batch", out, settings, overwrite, workers, scheduler, progress) as folder:
        parts = [loaded]
        if seat:
            trials = size.trials([DATASET] if given else [*REGIMES, MIXED], seed)
            parts.append(_on_game(folder, [GameTrial(seat, trial, given) for trial in trials]))
        if env:
            parts.append(_on_environment(folder, env, size, seed))
        tables = {name: table for part in parts for name, table in part.tables.items()}
        results = Results(tables, [claim for part in parts for claim in part.claims])
        results.save(folder.drafts)
    return results


def _has_networks() -> bool:
    return find_spec("stable_baselines3") is not None


def _regimes(env: str) -> list[Regime]:
    """An environment's regimes. This also refuses one that cannot be studied."""
    require("stable_baselines3", "learn")
    from iggp.studies.batch.simulators import Simulator

    return [*REGIMES, MIXED] if Simulator(env).discrete else [*REGIMES]


def _prepare(
    game: str | Path | Seat | Recording | None, seed: int
) -> tuple[Seat | None, Batch | None, Results]:
    """The seat and, for a recording, its batch and the account of it."""
    if isinstance(game, Recording):
        seat = game.seat()
        return seat, *_load(seat, game, seed)
    chosen = Seat.of(game) if isinstance(game, str | Path) else game
    if chosen:
        chosen.mdp(seed)  # a game that has no MDP is refused before the folder is made
    return chosen, None, Results({}, [])


def _load(seat: Seat, recording: Recording, seed: int) -> tuple[Batch, Results]:
    mdp = seat.mdp(seed)
    loaded = from_dataset(recording.folder, recording.game, str(mdp.source.role), recording.splits)
    batch = loaded.on(mdp, generator(seed, "dataset"))
    counts = {"kept": len(loaded.batch.rewards), **loaded.dropped._asdict(), "steps": len(batch.rewards)}
    claim = Claim(
        f"{seat.source.name}: the dataset's batch is coherent",
        "Theorems 2 and 4 need a batch that acts in every state that it leads to",
        f"{loaded}. They make {len(batch.rewards):,} steps of the role's MDP",
        batch.coherent,
    )
    return batch, Results({"dataset": pd.DataFrame([counts])}, [claim])


def _on_game(folder: Run, jobs: list[GameTrial]) -> Results:
    name = jobs[0].seat.source.name
    found = folder.gather(games.tabular, jobs)
    curves, skipped = found["curves"], []
    casts = {"tabular": Cast(name, "q-learning-100", "bcql", "tabular-cloning", ("q-learning-0",))}
    if _has_networks():
        from iggp.studies.batch.networks import neural

        curves = pd.concat([curves, folder.gather(neural, jobs)["curves"]], ignore_index=True)
        casts["neural"] = Cast(name, "dqn", "bcq", "cloning")
    else:
        skipped = [claims.not_run(f"{name}: the claims about DQN, discrete BCQ and cloning")]
    summary, judged = claims.summarise(curves), claims.theorems(found["batches"], name)
    for kind, cast in casts.items():
        report.draw(curves, cast.learners, f"{name}, {kind} learners", folder.drafts / f"game_{kind}")
        judged += claims.judge_dataset(summary, cast) if jobs[0].batch else claims.judge(summary, cast)
    tables: Tables = {"game": curves, "game_summary": summary, "game_batches": found["batches"]}
    return Results(tables, judged + skipped)


def _on_environment(folder: Run, env: str, size: Size, seed: int) -> Results:
    if not _has_networks():
        return Results({}, [claims.not_run(f"{env}: the claims about DDPG, BCQ and cloning")])
    from iggp.studies.batch.control import environment

    regimes = _regimes(env)
    curves = folder.gather(environment, [(env, trial) for trial in size.trials(regimes, seed)])["curves"]
    continuous = Cast(env, "ddpg", "bcq", "cloning", ("dqn", "vae-cloning"))
    cast = Cast(env, "dqn", "bcq", "cloning") if MIXED in regimes else continuous
    report.draw(curves, cast.learners, env, folder.drafts / "environment")
    summary = claims.summarise(curves)
    return Results({"environment": curves, "environment_summary": summary}, claims.judge(summary, cast))
