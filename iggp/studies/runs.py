"""Seeded runs that can be resumed: each finished job is kept in the run's folder, as JSON.

class Job(NamedTuple):
    seed: int
    trial: int

def roll(job: Job) -> Output:
    return {"rolls": [{"trial": job.trial, "face": generator(job.seed, "die", job.trial).integers(6)}]}

with open_run("dice", out, {"seed": 0, "trials": 10}) as run:
    tables = run.gather(roll, [Job(0, trial) for trial in range(10)])
"""

import dataclasses
import hashlib
import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from iggp.runtime import jobs
from iggp.runtime.errors import InputError
from iggp.runtime.folder import RunFolder, drafts_in, open_folder
from iggp.runtime.records import code_version, record_text
from iggp.studies.layout import FORMAT, LAYOUT, SETTINGS, read_job, read_settings

Job = TypeVar("Job")

Row: TypeAlias = Mapping[str, Any]
Output: TypeAlias = Mapping[str, Sequence[Row]]
"""The rows that one job adds to each table. A cell holds text, a number, a truth value or None."""

Tables: TypeAlias = dict[str, pd.DataFrame]

_LIBRARIES = "iggp", "numpy", "scipy", "clingo", "gymnasium", "torch", "stable-baselines3", "mujoco"
"""The distributions whose versions can change a job's result."""


def seed_for(seed: int, *purpose: object) -> int:
    """A 32-bit seed of its own for each purpose, the same on every machine."""
    return int(fingerprint([seed, *purpose])[:8], 16)


def generator(seed: int, *purpose: object) -> np.random.Generator:
    """A random stream of its own for each purpose, such as `generator(seed, "tasks", trial)`."""
    return np.random.default_rng(int(fingerprint([seed, *purpose]), 16))


def fingerprint(value: object) -> str:
    """A short stand-in for a large setting, such as a game's text."""
    return hashlib.sha256(_json(value).encode()).hexdigest()[:24]


@dataclasses.dataclass
class Run:
    """A study's folder, which this run alone may write to. Get one from `open_run`."""

    folder: RunFolder
    other_code: str | None
    """How the code that made the stored results differs from this, if it does."""
    workers: int | None
    scheduler: str | None
    progress: jobs.Progress | None

    @property
    def drafts(self) -> Path:
        """Where to write tables and figures. They move into the study's folder if the run ends well."""
        return self.folder.scratch

    def gather(self, function: Callable[[Job], Output], todo: Sequence[Job]) -> Tables:
        """Do the jobs that are not done yet, and join the rows of all of them, in the order of the jobs.

        A job is a named tuple or a dataclass of plain values, by which it is recognised. Arrays, paths and
        further such records count as plain. Raises `InputError` if the finished jobs are from other code.
        """

        def name(job: Job) -> str:
            return f"jobs/{function.__name__.strip('_<>')}-{fingerprint(job)}.json"

        if left := [job for job in todo if not self.folder.owns(name(job))]:
            self.require_same_code()
            self.folder.check(map(name, left))
        finished = jobs.run(
            function, left, workers=self.workers, scheduler=self.scheduler, progress=self.progress
        )
        for job, output in finished:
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
def open_run(
    study: str,
    out: str | Path,
    settings: Mapping[str, object],
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: jobs.Progress | None = None,
) -> Iterator[Run]:
    """Lock a study's folder, which must be new, empty, or from an earlier run with the same settings.

    With `overwrite`, the files of any earlier study there are deleted first. `workers`, `scheduler` and
    `progress` are those of `iggp.jobs.run`, and have no effect on the results. A finished study from other code
    is read, and its files are left as they are. Raises `InputError` if the folder cannot be used.
    """
    wanted, code = json.loads(_json({"study": study, **settings})), _code()
    with open_folder(LAYOUT, out, overwrite) as folder:
        earlier = read_settings(folder.path) if (folder.path / SETTINGS).exists() else dict(wanted)
        earlier_code = earlier.pop("code", {"source": "not recorded"})
        if (change := _difference(earlier, wanted)) and not overwrite:
            raise InputError(
                f"{out} holds another run ({change}): choose another folder, or pass --overwrite"
            )
        results = [name for name in folder.names() if name != SETTINGS]
        kept_code = earlier_code if results and not overwrite else {}
        other_code = _difference(code | kept_code, kept_code | code)
        if not other_code:
            folder.check(results)
            record = record_text(FORMAT, wanted | {"code": code | kept_code})
            folder.write({SETTINGS: record}, remove=results if overwrite else ())
        run = Run(folder, other_code, workers, scheduler, progress)
        yield run
        drafts = drafts_in(run.drafts)
        if other_code:
            warnings.warn(
                f"the results in {out} are from other code ({other_code}): pass --overwrite to make them again",
                stacklevel=4,
            )
            drafts = {name: draft for name, draft in drafts.items() if not folder.owns(name)}
        if drafts:
            folder.write(drafts)


def _code() -> dict[str, str]:
    """The fingerprint of the source, and the version of each library that is installed."""
    code = {"source": code_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            code[library] = metadata.version(library)
    return code


def _difference(earlier: Mapping[str, object], now: Mapping[str, object]) -> str | None:
    """The first value that differs, in words."""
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
