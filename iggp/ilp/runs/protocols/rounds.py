"""Rounds: a learner whose program is wrong gets a counterexample as one more training example, and tries again.

Each round is a job of its own, so the first is the same as in a run without rounds. A counterexample may be one of
the test examples. A later round therefore keeps no test score: it is only verified or not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any

import msgspec
import numpy as np

from iggp.dataset.task import Task
from iggp.ilp.learners.interface import Feedback, Learner
from iggp.ilp.scoring.verdict import NOT_COMPARED, Counterexample, Outcome
from iggp.runtime.limits import Status

_TEST_SCORE = {"tp", "fn", "tn", "fp", "balanced_accuracy", "solved", "sub_targets", "auc", "log_loss"}


class Standing(StrEnum):
    """Where a job stands after a round. Only one that is `STILL_WRONG` gets another."""

    VERIFIED = "verified"
    STILL_WRONG = "still wrong"
    OUT_OF_TIME = "out of time"
    """It timed out before it could fit the examples that it has, so one more is of no use."""
    NO_COUNTEREXAMPLE = "no counterexample"
    """It is wrong on a test example, which is never handed over, but the comparison found nothing or did not run."""
    NO_PROGRAM = "no program"
    UNAVAILABLE = "unavailable"
    """Its last round has to be run again."""


def is_verified(row: Mapping[str, Any]) -> bool:
    """Return whether the job of a stored row solved its task, and a comparison found no counterexample."""
    is_unrefuted = row.get("verdict") in (Outcome.PROVED, Outcome.NO_DIFFERENCE)
    return row.get("standing") == Standing.VERIFIED or (bool(row.get("solved")) and is_unrefuted)


def standing(row: Mapping[str, Any], learner: Learner, *, is_overwhelmed: bool) -> Standing:
    """Return where a job stands, given its `row` with any verdict.

    `is_overwhelmed` says that it timed out with errors on training examples whose labels are right.
    """
    if is_verified(row):
        return Standing.VERIFIED
    if row.get("verdict") == Outcome.COUNTEREXAMPLE:
        return Standing.OUT_OF_TIME if is_overwhelmed and not learner.reads_feedback else Standing.STILL_WRONG
    if row.get("verdict") in (NOT_COMPARED, *Outcome):
        return Standing.NO_COUNTEREXAMPLE
    may_retry = learner.reads_feedback and row["status"] != Status.NO_DATA
    return Standing.STILL_WRONG if may_retry else Standing.NO_PROGRAM


def without_test_score(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return what is kept of the row of a later round."""
    return {name: value for name, value in row.items() if name not in _TEST_SCORE}


def feedback_of(row: Mapping[str, Any], answer: str, transcript: Any) -> Feedback:
    """Return what the next round hears of the one with this stored `row`. It holds nothing of the true rules."""
    found = msgspec.convert(row.get("counterexample"), Counterexample | None)
    return Feedback(answer, transcript, row["note"], found and replace(found, true_rules=()))


def with_counterexamples(train: Task, feedback: Sequence[Feedback]) -> Task:
    """Return `train` with each counterexample in `feedback` at its end.

    Any earlier example with the same background is dropped, since noise may have given it other labels.
    """
    size = len(train)
    for counterexample in filter(None, (each.counterexample for each in feedback)):
        train = counterexample.added_to(train)
    if len(train) == size:
        return train
    keys = [np.sort(train.backgrounds.row(example)).tobytes() for example in range(len(train))]
    last = {key: example for example, key in enumerate(keys[size:], size)}
    return train.take([example for example, key in enumerate(keys) if last.get(key, example) == example])
