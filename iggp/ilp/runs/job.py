"""Doing jobs: a learner is given a training set, and its answer is scored on examples it has no labels for."""

import shutil
import tempfile
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gdl import Error, Game, GameWarning
from iggp.catalogue.lookup import Source
from iggp.dataset.audit.auditing import degeneracy
from iggp.dataset.folder import Dataset
from iggp.dataset.layout import SPLITS, TaskFile
from iggp.dataset.task import Task
from iggp.ilp.learners.interface import Assignment, Attempt, Learner
from iggp.ilp.problem import Problem, Sampling, unlabelled
from iggp.ilp.programs.program import Program, read_program
from iggp.ilp.programs.reading.dialects import LANGUAGES
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.runs.selection import types_of
from iggp.ilp.scoring.comparison import compare
from iggp.ilp.scoring.predictions import Predictions
from iggp.ilp.scoring.scores import Score, count, score_answers
from iggp.ilp.scoring.verdict import NOT_COMPARED
from iggp.runtime.csv_files import printable
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.limits import Status
from iggp.runtime.options import CheckedRecord

MAX_TIMEOUT = 365 * 24 * 3600
_MEGABYTE = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Conditions(CheckedRecord):
    """What every job of a run is held to."""

    timeout: float = 600
    """Seconds by the clock for a task, or with `per_sub_target` for each of its sub-targets."""
    memory: int = 4096
    """Megabytes for all of a learner's processes together."""
    per_sub_target: bool = False
    split: str = "test"
    """Where answers are scored."""
    compare: bool = True
    """Whether each program is also compared with the true rules. That is not counted as the learner's time."""
    tell_noise: bool = False
    """Whether learners are told what share of their training labels is wrong."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 < self.timeout <= MAX_TIMEOUT and self.memory > 0):
            raise InputError("the time and memory limits must be above 0, and the time at most a year")
        if self.split not in SPLITS:
            raise unknown("split", self.split, SPLITS)


class Job(NamedTuple):
    """One learner on one task, with one training set."""

    learner: Learner
    game: str
    target: str
    sampling: Sampling
    noise_told: bool = False
    """Whether there is noise, and the learner is told how much."""
    stored_row: dict[str, Any] | None = None
    """If the learner has run already, the row that only needs completing."""
    stored_program: Path | None = None
    """The file of that row's program, if it has yet to be compared with the true rules."""

    def identity(self) -> dict[str, Any]:
        """Return the fields of its row that tell it from the run's other jobs."""
        names = {"learner": self.learner.name, "game": self.game, "target": self.target}
        return names | vars(self.sampling) | {"noise_told": self.noise_told}


class JobResult(NamedTuple):
    """What is kept of a job."""

    row: dict[str, Any]
    program: Program | None = None
    log: str = ""


def result_of(job: Job, attempt: Attempt, score: Score | None = None) -> JobResult:
    """Return what is kept of an `attempt` at `job`, with its `score` if it has one."""
    row = job.identity() | {"status": str(attempt.status), "cpu_seconds": round(attempt.cpu_seconds, 3)}
    row |= {"note": attempt.note, **(_score_fields(score) if score else {})}
    return JobResult(row, attempt.answer if isinstance(attempt.answer, Program) else None, attempt.log)


def lacks_score(row: dict[str, Any]) -> bool:
    """Return whether a row has no score although its learner ran, and so is due that of an empty program."""
    return "balanced_accuracy" not in row and row["status"] not in (Status.NOT_INSTALLED, Status.NO_DATA)


def _score_fields(score: Score) -> dict[str, Any]:
    return score.summary() | {"sub_targets": score.to_dict()["sub_targets"]}


def do_jobs(dataset: Dataset, conditions: Conditions, scratch: Path, batch: Sequence[Job]) -> list[JobResult]:
    """Do a batch of jobs on one task, whose files are read once.

    Args:
        dataset: The dataset that has the task.
        conditions: The limits, and where answers are scored.
        scratch: A folder in which each job gets one of its own.
        batch: The jobs. One that has a stored row is only completed.

    Returns:
        A result for each job. A learner's failure is a status there, and not an error.
    """
    game, target = batch[0].game, batch[0].target
    tasks = []
    for file in (TaskFile(game, target, split) for split in ("train", conditions.split)):
        task = dataset.read(*file) if file in dataset.files else None
        if not (task and task.positives.spellings):
            note = f"{file.path.name} " + ("is missing" if task is None else "has no examples or no atoms")
            return [result_of(job, Attempt(Status.NO_DATA, note=note)) for job in batch]
        tasks.append(task)
    train, test = tasks
    vocabulary, fault = Vocabulary(test, types_of(dataset, game)), degeneracy(train, test)
    results = []
    for job in batch:
        program: Program | Path | None
        if job.stored_row:
            result, program = JobResult(dict(job.stored_row)), job.stored_program
        else:
            attempt, score = do_job(job, train, vocabulary, conditions, scratch)
            result = result_of(job, attempt, score)
            result.row["degenerate"] = fault
            program = result.program if conditions.compare and score else None
        if lacks_score(result.row):
            result.row.update(_score_fields(score_answers([], vocabulary)), answered=False)
        if program:
            result.row.update(_verdict(program, vocabulary, dataset, game))
        results.append(result)
    return results


def _verdict(program: Program | Path, test: Vocabulary, dataset: Dataset, game: str) -> dict[str, Any]:
    """What a job's row says of its program, or of the stored program in a file, and the true rules."""
    try:
        with warnings.catch_warnings(action="ignore", category=GameWarning):
            if isinstance(program, Path):
                language = next(name for name, suffixes in LANGUAGES.items() if program.suffix in suffixes)
                program = read_program(program, language=language)
            rules = _loaded(dataset.source(game))
            if isinstance(rules, str):
                raise InputError(rules)
            verdict = compare([program], test, rules)
    except Error as error:
        return {"verdict": NOT_COMPARED, "explanation": f"{NOT_COMPARED}: {error}"}
    return verdict.to_dict() | {"explanation": verdict.explanation()}


@lru_cache(maxsize=1)
def _loaded(source: Source) -> Game | str:
    """The game, or why it has no circuit. Jobs come game by game, and share what comparisons have explored."""
    try:
        return source.load("circuit")
    except Error as error:
        return str(error)


def do_job(
    job: Job, train: Task, test: Vocabulary, conditions: Conditions, scratch: Path
) -> tuple[Attempt, Score | None]:
    """Run the learner of `job` in a folder of its own, and score its answer.

    Args:
        job: The learner, and how its training set is drawn.
        train: The whole training file.
        test: The examples to score on, with the game's types.
        conditions: The limits.
        scratch: Where the folder is made, and then deleted.

    Returns:
        The attempt, with any warnings in its log, and the score if there was a valid answer.
    """
    seconds = conditions.timeout * (len(test.sub_targets) if conditions.per_sub_target else 1)
    noise = job.sampling.noise if job.noise_told else 0.0
    problem = Problem(job.sampling.draw(train), test.types, job.sampling.seed, seconds, noise)
    folder = Path(tempfile.mkdtemp(prefix=f"{job.learner.name}-{job.game}_{job.target}-", dir=scratch))
    memory = conditions.memory * _MEGABYTE
    assignment = Assignment(problem, unlabelled(test.task), memory, conditions.timeout, folder)
    with warnings.catch_warnings(record=True, action="always", category=GameWarning) as caught:
        try:
            attempt, score = _scored(job.learner.attempt(assignment), test)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    remarks = "".join(f"{each.message}\n" for each in caught if each.category is GameWarning)
    log, note = attempt.log + remarks, attempt.note or remarks.partition("\n")[0]
    return attempt._replace(log=printable(log), note=printable(note)), score


def _scored(attempt: Attempt, test: Vocabulary) -> tuple[Attempt, Score | None]:
    if attempt.answer is None:
        return attempt, None
    if isinstance(attempt.answer, Predictions):  # they are worked out as they are counted
        start = time.process_time()
        score = count(attempt.answer, test)
        return attempt._replace(cpu_seconds=attempt.cpu_seconds + time.process_time() - start), score
    try:
        return attempt, score_answers([attempt.answer], test)
    except Error as error:
        return attempt.rejected(error)._replace(answer=attempt.answer), None
