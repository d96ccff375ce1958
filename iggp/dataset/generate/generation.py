"""Making a dataset from games' rules.

dataset = iggp.generate(["nim", "my_game.gdl"], "dataset", episodes=200, seed=1)
task = dataset.read("nim", "next", "train")
"""

import gc
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gdl import TARGETS, Engine, Error, Game, GameWarning, Rulebook, Term, read_text
from iggp.catalogue import lookup
from iggp.catalogue.lookup import Source
from iggp.dataset.audit.auditing import degeneracy
from iggp.dataset.folder import Dataset
from iggp.dataset.formats import dat
from iggp.dataset.formats.manifest import Record, checksum, file_checksum
from iggp.dataset.generate.covering import cover
from iggp.dataset.generate.labelling import label
from iggp.dataset.generate.output import Output, claim
from iggp.dataset.generate.renaming import Renaming, read_key, write_key
from iggp.dataset.generate.sampling import Settings, sample_uniformly
from iggp.dataset.layout import TaskFile
from iggp.dataset.typing.inference import infer_types, static_relations
from iggp.dataset.typing.signature import Signature
from iggp.dataset.typing.typ import format_types, parse_types
from iggp.runtime import files, jobs
from iggp.runtime.errors import InputError

_SAMPLERS = {"uniform": sample_uniformly, "covering": cover}


class _Job(NamedTuple):
    source: Source
    settings: Settings
    engine: Engine
    drafts: Path

    @property
    def origin(self) -> dict[str, Any]:
        """The part of its record that is known beforehand."""
        inputs = checksum(lookup.dataset_files(self.source))
        return {"settings": asdict(self.settings), "inputs": inputs, "version": version("iggp")}


def generate(
    games: str | Path | Source | Iterable[str | Path | Source],
    out: str | Path,
    *,
    types: str | Path | None = None,
    overwrite: bool = False,
    engine: Engine = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: jobs.Progress | None = None,
    **settings: Any,
) -> Dataset:
    """Write each game's twelve task files to the folder `out`, with its rules, its types and a manifest.

    The settings are `episodes` (100), `max_steps` (None, for episodes that are played to their end), `seed` (0),
    `sampler` ("covering", or "uniform") and `split_by` ("state", or "example"). Whatever a game's data cannot show is
    given as a `GameWarning`, and kept under `gaps` in its record.
    With `rename`, the games get meaningless names for their symbols, and the key is written beside the folder.
    Games that are already there are skipped. If some games fail, the others are finished before the error is raised.
    """
    if isinstance(games, Game):
        raise InputError("a loaded game has no types: give its name, its path or an iggp.Source")
    chosen = Settings(**settings)
    sources = _sources([games] if isinstance(games, str | Path | Source) else list(games), types)
    with claim(Path(out), overwrite) as output:
        wanted = [_Job(source, chosen, engine, output.drafts) for source in sources]
        missing = [job for job in wanted if not output.has(job.source.name, job.origin)]
        key = read_key(out) if chosen.rename else {}
        results = jobs.run(_attempt, missing, workers=workers, scheduler=scheduler, progress=progress)
        try:
            failures = _collect(results, output)
        except BrokenExecutor:
            raise InputError(
                "a worker was killed, perhaps for lack of memory: run again, with fewer jobs"
            ) from None
        for name in (source.name for source in sources if source.name not in failures):
            for gap in output.records[name].gaps:
                warnings.warn(f"{name}: {gap}", GameWarning, stacklevel=2)
        if chosen.rename and (made := [source for source in sources if source.name not in failures]):
            write_key(out, key | {source.name: Renaming(source, chosen.seed).key for source in made})
    if failures and len(sources) == 1:
        raise failures[sources[0].name]
    if failures:
        reasons = "".join(f"\n{game}: {failures[game]}" for game in sorted(failures))
        raise InputError(f"{len(failures)} of {len(sources)} games failed; any others are in {out}{reasons}")
    return Dataset(out)


def _sources(games: Sequence[str | Path | Source], types: str | Path | None) -> list[Source]:
    sources: dict[str, Source] = {}
    for game in games:
        source = game if isinstance(game, Source) else lookup.source(game)
        if not re.fullmatch(r"[\w-]+", source.name):
            raise InputError(
                f"a game's name may hold letters, digits, '_' and '-' only, unlike {source.name!r}"
            )
        first = sources.setdefault(source.name.lower(), source)
        if lookup.dataset_files(first) != lookup.dataset_files(source):
            raise InputError(
                f"{first.origin} and {source.origin} would both be named {source.name} in one dataset"
            )
    if not sources:
        raise InputError("name at least one game, or a suite")
    if types is None:
        return list(sources.values())
    if len(sources) > 1:
        raise InputError("a types file serves one game: for several, put each NAME.typ beside its rules")
    return [replace(source, types=read_text(types), types_origin=str(types)) for source in sources.values()]


def _collect(
    results: Iterable[tuple[_Job, tuple[Record | Error, list[str]]]], output: Output
) -> dict[str, Error]:
    """Put each finished game in its place, and return the errors of the others."""
    failures = {}
    for job, (result, notes) in results:
        for note in notes:
            warnings.warn(f"{job.source.name}: {note}", GameWarning, stacklevel=3)
        try:
            if isinstance(result, Error):
                raise result
            output.add(job.source.name, result)
        except Error as error:
            failures[job.source.name] = error
    return failures


def _attempt(job: _Job) -> tuple[Record | Error, list[str]]:
    """A game's record or its error, and its warnings, all of which can travel between processes."""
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


def _draft(job: _Job) -> Record:
    """Write all of one game's files to the draft folder."""
    name, source = job.source.name, job.source
    rulebook = Rulebook(source.text, source.origin, source.starts)
    types, types_text = _types(source, rulebook)
    for target in TARGETS:
        types.check(target, static_relations(rulebook))
    game = Game(rulebook, job.engine)
    random = np.random.default_rng(job.settings.seed)
    sample, dealt, unfired, found, reachable = _SAMPLERS[job.settings.sampler](game, job.settings, random)
    gaps = list(found)
    if job.settings.rename:
        renaming = Renaming(source, job.settings.seed)
        source, sample = renaming.source, renaming.sample(sample)
        unfired = unfired and [each | {"rule": renaming.text(each["rule"])} for each in unfired]
        with warnings.catch_warnings(action="ignore", category=GameWarning):  # it has given them once
            game = source.load(job.engine)
        types, types_text = _types(source, game.rulebook)
    paths = []
    for target, task in label(game, types, sample):
        parts = {split: task.take(chosen) for split, chosen in dealt[target].items()}
        for split, part in parts.items():
            paths.append(TaskFile(name, target, split).path.as_posix())
            dat.write(part, job.drafts / paths[-1])
        if (
            len(parts["train"])
            and len(parts["test"])
            and (fault := degeneracy(parts["train"], parts["test"]))
        ):
            gaps.append(f"{target} is degenerate ({fault}), so its score says little about a learner")
    for path, text in lookup.dataset_files(replace(source, types=types_text)).items():
        paths.append(path)
        files.write(job.drafts / path, text)
    examples = {target: {split: len(chosen) for split, chosen in dealt[target].items()} for target in TARGETS}
    states = sum(examples["goal"].values())
    if empty := [
        f"{target} {split}" for target in TARGETS for split, size in examples[target].items() if not size
    ]:
        few = f"the game has only {reachable:,}" if reachable else f"play reached only {states:,}"
        gaps.append(f"{few} states, which leaves no example for {', '.join(empty)}")
    checksums = {path: file_checksum(job.drafts / path) for path in paths}
    return Record(
        engine=game.engine,
        states=states,
        examples=examples,
        checksums=checksums,
        unfired=unfired,
        gaps=gaps,
        **job.origin,
    )


def _types(source: Source, rulebook: Rulebook) -> tuple[Signature, str]:
    """A game's types in the letter case of its rules, and their text. They are inferred if it has none."""
    if source.types is None:
        types = infer_types(rulebook)
        return types, format_types(types)
    given = parse_types(source.types, source.types_origin)
    types = given.rename(lambda name: rulebook.respell(Term(name)).name)
    return types, source.types if types == given else format_types(types)
