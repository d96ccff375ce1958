"""Running learners over a dataset's tasks and seeds, into a folder from which a stopped run resumes.

table = iggp.evaluate("dataset", ["knn5", "popper:/opt/popper"], "results", iggp.Plan(timeout=60))
"""

import platform
import time
from collections.abc import Iterable
from functools import partial
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from iggp.catalogue import published
from iggp.dataset.folder import Dataset
from iggp.dataset.formats.manifest import checksum, file_checksum
from iggp.dataset.layout import types_path
from iggp.ilp.learners import registry
from iggp.ilp.learners.interface import Attempt, Learner, NotInstalledError
from iggp.ilp.programs.program import LANGUAGES
from iggp.ilp.runs.job import Job, Result, do_jobs, result_of
from iggp.ilp.runs.plan import Plan as Plan
from iggp.ilp.runs.plan import in_batches, is_done
from iggp.ilp.runs.store import Store
from iggp.runtime import jobs
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Status

_TABLE_SECONDS = 10  # between updates of results.csv


def evaluate(
    dataset: str | PathLike[str],
    learners: registry.Spec | Iterable[registry.Spec],
    out: str | PathLike[str],
    plan: Plan | None = None,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: jobs.Progress | None = None,
) -> pd.DataFrame:
    """Do the plan's jobs that `out` does not hold yet, and return all of its `results.csv`.

    Results from other settings, another version of a learner or another dataset are never mixed in: that is
    an error, unless `overwrite` is given to discard the learners' earlier results.
    """
    data, plan, store = Dataset(Path(dataset).absolute()), plan or Plan(), Store(out)
    chosen = registry.learners(learners)
    todo = plan.jobs(data, chosen)
    record, missing = _describe(data, chosen, plan)
    with store.locked(overwrite) as folder:
        places = [_place(store, job) for job in todo]
        record, discard = _reconcile(store, record, overwrite) if store.exists() else (record, [])
        store.write_record(record, discard, places)
        rows = {store.job_folder(row): row for row in store.rows()}
        batches = in_batches(filter(None, map(plan.remaining, todo, map(rows.get, places), places)))
        absent = [job for batch in batches for job in batch if job.learner.name in missing]
        for job in absent:
            attempt = Attempt(Status.NOT_INSTALLED, note=missing[job.learner.name])
            _keep(store, result_of(job, attempt), rows)
        work = partial(do_jobs, data, plan, folder.scratch)
        batches = [batch for batch in batches if batch[0].learner.name not in missing]
        written = time.monotonic()
        try:
            for _, results in jobs.run(
                work, batches, workers=workers, scheduler=scheduler, progress=progress
            ):
                for result in results:
                    _keep(store, result, rows)
                if time.monotonic() > written + _TABLE_SECONDS:
                    store.write_table(list(rows.values()))
                    written = time.monotonic()
        finally:
            table = store.write_table(list(rows.values()))
    return table


def _place(store: Store, job: Job) -> Path:
    return store.job_folder(result_of(job, Attempt(Status.FINISHED)).row)


def _keep(store: Store, result: Result, rows: dict[Path, dict[str, Any]]) -> None:
    texts = {"log.txt": result.log} if result.log else {}
    if result.program:
        texts[f"program{LANGUAGES[result.program.language][0]}"] = result.program.text
    store.keep(result.row, texts)
    rows[store.job_folder(result.row)] = result.row


def _describe(data: Dataset, learners: list[Learner], plan: Plan) -> tuple[dict[str, Any], dict[str, str]]:
    """The record of a run, and what is missing for each learner that cannot start."""
    limits = {"timeout": plan.timeout, "per_sub_target": plan.per_sub_target, "memory": plan.memory}
    described, missing = {}, {}
    for learner in learners:
        try:
            version = learner.version()
        except NotInstalledError as error:
            version, missing[learner.name] = None, error.message
        settings = learner.settings() | ({} if isinstance(learner, registry.Baseline) else limits)
        described[learner.name] = {"version": version, **settings}
    versions = {name: metadata.version(name) for name in ("iggp", "clingo", "numpy")}
    versions |= {"python": platform.python_version(), "platform": platform.platform()}
    return {
        "dataset": _identify(data),
        "split": plan.split,
        "versions": versions,
        "learners": described,
    }, missing


def _identify(data: Dataset) -> dict[str, Any]:
    """The dataset, without its path: a learner that looks at the record finds no way to the labels."""
    types = [data.folder / types_path(game) for game in data.games]
    hashes = published.manifest().hashes
    is_published = all(
        (known := hashes.get(file.path.as_posix()))
        and known == published.digest((data.folder / file.path).read_bytes())
        for file in data.files
    )
    return {
        "checksum": data.checksum(),
        "types": checksum([file_checksum(path) for path in types if path.is_file()]),
        "tasks": len(data.tasks),
        "published": bool(is_published),
    }


def _reconcile(store: Store, record: dict[str, Any], overwrite: bool) -> tuple[dict[str, Any], list[str]]:
    """The record of both runs together, and the learners whose results must go as they would not be comparable."""
    earlier = store.record()
    ran = {row["learner"] for row in store.rows() if is_done(row)} if not overwrite else set()
    changed = next((f"another {key}" for key in ("dataset", "split") if earlier[key] != record[key]), None)
    if changed and ran:
        raise _conflict(store, changed)
    for name in ran & record["learners"].keys():
        old, new = earlier["learners"].get(name, {}), record["learners"][name]
        for key in (key for key in old | new if old.get(key) != new.get(key)):
            raise _conflict(store, f"{name} with {key} {old.get(key)!r}, not {new.get(key)!r}")
    fresh = record["learners"].keys() - ran
    discard = [name for name in earlier["learners"] if changed or name in fresh]
    return record | {"learners": ({} if changed else earlier["learners"]) | record["learners"]}, discard


def _conflict(store: Store, what: str) -> InputError:
    return InputError(f"{store.folder} holds results for {what}: choose another folder, or --overwrite them")
