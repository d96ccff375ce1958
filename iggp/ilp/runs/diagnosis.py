"""Trying learners on a tiny task, to find out what is missing before a long run."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from iggp.dataset.atoms import Atom
from iggp.dataset.task import Task
from iggp.dataset.typing.typ import parse_types
from iggp.ilp.learners import registry
from iggp.ilp.learners.interface import Learner, NotInstalledError
from iggp.ilp.problem import Sampling
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.runs.job import Conditions, Job, Material, do_job
from iggp.ilp.scoring.predictions import table_of
from iggp.runtime.limits import Status
from iggp.runtime.options import checks_options

_TYPES = """true, next :: prop -> bool.  legal, does :: agent -> action -> bool.  succ :: int -> int -> bool.
count :: int -> prop.  0, 1, 2, 3, 4, 5 :: int.  player :: agent.  tick :: action."""


class Diagnosis(NamedTuple):
    """How one learner did on the tiny task."""

    learner: str
    status: Status
    works: bool
    """Whether it ran, and gave an answer that could be scored."""
    detail: str
    """Its accuracy and version, or else what went wrong."""
    log: str = ""
    configured: bool = True
    """False for a system that was given no path."""


@checks_options
def doctor(
    learners: registry.Spec | Iterable[registry.Spec] = (), *, timeout: float = 60
) -> Iterator[Diagnosis]:
    """Have learners learn to count, to see whether they work.

    Args:
        learners: The learners to try. By default, these are all that need no more than their name.
        timeout: The seconds that each one has.

    Returns:
        A diagnosis of each learner, which is made as it is iterated over.

    Raises:
        InputError: If a learner is unknown, or the time limit is wrong.
    """
    chosen = registry.learners(learners) or registry.learners(registry.named())
    conditions = Conditions(timeout=timeout)
    return (_diagnose(learner, conditions) for learner in chosen)


def _diagnose(learner: Learner, conditions: Conditions) -> Diagnosis:
    try:
        version = learner.version()
    except NotInstalledError as error:
        has_path = bool(getattr(learner, "path", True))
        return Diagnosis(learner.name, Status.NOT_INSTALLED, False, error.message, configured=has_path)
    task, job = Vocabulary(_counting(), parse_types(_TYPES)), Job(learner, "counting", "next", Sampling())
    with tempfile.TemporaryDirectory(prefix="iggp-") as scratch:
        attempt, score = do_job(job, Material(task, task), conditions, Path(scratch))
    if score is None or attempt.status != Status.FINISHED:
        detail = (
            attempt.note
            or f"it was stopped at {conditions.timeout_of(learner):g} s or {conditions.memory} MB"
        )
        return Diagnosis(learner.name, attempt.status, False, detail, attempt.log)
    detail = f"{score.balanced_accuracy:.0%} on a tiny task; version: {version}"
    return Diagnosis(learner.name, attempt.status, True, detail, attempt.log)


def _counting() -> Task:
    statics = tuple(Atom(f"succ({number}, {number + 1})") for number in range(5))
    backgrounds = table_of(["does(player, tick)", f"true_count({number})"] for number in range(5))
    positives = table_of([f"next_count({number + 1})"] for number in range(5))
    return Task(statics, backgrounds, positives.over(f"next_count({number})" for number in range(6)))
