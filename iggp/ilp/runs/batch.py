"""What a worker does with a batch of jobs on one game: read its files, run each learner, and judge the answers."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from gdl import TARGETS, TRUE, Error, Game, GameWarning
from iggp.catalogue.lookup import Source
from iggp.dataset.atoms import unflatten
from iggp.dataset.audit.auditing import degeneracy
from iggp.dataset.layout import TaskFile
from iggp.ilp.learners.interface import Attempt
from iggp.ilp.programs.program import Program, read_program
from iggp.ilp.programs.reading.dialects import LANGUAGES
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.runs.job import (
    Conditions,
    Job,
    JobResult,
    Material,
    do_job,
    lacks_score,
    result_of,
    score_fields,
)
from iggp.ilp.runs.protocols import rounds
from iggp.ilp.runs.protocols.sides import Side, Sides
from iggp.ilp.runs.selection import types_of
from iggp.ilp.scoring.comparison import compare
from iggp.ilp.scoring.scores import score_answers
from iggp.ilp.scoring.size import true_literals
from iggp.ilp.scoring.verdict import NOT_COMPARED
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Status


def do_jobs(sides: Sides, conditions: Conditions, scratch: Path, batch: Sequence[Job]) -> list[JobResult]:
    """Do a batch of jobs on one game. The files of a task are read once for all its jobs.

    Args:
        sides: The datasets that have the task.
        conditions: The limits, and where answers are scored.
        scratch: A folder in which each job gets one of its own.
        batch: The jobs. One that has a stored row is only completed.

    Returns:
        A result for each job. A learner's failure is a status there, and not an error.
    """
    groups = (list(jobs) for _, jobs in groupby(batch, attrgetter("target")))
    return [result for jobs in groups for result in _do_task(sides, conditions, scratch, jobs)]


def _do_task(sides: Sides, conditions: Conditions, scratch: Path, batch: Sequence[Job]) -> list[JobResult]:
    train, test = sides.of(batch[0].game, batch[0].sampling.seed)
    material = _material(train, test, conditions.split, batch)
    if isinstance(material, str):
        return [result_of(job, Attempt(Status.NO_DATA, note=material)) for job in batch]
    fault, results = degeneracy(material.train.task, material.test.task), []
    for job in batch:
        if job.stored_row:
            result = JobResult(dict(job.stored_row))
        else:
            result = result_of(job, *do_job(job, material, conditions, scratch))
            result.row["degenerate"] = fault
        with warnings.catch_warnings(action="ignore", category=GameWarning):
            row = _completed(job, result, material, test, conditions)
        results.append(result._replace(row=row))
    return results


def _material(train: Side, test: Side, split: str, batch: Sequence[Job]) -> Material | str:
    """What the jobs work on, or why there is nothing."""
    target, vocabularies = batch[0].target, []
    for side, name in (train, "train"), (test, split):
        task = side.read(target, name)
        if not (task and task.positives.spellings):
            problem = "is missing" if task is None else "has no examples or no atoms"
            return f"{TaskFile(side.game, target, name).path.name} {problem}"
        vocabularies.append(Vocabulary(task, types_of(side.dataset, side.game)))
    is_wanted = split != "validate" and not batch[0].learner.is_quick
    validate = train.read(target, "validate") if is_wanted else None
    source = train.source() if any(job.learner.reads_rules for job in batch) else None
    others = {
        each: train.read(each, "train")
        for each in TARGETS
        if each != target and batch[0].learner.reads_other_tasks
    }
    usable = {each: task for each, task in others.items() if task and task.positives.spellings}
    return Material(vocabularies[0], vocabularies[1], validate or None, source, usable)


def _completed(
    job: Job, result: JobResult, material: Material, test: Side, conditions: Conditions
) -> dict[str, Any]:
    """A job's row with all that it is due: a score, the true rules' size and verdict, and where its rounds stand."""
    row, program = dict(result.row), None
    if row["status"] in (Status.NOT_INSTALLED, Status.UNAVAILABLE):
        return row
    if lacks_score(row):
        row |= score_fields(score_answers([], material.test)) | {"answered": False}
    try:
        if row.get("answered", "balanced_accuracy" in row):
            program = _stored(job.stored_program) if job.stored_program else result.program
        if program:
            row |= _true_size(test.source(), material.test)
        if program and conditions.compare:
            row |= _verdict(program, material.test, test.dataset.source(test.game))
    except Error as error:
        row |= {"verdict": NOT_COMPARED, "explanation": f"{NOT_COMPARED}: {error}"}
    if conditions.rounds > 1:
        is_overwhelmed = row["status"] == Status.TIMED_OUT and _misfits(program, job, material.train)
        row["standing"] = str(rounds.standing(row, job.learner, is_overwhelmed=is_overwhelmed))
    return rounds.without_test_score(row) if job.feedback else row


def _stored(path: Path) -> Program:
    return read_program(path, language=next(name for name, ends in LANGUAGES.items() if path.suffix in ends))


def _true_size(source: Source | None, test: Vocabulary) -> dict[str, int]:
    """The literals of the true rules, if there are any that can be read."""
    with suppress(Error):
        return {"true_literals": true_literals(_rulebook(source), test)} if source else {}
    return {}


def _verdict(program: Program, test: Vocabulary, source: Source) -> dict[str, Any]:
    """What a job's row says of its program and the true rules."""
    game = _loaded(source)
    if isinstance(game, str):
        raise InputError(game)
    verdict = compare([program], test, game)
    fields = verdict.to_dict() | {"explanation": verdict.explanation()}
    if verdict.counterexample and game.board:
        atoms = map(unflatten, verdict.counterexample.state)
        fields["board"] = game.draw(atom.args[0] for atom in atoms if atom.symbol == TRUE)
    return fields


def _misfits(program: Program | None, job: Job, train: Vocabulary) -> bool:
    """Whether a program is wrong about one of its own training examples, none of which is mislabelled."""
    if program and not job.sampling.noise:
        with suppress(Error):
            return not score_answers([program], Vocabulary(job.training_set(train.task), train.types)).solved
    return False


_rulebook = lru_cache(maxsize=1)(Source.rulebook)


@lru_cache(maxsize=1)
def _loaded(source: Source) -> Game | str:
    """The game, or why it has no circuit. Jobs come game by game, and share what comparisons have explored."""
    try:
        return source.load("circuit")
    except Error as error:
        return str(error)
