"""Seeded runs that can be resumed: each finished job is kept in the run's folder, as JSON.

def roll(job: tuple[int, int]) -> JobRows:
    seed, trial = job
    return {"rolls": [{"trial": trial, "face": generator(seed, "die", trial).integers(6)}]}

with open_run("dice", out, {"seed": 0, "trials": 10}) as run:
    tables = run.gather(roll, [(0, trial) for trial in range(10)])
"""

import dataclasses
import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from iggp.runtime import files, jobs
from iggp.runtime.errors import InputError
from iggp.runtime.folder import RunFolder, drafts_in, open_folder
from iggp.runtime.options import checks_options
from iggp.runtime.records import code_version, record_text
from iggp.studies.layout import FORMAT, LAYOUT, SETTINGS, read_job, read_settings

AnyJob = TypeVar("AnyJob")
Size = TypeVar("Size", bound=NamedTuple)

Row: TypeAlias = Mapping[str, Any]
JobRows: TypeAlias = Mapping[str, Sequence[Row]]
"""The rows that one job adds to each table. A cell holds text, a number, a truth value or None."""

Tables: TypeAlias = dict[str, pd.DataFrame]

_LIBRARIES = "iggp", "numpy", "scipy", "clingo", "gymnasium", "torch", "stable-baselines3", "mujoco"
"""The distributions whose versions can change a job's result."""


class RunOptions(NamedTuple):
    """The options that every study takes. None of them changes its results."""

    overwrite: bool = False
    """Whether to delete an earlier study's files in the folder, and start again."""
    workers: int | None = None
    """How many processes to use. By default there is one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose cluster then does the jobs."""
    progress: Any = None
    """A function that is told how many jobs are done, and how many there are."""


def fingerprint(value: object) -> str:
    """Return a short hash of a plain value, which stands in for a large setting such as a game's text."""
    return files.checksum(_json(value))[:24]


class StudyRun(NamedTuple):
    """A study's folder, which this run alone may write to. Get one from `open_run`."""

    folder: RunFolder
    other_code: str | None
    """How the code that made the stored results differs from this, if it does."""
    options: RunOptions

    @property
    def drafts(self) -> Path:
        """The folder to write tables and figures in. They move into the study's folder if the run ends well."""
        return self.folder.scratch

    def gather(self, function: Callable[[AnyJob], JobRows], todo: Sequence[AnyJob]) -> Tables:
        """Do the jobs that are not done yet, and join the rows of all of them.

        Args:
            function: Does one job. Its name is part of the name of the job's file.
            todo: The jobs. Each is a named tuple or a dataclass of plain values, by which it is recognised when the
                run is resumed. Arrays, paths and further such records count as plain.

        Returns:
            The tables by name, with their rows in the order of the jobs.

        Raises:
            InputError: If some jobs are left and the finished ones are from other code, or a job's file is damaged.
        """

        def name(job: AnyJob) -> str:
            return f"jobs/{function.__name__.strip('_<>')}-{fingerprint(job)}.json"

        if left := [job for job in todo if not self.folder.owns(name(job))]:
            self.require_same_code()
            self.folder.check(map(name, left))
        _, workers, scheduler, progress = self.options
        for job, output in jobs.run(function, left, workers=workers, scheduler=scheduler, progress=progress):
            self.folder.write({name(job): _json(output)})
        rows: dict[str, list[Row]] = defaultdict(list)
        for job in todo:
            for table, more in read_job(self.folder.path / name(job)).items():
                rows[table] += more
        return {table: pd.DataFrame(contents) for table, contents in rows.items()}

    def require_same_code(self) -> None:
        """Raise `InputError` if new results would stand beside those of other code."""
        if self.other_code:
            raise InputError(
                f"{self.folder.path} holds results from other code ({self.other_code}), and new ones are not "
                "mixed with them: choose another folder, or pass --overwrite to start again"
            )


@contextmanager
def open_run(study: str, out: str | Path, settings: Row, **options: Any) -> Iterator[StudyRun]:
    """Lock a study's folder for one run. A finished study from other code is read, and its files stay as they are.

    Args:
        study: The study's name.
        out: A folder that is new or empty, or that holds a run with the same settings.
        settings: All that decides the results, as plain values.
        **options: The fields of `RunOptions`.

    Returns:
        A context manager that gives the run.

    Raises:
        InputError: If an option is wrong, or the folder cannot be used.
    """
    chosen = checks_options(RunOptions)(**options)
    overwrite = chosen.overwrite
    wanted, code = json.loads(_json({"study": study, **settings})), _code()
    with open_folder(LAYOUT, out, overwrite) as folder:
        earlier = read_settings(folder.path) if (folder.path / SETTINGS).exists() else dict(wanted)
        earlier_code = earlier.pop("code", {"source": "not recorded"})
        if (change := _difference(earlier, wanted)) and not overwrite:
            advice = "choose another folder, or pass --overwrite"
            raise InputError(f"{out} holds another run ({change}): {advice}")
        results = [name for name in folder.names() if name != SETTINGS]
        kept_code = earlier_code if results and not overwrite else {}
        other_code = _difference(code | kept_code, kept_code | code)
        if not other_code:
            folder.check(results)
            record = record_text(FORMAT, wanted | {"code": code | kept_code})
            folder.write({SETTINGS: record}, remove=results if overwrite else ())
        run = StudyRun(folder, other_code, chosen)
        yield run
        drafts = drafts_in(run.drafts)
        if other_code:
            warnings.warn(
                f"the results in {out} are from other code ({other_code}): pass --overwrite to make them again",
                stacklevel=5,
            )
            drafts = {name: draft for name, draft in drafts.items() if not folder.owns(name)}
        if drafts:
            folder.write(drafts)


def default_size(out: str | Path, default: Size, options: Row) -> Size:
    """Return the size for a run that names none.

    That is the study's `default`, unless `out` holds results from other code, and `options` do not overwrite them.
    Those can only be read, and so are read at their own size, whatever the default was when they were made.
    """
    with suppress(InputError, OSError):
        settings = read_settings(Path(out))
        if not options.get("overwrite") and settings.get("code", {}).get("source") != _code()["source"]:
            stored = default._field_defaults | {
                name: settings[name] for name in default._fields if name in settings
            }
            return default._replace(
                **{name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
            )
    return default


def _code() -> dict[str, str]:
    """Return the fingerprint of the source, and the version of each library that is installed."""
    code = {"source": code_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            code[library] = metadata.version(library)
    return code


def _difference(earlier: Mapping[str, object], now: Mapping[str, object]) -> str | None:
    """Describe the first value that differs between two records, or return None if they agree."""
    for name in {**earlier, **now}:
        if earlier.get(name) != now.get(name):
            return f"{name} was {_json(earlier.get(name))}, and is now {_json(now.get(name))}"
    return None


def _json(value: object) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a run cannot store a {type(value).__name__}")
