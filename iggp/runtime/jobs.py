"""Parallel work: one pure function, applied to a list of jobs.

>>> sorted(run(abs, [-1, -2], workers=1))
[(-2, 2), (-1, 1)]
"""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, as_completed
from contextlib import closing
from typing import TypeAlias, TypeVar

import loky

from iggp.runtime.errors import InputError, require

Job = TypeVar("Job")
Result = TypeVar("Result")

Progress: TypeAlias = Callable[[int, int | None], None]
"""Told how much work is done, and out of how much if that is known."""

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.2  # how long a worker may outlive its parent


def run(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple[Job, Result]]:
    """Apply a function to each job, and yield each job with its result as it finishes.

    Args:
        function: A pure function that can be pickled.
        jobs: Its arguments.
        workers: How many local processes to use. By default there is one for each core.
        scheduler: The address of a Dask scheduler, whose cluster then runs the jobs. It starts a job again if its
            worker is lost.
        progress: A function that is told how many jobs are done, and out of how many.

    Raises:
        InputError: If `workers` is below 0, the scheduler does not answer, or the cluster gives up on a job.
    """
    if workers and workers < 0:
        raise InputError(f"workers cannot be below 0, as {workers} is")
    workers = min(len(jobs), workers or loky.cpu_count())
    if scheduler:
        finished = _on_cluster(function, jobs, scheduler)
    elif workers > 1:
        finished = _in_processes(function, jobs, workers)
    else:
        finished = ((job, function(job)) for job in jobs)
    if progress:
        progress(0, len(jobs))
    with closing(finished):
        for done, pair in enumerate(finished, 1):
            if progress:
                progress(done, len(jobs))
            yield pair


def _completed(
    executor: Executor, function: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[tuple[Job, Result]]:
    pending = {executor.submit(function, job): job for job in jobs}
    for future in as_completed(pending):
        yield pending.pop(future), future.result()


def _in_processes(
    function: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Generator[tuple[Job, Result]]:
    executor = loky.ProcessPoolExecutor(workers, initializer=_exit_with, initargs=(os.getpid(),))
    interrupted = True
    try:
        yield from _completed(executor, function, jobs)
        interrupted = False
    finally:
        executor.shutdown(kill_workers=interrupted)


def _on_cluster(
    function: Callable[[Job], Result], jobs: Sequence[Job], scheduler: str
) -> Generator[tuple[Job, Result]]:
    dask = require("distributed", "cluster")
    try:
        client = dask.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        try:
            yield from _completed(client.get_executor(pure=False), function, jobs)
        except (dask.KilledWorker, CancelledError) as error:
            raise InputError(f"the cluster at {scheduler} gave up on a job: {error}") from error


def _exit_with(parent: int) -> None:
    """End this worker once its parent is gone, however that came about."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
