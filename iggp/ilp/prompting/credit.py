"""The reward of a wrong answer, which is earned by rules and not by the shortcuts that need none.

An answer's *skill* is its mean, over the atoms, of the true positive rate less the false positive rate. For `next`,
the examples in which an atom's fact holds already count apart from the others. So an answer that ignores the state
has no skill, and nor has one that says that nothing changes. What copying the shown examples achieves is the *bar*.
"""

import numpy as np

from iggp.dataset.sets import Indices
from iggp.dataset.task import Task
from iggp.ilp.prompting.choosing import persisting
from iggp.ilp.scoring.predictions import Matrix, Predictions

MAX_CREDIT = 0.5
"""The reward of a wrong answer that is right on every held-out example."""

BAR_CREDIT = 0.05
"""The most that an answer earns if it is no better than copying."""


class Credit:
    """Measures answers on the examples of a `task` that come after the first `shown`."""

    def __init__(self, task: Task, shown: int) -> None:
        self._task, self._shown, self._persisting = task, shown, persisting(task)
        self._used = np.union1d(task.positives.indices, self._persisting.indices)
        labels, kept = self._labels(self._used)
        given = task.backgrounds.dense().astype(np.float32)
        lacking, extra = (1 - given[shown:]) @ given[:shown].T, given[shown:] @ (1 - given[:shown]).T
        nearest = (lacking + extra).argmin(1)
        copies = (
            (lacking == 0) @ labels[:shown],  # a clause for each positive, with its background as the body
            labels[nearest],
            (labels ^ kept)[nearest] ^ kept[shown:],  # the nearest example's changes
        )
        self.bar = max(_skill(copy, labels[shown:], kept[shown:]) for copy in copies)
        """The best skill of a program that only looks up the shown examples."""

    def judge(self, predictions: Predictions) -> tuple[Matrix, float]:
        """Return whether `predictions` are wrong in each example, of shape (examples,), and their reward if wrong."""
        columns, shown = np.union1d(self._used, predictions.columns), self._shown
        labels, kept = self._labels(columns)
        predicted = np.zeros_like(labels)
        predicted[:, np.searchsorted(columns, predictions.columns)] = predictions.rows(np.arange(len(labels)))
        skill = _skill(predicted[shown:], labels[shown:], kept[shown:])
        beyond = (skill - self.bar) / (1 - self.bar) if skill > self.bar else 0.0
        return (predicted != labels).any(1), round(BAR_CREDIT * skill + (MAX_CREDIT - BAR_CREDIT) * beyond, 6)

    def _labels(self, columns: Indices) -> tuple[Matrix, Matrix]:
        """Which of some atoms hold, and which would if nothing changed, each of shape (examples, columns)."""
        atoms = [self._task.positives.spellings[column] for column in columns.tolist()]
        return self._task.positives.over(atoms).dense(), self._persisting.over(atoms).dense()


def _skill(predicted: Matrix, labels: Matrix, kept: Matrix) -> float:
    """The skill, from 0 to 1, for three matrices of shape (examples, atoms).

    An atom whose label never varies can show no skill. It counts as a zero, weighted by how often it is wrong.
    """
    total = weight = 0.0
    for part in kept, ~kept:
        positives, negatives = (part & labels).sum(0), (part & ~labels).sum(0)
        found, let_in = (part & labels & predicted).sum(0), (part & ~labels & predicted).sum(0)
        varies = (positives > 0) & (negatives > 0)
        total += (found[varies] / positives[varies] - let_in[varies] / negatives[varies]).sum()
        errors = (positives - found + let_in) / np.maximum(positives + negatives, 1)
        weight += varies.sum() + errors[~varies].sum()
    return max(0.0, float(total / weight)) if weight else 0.0
