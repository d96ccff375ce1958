"""Running learners over a dataset's tasks and seeds, into a folder from which a stopped run resumes.

table = iggp.evaluate("dataset", ["knn5", "popper:/opt/popper"], "results", iggp.Plan(timeout=60))
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count, takewhile
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from iggp.dataset.folder import Dataset
from iggp.ilp.learners import registry
from iggp.ilp.learners.interface import Attempt
from iggp.ilp.runs.batch import do_jobs
from iggp.ilp.runs.job import Job, JobResult, result_of
from iggp.ilp.runs.plan import Plan
from iggp.ilp.runs.protocols.pairing import partners
from iggp.ilp.runs.protocols.sides import Side, Sides, draw
from iggp.ilp.runs.record import describe, reconcile
from iggp.ilp.runs.store import Store
from iggp.runtime import jobs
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
    test_on: str | PathLike[str] | None = None,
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
        test_on: Another dataset, whose examples and rules judge the answers. It has the same games at other sizes.
        overwrite: Whether to discard these learners' earlier results, and all results if the data is other.
        workers: How many processes to use. By default there is one for each core.
        scheduler: The address of a Dask cluster to use instead.
        progress: Called with the numbers of batches of jobs that are done, and that there are, in each round.

    Returns:
        All of `results.csv`, with a row for each job in `out`. A learner's failure is a status there. Its
        scores are those of the first round.

    Raises:
        InputError: If an option is wrong, or `out` is not free for this run. Results from other settings, another
            version of a learner or another dataset are never mixed in.
    """
    data, plan, store = Dataset(Path(dataset).absolute()), plan or Plan(), Store(out)
    chosen = registry.learners(learners)
    todo = plan.jobs(data, chosen)
    sides = _sides(data, test_on, plan, list(dict.fromkeys(job.game for job in todo)))
    record, missing = describe(sides, chosen, plan)
    with store.locked(overwrite=overwrite) as folder:
        record, discard = reconcile(store, record, overwrite) if store.exists() else (record, [])
        store.write_record(record, discard, [store.job_folder(job.identity()) for job in todo])
        sides = sides.redrawn_in(folder.scratch / "data") if plan.redraw else sides
        pool = {"workers": workers, "scheduler": scheduler, "progress": progress}
        run = _Run(store, sides, plan, folder.scratch, missing, pool)
        try:
            while todo:
                todo = run.do_round(todo)
        finally:
            table = run.write_tables()
    return table


def _sides(data: Dataset, test_on: str | PathLike[str] | None, plan: Plan, games: Sequence[str]) -> Sides:
    """Where the examples of these games come from. Raises `InputError` if the data cannot serve the plan."""
    sides = Sides(data)
    if test_on is not None:
        if plan.rounds > 1:
            reason = "a counterexample from the test game cannot join the examples of another"
            raise InputError(f"--rounds cannot go with --test-on: {reason}")
        test = Dataset(Path(test_on).absolute())
        sides = Sides(data, test, partners(games, data, test, plan.pairs))
    elif plan.pairs:
        raise InputError("--pair needs --test-on, the dataset that has the partners")
    if plan.rounds > 1 and not any(Side(data, game).source() for game in games):
        raise InputError(f"--rounds needs the true rules for its counterexamples, and {data.folder} has none")
    if plan.redraw:
        sides.check_redrawable(games)
    return sides


@dataclass
class _Run:
    """A run under way, whose folder is locked."""

    store: Store
    sides: Sides
    plan: Plan
    scratch: Path
    missing: Mapping[str, str]
    """What each learner that cannot start lacks."""
    pool: Mapping[str, Any]
    """The options of `jobs.run`."""
    rows: dict[Path, dict[str, Any]] = field(init=False)
    """The row of each finished job, by its folder."""

    def __post_init__(self) -> None:
        self.rows = {self.store.job_folder(row): row for row in self.store.rows()}

    def do_round(self, wanted: Sequence[Job]) -> list[Job]:
        """Do what is left of the jobs of one round, and return those of the next."""
        places = [self.store.job_folder(job.identity()) for job in wanted]
        todo = []
        for job, place in zip(wanted, places, strict=True):
            left = self.plan.remaining(job, self.rows.get(place), self.store)
            if left and job.learner.name in self.missing:
                attempt = Attempt(Status.NOT_INSTALLED, note=self.missing[job.learner.name])
                self._keep(job, result_of(job, attempt))
            elif left:
                todo.append(left)
        self._draw_data(todo)
        work, written = partial(do_jobs, self.sides, self.plan, self.scratch), time.monotonic()
        for batch, results in jobs.run(work, self.plan.in_batches(todo), **self.pool):
            for job, result in zip(batch, results, strict=True):
                self._keep(job, result)
            if time.monotonic() > written + _TABLE_SECONDS:
                self.write_tables()
                written = time.monotonic()
        rows = map(self.rows.__getitem__, places)
        following = (
            self.plan.next_round(job, row, self.store) for job, row in zip(wanted, rows, strict=True)
        )
        return list(filter(None, following))

    def write_tables(self) -> pd.DataFrame:
        """Write the tables of the jobs so far, and return `results.csv`."""
        return self.store.write_tables(list(self.rows.values()))

    def _draw_data(self, todo: Sequence[Job]) -> None:
        """Generate the examples that these jobs need, and that are not there yet."""
        sides = (side for job in todo for side in self.sides.of(job.game, job.sampling.seed))
        if due := {side.folder: side for side in sides if side.folder and not side.folder.exists()}:
            list(jobs.run(draw, list(due.values()), **self.pool))

    def _keep(self, job: Job, result: JobResult) -> None:
        """Store a result. A new try replaces any failed one, and any later rounds, which followed from another."""
        row, stale = result.row, []
        if (seed := self.sides.of(job.game, job.sampling.seed)[0].seed) is not None:
            row["data_seed"] = seed
        if not job.stored_row:
            later = (self.store.job_folder(row | {"round": n}) for n in count(len(job.feedback) + 2))
            stale = [self.store.job_folder(row), *takewhile(self.rows.__contains__, later)]
        self.store.keep(result, replacing=stale)
        for place in stale:
            self.rows.pop(place, None)
        self.rows[self.store.job_folder(row)] = row
