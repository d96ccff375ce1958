"""The five baselines of the IGGP paper. Each predicts from a training task and the test backgrounds."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from typing import Self

import numpy as np

from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.ilp.learners.interface import Assignment, Attempt, Learner
from iggp.ilp.scoring.predictions import Matrix, Predictions
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Status

_BATCH = 1 << 22  # distances held at a time


def always(train: Task, test: Task) -> Predictions:
    """Predict that every atom of `test` holds."""
    return Predictions.constant(np.arange(len(test.positives.spellings)))


def inertia(train: Task, test: Task) -> Predictions:
    """Predict that a `next` atom of `test` holds if its `true` counterpart does, and any other atom always."""
    if test.target != "next":
        return always(train, test)
    later = ["next" + fact[4:] if fact[:4].lower() == "true" else "" for fact in test.backgrounds.spellings]
    columns = _columns(later, test)
    kept = np.flatnonzero(columns >= 0)
    return Predictions(columns[kept], lambda examples: test.backgrounds.take(examples).dense()[:, kept])


def mean(train: Task, test: Task) -> Predictions:
    """Predict that an atom of `test` holds if it does in at least half of the examples of `train`."""
    usual = np.flatnonzero(2 * np.bincount(train.positives.indices) >= len(train))
    columns = _columns([train.positives.spellings[each] for each in usual.tolist()], test)
    return Predictions.constant(columns[columns >= 0])


def nearest(k: int, train: Task, test: Task) -> Predictions:
    """Predict that an atom of `test` holds if it does in at least half of the `k` nearest examples of `train`.

    The distance is the size of the backgrounds' symmetric difference, and a tie goes to the earlier example.
    """
    k = min(k, len(train))
    seen = [train.positives.spellings[each] for each in np.unique(train.positives.indices)]
    labels = train.positives.over(atom for atom in seen if atom in test.positives.column_of)
    known = train.backgrounds.dense().astype(np.float32).T
    asked = test.backgrounds.over(train.backgrounds.spellings)
    step = max(1, _BATCH // max(len(train), 1))

    def rows(examples: Indices) -> Matrix:
        batches = (asked.take(examples[first : first + step]) for first in range(0, len(examples), step))
        votes = np.zeros((len(examples), len(labels.spellings)), np.uint8)
        for neighbours in np.concatenate([_neighbours(k, batch, known) for batch in batches]).T:
            votes += labels.take(neighbours).dense()
        return votes >= k / 2

    return Predictions(_columns(list(labels.spellings), test), rows)


def _neighbours(k: int, asked: AtomTable, known: np.ndarray) -> Indices:
    """Return the nearest training examples of each example in `asked`, with shape (asked, k).

    `known` has shape (facts, training examples). An example's own size adds the same to every distance.
    """
    distances = asked.dense().astype(np.float32) @ known
    distances *= -2
    distances += known.sum(0)
    found = np.empty((len(asked), k), np.int64)
    for rank in range(k):
        found[:, rank] = distances.argmin(1)
        distances[np.arange(len(asked)), found[:, rank]] = np.inf
    return found


def _columns(atoms: list[str], task: Task) -> Indices:
    return np.array([task.positives.column_of.get(atom, -1) for atom in atoms], np.int64)


BASELINES: dict[str, Callable[[Task, Task], Predictions]] = {
    "true": always,
    "inertia": inertia,
    "mean": mean,
    "knn1": partial(nearest, 1),
    "knn5": partial(nearest, 5),
}


@dataclass(frozen=True)
class Baseline(Learner):
    """One of `BASELINES`. It is quick and bounded, so it runs in the job's own process."""

    kind: str

    is_limited = False
    is_quick = True

    @classmethod
    def create(cls, name: str, kind: str, path: str) -> Self:
        """Return the baseline `kind`, called `name`. Raises `InputError` if there is a `path`."""
        if path:
            raise InputError(f"the baseline {kind} takes no path")
        return cls(name or kind, kind)

    def version(self) -> str:
        """Return the version of iggp."""
        return f"iggp {metadata.version('iggp')}"

    def attempt(self, assignment: Assignment) -> Attempt:
        """Return predictions for the test backgrounds of `assignment`."""
        start = time.process_time()
        predictions = BASELINES[self.kind](assignment.problem.train, assignment.test)
        return Attempt(Status.FINISHED, predictions, time.process_time() - start)
