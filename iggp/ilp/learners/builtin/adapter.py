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
    """The built-in learner. It bounds its own time and tables, so it runs in the job's own process."""

    def version(self) -> str:
        """Return the version that runs of this learner are recorded under."""
        return VERSION

    def attempt(self, assignment: Assignment) -> Attempt:
        """Learn the assignment's task, and return the program with its status and CPU time.

        A task that is past the learner's limits gives the status `crashed`, with the reason as its note.
        """
        from iggp.ilp.learners.builtin import learning

        learning.load_kernels()
        problem, start = assignment.problem, time.process_time()
        options = learning.SearchOptions(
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
        status = Status.TIMED_OUT if learned.timed_out else Status.FINISHED
        return Attempt(status, learned.program, time.process_time() - start, note=learned.shortfall(train))
