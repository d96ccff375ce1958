"""Doing a job: a learner is given a training set, and its answer is scored on examples it has no labels for."""

import math
import shutil
import tempfile
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from gdl import Error, GameWarning
from iggp.catalogue.lookup import Source
from iggp.dataset.layout import SPLITS
from iggp.dataset.task import Task
from iggp.ilp.learners.interface import Assignment, Attempt, Feedback, Learner
from iggp.ilp.problem import Problem, Sampling, unlabelled
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.runs.protocols.rounds import with_counterexamples
from iggp.ilp.scoring.predictions import Predictions
from iggp.ilp.scoring.scores import Score, count, score_answers
from iggp.runtime.csv_files import printable
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.limits import Status
from iggp.runtime.options import CheckedRecord, Count

MAX_TIMEOUT = 365 * 24 * 3600
_MEGABYTE = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Conditions(CheckedRecord):
    """What every job of a run is held to."""

    timeout: float | None = None
    """Seconds for a task, or with `per_sub_target` for each of its sub-targets. By default the built-in learner has
    10 seconds of CPU time, and any other has 600 by the clock.
    """
    memory: int = 4096
    """Megabytes for all of a learner's processes together."""
    per_sub_target: bool = False
    split: str = "test"
    """Where answers are scored."""
    compare: bool = True
    """Whether each program is also compared with the true rules. That is not counted as the learner's time."""
    tell_noise: bool = False
    """Whether learners are told what share of their training labels is wrong."""
    rounds: Count = 1
    """The most tries at a task. A wrong program earns a counterexample for the next, which has the same limits."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not ((self.timeout is None or 0 < self.timeout <= MAX_TIMEOUT) and self.memory > 0):
            raise InputError("the time and memory limits must be above 0, and the time at most a year")
        if self.split not in SPLITS:
            raise unknown("split", self.split, SPLITS)
        if self.rounds > 1 and not self.compare:
            raise InputError(
                "--rounds gets its counterexamples from the comparison that --no-compare turns off"
            )

    def timeout_of(self, learner: Learner) -> float:
        """Return the time limit that `learner` is held to: the one that was given, or else its own default."""
        return self.timeout or learner.default_timeout


class Job(NamedTuple):
    """One learner on one task, with one training set, in one round."""

    learner: Learner
    game: str
    target: str
    sampling: Sampling
    noise_told: bool = False
    """Whether there is noise, and the learner is told how much."""
    feedback: tuple[Feedback, ...] = ()
    """What came of each earlier round."""
    stored_row: dict[str, Any] | None = None
    """If the learner has run already, the row that only needs completing."""
    stored_program: Path | None = None
    """The file of that row's program, if it has yet to be judged."""

    def identity(self) -> dict[str, Any]:
        """Return the fields of its row that tell it from the run's other jobs."""
        names = {"learner": self.learner.name, "game": self.game, "target": self.target}
        later = {"round": len(self.feedback) + 1} if self.feedback else {}
        return names | vars(self.sampling) | {"noise_told": self.noise_told} | later

    def training_set(self, train: Task) -> Task:
        """Return the examples that its learner gets: those drawn from the file `train`, and any counterexamples."""
        return with_counterexamples(self.sampling.draw(train), self.feedback)


class Material(NamedTuple):
    """What the jobs on one task work with."""

    train: Vocabulary
    """The whole training file, with its game's types."""
    test: Vocabulary
    """The examples to score on, with their game's types."""
    validate: Task | None = None
    source: Source | None = None
    """The training game's rules."""
    others: Mapping[str, Task] = MappingProxyType({})
    """The training files of the game's other tasks, by target."""


class JobResult(NamedTuple):
    """What is kept of a job."""

    row: dict[str, Any]
    program: Program | None = None
    log: str = ""
    transcript: Any = None


def result_of(job: Job, attempt: Attempt, score: Score | None = None) -> JobResult:
    """Return what is kept of an `attempt` at `job`, with its `score` if it has one."""
    row = job.identity() | {"status": str(attempt.status), "cpu_seconds": round(attempt.cpu_seconds, 3)}
    row |= {"note": attempt.note, **(score_fields(score) if score else {})}
    if usage := attempt.usage:
        row |= usage._asdict() | {"wait_seconds": round(usage.wait_seconds, 3)}
    program = attempt.answer if isinstance(attempt.answer, Program) else None
    return JobResult(row, program, attempt.log, attempt.transcript)


def lacks_score(row: dict[str, Any]) -> bool:
    """Return whether a first round has no score although its learner ran, and so is due that of an empty program."""
    has_run = row["status"] not in (Status.UNAVAILABLE, Status.NOT_INSTALLED, Status.NO_DATA)
    return has_run and "balanced_accuracy" not in row and "round" not in row


def score_fields(score: Score) -> dict[str, Any]:
    """Return what a job's row says of its `score`."""
    return {name: value for name, value in score.to_dict().items() if name != "mistakes"}


def do_job(
    job: Job, material: Material, conditions: Conditions, scratch: Path
) -> tuple[Attempt, Score | None]:
    """Run the learner of `job` in a folder of its own, and score its answer.

    Args:
        job: The learner, and how its training set is drawn.
        material: The examples to learn from and to score on.
        conditions: The limits.
        scratch: Where the folder is made, and then deleted.

    Returns:
        The attempt, with any warnings in its log, and the score if there was a valid answer.
    """
    train, test, sampling = material.train, material.test, job.sampling
    timeout = conditions.timeout_of(job.learner)
    problem = Problem(
        train=job.training_set(train.task),
        types=train.types,
        seed=sampling.seed,
        seconds=timeout * (len(train.sub_targets) if conditions.per_sub_target else 1),
        noise=sampling.noise if job.noise_told else 0.0,
        validate=material.validate and sampling.draw_validation(material.validate, len(train.task)),
    )
    folder = Path(tempfile.mkdtemp(prefix=f"{job.learner.name}-{job.game}_{job.target}-", dir=scratch))
    assignment = Assignment(
        problem=problem,
        test=unlabelled(test.task),
        memory=conditions.memory * _MEGABYTE,
        sub_target_seconds=timeout,
        folder=folder,
        feedback=job.feedback,
        source=material.source if job.learner.reads_rules else None,
        other_tasks={name: sampling.draw(task) for name, task in material.others.items()},
        task_seconds=math.inf if conditions.per_sub_target else timeout,
    )
    with warnings.catch_warnings(record=True, action="always", category=GameWarning) as caught:
        try:
            attempt, score = _scored(job.learner.attempt(assignment), test)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    remarks = "".join(f"{each.message}\n" for each in caught if each.category is GameWarning)
    log, note = attempt.log + remarks, attempt.note or remarks.partition("\n")[0]
    return attempt._replace(log=printable(log), note=printable(note)), score


def _scored(attempt: Attempt, test: Vocabulary) -> tuple[Attempt, Score | None]:
    if attempt.answer is None or attempt.status == Status.UNAVAILABLE:
        return attempt, None
    if isinstance(attempt.answer, Predictions):  # they are worked out as they are counted
        start = time.process_time()
        score = count(attempt.answer, test)
        return attempt._replace(cpu_seconds=attempt.cpu_seconds + time.process_time() - start), score
    try:
        return attempt, score_answers([attempt.answer], test)
    except Error as error:
        return attempt.rejected(error)._replace(answer=attempt.answer), None
