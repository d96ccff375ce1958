"""The learner as `evaluate` runs it."""

import time
from dataclasses import dataclass

from gdl import LimitError
from iggp.ilp.learners.interface import Assignment, Attempt, Learner
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime.limits import Status

VERSION = "iggp learner 608ce738f5ec"
"""Runs with another version are never added to, so change it when, and only when, the learner learns differently."""


@dataclass(frozen=True)
class Builtin(Learner):
    """It keeps to its time and bounds its tables by itself, so it runs in the job's own process."""

    def version(self) -> str:
        return VERSION

    def attempt(self, assignment: Assignment) -> Attempt:
        from iggp.ilp.learners.builtin import learning

        learning.load_kernels()
        problem, start = assignment.problem, time.process_time()
        options = learning.Options(
            timeout=assignment.sub_target_seconds,
            task_timeout=problem.seconds,
            seed=problem.seed,
            noise=min(problem.noise, learning.MAX_NOISE),
        )
        try:
            train = Vocabulary(problem.train, problem.types)
            learned = learning.search(train, options)
        except LimitError as error:
            return Attempt(Status.CRASHED, note=error.message)
        status, seconds = (
            Status.TIMED_OUT if learned.timed_out else Status.FINISHED,
            time.process_time() - start,
        )
        return Attempt(status, learned.program, seconds, note=learned.shortfall(train))
