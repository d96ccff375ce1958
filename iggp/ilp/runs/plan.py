"""Which jobs a run has, which of them are left to do, and in what order they are done."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from iggp.dataset.folder import Dataset
from iggp.ilp.learners.interface import Learner
from iggp.ilp.problem import Sampling
from iggp.ilp.runs.job import Conditions, Job, lacks_score
from iggp.ilp.runs.selection import Selection
from iggp.ilp.runs.store import Store
from iggp.runtime import limits
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Status


@dataclass(frozen=True, kw_only=True)
class Plan(Conditions, Selection):
    """Which tasks to run, and under what limits. There is a job for each seed, size and noise of each task.

    It has the fields of `Selection` (`games`, `targets`, `tasks`) and of `Conditions` (`timeout`, `memory`,
    `per_sub_target`, `split`, `compare`, `tell_noise`) as well as its own. A bad value raises `InputError`.
    """

    seeds: Sequence[int] = (0,)
    examples: Sequence[int | None] = (None,)
    """Sizes of training set. None stands for the whole file."""
    noise: Sequence[float] = (0.0,)
    """Shares of the training positives to mislabel."""

    def samplings(self) -> list[Sampling]:
        """Return each combination of a seed, a size and a noise, once."""
        choices = product(self.seeds, self.examples, map(float, self.noise))
        return list(dict.fromkeys(Sampling(*choice) for choice in choices))

    def jobs(self, dataset: Dataset, learners: Sequence[Learner]) -> list[Job]:
        """Return the jobs of `learners` on `dataset`, game by game, so that a worker seldom changes game.

        Raises InputError if there is none, or if this system cannot run them.
        """
        if not limits.is_supported():
            raise InputError(f"`iggp evaluate` cannot run here, because {limits.UNSUPPORTED}")
        jobs = [
            Job(learner, *task, sampling, noise_told=self.tell_noise and sampling.noise > 0)
            for task, learner, sampling in product(self.of(dataset), learners, self.samplings())
        ]
        if not jobs:
            raise InputError("there is nothing to run: give at least one learner, seed, size and noise")
        return jobs

    def remaining(self, job: Job, row: dict[str, Any] | None, store: Store) -> Job | None:
        """Return what is left of `job`, given the `row` that `store` has for it, if any. None means nothing.

        A job whose learner has run may still lack its score, or the comparison with the true rules.
        """
        if row is None or not is_done(row):
            return job
        if lacks_score(row):
            return job._replace(stored_row=row)
        is_due = self.compare and row.get("answered", True) and "verdict" not in row
        program = store.program_file(store.job_folder(row)) if is_due else None
        return job._replace(stored_row=row, stored_program=program) if program else None


def is_done(row: dict[str, Any]) -> bool:
    """Return whether a stored row says that its learner ran. One that could not start is tried again."""
    return bool(row["status"] != Status.NOT_INSTALLED)


def in_batches(jobs: Iterable[Job]) -> list[list[Job]]:
    """Return each job alone, but a task's baselines together, since reading its files is most of their work."""
    batches = defaultdict(list)
    for number, job in enumerate(jobs):
        batches[number if job.learner.is_limited else (job.game, job.target)].append(job)
    return list(batches.values())
