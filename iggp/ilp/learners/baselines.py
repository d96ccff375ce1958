"""The five baselines of the IGGP paper. Each predicts from a training task and the test backgrounds."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.ilp.scoring.predictions import Matrix, Predictions

Baseline: TypeAlias = Callable[[Task, Task], Predictions]

_BATCH = 1 << 22  # distances held at a time


def always(train: Task, test: Task) -> Predictions:
    """Every atom holds."""
    return Predictions.constant(np.arange(len(test.positives.spellings)))


def inertia(train: Task, test: Task) -> Predictions:
    """A `next` atom holds if its `true` counterpart does. Every atom of another target holds."""
    if test.target != "next":
        return always(train, test)
    later = ["next" + fact[4:] if fact[:4].lower() == "true" else "" for fact in test.backgrounds.spellings]
    columns = _columns(later, test)
    kept = np.flatnonzero(columns >= 0)
    return Predictions(columns[kept], lambda examples: test.backgrounds.take(examples).dense()[:, kept])


def mean(train: Task, test: Task) -> Predictions:
    """An atom holds if it does in at least half of the training examples."""
    usual = np.flatnonzero(2 * np.bincount(train.positives.indices) >= len(train))
    columns = _columns([train.positives.spellings[each] for each in usual.tolist()], test)
    return Predictions.constant(columns[columns >= 0])


def nearest(k: int, train: Task, test: Task) -> Predictions:
    """An atom holds if it does in at least half of the `k` training examples with the most like background.

    Likeness is the size of the symmetric difference, and a tie goes to the earlier example.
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
    """The `k` nearest columns of `known` for each example. Its own size adds the same to every distance."""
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


BASELINES: dict[str, Baseline] = {
    "true": always,
    "inertia": inertia,
    "mean": mean,
    "knn1": partial(nearest, 1),
    "knn5": partial(nearest, 5),
}
