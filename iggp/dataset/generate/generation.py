"""Making a dataset from games' rules.

dataset = iggp.generate(["nim", "my_game.gdl"], "dataset", episodes=200, seed=1)
task = dataset.read("nim", "next", "train")
"""

import gc
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from gdl import ROLE, Engine, Error, Game, GameWarning, read_text
from iggp.catalogue import lookup
from iggp.catalogue.lookup import Source
from iggp.dataset.folder import Dataset
from iggp.dataset.formats.manifest import Record
from iggp.dataset.generate.drafting import GameJob, draft
from iggp.dataset.generate.matches.grouping import Match, matches_by_game
from iggp.dataset.generate.output import DatasetWriter, claim
from iggp.dataset.generate.renaming import read_key, write_key
from iggp.dataset.generate.samplers import SAMPLERS
from iggp.dataset.generate.sampling import MATCHES, Settings
from iggp.dataset.typing.inference import static_relations
from iggp.runtime import jobs
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import checked, checks_options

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
    settings = Settings(episodes, max_steps, seed, sampler, split_by, rename)
    sources = _sources([games] if isinstance(games, str | Path | Source) else list(games or ()))
    planned = _plan(sources, matches, settings, engine)
    planned = _hiding(_with_types(planned, types), hide_statics)
    with claim(Path(out), overwrite) as output:
        wanted = [job._replace(drafts=output.drafts) for job in planned]
        missing = [job for job in wanted if not output.has(job.source.name, job.origin)]
        key = read_key(out) if rename else {}
        results = jobs.run(_attempt, missing, workers=workers, scheduler=scheduler, progress=progress)
        failures = _collect(results, output)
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


def _sources(games: Sequence[str | Path | Source]) -> list[Source]:
    """Each game's text, once. Raises unless they can share a dataset."""
    sources: dict[str, Source] = {}
    for game in games:
        source = game if isinstance(game, Source) else lookup.source(game)
        name = source.name
        if not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"a game's name may hold letters, digits, '_' and '-' only, unlike {name!r}")
        first = sources.setdefault(name.lower(), source)
        if lookup.dataset_files(first) != lookup.dataset_files(source):
            raise InputError(f"{first.origin} and {source.origin} would both be named {name} in one dataset")
    return list(sources.values())


def _plan(
    sources: Sequence[Source], matches: Match | Iterable[Match] | None, settings: Settings, engine: Engine
) -> list[GameJob]:
    """A job for each game that was given, or else for each that the matches are of."""
    if matches is None:
        if not sources:
            raise InputError("name at least one game, or a suite, or give recorded matches")
        return [GameJob(source, settings, engine) for source in sources]
    for name in "episodes", "max_steps", "sampler", "player":
        if getattr(settings, name) != getattr(Settings, name):
            raise InputError(f"with recorded matches nothing is played, so {name} cannot be chosen")
    given = {source.name: source for source in sources}
    return [
        GameJob(
            given.get(name, Source(name, "")),
            replace(settings, episodes=len(records), sampler=MATCHES),
            engine,
            records,
            has_rules=name in given,
        )
        for name, records in matches_by_game(matches, list(given)).items()
    ]


def _with_types(planned: list[GameJob], types: str | Path | None) -> list[GameJob]:
    if types is None:
        return planned
    if len(planned) > 1:
        raise InputError("a types file serves one game: for several, put each NAME.typ beside its rules")
    return [
        job._replace(source=replace(job.source, types=read_text(types), types_origin=str(types)))
        for job in planned
    ]


def _hiding(planned: list[GameJob], hide_statics: str | Iterable[str]) -> list[GameJob]:
    """The jobs, each set to hide those of the relations that its game has. Raises for one that no game has."""
    names = checked(
        "hide_statics", [hide_statics] if isinstance(hide_statics, str) else hide_statics, list[str]
    )
    if not (hidden := {name.lower() for name in names}):
        return planned
    statics = list(map(_static_names, planned))
    known = set[str]().union(*filter(None, statics))
    if hidden - known and None not in statics:
        raise unknown("static relation", min(hidden - known), sorted(known))
    return [
        job._replace(settings=replace(job.settings, hide_statics=sorted(hidden.intersection(own or ()))))
        for job, own in zip(planned, statics, strict=True)
    ]


def _static_names(job: GameJob) -> set[str] | None:
    """The names of a game's statics in lower case, or None if its rules have an error, which its job will report."""
    with suppress(Error):
        return {
            name.lower() for name, _ in (static_relations(job.source.rulebook()) if job.has_rules else [ROLE])
        }
    return None


def _collect(results: Iterable[tuple[GameJob, _Attempted]], output: DatasetWriter) -> dict[str, Error]:
    """Put each finished game in its place, and return the errors of the others."""
    failures = {}
    for job, (result, notes) in results:
        for note in notes:
            warnings.warn(f"{job.source.name}: {note}", GameWarning, stacklevel=4)
        try:
            if isinstance(result, Error):
                raise result
            output.add(job.source.name, result)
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
