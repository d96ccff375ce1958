"""Which jobs a run has, which of them are left to do, and in what order they are done."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from iggp.dataset.folder import Dataset
from iggp.ilp.learners.interface import Learner
from iggp.ilp.problem import Sampling
from iggp.ilp.runs.job import Conditions, Job, lacks_score
from iggp.ilp.runs.protocols.rounds import Standing, feedback_of
from iggp.ilp.runs.selection import Selection
from iggp.ilp.runs.store import Store
from iggp.runtime import limits
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Status


@dataclass(frozen=True, kw_only=True)
class Plan(Conditions, Selection):
    """Which tasks to run, and under what limits. There is a job for each seed, size and noise of each task.

    It has the fields of `Selection` (`games`, `targets`, `tasks`) and of `Conditions` (`timeout`, `memory`,
    `per_sub_target`, `split`, `compare`, `tell_noise`, `rounds`) as well as its own. A bad value raises
    `InputError`.
    """

    seeds: Sequence[int] = (0,)
    examples: Sequence[int | None] = (None,)
    """Sizes of training set. None stands for the whole file."""
    noise: Sequence[float] = (0.0,)
    """Shares of the training positives to mislabel."""
    redraw: bool = False
    """Whether each seed gets data of its own, generated as the dataset was but with that much added to its seed."""
    pairs: Mapping[str, str] = field(default_factory=dict)
    """With `test_on`, the game to test a training game on, where their names do not tell."""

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

        A job whose learner has run may still lack its score, the comparison with the true rules, or its standing.
        """
        if row is None or not is_done(row):
            return job
        if row["status"] == Status.NO_DATA:
            return None
        program = store.program_file(store.job_folder(row)) if row.get("answered", True) else None
        lacks_verdict = self.compare and program and "verdict" not in row
        is_due = lacks_score(row) or lacks_verdict or (self.rounds > 1 and "standing" not in row)
        return job._replace(stored_row=row, stored_program=program) if is_due else None

    def next_round(self, job: Job, row: dict[str, Any], store: Store) -> Job | None:
        """Return the round that follows `job`, given the `row` that `store` has for it, or None if none does."""
        if len(job.feedback) + 1 >= self.rounds or row.get("standing") != Standing.STILL_WRONG:
            return None
        folder = store.job_folder(row)
        feedback = feedback_of(row, store.program_text(folder), store.transcript(folder))
        return job._replace(feedback=(*job.feedback, feedback))

    def in_batches(self, jobs: Iterable[Job]) -> list[list[Job]]:
        """Return each job alone, but baselines on the same files together, since reading is most of their work.

        A learner that reads a game's other tasks has its jobs on that game together, since one search serves them all.
        """
        batches: dict[object, list[Job]] = defaultdict(list)
        for number, job in enumerate(jobs):
            files = job.game, job.target, self.redraw and job.sampling.seed
            game = job.learner.name, job.game, job.sampling
            batches[
                files if job.learner.is_quick else game if job.learner.reads_other_tasks else number
            ].append(job)
        return list(batches.values())


def is_done(row: dict[str, Any]) -> bool:
    """Return whether a stored row says that its learner ran. One that could not start or be reached is tried again."""
    return row["status"] not in (Status.NOT_INSTALLED, Status.UNAVAILABLE)
