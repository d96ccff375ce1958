"""Making a dataset from games' rules.

dataset = iggp.generate(["nim", "my_game.gdl"], "dataset", episodes=200, seed=1)
task = dataset.read("nim", "next", "train")
"""

import gc
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gdl import Engine, Error, Game, GameWarning, Rulebook, Term, read_text
from iggp.catalogue import lookup
from iggp.catalogue.lookup import Source
from iggp.dataset.audit.auditing import degeneracy
from iggp.dataset.folder import Dataset
from iggp.dataset.formats import dat
from iggp.dataset.formats.manifest import Record, checksum
from iggp.dataset.generate.labelling import label
from iggp.dataset.generate.output import DatasetWriter, claim
from iggp.dataset.generate.renaming import Renaming, read_key, write_key
from iggp.dataset.generate.samplers import SAMPLERS
from iggp.dataset.generate.sampling import Dealt, Settings
from iggp.dataset.layout import SPLITS, TaskFile, task_paths
from iggp.dataset.task import Task
from iggp.dataset.typing.inference import infer_types, static_relations
from iggp.dataset.typing.signature import Signature
from iggp.dataset.typing.typ import format_types, parse_types
from iggp.runtime import files, jobs
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import checks_options

_Attempted: TypeAlias = tuple[Record | Error, list[str]]
"""A game's record or its error, and its warnings, all of which can travel between processes."""


class _GameJob(NamedTuple):
    source: Source
    settings: Settings
    engine: Engine
    drafts: Path

    @property
    def origin(self) -> dict[str, Any]:
        """The part of its record that is known beforehand."""
        inputs = checksum(lookup.dataset_files(self.source))
        return {"settings": asdict(self.settings), "inputs": inputs, "version": version("iggp")}


@checks_options
def generate(
    games: str | Path | Source | Iterable[str | Path | Source],
    out: str | Path,
    *,
    types: str | Path | None = None,
    episodes: int = Settings.episodes,
    max_steps: int | None = Settings.max_steps,
    seed: int = Settings.seed,
    sampler: str = Settings.sampler,
    split_by: str = Settings.split_by,
    rename: bool = Settings.rename,
    overwrite: bool = False,
    engine: Engine = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: jobs.Progress | None = None,
) -> Dataset:
    """Write each game's twelve task files to a folder, with its rules, its types and a manifest.

    Games that are already there are skipped. Whatever a game's data cannot show is given as a `GameWarning`, and
    kept under `gaps` in its record.

    Args:
        games: One game or several, each as a name, a path or a `Source`.
        out: The dataset's folder.
        types: A `.typ` file, for a single game. By default a game has its own types, or else inferred ones.
        episodes: How many random playouts to make of each game.
        max_steps: The most moves in one playout. By default each is played to its end.
        seed: The seed of all choices. The same seed gives the same bytes.
        sampler: The name of a sampler: `covering` also searches for rare states, and `uniform` only plays.
        split_by: `state` keeps each state in one split, and `example` splits each target's examples on their own.
        rename: Whether to give symbols meaningless names. The key is written beside the folder.
        overwrite: Whether to replace these games' files from a run with other settings.
        engine: What plays the games: `auto`, `circuit` or `interpreter`.
        workers: How many games to make at a time. By default, one for each core.
        scheduler: The address of a Dask scheduler, whose workers share the folder.
        progress: A function that is told how many games are done, and out of how many.

    Returns:
        The dataset, with any games that it had before.

    Raises:
        InputError: If an option is wrong, or the folder cannot be used. Also if some of several games fail, once
            the others are finished.
        gdl.Error: If the one game that was given has bad rules, or is past a limit.
    """
    if isinstance(games, Game):
        raise InputError("a loaded game has no types: give its name, its path or an iggp.Source")
    if sampler not in SAMPLERS:
        raise unknown("sampler", sampler, SAMPLERS)
    settings = Settings(episodes, max_steps, seed, sampler, split_by, rename)
    sources = _sources([games] if isinstance(games, str | Path | Source) else list(games), types)
    with claim(Path(out), overwrite) as output:
        wanted = [_GameJob(source, settings, engine, output.drafts) for source in sources]
        missing = [job for job in wanted if not output.has(job.source.name, job.origin)]
        key = read_key(out) if rename else {}
        results = jobs.run(_attempt, missing, workers=workers, scheduler=scheduler, progress=progress)
        failures = _collect(results, output)
        made = [source for source in sources if source.name not in failures]
        for source in made:
            for gap in output.records[source.name].gaps:
                warnings.warn(f"{source.name}: {gap}", GameWarning, stacklevel=3)
        if rename and made:
            write_key(out, key | {source.name: Renaming(source, seed).key for source in made})
    if failures and len(sources) == 1:
        raise failures[sources[0].name]
    if failures:
        reasons = "".join(f"\n{game}: {failures[game]}" for game in sorted(failures))
        raise InputError(f"{len(failures)} of {len(sources)} games failed; any others are in {out}{reasons}")
    return Dataset(out)


def _sources(games: Sequence[str | Path | Source], types: str | Path | None) -> list[Source]:
    """Each game's text, once, with the `types` file if one is given. Raises unless they can share a dataset."""
    sources: dict[str, Source] = {}
    for game in games:
        source = game if isinstance(game, Source) else lookup.source(game)
        name = source.name
        if not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"a game's name may hold letters, digits, '_' and '-' only, unlike {name!r}")
        first = sources.setdefault(name.lower(), source)
        if lookup.dataset_files(first) != lookup.dataset_files(source):
            raise InputError(f"{first.origin} and {source.origin} would both be named {name} in one dataset")
    if not sources:
        raise InputError("name at least one game, or a suite")
    if types is None:
        return list(sources.values())
    if len(sources) > 1:
        raise InputError("a types file serves one game: for several, put each NAME.typ beside its rules")
    return [replace(source, types=read_text(types), types_origin=str(types)) for source in sources.values()]


def _collect(results: Iterable[tuple[_GameJob, _Attempted]], output: DatasetWriter) -> dict[str, Error]:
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


def _attempt(job: _GameJob) -> _Attempted:
    result: Record | Error
    with warnings.catch_warnings(record=True) as caught, _collector_paused():
        warnings.simplefilter("always", GameWarning)
        try:
            result = _draft(job)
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


def _draft(job: _GameJob) -> Record:
    """Sample one game, write all its files to the draft folder, and return its record."""
    source, settings, rulebook = job.source, job.settings, job.source.rulebook()
    types, types_text = _types(source, rulebook)
    for target in rulebook.targets:
        types.check(target, static_relations(rulebook))
    game = Game(rulebook, engine=job.engine)
    dealt = SAMPLERS[settings.sampler](game, settings, np.random.default_rng(settings.seed))
    if settings.rename:
        source, game, dealt = _renamed(job, dealt)
        types, types_text = _types(source, game.rulebook)
    degenerate = _write_tasks(job, label(game, types, dealt.sample), dealt)
    texts = lookup.dataset_files(replace(source, types=types_text))
    for path, text in texts.items():
        files.write(job.drafts / path, text)
    splits = dealt.splits
    examples = {
        target: {split: len(own) for split, own in splits[target].items()} for target in rulebook.targets
    }
    states = sum(examples["goal"].values())
    return Record(
        engine=game.engine,
        states=states,
        examples=examples,
        checksums={
            path: files.checksum(job.drafts / path)
            for path in (*task_paths(source.name, rulebook.targets), *texts)
        },
        unfired=dealt.unfired,
        gaps=[*dealt.gaps, *degenerate, *_empty_splits(examples, states, dealt.reachable)],
        **job.origin,
    )


def _renamed(job: _GameJob, dealt: Dealt) -> tuple[Source, Game, Dealt]:
    """The game and its examples under meaningless names."""
    renaming = Renaming(job.source, job.settings.seed)
    sample = renaming.sample(dealt.sample)
    unfired = dealt.unfired and [each | {"rule": renaming.text(each["rule"])} for each in dealt.unfired]
    with warnings.catch_warnings(action="ignore", category=GameWarning):  # the game has given them once
        game = renaming.source.load(job.engine)
    return renaming.source, game, dealt._replace(sample=sample, unfired=unfired)


def _write_tasks(job: _GameJob, tasks: Iterable[tuple[str, Task]], dealt: Dealt) -> list[str]:
    """Write the splits of each target's task, and return a gap for each task that is degenerate."""
    gaps = []
    for target, task in tasks:
        parts = {split: task.take(chosen) for split, chosen in dealt.splits[target].items()}
        for split, part in parts.items():
            dat.write(part, job.drafts / TaskFile(job.source.name, target, split).path)
        if parts["train"] and parts["test"] and (fault := degeneracy(parts["train"], parts["test"])):
            gaps.append(f"{target} is degenerate ({fault}), so its score says little about a learner")
    return gaps


def _empty_splits(examples: dict[str, dict[str, int]], states: int, reachable: int | None) -> list[str]:
    """The gap that names the splits with no example, if there are any."""
    empty = [f"{target} {split}" for target in examples for split in SPLITS if not examples[target][split]]
    few = f"the game has only {reachable:,}" if reachable else f"play reached only {states:,}"
    return [f"{few} states, which leaves no example for {', '.join(empty)}"] if empty else []


def _types(source: Source, rulebook: Rulebook) -> tuple[Signature, str]:
    """A game's types in the letter case of its rules, and their text. They are inferred if it has none."""
    if source.types is None:
        types = infer_types(rulebook)
        return types, format_types(types)
    given = parse_types(source.types, source.types_origin)
    types = given.rename(lambda name: rulebook.respell(Term(name)).name)
    return types, source.types if types == given else format_types(types)
