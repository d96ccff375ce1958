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
from iggp.dataset.formats.manifest import checksum
from iggp.dataset.layout import types_path
from iggp.ilp.learners import registry
from iggp.ilp.learners.interface import Attempt, Learner, NotInstalledError
from iggp.ilp.runs.job import JobResult, do_jobs, result_of
from iggp.ilp.runs.plan import Plan, in_batches, is_done
from iggp.ilp.runs.store import Store
from iggp.runtime import files, jobs
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Status
from iggp.runtime.options import checks_options

_TABLE_SECONDS = 10  # between updates of results.csv


@checks_options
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
    """Run learners on a dataset's tasks, and skip the jobs that the folder of results holds already.

    Args:
        dataset: The dataset's folder.
        learners: One or more, each as `iggp.learner` takes it. "baselines" stands for all five of those.
        out: The run's folder, which is new or is that of a run to resume or add to.
        plan: The tasks, seeds and limits. By default every task is run once.
        overwrite: Whether to discard these learners' earlier results, and all results if the dataset or the split
            is another.
        workers: How many processes to use. By default there is one for each core.
        scheduler: The address of a Dask cluster to use instead.
        progress: Called with the numbers of batches of jobs that are done, and that there are.

    Returns:
        All of `results.csv`, with a row for each job in `out`. A learner's failure is a status there.

    Raises:
        InputError: If an option is wrong, or `out` is not free for this run. Results from other settings, another
            version of a learner or another dataset are never mixed in.
    """
    data, plan, store = Dataset(Path(dataset).absolute()), plan or Plan(), Store(out)
    chosen = registry.learners(learners)
    todo = plan.jobs(data, chosen)
    record, missing = _describe(data, chosen, plan)
    with store.locked(overwrite=overwrite) as folder:
        places = [store.job_folder(job.identity()) for job in todo]
        record, discard = _reconcile(store, record, overwrite) if store.exists() else (record, [])
        store.write_record(record, discard, places)
        rows = {store.job_folder(row): row for row in store.rows()}

        def keep(result: JobResult) -> None:
            store.keep(result)
            rows[store.job_folder(result.row)] = result.row

        remaining = (plan.remaining(job, rows.get(at), store) for job, at in zip(todo, places, strict=True))
        todo = list(filter(None, remaining))
        for job in todo:
            if job.learner.name in missing:
                keep(result_of(job, Attempt(Status.NOT_INSTALLED, note=missing[job.learner.name])))
        batches = in_batches(job for job in todo if job.learner.name not in missing)
        work, written = partial(do_jobs, data, plan, folder.scratch), time.monotonic()
        try:
            done = jobs.run(work, batches, workers=workers, scheduler=scheduler, progress=progress)
            for result in (result for _, results in done for result in results):
                keep(result)
                if time.monotonic() > written + _TABLE_SECONDS:
                    store.write_table(list(rows.values()))
                    written = time.monotonic()
        finally:
            table = store.write_table(list(rows.values()))
    return table


def _describe(data: Dataset, learners: list[Learner], plan: Plan) -> tuple[dict[str, Any], dict[str, str]]:
    """The record of a run, and what is missing for each learner that cannot start."""
    limits = {"timeout": plan.timeout, "per_sub_target": plan.per_sub_target, "memory": plan.memory}
    described, missing = {}, {}
    for learner in learners:
        try:
            version = learner.version()
        except NotInstalledError as error:
            version, missing[learner.name] = None, error.message
        settings = learner.settings() | (limits if learner.is_limited else {})
        described[learner.name] = {"version": version, **settings}
    versions = {name: metadata.version(name) for name in ("iggp", "clingo", "numpy")}
    versions |= {"python": platform.python_version(), "platform": platform.platform()}
    record = {"dataset": _identify(data), "split": plan.split, "versions": versions, "learners": described}
    return record, missing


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
        "types": checksum([files.checksum(path) for path in types if path.is_file()]),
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
