"""Making a dataset from games' rules.

dataset = iggp.generate(["nim", "my_game.gdl"], "dataset", episodes=200, seed=1)
task = dataset.read("nim", "next", "train")
"""

import gc
import warnings
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from gdl import Engine, Error, Game, GameWarning
from iggp.catalogue.lookup import Source
from iggp.dataset.folder import Dataset
from iggp.dataset.formats.manifest import Record
from iggp.dataset.generate.drafting import GameJob, draft
from iggp.dataset.generate.matches.grouping import Match
from iggp.dataset.generate.output import DatasetWriter, claim
from iggp.dataset.generate.planning import plan, with_hidden, with_types
from iggp.dataset.generate.renaming import read_key, write_key
from iggp.dataset.generate.samplers import SAMPLERS
from iggp.dataset.generate.sampling import Settings
from iggp.runtime import jobs
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import checks_options

if TYPE_CHECKING:
    from iggp.play.registry import PlayerSpec

_Attempted: TypeAlias = tuple[Record | Error, list[str]]
"""A game's record or its error, and its warnings, all of which can travel between processes."""


@checks_options
def generate(
    games: str | Path | Source | Iterable[str | Path | Source] | None,
    out: str | Path,
    *,
    matches: Match | Iterable[Match] | None = None,
    types: str | Path | None = None,
    episodes: int = Settings.episodes,
    max_steps: int | None = Settings.max_steps,
    seed: int = Settings.seed,
    sampler: str = Settings.sampler,
    split_by: str = Settings.split_by,
    rename: bool = Settings.rename,
    player: "PlayerSpec | None" = None,
    chance: bool = Settings.chance,
    hide_statics: str | Iterable[str] = (),
    overwrite: bool = False,
    engine: Engine = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: jobs.Progress | None = None,
) -> Dataset:
    """Write three files for each task of each game to a folder, with its rules, its types and a manifest.

    Games that are already there are skipped. Whatever a game's data cannot show is given as a `GameWarning`, and
    kept under `gaps` in its record.

    Args:
        games: One game or several, each as a name, a path or a `Source`. With `matches` there may be none.
        out: The dataset's folder.
        matches: Recorded matches to take the examples from, as files or `MatchRecord`s. Each is replayed and checked
            by its game's rules. With no game, they give the tasks that they can label by themselves.
        types: A `.typ` file, for a single game. By default a game has its own types, or else inferred ones.
        episodes: How many playouts to make of each game.
        max_steps: The most moves in one playout. By default each is played to its end.
        seed: The seed of all choices. The same seed gives the same bytes.
        sampler: The name of a sampler: `covering` also searches for rare states, and `uniform` only plays.
        split_by: `state` keeps each state in one split, and `example` splits each target's examples on their own.
        rename: Whether to give symbols meaningless names. The key is written beside the folder.
        player: Who plays the episodes in every role, as `iggp.player` takes it, such as `mcts:simulations=100` or a
            function. By default the moves are uniformly random.
        chance: Whether a role named `random` moves at random. If not, the player plays it too.
        hide_statics: The names of static relations to leave out of the examples and the types, such as `input`.
        overwrite: Whether to replace these games' files from a run with other settings.
        engine: What plays the games: `auto`, `circuit` or `interpreter`.
        workers: How many games to make at a time. By default, one for each core.
        scheduler: The address of a Dask scheduler, whose workers share the folder.
        progress: A function that is told how many games are done, and out of how many.

    Returns:
        The dataset, with any games that it had before.

    Raises:
        InputError: If an option is wrong, or the folder cannot be used. Also if a match cannot be read or
            breaks the rules. If some of several games fail, it comes once the others are finished.
        gdl.Error: If the one game that was given has bad rules, or is past a limit.
    """
    if isinstance(games, Game):
        raise InputError("a loaded game has no types: give its name, its path or an iggp.Source")
    if sampler not in SAMPLERS:
        raise unknown("sampler", sampler, SAMPLERS)
    played_by, is_decided = None, True
    if player is not None:
        from iggp.dataset.generate.playing import is_our_player, player_name  # the players load SciPy

        played_by = player_name(player)
        is_decided = is_our_player(played_by)  # a user's function may have changed
    settings = Settings(episodes, max_steps, seed, sampler, split_by, rename, player=played_by, chance=chance)
    planned = with_hidden(with_types(plan(games, matches, settings, engine), types), hide_statics)
    with claim(Path(out), overwrite) as output:
        wanted = [job._replace(player=player, drafts=output.drafts) for job in planned]
        there = {job.source.name for job in wanted if output.has(job.source.name, job.origin)}
        missing = [job for job in wanted if not (is_decided and job.source.name in there)]
        key = read_key(out) if rename else {}
        results = jobs.run(_attempt, missing, workers=workers, scheduler=scheduler, progress=progress)
        failures = _collect(results, output, there)
        made = {job.source.name: job for job in wanted if job.source.name not in failures}
        for name in made:
            for gap in output.records[name].gaps:
                warnings.warn(f"{name}: {gap}", GameWarning, stacklevel=3)
        if rename and made:
            keys = {name: job.key(output.records[name]) for name, job in made.items()}
            write_key(out, key | {name: own for name, own in keys.items() if own is not None})
    if failures and len(wanted) == 1:
        raise failures[wanted[0].source.name]
    if failures:
        reasons = "".join(f"\n{game}: {failures[game]}" for game in sorted(failures))
        raise InputError(f"{len(failures)} of {len(wanted)} games failed; any others are in {out}{reasons}")
    return Dataset(out)


def _collect(
    results: Iterable[tuple[GameJob, _Attempted]], output: DatasetWriter, there: Container[str]
) -> dict[str, Error]:
    """Put each finished game in its place, and return the errors of the others."""
    failures = {}
    for job, (result, notes) in results:
        for note in notes:
            warnings.warn(f"{job.source.name}: {note}", GameWarning, stacklevel=4)
        try:
            if isinstance(result, Error):
                raise result
            output.add(job.source.name, result, is_repeat=job.source.name in there)
        except Error as error:
            failures[job.source.name] = error
    return failures


def _attempt(job: GameJob) -> _Attempted:
    result: Record | Error
    with warnings.catch_warnings(record=True) as caught, _collector_paused():
        warnings.simplefilter("always", GameWarning)
        try:
            result = draft(job)
        except Error as error:
            result = error
        except (OSError, MemoryError) as error:
            result = InputError(str(error) or "out of memory")
    return result, list(dict.fromkeys(str(warning.message) for warning in caught))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A game's examples are millions of tuples with no cycles, which the collector would scan again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
