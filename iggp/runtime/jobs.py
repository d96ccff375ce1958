"""Parallel work: one pure function, applied to a list of jobs.

>>> sorted(run(abs, [-1, -2], workers=1))
[(-2, 2), (-1, 1)]
"""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, as_completed
from contextlib import contextmanager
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
        InputError: If `workers` is below 0, a worker is killed, or the cluster does not answer or gives up on a job.
    """
    if workers and workers < 0:
        raise InputError(f"workers cannot be below 0, as {workers} is")
    workers = min(len(jobs), workers or loky.cpu_count())
    report = progress or (lambda done, total: None)
    report(0, len(jobs))
    if not scheduler and workers <= 1:
        for done, job in enumerate(jobs, 1):
            result = function(job)
            report(done, len(jobs))
            yield job, result
        return
    with _cluster(scheduler) if scheduler else _processes(workers) as executor:
        pending = {executor.submit(function, job): job for job in jobs}
        for done, future in enumerate(as_completed(pending), 1):
            report(done, len(jobs))
            yield pending.pop(future), future.result()


@contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    """Local workers, which are killed if the block does not run to its end."""
    # Compiling kernels grows a worker so much that loky replaces it. No job is lost, but loky warns of a leak.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped) while", UserWarning, "loky")
    executor = loky.ProcessPoolExecutor(workers, initializer=_exit_with, initargs=(os.getpid(),))
    interrupted = True
    try:
        yield executor
        interrupted = False
    except BrokenExecutor:
        raise InputError(
            "a worker was killed, perhaps for lack of memory: run again, with fewer jobs"
        ) from None
    finally:
        executor.shutdown(kill_workers=interrupted)


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    dask = require("distributed", "cluster")
    try:
        client = dask.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except (dask.KilledWorker, CancelledError) as error:
            raise InputError(f"the cluster at {scheduler} gave up on a job: {error}") from error


def _exit_with(parent: int) -> None:
    """End this worker once its parent is gone, however that came about."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
